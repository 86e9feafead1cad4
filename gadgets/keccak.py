"""Keccak-f[1600], SHA-3 and SHAKE, as in NIST's FIPS 202."""

import hashlib
from collections.abc import Sequence
from functools import reduce
from operator import xor
from typing import Annotated, Any, Literal, NamedTuple

from maskc import PINI, Array, ArrayOf, Between, Bool, Int, Secret, gadget, loop
from maskc.gadgets.keccak_lanes import (
    INTERLEAVING,
    add_lane,
    extract,
    lane_of,
    lanes,
    permute,
    rotations,
    round_constants,
    secret_lanes,
    swap_move,
)
from maskc.gadgets.keccak_rounds import LANES

STATE_BYTES = 200
State = Annotated[Array[Secret], ArrayOf(Bool(8), STATE_BYTES, "inout")]
Message = Annotated[Array[Secret], ArrayOf(Bool(8), "in_bytes")]
Length = Annotated[int, Between(1, 2**20)]
Bytes = Array[Secret] | Array[Int]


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
    words, interleaved = state.packed(32), secret_lanes()
    for lane in lanes(LANES):
        interleaved[lane], interleaved[LANES + lane] = swap_move(words[2 * lane], words[2 * lane + 1], INTERLEAVING)
    permute(interleaved)
    extract(words, 0, interleaved, LANES)


def word_of(parts: Sequence[Secret | Int | int]) -> Any:
    """Of up to four bytes, the lowest first."""
    wide = (byte.resize(32) if isinstance(byte, Secret) else byte & 255 for byte in parts)
    return reduce(xor, (byte << 8 * place for place, byte in enumerate(wide)), 0)


class Sponge(NamedTuple):
    rate: int
    suffix: int  # the domain separation bits, followed by the first bit of the padding

    @classmethod
    def sha3(cls, strength: int) -> "Sponge":
        return cls(STATE_BYTES - strength // 4, 0b110)

    @classmethod
    def shake(cls, strength: int) -> "Sponge":
        return cls(STATE_BYTES - strength // 4, 0b11111)

    def absorb(self, state: Array[Any], parts: Sequence[Bytes], *last: Int | int) -> None:
        """Algorithm 8, up to the first permutation of the squeezing. `state` starts as zeros, and stays interleaved.

        The message is the parts, of which all but the last are whole lanes, and then the bytes `last`.
        """
        size, position = self.rate // 8, 0

        def add(part: Bytes, start: Int | int, length: int, position: int) -> None:
            words = part.packed(32)
            for i in loop(length):
                add_lane(state, position + i, words[2 * (start + i)], words[2 * (start + i) + 1])
            if position + length == size:
                permute(state)

        for part in parts:
            length = len(part) // 8
            first = min(length, -position % size)
            blocks, rest = divmod(length - first, size)
            if first:
                add(part, 0, first, position)
            if blocks:
                for block in loop(blocks):
                    add(part, first + block * size, size, 0)
            if rest:
                add(part, length - rest, rest, 0)
            position = (position + length) % size
        tail = [*(parts[-1][i] for i in range(len(parts[-1]) & ~7, len(parts[-1]))), *last, self.suffix]
        add_lane(state, position, word_of(tail[:4]), word_of(tail[4:]))
        add_lane(state, size - 1, 0, 0x80 << 24)

    def squeeze(self, digest: Array[Secret], state: Array[Secret]) -> None:
        blocks, rest = divmod(len(digest), self.rate)
        if blocks:
            for block in loop(blocks):
                permute(state)
                extract(digest.packed(32), block * (self.rate // 4), state, self.rate // 8)
        if rest:
            permute(state)
        if rest // 8:
            extract(digest.packed(32), blocks * (self.rate // 4), state, rest // 8)
        if rest % 8:
            words = lane_of(state, rest // 8)
            for byte in range(rest % 8):
                digest[len(digest) - rest % 8 + byte] = words[byte // 4].split(8)[byte % 4]

    def hash(self, digest: Array[Secret], parts: Sequence[Bytes], *last: Int | int) -> None:
        state = secret_lanes()
        self.absorb(state, parts, *last)
        self.squeeze(digest, state)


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
