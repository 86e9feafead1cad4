"""Sampling by rejection, within the limits that FIPS 203 (Appendix B) and FIPS 204 (Appendix C) allow."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from maskc import Array, Bool, Int, Public, Secret, Variable, array, loop, otherwise, require, when
from maskc.gadgets.keccak import Sponge
from maskc.gadgets.keccak_lanes import extract, permute
from maskc.gadgets.keccak_rounds import WORDS
from maskc.gadgets.ntt import N
from maskc.gadgets.schemes.bytes import Position, unpacked

# The status of a call whose sampling reaches its limit. For a valid key, the chance of that is below 2^-256.
LIMIT_REACHED = -2


class Stream:
    """A SHAKE of a seed and some more bytes, which is public if the seed is. `block` holds the words of one block."""

    def __init__(self, sponge: Sponge, seed: Array[Any], *last: Position) -> None:
        def words(length: int) -> Array[Any]:
            is_public = isinstance(seed.type.element, Public)
            return array(Public(32), length) if is_public else array(Bool(32), length, Secret)

        self._state, self.block = words(WORDS), words(sponge.rate // 4)
        sponge.absorb(self._state, [seed], *last)

    def advance(self) -> None:
        permute(self._state)
        extract(self.block, 0, self._state, len(self.block) // 2)


def is_less(x: Int, bound: int) -> Int:
    """For an x below 2^31. A comparison is a branch, and `maskc leak` is undecided if no call takes it both ways."""
    return (x - bound & 0xFFFFFFFF) >> 31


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


def sample_residues(a: Array[Int], q: int, stream: Stream, bits: int, most: int) -> None:
    """Fills `a` with the first numbers below q. Each takes `bits` bits of the stream, and keeps as many as q has."""
    count: Variable[Int] = Variable(0)
    numbers = 32 * len(stream.block) // bits

    def take(number: Int) -> None:
        """A rejected candidate is simply overwritten. The AND only shows that the index fits."""
        a[count.value & N - 1] = number
        count.value += is_less(number, q)

    def candidates() -> Iterator[Int]:
        return (number for _, number in unpacked(stream.block, 0, bits, numbers, kept=q.bit_length()))

    for _ in blocks(count, most, stream.advance):
        with when(count.value <= N - numbers):
            for number in candidates():
                take(number)
        with otherwise():
            for number in candidates():
                with when(count.value < N):
                    take(number)
