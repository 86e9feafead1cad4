"""SHA-3 and SHAKE over several calls, as in NIST's FIPS 202."""

from collections.abc import Iterator
from random import Random
from typing import Annotated, Any, Literal, NamedTuple

from maskc import PINI, Array, ArrayOf, Bool, FailedCall, Int, Public, Secret, gadget, loop, require, when
from maskc.gadgets.ciphers.strings import SecretText, Text, at_most
from maskc.gadgets.keccak import STATE_BYTES, Sponge, State, keccak_f1600, permute_bytes

MISUSED = -2
ABSORBING, SQUEEZING = 1, 2
Function = Literal["sha3-224", "sha3-256", "sha3-384", "sha3-512", "shake128", "shake256"]
Number = Annotated[Array[Int], ArrayOf(Public(8), 1, "inout")]


class Context(NamedTuple):
    """A failed call leaves all zeros, which has no phase, and so is refused."""

    state: State
    position: Number  # the bytes of the current block that have been absorbed, or squeezed
    phase: Number


def sponge_of(function: str) -> Sponge:
    return (Sponge.shake if function.startswith("shake") else Sponge.sha3)(int(function[-3:]))


def digest_bytes(function: str) -> int | None:
    return None if function.startswith("shake") else int(function[-3:]) // 8


def absorb_bytes(context: Any, message: list[int], function: str) -> tuple[list[int], ...]:
    (state, (position,), (phase,)), rate = context, sponge_of(function).rate
    if phase != ABSORBING or position >= rate:
        raise FailedCall(MISUSED)
    for byte in message:
        state[position] ^= byte
        state, position = (state, position + 1) if position + 1 < rate else (permute_bytes(state), 0)
    return state, [position], [ABSORBING]


def squeeze_bytes(context: Any, n: int, function: str) -> tuple[list[int], tuple[list[int], ...]]:
    (state, (position,), (phase,)), (rate, suffix) = context, sponge_of(function)
    if phase not in (ABSORBING, SQUEEZING) or position > (rate if phase == SQUEEZING else rate - 1):
        raise FailedCall(MISUSED)
    if phase == ABSORBING:
        state[position] ^= suffix
        state[rate - 1] ^= 0x80
        state, position = permute_bytes(state), 0
    if (limit := digest_bytes(function)) and position + n > limit:
        raise FailedCall(MISUSED)
    output = []
    for _ in range(n):
        state, position = (state, position) if position < rate else (permute_bytes(state), 0)
        output.append(state[position])
        position += 1
    return output, (state, [position], [SQUEEZING])


def absorbing(chance: Random, function: str) -> dict[str, list[int]]:
    return {"context_position": [chance.randrange(sponge_of(function).rate)], "context_phase": [ABSORBING]}


def in_either_phase(chance: Random, function: str) -> dict[str, list[int]]:
    return absorbing(chance, function) | {"context_phase": [chance.choice((ABSORBING, SQUEEZING))]}


def pieces(position: Int, n: Int, rate: int) -> Iterator[tuple[Int | int, Int, Int]]:
    """Cuts n bytes at the ends of blocks. Byte i of a block, from `begin` to `end`, is byte `offset` + i."""
    end = at_most(rate, position + n)
    yield position, end, -position
    for start in loop(rate - position, n, rate):
        yield 0, at_most(rate, n - start), start


def absorb(context: Context, message: Array[Any], n: Int, rate: int) -> None:
    state, position = context.state, context.position[0]
    require(context.phase[0] == ABSORBING, MISUSED)
    require(position < rate, MISUSED)
    for begin, end, offset in pieces(position, n, rate):
        for i in loop(begin, end):
            state[i] ^= message[offset + i]
        context.position[0] = end
        with when(end == rate):
            keccak_f1600(state)
            context.position[0] = 0


@gadget(claims=PINI, reference=lambda: ([0] * STATE_BYTES, [0], [ABSORBING]))
def sponge_init(context: Annotated[Context, "out"]) -> None:
    """The context of the empty message, for any function of SHA-3 or SHAKE.

    NIST, FIPS 202, Algorithm 8. See [Ciphers and hashes](ciphers.md#sha-3-and-shake-over-several-calls).

    Randomness: none.
    """
    context.position[0], context.phase[0] = 0, ABSORBING
    for i in loop(STATE_BYTES // 4):
        context.state.packed(32)[i] = 0


@gadget(claims=PINI, reference=absorb_bytes, sample=absorbing)
def sponge_absorb(context: Context, message: SecretText, n: Int, *, function: Function = "shake256") -> None:
    """Adds n secret bytes to the message of SHA-3 or SHAKE. After a squeeze or a failure, it gives the status -2.

    NIST, FIPS 202, Algorithm 8. See [Ciphers and hashes](ciphers.md#sha-3-and-shake-over-several-calls).

    Randomness: that of keccak_f1600 for each block that it completes.
    """
    absorb(context, message, n, sponge_of(function).rate)


@gadget(claims=PINI, reference=absorb_bytes, sample=absorbing)
def sponge_absorb_public(context: Context, message: Text, n: Int, *, function: Function = "shake256") -> None:
    """sponge_absorb for public bytes. The state stays masked.

    Randomness: that of keccak_f1600 for each block that it completes.
    """
    absorb(context, message, n, sponge_of(function).rate)


@gadget(claims=PINI, reference=squeeze_bytes, sample=in_either_phase)
def sponge_squeeze(
    output: Annotated[Array[Secret], ArrayOf(Bool(8), "n", "out")],
    context: Context,
    n: Int,
    *,
    function: Function = "shake256",
) -> None:
    """The next n bytes of the hash. The first call ends the message. Going past a SHA-3 digest gives the status -2.

    NIST, FIPS 202, Algorithm 8. See [Ciphers and hashes](ciphers.md#sha-3-and-shake-over-several-calls).

    Randomness: that of keccak_f1600 for each block that it begins.
    """
    state, (rate, suffix) = context.state, sponge_of(function)
    with when(context.phase[0] == ABSORBING):
        last = context.position[0]
        require(last < rate, MISUSED)
        state[last] ^= suffix
        state[rate - 1] ^= 0x80
        keccak_f1600(state)
        context.position[0], context.phase[0] = 0, SQUEEZING
    position = context.position[0]
    require(context.phase[0] == SQUEEZING, MISUSED)
    require(position <= rate, MISUSED)
    if limit := digest_bytes(function):
        require(position + n <= limit, MISUSED)
        for i in loop(n):
            output[i] = state[position + i]
        context.position[0] = position + n
        return
    for begin, end, offset in pieces(position, n, rate):
        if begin is not position:
            keccak_f1600(state)
        for i in loop(begin, end):
            output[offset + i] = state[i]
        context.position[0] = end
