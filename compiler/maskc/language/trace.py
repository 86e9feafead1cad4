"""The module that is being built while a gadget's Python runs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from inspect import signature
from typing import Any

from maskc.errors import MaskcError, Place, unknown
from maskc.language.bindings import ir, mask, scf
from maskc.language.locations import Span, current_span, refusal, text_at

MAX_OPERATIONS = 200_000
MAX_VALUES = 600_000  # results, and what each loop carries: every Variable that it can see
MAX_NESTING = 64

# Unit attributes that tell the pass mask-check-ranges what Python meant; dialect/Mask describes them.
NEGATIVE, AMOUNT, COMPARED = "mask.negative", "mask.amount", "mask.compared"

Op = Any  # the class of an operation, from the bindings

_ACTIVE: ContextVar[Trace] = ContextVar("trace")


@dataclass(eq=False)
class Scope:
    """A block that is being filled. It sits in a placeholder until its operation's results are known."""

    kind: str  # as messages name it, such as "loop"
    span: Span
    placeholder: Any
    block: Any
    nodes: list[Node] = field(default_factory=list)
    variables: list[Any] = field(default_factory=list)
    statement: Place | None = None  # the user's `for` or `with`; `span` may be in a helper that it calls
    last_branch: Any = None  # the when() that an otherwise() may follow
    unentered: dict[object, Place] = field(default_factory=dict)  # each when() that still waits for its `with`
    plain_fors: set[Hashable] = field(default_factory=set)  # `for` statements known to have no zip() or the like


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


LogEntry = tuple[Hashable, tuple[int, ...]]  # what was built, and the numbers of its operands


def active() -> Trace:
    if (trace := _ACTIVE.get(None)) is None:
        raise refusal("this builds masked code, so it works only inside a gadget that maskc is compiling")
    return trace


class Trace:
    def __init__(self, shares: int) -> None:
        self.shares = shares
        # With no dialect loaded, the text holds only what is set here, whichever MLIR the wheel was built from.
        self.context = ir.Context(load_on_create_dialects=[])
        self.context.allow_unregistered_dialects = True
        self.module = ir.Module.create(ir.Location.unknown(self.context))
        self.scopes: list[Scope] = []
        self.log: list[LogEntry] = []  # of the current gadget, to tell whether two tracings gave the same code
        self.symbols: dict[Hashable, str] = {}
        self.running: list[tuple[Any, ...]] = []  # the keys of the definitions that are being traced
        self.calls: set[Any] = set()
        self.retracing = False  # whether a loop's body is being traced for the second time
        self.is_plain = False  # whether the gadget that is being traced has used a Secret
        self.is_unmasked = False  # whether it works on public values, with one share
        self.table_elements = 0
        self.constants: set[int] = set()  # the values of all constant operations
        self.definitions: dict[tuple[Any, ...], Any] = {}  # what each gadget has become, by its parameters
        self._operations = self._values = 0
        self._names: set[str] = set()
        self.type = cache(_type)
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
        return str(self.module.operation.get_asm(print_generic_op_form=True, enable_debug_info=places))

    def new_symbol(self, key: Hashable, name: str) -> str:
        name = _encodable(name)
        self.symbols[key] = symbol = f"{name}.{len(self.symbols)}" if name in self._names else name
        self._names.add(symbol)
        return symbol

    def constant(self, value: int, bits: int) -> int:
        """Records an unsigned constant, and returns it as the signed number that an attribute takes."""
        self.constants.add(signed := value - (value >> bits - 1 << bits))
        return signed

    def emit(
        self,
        op: Op,
        result: str | list[str] | None,
        *arguments: Any,
        bodies: Sequence[Scope] = (),
        mark: str | None = None,
        **attributes: Hashable,
    ) -> list[Node]:
        """Adds an operation. `result` is its type, or a list if it may have several, and `bodies` are closed scopes.

        The other arguments go to the operation's class, with a Node for each operand, or a list for a variadic one.
        """
        operands: list[Node] = []
        values, literals = [], []
        for argument in arguments:
            if isinstance(argument, Node):
                operands.append(argument)
                values.append(self.use(argument))
            elif isinstance(argument, list):
                operands += argument
                values.append([self.use(node) for node in argument])
            else:
                literals.append(argument)
                values.append(argument)
        results = [result] if isinstance(result, str) else result or []
        self.log.append(((op, mark, *results, *literals, *attributes.items()), tuple(node.number for node in operands)))
        types: Any = [self.type(type_) for type_ in results]
        if _can_infer_results(op):  # but only maskc-opt knows the dialects, so they are given all the same
            attributes["results"] = types
        elif result is not None:
            values.insert(0, types[0] if isinstance(result, str) else types)
        span = bodies[0].span if bodies else current_span()
        created = self.create(op, values, attributes, span, bodies, self.scopes[-1].block)
        if mark:
            created.attributes[mark] = ir.UnitAttr.get()
        nodes = [self._node(value, type_, span) for value, type_ in zip(created.results, results, strict=True)]
        for node in nodes:
            node.inherit(operands)
        return nodes

    def emit_one(self, op: Op, result: str, *arguments: Any, **attributes: Any) -> Node:
        return self.emit(op, result, *arguments, **attributes)[0]

    def repeat(self, bounds: list[Node], carried: list[Node], body: Callable[..., list[Node]]) -> list[Node]:
        """A loop inside one of the language's operators. `body` takes the counter and the carried values."""
        types = [node.type for node in carried]
        scope, arguments = self.open("loop", ["i32", *types])
        self.close(scope, scf.YieldOp, body(*arguments))
        return self.emit(scf.ForOp, types, *bounds, carried, bodies=[scope])

    def create(
        self,
        op: Op,
        arguments: Sequence[Any],
        attributes: Mapping[str, Any],
        span: Span,
        bodies: Sequence[Scope] = (),
        block: Any = None,
    ) -> Any:
        """Adds an operation without logging it. By default it goes at the end of the module."""
        self._operations += 1
        if self._operations > MAX_OPERATIONS:
            raise refusal(
                f"a source may trace {MAX_OPERATIONS:,} operations; write loop(n) for range(n) to keep a loop"
            )
        end = ir.InsertionPoint(self.module.body if block is None else block)
        created = op(*arguments, **attributes, loc=self._location(span), ip=end)
        for index, body in enumerate(bodies):
            body.block.append_to(created.regions[index])
            body.placeholder.erase()
        return created

    def use(self, node: Node) -> Any:
        if node.scope not in self.scopes:
            kind = node.scope.kind
            advice = {"loop": "round a loop or out of it", "branch": "out of a branch"}.get(kind)
            raise refusal(
                f"this uses a value from the {kind} at line {node.scope.span.line}, which has ended"
                + (f"; to carry a value {advice}, keep it in a Variable" if advice else "")
            )
        return node.value

    def open(self, kind: str, argument_types: Sequence[str], span: Span | None = None) -> tuple[Scope, list[Node]]:
        span = span or current_span()
        if len(self.scopes) > MAX_NESTING:
            raise refusal(f"loops, branches and domains may be nested {MAX_NESTING} deep")
        location = _place(span)
        placeholder = mask.DomainOp([], loc=location, ip=ir.InsertionPoint(self.module.body))
        types = [self.type(type_) for type_ in argument_types]
        block = ir.Block.create_at_start(placeholder.regions[0], types, [location] * len(types))
        self.scopes.append(Scope(kind, span, placeholder, block))
        self.log.append((kind, ()))  # so that equal logs mean equal code
        arguments = zip(block.arguments, argument_types, strict=True)
        return self.scopes[-1], [self._node(value, type_, span) for value, type_ in arguments]

    def close(self, scope: Scope, terminator: Op, operands: list[Node]) -> None:
        self.require_innermost(scope)
        self.emit(terminator, None, operands)
        self.scopes.pop()
        scope.last_branch = None  # its frames would keep dead Variables alive

    def require_innermost(self, scope: Scope) -> None:
        if (inner := self.scopes[-1]) is not scope:
            advice = "; to skip the rest, put it under 'with when(condition):'" * (inner.kind in ("loop", "branch"))
            raise MaskcError(
                f"this {inner.kind} must run to its end: it cannot be left by break, return or an exception{advice}",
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


@cache
def _can_infer_results(op: Op) -> bool:
    """Such a class takes its result types by keyword, and any other as its first argument."""
    return "results" in signature(op.__init__).parameters


def _type(text: str) -> Any:
    """The bindings cannot know that our types may be a memref's elements, so their check of that is bypassed."""
    if not text.startswith("memref<"):
        return ir.Type.parse(text)
    length, _, element = text.removeprefix("memref<").removesuffix(">").partition("x")
    size = ir.ShapedType.get_dynamic_size() if length == "?" else int(length)
    return ir.MemRefType.get_unchecked([size], ir.Type.parse(element))


def _location(span: Span) -> Any:
    """Named after the user's expression, which diagnostics then quote."""
    return ir.Location.name(text, _place(span)) if (text := text_at(span)) else _place(span)


def _place(span: Span) -> Any:
    return ir.Location.file(_encodable(span.file), *span[1:])


def _encodable(text: str) -> str:
    """A path may hold bytes that are not valid UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def string_attribute(text: str) -> Any:
    return ir.StringAttr.get(_encodable(text))


def enum_case(enum: Iterable[int], what: str, name: str) -> int:
    """The case of one of the dialect's enums that a user names."""
    cases = {str(case): case for case in enum}
    if str(name) not in cases:
        raise unknown(what, str(name), cases, current_span().place)
    return cases[str(name)]


class Traced:
    """A value of the running program, which Python cannot look at."""

    __slots__ = ("node",)  # as in each subclass: no loop or branch would carry an attribute that a user adds

    node: Node
