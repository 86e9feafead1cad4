"""The bodies that gadgets had in earlier releases. A folder that was built with them is verified against them."""

from collections.abc import Callable
from functools import reduce
from operator import xor
from typing import Any

from maskc import Bool, Gadget, Shares, UInt, array, embed, loop, sharewise_parity, table
from maskc.gadgets import keccak, one_hot


def a2b_by_parities(x: Shares, *, bits: int, chunk: int | tuple[int, ...] | None) -> Shares:
    register, y = embed(1, Bool(one_hot.WIDTH)), embed(0, Bool(bits))
    for start, size in one_hot.chunks(bits, len(x), chunk):
        register = one_hot.rotated(register, x, start, size)
        y ^= sharewise_parity(register, one_hot.digit_masks(size)).resize(bits) << start
        if start + size < bits:
            register = sharewise_parity(register, one_hot.carry_masks(size, len(x))).resize(one_hot.WIDTH)
    return y


def keccak_on_whole_lanes(state: keccak.State) -> None:
    A, B, offsets = state.packed(64), array(UInt(64), keccak.LANES), keccak.rotations()
    halves, moved = state.packed(32), B.packed(32)
    constants = table([constant >> shift & 0xFFFFFFFF for constant in keccak.round_constants() for shift in (0, 32)])
    for i in loop(keccak.ROUNDS):
        C = [reduce(xor, (A[x + 5 * y] for y in range(5))) for x in range(5)]
        for x in range(5):
            D = C[x - 1] ^ C[(x + 1) % 5].rotl(1)
            for y in range(5):
                B[y + 5 * ((2 * x + 3 * y) % 5)] = (A[x + 5 * y] ^ D).rotl(offsets[x, y])
        for plane in loop(5):
            for half in loop(2):
                row = [moved[10 * plane + 2 * x + half] for x in range(5)]
                for x in range(5):
                    halves[10 * plane + 2 * x + half] = row[x] ^ ~row[(x + 1) % 5] & row[(x + 2) % 5]
        halves[0] ^= constants[2 * i]
        halves[1] ^= constants[2 * i + 1]


# For each release, the newest first, every body that differs from today's.
RELEASES: list[dict[Gadget[Any], Callable[..., Any]]] = [
    {one_hot.a2b: a2b_by_parities, keccak.keccak_f1600: keccak_on_whole_lanes},
]
