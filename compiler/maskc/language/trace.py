"""The module that is being built while a gadget's Python runs."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from maskc.errors import MaskcError, Place
from maskc.language.bindings import ir
from maskc.language.locations import Span, current_span, refusal, text_at

MAX_OPERATIONS = 200_000
MAX_VALUES = 600_000  # results, and what each loop carries: every Variable that it can see
MAX_NESTING = 64

# Marks that tell mask-check-ranges what Python meant; dialect/Mask/Mask.h describes them.
NEGATIVE, AMOUNT, COMPARED = ({f"mask.{mark}": "unit"} for mark in ("negative", "amount", "compared"))

_ACTIVE: ContextVar[Trace] = ContextVar("trace")


@dataclass(eq=False)
class Scope:
    """A block that is being filled. It sits in a placeholder until its operation's results are known."""

    what: str
    span: Span
    holder: Any
    block: Any
    nodes: list[Node] = field(default_factory=list)
    variables: list[Any] = field(default_factory=list)
    statement: Place | None = None  # the user's `for` or `with`, which may only call the code at `span`
    last_branch: Any = None  # the when() that an otherwise() may follow
    unentered: dict[object, Place] = field(default_factory=dict)  # each when() that still waits for its `with`
    plain_fors: set[Hashable] = field(default_factory=set)  # in a gadget: those known to iterate without a wrapper


@dataclass(frozen=True)
class Origin:
    """Why a value is secret: an argument of a gadget, or a random word."""

    span: Span
    argument: str | None = None


@dataclass(eq=False, slots=True)
class Node:
    """An SSA value. `number` is its position in the trace's log, and `span` the expression that gave it."""

    value: Any
    type: str
    scope: Scope
    number: int
    span: Span
    origin: Origin | None = None

    def inherit(self, sources: Iterable[Node]) -> None:
        """Keeps the first origin that is an argument, or else the first of all. Public values have none."""
        origins = [node.origin for node in (self, *sources) if node.origin]
        if "!mask." in self.type:
            self.origin = min(origins, key=lambda origin: origin.argument is None, default=None)


Entry = tuple[Hashable, tuple[int, ...]]  # what was built, and the numbers of its operands


def active() -> Trace:
    if (trace := _ACTIVE.get(None)) is None:
        raise refusal("this builds masked code, so it works only inside a gadget that maskc is compiling")
    return trace


class Trace:
    def __init__(self, shares: int) -> None:
        self.shares = shares
        self.context = ir.Context()
        self.context.allow_unregistered_dialects = True
        self.module = ir.Module.create(ir.Location.unknown(self.context))
        self.scopes: list[Scope] = []
        self.log: list[Entry] = []
        self.symbols: dict[Hashable, str] = {}
        self.running: set[Hashable] = set()
        self.rehearsing = False
        self.is_plain = False  # whether the gadget that is being traced has used a Secret
        self.is_unmasked = False  # whether it works on public values, with one share
        self.constants = 0  # the elements of all tables
        self._operations = self._values = 0
        self._names: set[str] = set()
        self._type = cache(ir.Type.parse)
        self._location = cache(_location)

    @contextmanager
    def activated(self) -> Iterator[None]:
        token = _ACTIVE.set(self)
        try:
            with self.context:
                yield
        finally:
            _ACTIVE.reset(token)

    def text(self, *, places: bool) -> str:
        """Without `places` it is the code alone, so the marks are left out too."""
        text = self.module.operation.get_asm(print_generic_op_form=True, enable_debug_info=places)
        text = text if places else re.sub(r" \{mask\.(negative|amount|compared)\}", "", text)
        return re.sub(r"\btensor(?=<\d+x!mask\.)", "memref", text)

    def new_symbol(self, key: Hashable, name: str) -> str:
        self.symbols[key] = symbol = f"{name}.{len(self.symbols)}" if name in self._names else name
        self._names.add(symbol)
        return symbol

    def emit(
        self,
        name: str,
        operands: Sequence[Node] = (),
        results: Sequence[str] = (),
        attributes: Mapping[str, str] | None = None,
        body: Scope | None = None,
        other_body: Scope | None = None,
    ) -> list[Node]:
        """Adds an operation. Types and attributes are in MLIR's syntax, and the bodies are closed scopes."""
        values = [self.use(node) for node in operands]
        span = body.span if body else current_span()
        op = self._create(
            name,
            values,
            results,
            attributes or {},
            [scope for scope in (body, other_body) if scope],
            span,
            self.scopes[-1].block,
        )
        self.log.append(((name, *results, *(attributes or {}).values()), tuple(node.number for node in operands)))
        nodes = [self._node(value, type_, span) for value, type_ in zip(op.results, results, strict=True)]
        for node in nodes:
            node.inherit(operands)
        return nodes

    def emit_one(self, name: str, operands: Sequence[Node], result: str, **attributes: str) -> Node:
        return self.emit(name, operands, [result], attributes)[0]

    def emit_global(self, name: str, attributes: Mapping[str, str], span: Span, body: Scope | None = None) -> None:
        self._create(name, [], [], attributes, [body] if body else [], span, self.module.body)

    def use(self, node: Node) -> Any:
        if node.scope not in self.scopes:
            what = node.scope.what
            advice = {"loop": "round a loop or out of it", "branch": "out of a branch"}.get(what)
            raise refusal(
                f"this uses a value from the {what} at line {node.scope.span.line}, which has ended"
                + (f"; to carry a value {advice}, keep it in a Variable" if advice else "")
            )
        return node.value

    def open(self, what: str, argument_types: Sequence[str], span: Span | None = None) -> tuple[Scope, list[Node]]:
        span = span or current_span()
        if len(self.scopes) > MAX_NESTING:
            raise refusal(f"loops, branches and domains may be nested {MAX_NESTING} deep")
        location = _place(span)
        holder = ir.Operation.create("mask.holder", regions=1, loc=location, ip=ir.InsertionPoint(self.module.body))
        types = [self._type(type_) for type_ in argument_types]
        block = ir.Block.create_at_start(holder.regions[0], types, [location] * len(types))
        self.scopes.append(Scope(what, span, holder, block))
        self.log.append((what, ()))  # so that equal logs mean equal code
        arguments = zip(block.arguments, argument_types, strict=True)
        return self.scopes[-1], [self._node(value, type_, span) for value, type_ in arguments]

    def close(self, scope: Scope, terminator: str, operands: Sequence[Node]) -> None:
        self.require_innermost(scope)
        self.emit(terminator, operands)
        self.scopes.pop()
        scope.last_branch = None  # its frames would keep their Variables in reach

    def require_innermost(self, scope: Scope) -> None:
        if (inner := self.scopes[-1]) is not scope:
            advice = "; to skip the rest, put it under 'with when(condition):'" * (inner.what in ("loop", "branch"))
            raise MaskcError(
                f"this {inner.what} must run to its end: it cannot be left by break, return or an exception{advice}",
                inner.statement or inner.span.place,
            )
        for place in scope.unentered.values():
            raise MaskcError("this when() has no block, so it does nothing; write 'with when(condition):'", place)

    def _node(self, value: Any, type_: str, span: Span) -> Node:
        self._values += 1
        if self._values > MAX_VALUES:
            raise refusal(f"a source may trace {MAX_VALUES:,} values; each loop counts every Variable that it can see")
        node = Node(value, type_, self.scopes[-1], len(self.log), span)
        self.log.append((type_, ()))
        node.scope.nodes.append(node)
        return node

    def _create(
        self,
        name: str,
        operands: Sequence[Any],
        results: Sequence[str],
        attributes: Mapping[str, str],
        bodies: Sequence[Scope],
        span: Span,
        block: Any,
    ) -> Any:
        self._operations += 1
        if self._operations > MAX_OPERATIONS:
            raise refusal(
                f"a source may trace {MAX_OPERATIONS:,} operations; write loop(n) for range(n) to keep a loop"
            )
        op = ir.Operation.create(
            name,
            results=[self._type(type_) for type_ in results],
            operands=operands,
            attributes={key: ir.Attribute.parse(text) for key, text in attributes.items()},
            regions=len(bodies),
            loc=self._location(span),
            ip=ir.InsertionPoint(block),
        )
        for body, region in zip(bodies, op.regions, strict=True):
            body.block.append_to(region)
            body.holder.erase()
        return op


def _location(span: Span) -> Any:
    """Named after the user's expression, which diagnostics then quote."""
    return ir.Location.name(text, _place(span)) if (text := text_at(span)) else _place(span)


def _place(span: Span) -> Any:
    return ir.Location.file(_encodable(span.file), *span[1:])


def _encodable(text: str) -> str:
    """A path may hold bytes that are no text."""
    return text.encode(errors="backslashreplace").decode()


def quoted(text: str) -> str:
    """`text` as an MLIR string."""
    return str(ir.StringAttr.get(_encodable(text)))


class Traced:
    """A value of the running program, which Python cannot look at."""

    __slots__ = ("node",)  # here and in each subclass, since no loop or branch would carry a user's attribute

    node: Node
