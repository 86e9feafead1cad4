"""Tables that are the inverse in GF(2^8), between affine maps: 32 ANDs.

Let K be the subfield with 16 elements. The norm x^17 is in K, and 1/x is x^16 / x^17. In two coordinates a and b over
K, the norm is ab plus linear terms, and the inverse is linear in a/x^17 and b/x^17. That makes three products in K, of
9 ANDs each, and an inverse in K, of 5.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Sequence

from maskc.circuits.builder import Builder, Circuit, columns_of
from maskc.circuits.linear import Span, all_sums
from maskc.circuits.products import assemble, fewest_products, layers_of

_SIZE, _UNITS = 256, 255
_TRIES = 24  # of coordinates; ten times as many save about two XORs


def through_inverse(entries: Sequence[int]) -> Circuit | None:
    """None if the table has no such form."""
    if len(entries) != _SIZE or len(set(entries)) != _SIZE or (zero := _pole(entries)) is None:
        return None
    powers = _field([entries[x ^ zero] ^ entries[zero] for x in range(_SIZE)])
    if powers is None:
        return None
    tower, outputs = _Tower([x ^ zero for x in powers], zero), columns_of(entries)
    # The field was only a guess, and this is its check.
    inverse = Span([(1 << _SIZE) - 1, *(tower.trace(scale, -1) for scale in range(8))])
    if not all(output in inverse for output in outputs):
        return None
    chance = random.Random(0)
    return min((tower.circuit(outputs, chance) for _ in range(_TRIES)), key=lambda circuit: len(circuit.gates))


def _pole(entries: Sequence[int]) -> int | None:
    """The index that stands for 0. In each direction, only the difference there is taken four times."""
    candidates = set(range(_SIZE))
    for step in (1, 2, 4, 8):
        differences = [entries[x] ^ entries[x ^ step] for x in range(_SIZE)]
        counts = Counter(differences)
        candidates = {x for x in candidates if counts[differences[x]] == 4}
    return candidates.pop() if len(candidates) == 1 else None


def _field(table: Sequence[int]) -> list[int] | None:
    """The powers of a generator, in the field on the indices whose 1 is index 1.

    The table's linear maps cancel in 1/(1/x + 1/y). For y = x + z that is x + x^2/z, which gives the multiplication.
    """
    index = {entry: x for x, entry in enumerate(table)}

    def square_over(x: int, z: int) -> int:
        return z if x == z else x ^ index.get(table[x] ^ table[x ^ z], 0)

    for root in range(2, _SIZE):
        powers = [1]
        while len(powers) < _UNITS:
            powers.append(square_over(root, square_over(1, powers[-1])))
        if set(powers) == set(range(1, _SIZE)):
            times = dict(zip([0, *powers], [0, *powers[1:], 1], strict=True))
            is_linear = all_sums(times[1 << bit] for bit in range(8)) == [times[x] for x in range(_SIZE)]
            return powers if is_linear else None
    return None


class _Tower:
    """An element is written as its logarithm. Those of K are the multiples of 17, and those of GF(4) of 85."""

    def __init__(self, indices: Sequence[int], zero: int) -> None:
        self._indices = indices

        def traces(degree: int, step: int) -> list[int]:
            sums = [0] * _UNITS
            for log in range(0, _UNITS, step):
                for power in range(degree):
                    sums[log] ^= indices[(log << power) % _UNITS] ^ zero
            return sums

        self._traces, self._traces_in_subfield = traces(8, 1), traces(4, 17)

    def trace(self, scale: int, exponent: int) -> int:
        """The function that takes x to the trace of `scale` x^`exponent`. If that is in K, the trace is K's."""
        traces = self._traces if exponent % 17 else self._traces_in_subfield
        return sum(traces[(scale + exponent * log) % _UNITS] << x for log, x in enumerate(self._indices))

    def circuit(self, outputs: Sequence[int], chance: random.Random) -> Circuit:
        # A product in K is linear in those of the traces of cu and cv, for c in any three cosets of GF(4)*.
        scales = [17 * coset + 85 * unit for coset in chance.sample(range(5), 3) for unit in range(3)]
        starts = [line + 17 * chance.randrange(15) for line in chance.sample(range(17), 2)]
        a, b = ([self.trace(start + scale, 1) for scale in scales] for start in starts)
        start = 17 * chance.randrange(15)
        d = [self.trace(start + scale, -17) for scale in scales]

        builder = Builder(8)
        norm, linear_terms = self._norm(builder, [x & y for x, y in zip(a, b, strict=True)], chance)
        builder.derive([*a, *b, *linear_terms], builder.inputs)
        builder.derive(norm, [*map(builder.multiply, a, b), *linear_terms])
        products = fewest_products(norm, Span(d).basis)
        assert products
        assemble(builder, norm, layers_of(norm, products), d)
        builder.derive(outputs, [builder.multiply(x, z) for *both, z in zip(a, b, d, strict=True) for x in both])
        return builder.finish(outputs)

    def _norm(self, builder: Builder, products: Sequence[int], chance: random.Random) -> tuple[list[int], list[int]]:
        """Four coordinates of the norm that need few of the products, and what each needs besides."""
        span = Span([*map(builder.normal, products), *builder.inputs])
        coordinates = {bit: span.reduce(builder.normal(bit))[1] for bit in (self.trace(17 * k, 17) for k in range(15))}
        quadratic = (1 << len(products)) - 1
        ranked = sorted(coordinates, key=lambda bit: ((coordinates[bit] & quadratic).bit_count(), chance.random()))
        norm, linear = Span(ranked).basis, all_sums(builder.inputs)
        return norm, [linear[coordinates[bit] >> len(products)] for bit in norm]
