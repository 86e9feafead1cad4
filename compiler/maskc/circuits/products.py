"""Which products to compute, for a table with no known algebraic form."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

from maskc.circuits.builder import Builder, Circuit, variables
from maskc.circuits.linear import Span, all_sums, combine, ones

Layer = list[tuple[int, int]]  # the operands of independent ANDs

_EXHAUSTIVE = 8  # up to this dimension, every function in the span is tried as an operand
_EFFORT = 50_000  # products that a search may look at
_MOST_SPARE = 3


def assemble(builder: Builder, sources: Sequence[int], layers: Sequence[Layer], outputs: Sequence[int]) -> None:
    """Adds the layers, and the XORs round them."""
    known = list(sources)
    for layer in layers:
        builder.derive([operand for pair in layer for operand in pair], known)
        known += [builder.multiply(*pair) for pair in layer]
    builder.derive(outputs, known)


def _circuit(bits: int, products: Layer, outputs: Sequence[int]) -> Circuit:
    builder = Builder(bits)
    assemble(builder, builder.inputs, layers_of(builder.inputs, products), outputs)
    return builder.finish(outputs)


def layers_of(inputs: Sequence[int], products: Layer) -> list[Layer]:
    """Each product as early as its operands allow. They are 0 at 0, as all functions in this module."""
    span, layers = Span(inputs), []
    while products:
        layers.append([(lhs, rhs) for lhs, rhs in products if lhs in span and rhs in span])
        products = [pair for pair in products if pair not in layers[-1]]
        for lhs, rhs in layers[-1]:
            span.add(lhs & rhs)
    return layers


def _without_constants(bits: int, functions: Sequence[int]) -> list[int]:
    return list(map(Builder(bits).normal, functions))


class _Search:
    """A product is *useful* if it is an output, up to what is known and to other outputs.

    A circuit needs as many ANDs as its outputs have independent nonlinear parts, and taking a useful product never
    costs more. So the search branches only on *spare* products, and allows more and more of those.
    """

    def __init__(self, inputs: Sequence[int], outputs: Sequence[int]) -> None:
        self.inputs, self.outputs, self.effort = inputs, outputs, _EFFORT

    def run(self, products: Layer, spare: int) -> Layer | None:
        products = self.with_useful(products)
        known = self._known(products)
        if all(output in known for output in self.outputs):
            return products
        for pair in self._spare(known) if spare else ():
            if self.effort < 0:
                break
            if found := self.run([*products, pair], spare - 1):
                return found
        return None

    def with_useful(self, products: Layer) -> Layer:
        known = self._known(products)
        goal = Span([*known.basis, *self.outputs])
        products, before = list(products), None
        while len(known) not in (before, len(goal)):
            before, basis = len(known), list(known.basis)
            for lhs in self._operands(known):
                self.effort -= len(basis)
                # For one lhs, the product is linear in rhs, so the useful ones are a kernel.
                images, sources = Span(), []
                for function in basis:
                    image = goal.reduce(lhs & function)[0]
                    if images.add(image):
                        sources.append(function)
                    elif known.add(lhs & (rhs := function ^ combine(sources, images.reduce(image)[1]))):
                        products.append((lhs, rhs))
                if len(known) == len(goal):
                    break
        return products

    def _known(self, products: Layer) -> Span:
        return Span([*self.inputs, *(lhs & rhs for lhs, rhs in products)])

    def _operands(self, known: Span) -> list[int]:
        """Those with the fewest terms first."""
        if len(known) <= _EXHAUSTIVE:
            sums = all_sums(known.basis)
            return [sums[index] for index in sorted(range(1, len(sums)), key=int.bit_count)]
        simple = list(dict.fromkeys([*known.basis, *(output for output in self.outputs if output in known)]))
        return [*simple, *(first ^ second for first, second in combinations(simple, 2))]

    def _spare(self, known: Span) -> Iterator[tuple[int, int]]:
        goal, seen = Span([*known.basis, *self.outputs]), {0}
        for lhs, rhs in combinations(self._operands(known), 2):
            self.effort -= 1
            if goal.reduce(lhs & rhs)[0] and (new := known.reduce(lhs & rhs)[0]) not in seen:
                seen.add(new)
                yield lhs, rhs


def fewest_products(inputs: Sequence[int], outputs: Sequence[int]) -> Layer | None:
    """None if the search gives up."""
    search = _Search(inputs, outputs)
    for spare in range(_MOST_SPARE + 1):
        if (products := search.run([], spare)) is not None:
            return products
    return None


def by_search(bits: int, outputs: Sequence[int]) -> Circuit | None:
    products = fewest_products(variables(bits), _without_constants(bits, outputs))
    return None if products is None else _circuit(bits, products, outputs)


def _monomials(inputs: Sequence[int]) -> Layer:
    """All products of two or more, each from its two halves."""
    products = {1 << index: function for index, function in enumerate(inputs)}
    pairs = []
    for subset in range(1, 1 << len(inputs)):
        if subset not in products:
            half = sum(1 << index for index in list(ones(subset))[::2])
            pairs.append((products[half], products[subset ^ half]))
            products[subset] = products[half] & products[subset ^ half]
    return pairs


def by_monomials(bits: int, outputs: Sequence[int]) -> Circuit:
    """The algebraic normal form, which suits a table with few terms or many outputs."""
    builder, products = Builder(bits), _monomials(variables(bits))
    span = Span([*builder.inputs, *(builder.multiply(*pair) for pair in products)])
    used = {index for output in outputs for index in ones(span.reduce(builder.normal(output))[1])}
    builder.derive(outputs, [span.basis[index] for index in sorted(used)])
    return builder.finish(outputs)


def by_decomposition(bits: int, outputs: Sequence[int]) -> Circuit:
    """Writes each output as h + g1 h1 + g2 h2 + ..., for chosen g, and solves for the h.

    All of them are sums of known functions, and each product is known to the later outputs. This follows Goudarzi and
    Rivain, "On the Multiplicative Complexity of Boolean Functions and Bitsliced Higher-Order Masking", CHES 2016.
    """
    inputs, chance = variables(bits), random.Random(0)
    targets = _without_constants(bits, outputs)
    products = [pair for start, stop in pairwise((0, bits // 2, bits)) for pair in _monomials(inputs[start:stop])]
    known = Span([*inputs, *(lhs & rhs for lhs, rhs in products)])
    for target in targets:
        for lhs, rhs in _decompose(target, known.basis, chance):
            if known.add(lhs & rhs):
                products.append((lhs, rhs))
    return _circuit(bits, products, outputs)


def _decompose(target: int, known: Sequence[int], chance: random.Random) -> Layer:
    """Each g is the best of a few with three terms, which cost few XORs."""
    span, terms = Span(known), [(0, function) for function in known]
    while target not in span:
        candidates = [combine(known, sum(1 << i for i in chance.sample(range(len(known)), 3))) for _ in range(6)]
        rests = {g: Span(span.reduce(g & function)[0] for function in known) for g in candidates}
        rest = span.reduce(target)[0]
        g = max(candidates, key=lambda g: (rest in rests[g], len(rests[g])))
        terms += [(g, function) for function in known if span.add(g & function)]
    factors: dict[int, int] = {}
    for index in ones(span.reduce(target)[1]):
        g, function = terms[index]
        factors[g] = factors.get(g, 0) ^ function
    return [(g, h) for g, h in factors.items() if g]
