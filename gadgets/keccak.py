"""Keccak-f[1600], SHA-3 and SHAKE, as in NIST's FIPS 202."""

import hashlib
from collections.abc import Sequence
from functools import reduce
from operator import xor
from typing import Annotated, Literal, NamedTuple

from maskc import PINI, Array, ArrayOf, Between, Bool, Int, Public, Secret, UInt, array, concat, gadget, loop
from maskc.gadgets.keccak_rounds import permute
from maskc.gadgets.keccak_toffoli import toffoli_rounds

STATE_BYTES, LANES, ROUNDS = 200, 25, 24
State = Annotated[Array[Secret], ArrayOf(Bool(8), STATE_BYTES, "inout")]
Message = Annotated[Array[Secret], ArrayOf(Bool(8), "in_bytes")]
Length = Annotated[int, Between(1, 2**20)]
Bytes = Array[Secret] | Array[Int]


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

    NIST, FIPS 202, section 3. Each 64-bit lane is kept as two words, of its even and of its odd bits: see Bertoni et
    al., "Keccak implementation overview", section 2.1.

    Randomness: 1,200 G words, since the permutation has 1,200 ANDs of 32 bits. At order 1 it is 51 words, since chi is
    then made of Toffoli gates: see Daemen et al., TCHES 2020.
    """
    permute(state.packed(32), rotations(), round_constants(), toffoli_rounds)


def word_of(part: Bytes, index: Int | int) -> Secret | Int:
    if isinstance(part.type.element, Public):
        return reduce(xor, (part[4 * index + byte] << 8 * byte for byte in range(4)))
    return part.packed(32)[index]


def absorbed(parts: Sequence[Bytes], rate: int, suffix: int, *last: Int | int) -> Array[Secret]:
    """Algorithm 8, up to the first permutation of the squeezing.

    The message is the parts, of which all but the last are whole words, and then the bytes `last`. `suffix` is the
    domain separation bits, followed by the first bit of the padding.
    """
    state = array(Bool(8), STATE_BYTES, Secret)
    words, size, position = state.packed(32), rate // 4, 0

    def absorb(part: Bytes, start: Int | int, length: int, position: int) -> None:
        for i in loop(length):
            words[position + i] ^= word_of(part, start + i)
        if position + length == size:
            keccak_f1600(state)

    for part in parts:
        length = len(part) // 4
        first = min(length, -position % size)
        blocks, rest = divmod(length - first, size)
        if first:
            absorb(part, 0, first, position)
        if blocks:
            for block in loop(blocks):
                absorb(part, first + block * size, size, 0)
        if rest:
            absorb(part, length - rest, rest, 0)
        position = (position + length) % size
    tail = [parts[-1][i] for i in range(len(parts[-1]) & ~3, len(parts[-1]))]
    words[position] ^= concat(*(Secret(byte, UInt(8)) for byte in (*tail, *last, suffix))).resize(32)
    words[size - 1] ^= 0x80 << 24
    return state


def squeeze(digest: Array[Secret], state: Array[Secret], rate: int) -> None:
    words, wanted = state.packed(32), digest.packed(32)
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


class Sponge(NamedTuple):
    rate: int
    suffix: int

    @classmethod
    def sha3(cls, strength: int) -> "Sponge":
        return cls(STATE_BYTES - strength // 4, 0b110)

    @classmethod
    def shake(cls, strength: int) -> "Sponge":
        return cls(STATE_BYTES - strength // 4, 0b11111)

    def hash(self, digest: Array[Secret], parts: Sequence[Bytes], *last: Int | int) -> None:
        squeeze(digest, absorbed(parts, *self, *last), self.rate)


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
    Sponge.sha3(strength).hash(digest, [message])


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
    Sponge.shake(strength).hash(digest, [message])
