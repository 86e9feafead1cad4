"""SHA-3 and SHAKE over several calls, as in NIST's FIPS 202."""

from collections.abc import Iterator
from random import Random
from typing import Annotated, Any, Literal, NamedTuple

from maskc import PINI, Array, ArrayOf, Bool, FailedCall, Int, Public, Secret, gadget, loop, require, when
from maskc.gadgets.ciphers.strings import SecretText, Text, at_most
from maskc.gadgets.keccak import Sponge, State, keccak_f1600, permute_bytes

MISUSED = -2
Function = Literal["sha3-224", "sha3-256", "sha3-384", "sha3-512", "shake128", "shake256"]
Number = Annotated[Array[Int], ArrayOf(Public(8), 1, "inout")]


class Context(NamedTuple):
    """All zeros is the context of the empty message."""

    state: State
    position: Number  # the bytes of the current block that have been absorbed, or squeezed
    squeezing: Number  # 0 until the first squeeze


def sponge_of(function: str) -> Sponge:
    return (Sponge.shake if function.startswith("shake") else Sponge.sha3)(int(function[-3:]))


def digest_bytes(function: str) -> int | None:
    return None if function.startswith("shake") else int(function[-3:]) // 8


def absorb_bytes(context: Any, message: list[int], function: str) -> tuple[list[int], ...]:
    (state, (position,), (squeezing,)), rate = context, sponge_of(function).rate
    if squeezing or position >= rate:
        raise FailedCall(MISUSED)
    for byte in message:
        state[position] ^= byte
        state, position = (state, position + 1) if position + 1 < rate else (permute_bytes(state), 0)
    return state, [position], [0]


def squeeze_bytes(context: Any, n: int, function: str) -> tuple[list[int], tuple[list[int], ...]]:
    (state, (position,), (squeezing,)), (rate, suffix) = context, sponge_of(function)
    if position > (rate if squeezing else rate - 1):
        raise FailedCall(MISUSED)
    if not squeezing:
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
    return output, (state, [position], [1])


def absorbing(chance: Random, function: str) -> dict[str, list[int]]:
    return {"context_position": [chance.randrange(sponge_of(function).rate)], "context_squeezing": [0]}


def in_either_phase(chance: Random, function: str) -> dict[str, list[int]]:
    return absorbing(chance, function) | {"context_squeezing": [chance.randrange(2)]}


def pieces(position: Int, n: Int, rate: int) -> Iterator[tuple[Int | int, Int, Int]]:
    """Cuts n bytes at the ends of blocks. Byte i of a block, from `begin` to `end`, is byte `offset` + i."""
    end = at_most(rate, position + n)
    yield position, end, -position
    for start in loop(rate - position, n, rate):
        yield 0, at_most(rate, n - start), start


def absorb(context: Context, message: Array[Any], n: Int, rate: int) -> None:
    state, position = context.state, context.position[0]
    require(context.squeezing[0] == 0, MISUSED)
    require(position < rate, MISUSED)
    for begin, end, offset in pieces(position, n, rate):
        for i in loop(begin, end):
            state[i] ^= message[offset + i]
        context.position[0] = end
        with when(end == rate):
            keccak_f1600(state)
            context.position[0] = 0


@gadget(claims=PINI, reference=absorb_bytes, sample=absorbing)
def sponge_absorb(context: Context, message: SecretText, n: Int, *, function: Function = "shake256") -> None:
    """Adds n secret bytes to the message of SHA-3 or SHAKE. After a squeeze, it gives the status -2.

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
    with when(context.squeezing[0] == 0):
        last = context.position[0]
        require(last < rate, MISUSED)
        state[last] ^= suffix
        state[rate - 1] ^= 0x80
        keccak_f1600(state)
        context.position[0] = 0
    context.squeezing[0], position = 1, context.position[0]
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
