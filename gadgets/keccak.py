"""Keccak-f[1600], SHA-3 and SHAKE, as in NIST's FIPS 202."""

import hashlib
from functools import reduce
from operator import xor
from typing import Annotated, Literal

from maskc import PINI, Array, ArrayOf, Between, Bool, Secret, UInt, array, concat, gadget, loop, table

STATE_BYTES, LANES, ROUNDS = 200, 25, 24
State = Annotated[Array[Secret], ArrayOf(Bool(8), STATE_BYTES, "inout")]
Message = Annotated[Array[Secret], ArrayOf(Bool(8), "in_bytes")]
Length = Annotated[int, Between(1, 2**20)]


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


def permute_bytes(state: list[int]) -> list[int]:
    """The reference, on plain integers."""

    def rotl(lane: int, amount: int) -> int:
        return (lane << amount | lane >> 64 - amount) % 2**64

    A = {(i % 5, i // 5): int.from_bytes(state[8 * i : 8 * i + 8], "little") for i in range(LANES)}
    for constant in round_constants():
        C = [reduce(xor, (A[x, y] for y in range(5))) for x in range(5)]
        B = {
            (y, (2 * x + 3 * y) % 5): rotl(A[x, y] ^ C[x - 1] ^ rotl(C[x - 4], 1), r)
            for (x, y), r in rotations().items()
        }
        A = {(x, y): B[x, y] ^ ~B[(x + 1) % 5, y] & B[(x + 2) % 5, y] for x, y in A}
        A[0, 0] ^= constant
    return [byte for lane in A.values() for byte in lane.to_bytes(8, "little")]


@gadget(claims=PINI, reference=permute_bytes)
def keccak_f1600(state: State) -> None:
    """The permutation of SHA-3, in place.

    NIST, FIPS 202, section 3.

    Randomness: 1,200 P words, one for each pair of shares and each 32 ANDs.
    """
    A, B, offsets = state.packed(64), array(UInt(64), LANES), rotations()
    halves, moved = state.packed(32), B.packed(32)
    constants = table([constant >> shift & 0xFFFFFFFF for constant in round_constants() for shift in (0, 32)])
    for i in loop(ROUNDS):
        C = [reduce(xor, (A[x + 5 * y] for y in range(5))) for x in range(5)]
        for x in range(5):
            D = C[x - 1] ^ C[(x + 1) % 5].rotl(1)
            for y in range(5):
                B[y + 5 * ((2 * x + 3 * y) % 5)] = (A[x + 5 * y] ^ D).rotl(offsets[x, y])
        # chi treats all bits alike, so half a lane at a time will do, and suits the registers.
        for plane in loop(5):
            for half in loop(2):
                row = [moved[10 * plane + 2 * x + half] for x in range(5)]
                for x in range(5):
                    halves[10 * plane + 2 * x + half] = row[x] ^ ~row[(x + 1) % 5] & row[(x + 2) % 5]
        halves[0] ^= constants[2 * i]
        halves[1] ^= constants[2 * i + 1]


def sponge(digest: Array[Secret], message: Array[Secret], capacity: int, suffix: int) -> None:
    """Algorithm 8, for a capacity in bits. `suffix` is the domain's bits and the first of the padding."""
    rate = STATE_BYTES - capacity // 8
    state = array(Bool(8), STATE_BYTES, Secret)
    words, given, wanted = state.packed(32), message.packed(32), digest.packed(32)
    blocks, rest = divmod(len(message), rate)
    for block in loop(blocks):
        for i in loop(rate // 4):
            words[i] ^= given[block * (rate // 4) + i]
        keccak_f1600(state)
    for i in loop(rest // 4):
        words[i] ^= given[blocks * (rate // 4) + i]
    tail = [message[i] for i in range(len(message) - rest % 4, len(message))]
    words[rest // 4] ^= concat(*tail, Secret(suffix, UInt(8))).resize(32)
    words[rate // 4 - 1] ^= 0x80 << 24

    blocks, rest = divmod(len(digest), rate)
    for block in loop(blocks):
        keccak_f1600(state)
        for i in loop(rate // 4):
            wanted[block * (rate // 4) + i] = words[i]
    if rest:
        keccak_f1600(state)
    for i in loop(rest // 4):
        wanted[blocks * (rate // 4) + i] = words[i]
    for byte in range(rest - rest % 4, rest):
        digest[blocks * rate + byte] = state[byte]


@gadget(claims=PINI, reference=lambda message, strength: list(hashlib.new(f"sha3_{strength}", bytes(message)).digest()))
def sha3(
    digest: Annotated[Array[Secret], ArrayOf(Bool(8), lambda strength: strength // 8, "out")],
    message: Message,
    *,
    strength: Literal[224, 256, 384, 512] = 256,
    in_bytes: Length = 32,
) -> None:
    """The hash SHA3-strength of a message.

    NIST, FIPS 202, section 6.1.

    Randomness: that of keccak_f1600 for each block.
    """
    sponge(digest, message, 2 * strength, 0b110)


def shake_bytes(message: list[int], strength: int, out_bytes: int) -> list[int]:
    return list((hashlib.shake_128 if strength == 128 else hashlib.shake_256)(bytes(message)).digest(out_bytes))


@gadget(claims=PINI, reference=shake_bytes)
def shake(
    digest: Annotated[Array[Secret], ArrayOf(Bool(8), "out_bytes", "out")],
    message: Message,
    *,
    strength: Literal[128, 256] = 256,
    in_bytes: Length = 32,
    out_bytes: Length = 32,
) -> None:
    """The first out_bytes bytes of SHAKE128 or SHAKE256 of a message.

    NIST, FIPS 202, section 6.2.

    Randomness: that of keccak_f1600 for each block.
    """
    sponge(digest, message, 2 * strength, 0b11111)
