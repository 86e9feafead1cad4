"""Sampling by rejection, within the limits that FIPS 203 (Appendix B) and FIPS 204 (Appendix C) allow."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from maskc import Array, Int, Variable, loop, require, unmasked, when
from maskc.gadgets.keccak import STATE_BYTES, Sponge, keccak_f1600
from maskc.gadgets.ntt import N
from maskc.gadgets.schemes.bytes import Position, copy, public_bytes

# The status of a call whose sampling reaches its limit. For a valid key, the chance of that is below 2^-256.
LIMIT_REACHED = -2


class PublicStream:
    """A SHAKE of a public seed and some more bytes, which together are less than a block."""

    def __init__(self, sponge: Sponge, seed: Array[Int], length: int, *last: Position) -> None:
        self.block = public_bytes(STATE_BYTES)
        copy(self.block, 0, seed, 0, length)
        for position, byte in enumerate((*last, sponge.suffix), length):
            self.block[position] = byte
        self.block[sponge.rate - 1] = 0x80

    def advance(self) -> None:
        unmasked(keccak_f1600)(self.block)


def blocks(count: Variable[Int], most: int, advance: Callable[[], None]) -> Iterator[Int]:
    """A loop over the blocks of a stream, until `count` is N."""
    for block in loop(most):
        with when(count.value < N):
            advance()
            yield block
    require(count.value == N, LIMIT_REACHED)


def sample(
    f: Array[Any], most: int, advance: Callable[[], None], candidates: Callable[[], Iterable[tuple[Int, Any]]]
) -> None:
    """Fills f with the first candidates that are accepted. `candidates` loops over those of one block."""
    count: Variable[Int] = Variable(0)
    for _ in blocks(count, most, advance):
        for is_accepted, value in candidates():
            with when(is_accepted), when(count.value < N):
                # The AND changes nothing, but shows the checker that the index stays in the array.
                f[count.value & N - 1] = value
                count.value += 1
