"""Loops that stay loops, the values that they carry, and domains."""

from __future__ import annotations

import copy
import sys
import weakref
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any, Generic, NoReturn, TypeVar, overload

from maskc.language.arrays import type_of
from maskc.language.bindings import mask, scf
from maskc.language.blocks import Block, is_for_statement
from maskc.language.compounds import Compound
from maskc.language.locations import Span, current_span, refusal
from maskc.language.public import Int, public_node
from maskc.language.secret import Secret
from maskc.language.sensitive import Sensitive
from maskc.language.shares import Shares
from maskc.language.snapshot import Scoped
from maskc.language.trace import LogEntry, Node, Scope, Trace, active
from maskc.language.words import Word

T = TypeVar("T", bound=Secret | Shares | Word | Int | Compound)

_ADVICE = "keep it in a Variable or an array, compute it from the counter, or use range()"


class Variable(Scoped, Generic[T]):
    """A value that a loop or a branch may change. Read and assign `.value`."""

    __slots__ = ("__weakref__", "_parts", "_value")  # no loop or branch would carry an attribute that a user adds

    @overload
    def __init__(self: Variable[Int], value: int) -> None: ...
    @overload
    def __init__(self, value: T) -> None: ...
    def __init__(self, value: T | int) -> None:
        self.scope = active().scopes[-1]
        self._parts: list[Variable[Secret]] = []
        if isinstance(value, Compound):  # loops and branches carry its parts, which must be able to take a secret
            self._value: Any = value
            self._parts = [Variable(part) for part in value.masked().parts]
            return
        self._value = _traced(value)
        self.scope.variables.append(self)

    @property
    def value(self) -> T:
        if not self._parts:
            self._scopes_inside()
        value: T = self._value.with_parts(part.value for part in self._parts) if self._parts else self._value
        return value

    @value.setter
    def value(self, value: T | int) -> None:
        if self._parts:
            for part, own in zip(self._parts, self._value.type.operand(value).parts, strict=True):
                part.value = own
            return
        inside, old = self._scopes_inside(), self._value
        if any(scope.kind == "sharewise function" for scope in inside):
            raise refusal("the function of sharewise is traced once for all shares; assign this Variable outside it")
        if inside:
            active().use(old.node)  # the old value must be usable, since it stays if the block does not run
        given: Any = value
        new = Secret(given, old.type) if isinstance(old, Secret) and not isinstance(given, Word) else _traced(given)
        if _kind(new) != _kind(old):
            raise refusal(f"this Variable holds {_kind(old)}, so it cannot take {_kind(new)}")
        self._value = new

    def __bool__(self) -> NoReturn:
        raise refusal("a Variable is only a holder; write its .value")

    def __eq__(self, other: object) -> NoReturn:
        self.__bool__()

    __hash__ = None  # type: ignore[assignment]

    def _scopes_inside(self) -> list[Scope]:
        """The open scopes inside the one that made it. Once that has ended, the Variable is refused."""
        scopes = active().scopes
        if self.scope not in scopes:
            kind = self.scope.kind
            advice = "so pass its value as an argument" if kind == "gadget" else "which has ended; make it before that"
            raise refusal(f"this Variable was made in the {kind} at line {self.scope.span.line}, {advice}")
        return scopes[scopes.index(self.scope) + 1 :]

    def _rebind(self, node: Node) -> None:
        node.inherit([self._value.node])
        # An Int knows how it was computed, which does not hold for the new node.
        self._value = Int(node) if isinstance(self._value, Int) else copy.copy(self._value)
        self._value.node = node


def visible_variables(trace: Trace) -> list[Variable[Any]]:
    """The Variables that a loop or a branch may change. Dead ones are dropped, or tracing would be quadratic."""
    # None is dropped inside a loop: both tracings of its body must be alike, whenever Python collects garbage.
    if all(scope.kind != "loop" for scope in trace.scopes):
        weak = [weakref.ref(variable) for variable in trace.scopes[-1].variables]
        trace.scopes[-1].variables.clear()
        trace.scopes[-1].variables += [variable for alive in weak if (variable := alive()) is not None]
    # A Variable whose value comes from a scope that has ended must stay unusable.
    usable = set(trace.scopes)
    return [variable for scope in trace.scopes for variable in scope.variables if variable._value.node.scope in usable]


def _traced(value: object) -> Secret | Shares | Word | Int:
    if isinstance(value, int):
        return Int(public_node(value))
    if not isinstance(value, Secret | Shares | Word | Int):
        raise refusal(f"a Variable holds a secret, a sharing, a word or a public value, not {type(value).__name__}")
    return value


def _kind(value: object) -> str:
    return f"a word mod {value.modulus}" if isinstance(value, Word) else str(type_of(value))


def loop(first: Int | int, stop: Int | int | None = None, step: int = 1) -> Loop:
    """Like range(), but compiled to a loop. The body is traced, so only a Variable or an array may change in it."""
    start, stop = (0, first) if stop is None else (first, stop)
    for bound in (start, stop, step):
        if isinstance(bound, Sensitive):
            raise bound.as_bound()
    if not isinstance(step, int) or not 1 <= step < 2**30:
        raise refusal("the step of a loop must be a positive constant")
    for bound in (start, stop):
        if not isinstance(bound, Int) and abs(bound.__index__()) >= 2**30:
            raise refusal(f"the bounds of a loop must be below 2^30, but got {bound}")
    is_entered = isinstance(start, int) and isinstance(stop, int) and start < stop
    return Loop([public_node(bound) for bound in (start, stop, step)], current_span(), is_entered=is_entered)


class Loop:
    """Made by `loop()`. Like a range, it starts again for each `for`."""

    def __init__(self, bounds: list[Node], span: Span, *, is_entered: bool) -> None:
        self._bounds = bounds
        self._span = span
        self._is_entered = is_entered  # whether it is certain to have an iteration

    def __iter__(self) -> Iterator[Int]:
        return self._trace(active(), is_unwrapped=is_for_statement(sys._getframe(1)))

    def __reversed__(self) -> NoReturn:
        raise refusal("a loop() only counts up; write 'for i in loop(n):' and use n - 1 - i")

    def _trace(self, trace: Trace, *, is_unwrapped: bool) -> Iterator[Int]:
        block = Block(trace, "loop", sys._getframe(), is_unwrapped=is_unwrapped)
        variables = visible_variables(trace)
        initials = [variable._value for variable in variables]
        start = len(trace.log)
        before = block.state() if trace.retracing or not self._is_entered else None
        scope, changed = yield from self._trace_iteration(trace, block, variables, initials)
        if before and not self._is_entered and (name := block.change_for_what_follows(before)):
            raise block.refusal(f"'{name}' changes in this loop, but Python cannot know how often that runs; {_ADVICE}")
        # An inner loop was traced twice in the outer loop's first tracing. Doing that again would be exponential.
        if not trace.retracing or (before and block.change_for_next_iteration(before)):
            yield from self._retrace(trace, block, variables, initials, start)
        inits = [initials[index].node for index in changed]
        results = trace.emit(scf.ForOp, [node.type for node in inits], *self._bounds, inits, bodies=[scope])
        for index, result in zip(changed, results, strict=True):
            variables[index]._rebind(result)

    def _trace_iteration(
        self, trace: Trace, block: Block, variables: list[Variable[Any]], initials: list[Any]
    ) -> Generator[Int, None, tuple[Scope, list[int]]]:
        """Returns the closed body, which carries only the variables that changed, and the positions of those."""
        scope, (counter, *carried) = trace.open("loop", ["i32", *(first.node.type for first in initials)], self._span)
        scope.statement = block.place
        for variable, node in zip(variables, carried, strict=True):
            variable._rebind(node)
        yield Int(counter)
        trace.require_innermost(scope)
        block.require_no_jump()
        changed = [index for index, variable in enumerate(variables) if variable._value.node is not carried[index]]
        trace.close(scope, scf.YieldOp, [variables[index]._value.node for index in changed])
        for index in sorted(set(range(len(variables))).difference(changed), reverse=True):
            carried[index].value.replace_all_uses_with(initials[index].node.value)
            scope.block.erase_argument(1 + index)
            variables[index]._value = initials[index]
        return scope, changed

    def _retrace(
        self, trace: Trace, block: Block, variables: list[Variable[Any]], initials: list[Any], start: int
    ) -> Iterator[Int]:
        """Traces the body once more. If that gives the same code and the same state, so would every iteration."""
        again, before, was_retracing = len(trace.log), block.state(), trace.retracing
        trace.retracing = True
        scope, _ = yield from self._trace_iteration(trace, block, variables, initials)
        trace.retracing = was_retracing
        scope.placeholder.erase()
        same = _relative(trace.log[start:again], start) == _relative(trace.log[again:], again)
        del trace.log[again:]
        if (name := block.change_for_next_iteration(before)) or not same:
            subject = f"'{name}'" if name else "a Python variable"
            raise block.refusal(f"{subject} changes from one iteration of this loop to the next; {_ADVICE}")


def _relative(entries: list[LogEntry], start: int) -> list[LogEntry]:
    """Renumbers the values that were made from `start` on, so that two tracings of one body compare equal."""
    return [(what, tuple(start - 1 - n if n >= start else n for n in operands)) for what, operands in entries]


@contextmanager
def domain() -> Iterator[None]:
    """Allows transitions between the words that the block reads or computes, so that no clear separates them.

    The gadget must then be secure against a probe that reveals all of them at once.
    """
    trace = active()
    scope, _ = trace.open("domain", [])
    yield
    escaping = [node for node in scope.nodes if node.type == "i32" or node.type.startswith("!mask.word")]
    trace.close(scope, mask.YieldOp, escaping)
    trace.scopes[-1].variables += scope.variables
    for variable in scope.variables:
        variable.scope = trace.scopes[-1]
    results = trace.emit(mask.DomainOp, [node.type for node in escaping], bodies=[scope])
    trace.scopes[-1].nodes[len(trace.scopes[-1].nodes) - len(results) :] = escaping
    for node, result in zip(escaping, results, strict=True):
        node.value, node.scope, node.number = result.value, result.scope, result.number
