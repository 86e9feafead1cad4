"""Where a slice lies in its array, as far as the form of its bounds shows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from maskc.language.bindings import ir
from maskc.language.locations import refusal
from maskc.language.public import Int
from maskc.language.sensitive import Sensitive
from maskc.language.trace import NEGATIVE, Node

Bound = Int | int
Sum = Counter[Hashable]  # the multiple of each term; that of None is the constant

_DEPTH = 8  # operands may be shared, so the time is exponential in this


@dataclass(frozen=True, eq=False)
class Part:
    """Elements `start` to `stop` of `outer`, which is a slice or the node of a whole array."""

    outer: Part | Node
    start: Bound
    stop: Bound

    def spans(self) -> Iterator[tuple[Node, Sum, Sum]]:
        """The whole array, with the start and the stop in it of this slice and then of each that holds it."""
        if isinstance(self.outer, Node):
            yield self.outer, _sum_of(self.start), _sum_of(self.stop)
            return
        outer = list(self.outer.spans())
        whole, offset, _ = outer[0]
        yield whole, _plus(offset, _sum_of(self.start)), _plus(offset, _sum_of(self.stop))
        yield from outer


def may_overlap(first: Part, second: Part) -> bool:
    return not any(
        one is not other or _is_at_most(stop, other_start) or _is_at_most(other_stop, start)
        for (one, start, stop), (other, other_start, other_stop) in product(first.spans(), second.spans())
    )


def bounds_of(part: slice, length: Bound) -> tuple[Bound, Bound]:
    """A negative constant counts from the end. Unlike Python, nothing is cut to fit."""

    def bound(given: Any, default: Bound) -> Bound:
        if isinstance(given, Sensitive):
            raise given.as_index()
        if given is None or isinstance(given, Int):
            return default if given is None else given
        number: int = given.__index__()
        if isinstance(length, int) and abs(number) > length:
            raise refusal(f"the bound {number} of this slice is outside an array of {length} elements")
        return length - -number if number < 0 else number

    if part.step is not None and (not isinstance(part.step, int) or part.step != 1):
        raise refusal("a slice takes elements that follow each other, so it has no step")
    return bound(part.start, 0), bound(part.stop, length)


def distance(start: Bound, stop: Bound) -> int | None:
    """`stop - start`, if that is a constant."""
    return _constant_in(_plus(_sum_of(stop), _sum_of(start), -1))


def _is_at_most(lesser: Sum, greater: Sum) -> bool:
    gap = _constant_in(_plus(greater, lesser, -1))
    return gap is not None and gap >= 0


def _constant_in(total: Sum) -> int | None:
    return None if total.keys() - {None} else total[None]


def _plus(first: Sum, second: Sum, factor: int = 1) -> Sum:
    totals = {term: first[term] + factor * second[term] for term in {*first, *second}}
    return Counter({term: multiple for term, multiple in totals.items() if multiple})


def _sum_of(bound: Bound) -> Sum:
    return Counter({None: bound}) if isinstance(bound, int) else _expanded(bound.node.value, _DEPTH)


def _expanded(value: Any, depth: int) -> Sum:
    """A source that repeats an expression computes it again, so a term is named by how it is computed."""
    op = None if isinstance(value.owner, ir.Block) else value.owner
    if op is not None and op.name == "arith.constant":
        return Counter({None: op.attributes["value"].value % 2**32 - 2**32 * (NEGATIVE in op.attributes)})
    if op is None or not depth or not op.name.startswith("arith.") or op.name == "arith.cmpi" or len(op.operands) != 2:
        return Counter({value: 1})
    lhs, rhs = (_expanded(operand, depth - 1) for operand in op.operands)
    if op.name in ("arith.addi", "arith.subi"):
        return _plus(lhs, rhs, 1 if op.name == "arith.addi" else -1)
    if op.name == "arith.muli" and _constant_in(rhs) is None:
        lhs, rhs = rhs, lhs
    if (factor := _constant_in(rhs)) is not None:
        if op.name == "arith.muli":
            return _plus(Counter(), lhs, factor)
        if op.name == "arith.shli" and factor in range(32):
            return _plus(Counter(), lhs, 1 << factor)
    return Counter({(op.name, frozenset(lhs.items()), frozenset(rhs.items())): 1})
