"""Keccak's state with each lane as two words, of its even and of its odd bits.

A sponge keeps it so from one permutation to the next. Only the lanes that it absorbs or squeezes are converted.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from maskc import PINI, Array, ArrayOf, Bool, Int, Public, Secret, array, gadget, loop, unmasked
from maskc.gadgets.keccak_rounds import LANES, WORDS, permute_interleaved
from maskc.gadgets.keccak_toffoli import toffoli_rounds

ROUNDS = 24
# Each step exchanges the bits `mask` of a lane's high word with those `distance` above them in its low word.
INTERLEAVING = [(16, 0x0000FFFF), (8, 0x00FF00FF), (4, 0x0F0F0F0F), (2, 0x33333333), (1, 0x55555555)]

Lanes = Annotated[Array[Secret], ArrayOf(Bool(32), WORDS, "inout")]


def rotations() -> dict[tuple[int, int], int]:
    """Algorithm 2."""
    offsets, (x, y) = {(0, 0): 0}, (1, 0)
    for t in range(24):
        offsets[x, y] = (t + 1) * (t + 2) // 2 % 64
        x, y = y, (2 * x + 3 * y) % 5
    return offsets


def round_constants() -> list[int]:
    """Algorithms 5 and 6."""
    constants, register = [0] * ROUNDS, 1
    for t in range(7 * ROUNDS):
        constants[t // 7] |= (register & 1) << (1 << t % 7) - 1
        register = register << 1 ^ (register >> 7) * 0x171
    return constants


@gadget(name="_keccak_lanes", claims=PINI)
def permute_lanes(state: Lanes) -> None:
    permute_interleaved(state, rotations(), round_constants(), toffoli_rounds)


def permute(state: Array[Any]) -> None:
    """The state may be public."""
    (unmasked(permute_lanes) if isinstance(state.type.element, Public) else permute_lanes)(state)


def secret_lanes() -> Array[Secret]:
    return array(Bool(32), WORDS, Secret)


def swap_move(low: Any, high: Any, steps: Sequence[tuple[int, int]]) -> tuple[Any, Any]:
    for distance, mask in steps:
        difference = (high ^ low >> distance) & mask
        low, high = low ^ difference << distance, high ^ difference
    return low, high


def lanes(count: int) -> Iterator[Int | int]:
    """A loop over the first lanes. Each iteration takes several, if there are enough to repay the code."""
    group = next((size for size in (5, 4, 3) if count % size == 0), 4) if count >= 16 else 1
    for first in loop(0, count - count % group, group):
        yield from (first + lane for lane in range(group))
    yield from range(count - count % group, count)


def add_lane(state: Array[Any], lane: Int | int, low: Any, high: Any) -> None:
    even, odd = swap_move(low, high, INTERLEAVING)
    state[lane] ^= even
    state[LANES + lane] ^= odd


def lane_of(state: Array[Any], lane: Int | int) -> tuple[Any, Any]:
    """Its low word and its high word."""
    return swap_move(state[lane], state[LANES + lane], INTERLEAVING[::-1])


def extract(words: Any, start: Int | int, state: Array[Any], count: int) -> None:
    """Writes the first lanes of the state to `words`, from `start` on."""
    for lane in lanes(count):
        words[start + 2 * lane], words[start + 2 * lane + 1] = lane_of(state, lane)
