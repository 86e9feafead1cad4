"""Loops that stay loops, the values that they carry, and domains."""

from __future__ import annotations

import copy
import weakref
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any, Generic, NoReturn, TypeVar

from maskc.errors import MaskcError
from maskc.language.arrays import type_of
from maskc.language.hidden import Hidden
from maskc.language.places import Span, current_span, refusal
from maskc.language.public import Int, public_node
from maskc.language.secret import Secret
from maskc.language.shares import Shares
from maskc.language.trace import Entry, Node, Scope, Trace, active
from maskc.language.words import Word

T = TypeVar("T", Secret, Shares, Word, Int)


class Variable(Generic[T]):
    """A value that a loop or a branch may change. Read and assign `.value`."""

    def __init__(self, value: T | int) -> None:
        self._value: Any = _traced(value)
        active().scopes[-1].variables.append(self)

    @property
    def value(self) -> T:
        value: T = self._value
        return value

    @value.setter
    def value(self, value: T | int) -> None:
        old = self._value
        new = Secret(value, old.type) if isinstance(old, Secret) and not isinstance(value, Word) else _traced(value)
        if _kind(new) != _kind(old):
            raise refusal(f"this Variable holds {_kind(old)}, so it cannot take {_kind(new)}")
        self._value = new

    def __bool__(self) -> NoReturn:
        raise refusal("a Variable is only a holder; write its .value")

    def __eq__(self, other: object) -> NoReturn:
        self.__bool__()

    __hash__ = None  # type: ignore[assignment]

    def _rebind(self, node: Node) -> None:
        node.inherit([self._value.node])
        self._value = copy.copy(self._value)
        self._value.node = node


def variables_in_reach(trace: Trace) -> list[Variable[Any]]:
    """Those that a loop or a branch may change. Without dropping the dead ones, tracing would take quadratic time."""
    # Not in a loop, whose two turns must be traced alike whenever Python collects its garbage.
    if all(scope.what != "loop" for scope in trace.scopes):
        weak = [weakref.ref(variable) for variable in trace.scopes[-1].variables]
        trace.scopes[-1].variables.clear()
        trace.scopes[-1].variables += [variable for alive in weak if (variable := alive()) is not None]
    return [variable for scope in trace.scopes for variable in scope.variables]


def _traced(value: object) -> Secret | Shares | Word | Int:
    if isinstance(value, int):
        return Int(public_node(value))
    if not isinstance(value, Secret | Shares | Word | Int):
        raise refusal(f"a Variable holds a secret, a sharing, a word or a public value, not {type(value).__name__}")
    return value


def _kind(value: object) -> str:
    return f"a word mod {value.modulus}" if isinstance(value, Word) else str(type_of(value))


def loop(first: Int | int, stop: Int | int | None = None, step: int = 1) -> Iterator[Int]:
    """Like range(), but compiled to a loop. The body is traced, so only a Variable or an array may change in it."""
    start, stop = (0, first) if stop is None else (first, stop)
    for bound in (start, stop, step):
        if isinstance(bound, Hidden):
            raise bound.as_bound()
    if not isinstance(step, int) or not 1 <= step < 2**30:
        raise refusal("the step of a loop must be a positive constant")
    for bound in (start, stop):
        if not isinstance(bound, Int) and abs(bound.__index__()) >= 2**30:
            raise refusal(f"the bounds of a loop must be below 2^30, but got {bound}")
    return _trace_loop(active(), [public_node(bound) for bound in (start, stop, step)], current_span())


def _trace_loop(trace: Trace, bounds: list[Node], span: Span) -> Iterator[Int]:
    variables = variables_in_reach(trace)
    firsts = [variable.value.node for variable in variables]
    start = len(trace.log)
    scope, changed = yield from _trace_turn(trace, variables, firsts, span)
    if not trace.rehearsing:
        yield from _rehearse(trace, variables, firsts, span, start)
    inits = [firsts[index] for index in changed]
    results = trace.emit("scf.for", [*bounds, *inits], [node.type for node in inits], body=scope)
    lasts = dict(zip(changed, results, strict=True))
    for index, variable in enumerate(variables):
        variable._rebind(lasts.get(index, firsts[index]))


def _trace_turn(
    trace: Trace, variables: list[Variable[Any]], firsts: list[Node], span: Span
) -> Generator[Int, None, tuple[Scope, list[int]]]:
    """Returns the closed body, which carries only the variables that changed, and the positions of those."""
    scope, (counter, *carried) = trace.open("loop", ["i32", *(node.type for node in firsts)], span)
    for variable, node in zip(variables, carried, strict=True):
        variable._rebind(node)
    yield Int(counter)
    changed = [index for index, variable in enumerate(variables) if variable.value.node is not carried[index]]
    trace.close(scope, "scf.yield", [variables[index].value.node for index in changed])
    for index in reversed(range(len(variables))):
        if index not in changed:
            carried[index].value.replace_all_uses_with(firsts[index].value)
            scope.block.erase_argument(1 + index)
    return scope, changed


def _rehearse(
    trace: Trace, variables: list[Variable[Any]], firsts: list[Node], span: Span, start: int
) -> Iterator[Int]:
    """Traces the body once more. If Python state changed in the first turn, the second comes out different."""
    again = len(trace.log)
    trace.rehearsing = True
    scope, _ = yield from _trace_turn(trace, variables, firsts, span)
    trace.rehearsing = False
    scope.holder.erase()
    same = _relative(trace.log[start:again], start) == _relative(trace.log[again:], again)
    del trace.log[again:]
    if not same:
        raise MaskcError(
            "a Python variable changes from one turn of this loop to the next; keep it in a Variable, or use range()",
            span.place,
        )


def _relative(entries: list[Entry], start: int) -> list[Entry]:
    return [(what, tuple(start - 1 - n if n >= start else n for n in operands)) for what, operands in entries]


@contextmanager
def domain() -> Iterator[None]:
    """Lets the words that the block reads or computes meet in the processor, so that no clear comes between them.

    The gadget must then be secure against a probe that reveals all of them at once.
    """
    trace = active()
    scope, _ = trace.open("domain", [])
    yield
    escaping = [node for node in scope.nodes if node.type == "i32" or node.type.startswith("!mask.word")]
    trace.close(scope, "mask.yield", escaping)
    trace.scopes[-1].variables += scope.variables
    results = trace.emit("mask.domain", [], [node.type for node in escaping], body=scope)
    trace.scopes[-1].nodes[len(trace.scopes[-1].nodes) - len(results) :] = escaping
    for node, result in zip(escaping, results, strict=True):
        node.value, node.scope, node.number = result.value, result.scope, result.number
