"""SHAKE on whole blocks, for schemes that absorb or squeeze many.

The state stays interleaved from one permutation to the next. So only the lanes of the rate are converted, and only in
one direction.
"""

from typing import Annotated

from maskc import PINI, Array, ArrayOf, Bool, Int, Secret, UInt, array, concat, gadget, loop
from maskc.gadgets.keccak import Sponge, rotations, round_constants
from maskc.gadgets.keccak_rounds import INTERLEAVING, WORDS, permute_interleaved, swap_move, word_index
from maskc.gadgets.keccak_toffoli import toffoli_rounds

Lanes = Annotated[Array[Secret], ArrayOf(Bool(32), WORDS, "inout")]


def halves_of(lane: int) -> list[int]:
    return [word_index(lane % 5, lane // 5, half) for half in range(2)]


@gadget(name="_permute_lanes", claims=PINI)
def permute_lanes(state: Lanes) -> None:
    permute_interleaved(state, rotations(), round_constants(), toffoli_rounds)


@gadget(name="_absorb_block", claims=PINI)
def absorb_block(state: Lanes, block: Annotated[Array[Secret], ArrayOf(Bool(8), "rate")], *, rate: int = 136) -> None:
    words = block.packed(32)
    for lane in range(rate // 8):
        for index, half in zip(
            halves_of(lane), swap_move(words[2 * lane], words[2 * lane + 1], INTERLEAVING), strict=True
        ):
            state[index] ^= half


@gadget(name="_squeeze_block", claims=PINI)
def squeeze_block(
    block: Annotated[Array[Secret], ArrayOf(Bool(8), "rate", "out")], state: Lanes, *, rate: int = 136
) -> None:
    """Permutes the state first."""
    permute_lanes(state)
    words = block.packed(32)
    for lane in range(rate // 8):
        even, odd = halves_of(lane)
        words[2 * lane], words[2 * lane + 1] = swap_move(state[even], state[odd], INTERLEAVING[::-1])


def padded(sponge: Sponge, length: int, *last: Int | int) -> Array[Secret]:
    """Whole blocks. The caller writes the first `length` bytes, which are whole words, and `last` follows."""
    message = array(Bool(8), (length // sponge.rate + 1) * sponge.rate, Secret)
    words = message.packed(32)
    words[length // 4] = concat(*(Secret(byte, UInt(8)) for byte in (*last, sponge.suffix))).resize(32)
    words[-1] ^= 0x80 << 24
    return message


def absorbed_blocks(sponge: Sponge, message: Array[Secret]) -> Array[Secret]:
    """The state to squeeze, for a message that is `padded`."""
    state, rate = array(Bool(32), WORDS, Secret), sponge.rate
    if len(message) > rate:
        for start in loop(0, len(message) - rate, rate):
            absorb_block(state, message[start : start + rate])
            permute_lanes(state)
    absorb_block(state, message[-rate:])
    return state


def squeezed(sponge: Sponge, message: Array[Secret], length: int) -> Array[Secret]:
    """The whole blocks of output that hold the first `length` bytes."""
    state, rate = absorbed_blocks(sponge, message), sponge.rate
    stream = array(Bool(8), -(-length // rate) * rate, Secret)
    for start in loop(0, len(stream), rate):
        squeeze_block(stream[start : start + rate], state)
    return stream
