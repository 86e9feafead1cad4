"""The Ascon permutation, as in section 3 of NIST's SP 800-232.

The S-box is chi between two linear maps. It works on the low halves of the five words, and then on the high halves,
since at order 1 the shares of five halves fill the registers.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any

from maskc import PINI, Array, ArrayOf, Between, Bool, Packed, Secret, UniformState, gadget, loop, table

STATE_BYTES, LOW, HIGH = 40, 0, 1
CONSTANTS = bytes.fromhex("3c2d1e0ff0e1d2c3b4a5968778695a4b")
ROTATIONS = [(19, 28), (61, 39), (1, 6), (10, 17), (7, 41)]
SBOX = bytes.fromhex("040b1f141a1509021b0508121d03061c1e13070e000d1118100c0119160a0f17")


def permute_bytes(state: Sequence[int], rounds: int) -> list[int]:
    """The reference, on plain integers, with the S-box as a table."""

    def rotr(word: int, amount: int) -> int:
        return (word >> amount | word << 64 - amount) % 2**64

    S = [int.from_bytes(state[at : at + 8], "little") for at in range(0, STATE_BYTES, 8)]
    for constant in CONSTANTS[-rounds:]:
        S[2] ^= constant
        columns = [SBOX[sum((S[i] >> j & 1) << 4 - i for i in range(5))] for j in range(64)]
        S = [sum((columns[j] >> 4 - i & 1) << j for j in range(64)) for i in range(5)]
        S = [word ^ rotr(word, a) ^ rotr(word, b) for word, (a, b) in zip(S, ROTATIONS, strict=True)]
    return [byte for word in S for byte in word.to_bytes(8, "little")]


# These steps are linear, so they take either secrets or one share of each.


def before_chi(S: Any, *, half: int) -> list[Any]:
    x = [S[2 * j + half] for j in range(5)]
    return [x[0] ^ x[4], x[1], x[2] ^ x[1], x[3], x[4] ^ x[3]]


def after_chi(x: Sequence[Any]) -> list[Any]:
    return [x[0] ^ x[4], x[1] ^ x[0], x[2], x[3] ^ x[2], x[4]]


def sigma(j: int, own: Any, other: Any) -> Any:
    """One half of word j after the linear layer, from that half and the other."""
    total = own
    for amount in ROTATIONS[j]:
        lower, upper = (own, other) if amount < 32 else (other, own)
        total = total ^ lower >> amount % 32 ^ upper << 32 - amount % 32
    return total


def store_low(S: Any, *x: Any) -> None:
    for j, low in enumerate(after_chi(x)):
        S[2 * j + LOW] = low


def diffuse(S: Any, *x: Any) -> None:
    for j, high in enumerate(after_chi(x)):
        low = S[2 * j + LOW]
        S[2 * j + LOW] = sigma(j, low, high)
        S[2 * j + HIGH] = sigma(j, high, low)


def run_rounds(rounds: int, linear: Callable[..., Any], chi: Callable[[Any], list[Any]]) -> None:
    """`linear(step, x...)` runs a linear step on the state."""
    for i in loop(len(CONSTANTS) - rounds, len(CONSTANTS)):
        for half, finish in (LOW, store_low), (HIGH, diffuse):
            x = linear(partial(before_chi, half=half))
            if half == LOW:
                x[2] ^= table(CONSTANTS)[i]
            x = chi(x)
            # The S-box ends by inverting x[2]. That comes after it is added to x[3].
            x[2], x[3] = ~x[2], ~x[3]
            linear(finish, *x)


def plain_chi(x: Sequence[Secret]) -> list[Secret]:
    return [x[j] ^ ~x[(j + 1) % 5] & x[(j + 2) % 5] for j in range(5)]


def permute(S: Packed, rounds: int) -> None:
    if len(S[0].shares()) == 2:
        uniform = UniformState(S)
        run_rounds(rounds, uniform.sharewise, uniform.chi)
        uniform.copy_to(S)
    else:
        run_rounds(rounds, lambda step, *x: step(S, *x), plain_chi)


@gadget(claims=PINI, reference=permute_bytes)
def ascon_p(
    state: Annotated[Array[Secret], ArrayOf(Bool(8), STATE_BYTES, "inout")],
    *,
    rounds: Annotated[int, Between(1, len(CONSTANTS))] = 12,
) -> None:
    """The permutation of Ascon, in place. The state is five little-endian words of 64 bits.

    NIST, SP 800-232, section 3.

    Randomness: 10 G words for each round. At order 1 it is 11 words in all, since chi is then
    [made of Toffoli gates](permutations.md).
    """
    permute(state.packed(32), rounds)
