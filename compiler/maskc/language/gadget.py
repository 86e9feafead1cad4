"""Gadgets: Python functions that become functions of the `mask` dialect."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from maskc.errors import MaskcError, ParameterError, Place, reported_at
from maskc.language.arrays import Array, type_of, unwrap, wrap
from maskc.language.bindings import func, ir
from maskc.language.introspection import Stateless
from maskc.language.locations import Span, argument_spans, current_span, refusal, return_place, shown_name
from maskc.language.parameters import complete
from maskc.language.passing import cut_to_lengths, require_apart
from maskc.language.signature import Signature, implied_parameters
from maskc.language.snapshot import ReachableState
from maskc.language.trace import LogEntry, Origin, Trace, active, string_attribute
from maskc.language.types import ArrayOf, RunTimeLength, Sharing
from maskc.language.words import Rng
from maskc.limits import MAX_ORDER

R = TypeVar("R")


class OrderError(ParameterError):
    """A gadget does not support the order."""


class Claim(StrEnum):
    """The security property that a gadget says it has."""

    NONE = "none"
    PROBING = "probing"
    NI = "ni"
    SNI = "sni"
    PINI = "pini"


PROBING, NI, SNI, PINI = Claim.PROBING, Claim.NI, Claim.SNI, Claim.PINI


@dataclass(eq=False, repr=False)
class Gadget(Stateless, Generic[R]):
    """Made by `@gadget`, which describes the fields. Another gadget calls it like a function."""

    function: Callable[..., R]
    name: str
    claim: Claim
    reference: Callable[..., Any] | None
    _outputs: Sequence[str] | None
    orders: range
    _: KW_ONLY
    flawed: str | None = None
    assumes: str | None = None
    reduced: Callable[..., dict[str, Any]] | None = None
    sliced: bool | None = None
    below: Callable[..., Mapping[str, int]] | None = None
    sample: Callable[..., Mapping[str, Any]] | None = None
    other_orders: str | None = None

    is_unmasked: ClassVar[bool] = False

    def __post_init__(self) -> None:
        self.description = inspect.getdoc(self.function) or ""
        code = self.function.__code__
        self._span = Span(shown_name(code.co_filename), code.co_firstlineno, 1, code.co_firstlineno, 1)
        self._own_attributes = {*vars(self), "_own_attributes", "signature"}

    @property
    def place(self) -> Place:
        return Place(self._span.file, self._span.line)

    @property
    def why_no_other(self) -> str:
        return f": {self.other_orders}" if self.other_orders else ""

    @cached_property
    def signature(self) -> Signature:
        with reported_at(self.place):
            return Signature.of(self.function, self._outputs)

    def to_mlir(self, order: int, parameters: Mapping[str, Any]) -> Module:
        """A module whose one public function is this gadget."""
        trace = Trace(order + 1)
        with trace.activated():
            self._call(trace, complete(self.signature.parameters, parameters), "public")
            instances = tuple((gadget, dict(values)) for gadget, _, *values in trace.definitions)
            texts = trace.text(places=True), trace.text(places=False)
            return Module(*texts, frozenset(trace.constants), instances, frozenset(trace.calls))

    def __call__(self, *arguments: Any, **parameters: Any) -> R:
        trace, signature = active(), self.signature
        names = dict.fromkeys(signature.owners.values())
        given = dict(zip(names, arguments, strict=False))
        given |= {name: parameters.pop(name) for name in names if name in parameters and name not in given}
        if len(given) != len(names) or len(arguments) > len(given):
            raise refusal(f"{self.name} takes the arguments {', '.join(names)}")
        with reported_at(current_span().place):
            given = signature.scatter(given, f"of {self.name}")
        for name, declared in signature.inputs.items():
            parameters = implied_parameters(declared, type_of(given[name])) | parameters
        with reported_at(current_span().place):
            values = complete(signature.parameters, parameters)
            symbol = self._call(trace, values, "private")
        require_apart(self.name, signature, given)
        given = cut_to_lengths(self.name, signature, given)
        operands = [
            unwrap(
                given[name],
                declared.resolve(values),
                f"argument '{name}' of {self.name}",
                plain=name in signature.plain,
            )
            for name, declared in signature.inputs.items()
        ]
        types = [declared.resolve(values) for declared in signature.results.values()]
        nodes = trace.emit(func.CallOp, [type_.mlir(trace.shares) for type_ in types], symbol, operands)
        results = tuple(
            wrap(node, type_, plain=name in signature.plain_results)
            for node, type_, name in zip(nodes, types, signature.results, strict=True)
        )
        returned: Any = results[0] if len(results) == 1 else results or None
        return returned  # type: ignore[no-any-return]

    def _call(self, trace: Trace, parameters: dict[str, Any], visibility: str) -> str:
        """`_define`, with a note of who calls it."""
        caller = _identity(trace, *trace.running[-1]) if trace.running else None
        symbol = self._define(trace, parameters, visibility)
        if callee := _identity(trace, self, trace.is_unmasked, *parameters.items()):
            trace.calls.add(Call(caller, callee, symbol))
        return symbol

    def _define(self, trace: Trace, parameters: dict[str, Any], visibility: str) -> str:
        """Returns the name of its function. It is traced again only for other parameters or other Python state."""
        key = (self, trace.is_unmasked, *parameters.items())
        if key in trace.running:
            raise refusal(f"{self.name} calls itself with the same parameters, which would never end")
        known: _Definitions = trace.definitions.setdefault(key, _Definitions())
        if known.reusable and not known.reusable[1].change():
            return known.reusable[0]
        if (order := trace.shares - 1) not in self.orders:
            raise OrderError(
                f"{self.name} works at {orders_text(self.orders)}, not at order {order}{self.why_no_other}"
            )
        first = None if known.symbols else trace.new_symbol(key, self.name)
        state = ReachableState(self)
        outer = trace.scopes, trace.log, trace.retracing, trace.is_plain
        trace.scopes, trace.log, trace.retracing, trace.is_plain = [], [], False, False
        trace.running.append(key)
        function = self._trace_function(trace, parameters)
        trace.running.pop()
        if symbol := known.symbols.get(code := tuple(trace.log)):
            function.erase()
        else:
            symbol = known.symbols[code] = first or trace.new_symbol((*key, len(known.symbols)), self.name)
            function.sym_name, function.sym_visibility = string_attribute(symbol), string_attribute(visibility)
        trace.scopes, trace.log, trace.retracing, trace.is_plain = outer
        # A gadget that changes Python's state must run again at each call, to change it again.
        known.reusable = None if state.change() else (symbol, state)
        return symbol

    def user_objects(self) -> tuple[object, ...]:
        """Its function, and any attribute that the user has set on it."""
        return self.function, *(value for name, value in vars(self).items() if name not in self._own_attributes)

    def _run(self, arguments: dict[str, Any], parameters: dict[str, Any]) -> R:
        signature = self.signature
        whole = signature.gather(arguments)
        returned = self.function(**whole, **({signature.rng: Rng()} if signature.rng else {}), **parameters)
        for owner, record in signature.records.items():
            with reported_at(self.place):
                now = record.scatter(whole[owner], f"of {self.name}")
            for name, path in record.paths():
                if now[name] is not arguments[name]:
                    raise MaskcError(
                        f"{self.name} assigns the field '{path}', which its caller would not see; "
                        "keep the value in an array, and assign its elements",
                        self.place,
                    )
        return returned

    def _trace_function(self, trace: Trace, parameters: dict[str, Any]) -> Any:
        """Returns its `func.func`, which has no name yet."""
        signature = self.signature
        with reported_at(self.place):
            inputs = {name: declared.resolve(parameters) for name, declared in signature.inputs.items()}
            results = {name: declared.resolve(parameters) for name, declared in signature.results.items()}
        scope, nodes = trace.open("gadget", [type_.mlir(trace.shares) for type_ in inputs.values()], self._span)
        spans = argument_spans(self.function.__code__)
        arguments = {}
        for (name, owner), node in zip(signature.owners.items(), nodes, strict=True):
            node.span = spans.get(owner, self._span)
            node.origin = Origin(node.span, name) if "!mask." in node.type else None
            arguments[name] = wrap(node, inputs[name], plain=name in signature.plain)
        for name, length in signature.lengths.items():
            whole = arguments[name]
            arguments[name] = Array(whole.node, whole.type, plain=name in signature.plain, length=arguments[length])
        returned = self._run(arguments, parameters)

        trace.require_innermost(scope)
        values = returned if isinstance(returned, tuple) else () if returned is None else (returned,)
        try:
            if len(values) != len(results):
                raise MaskcError(
                    f"{self.name} declares {len(results)} result{'s' * (len(results) != 1)}, but returns {len(values)}"
                )
            yielded = [
                unwrap(value, results[name], f"result '{name}'", plain=name in signature.plain_results)
                for name, value in zip(results, values, strict=True)
            ]
            trace.close(scope, func.ReturnOp, yielded)
        except MaskcError as error:
            error.place = return_place(self.function.__code__) or self.place
            raise
        type_ = ir.FunctionType.get([node.value.type for node in nodes], [node.value.type for node in yielded])
        described = {"arg_attrs": _describe(inputs), "res_attrs": _describe(results)}
        function = trace.create(func.FuncOp, ["", ir.TypeAttr.get(type_)], described, self._span, [scope])
        function.attributes["mask.claim"] = string_attribute(self.claim)
        if trace.is_plain or signature.plain:
            function.attributes["mask.plain"] = ir.UnitAttr.get()
        if trace.is_unmasked:
            function.attributes["mask.unmasked"] = ir.UnitAttr.get()
        if self.sliced is not None:
            function.attributes["mask.sliced"] = ir.BoolAttr.get(self.sliced)
        return function


@dataclass
class _Definitions:
    """The functions that one gadget has become, for one set of parameters."""

    symbols: dict[tuple[LogEntry, ...], str] = field(default_factory=dict)  # by their logs
    reusable: tuple[str, ReachableState] | None = None  # the latest, with the state that it was traced in


def _identity(trace: Trace, gadget: Gadget[Any], is_unmasked: bool, *parameters: object) -> Hashable:
    """The same in every trace, even if the gadget's file has been run again. None if it is always inlined."""
    signature = gadget.signature
    if signature.results or any(isinstance(type_, Sharing) for type_ in signature.inputs.values()):
        return None
    code, shares = gadget.function.__code__, None if is_unmasked or gadget.is_unmasked else trace.shares
    return gadget.name, Path(code.co_filename).resolve(), code.co_firstlineno, shares, parameters


class Call(NamedTuple):
    """Of a gadget that can be a subroutine."""

    caller: Hashable  # None for the entry, and for a gadget that is always inlined
    callee: Hashable
    symbol: str  # the callee's


@dataclass(frozen=True)
class Module:
    text: str
    code: str  # the text without its source locations
    constants: frozenset[int]  # the integers in the code, signed
    instances: tuple[tuple[Gadget[Any], dict[str, Any]], ...] = ()  # all that were traced, the entry first
    calls: frozenset[Call] = frozenset()

    @property
    def gadgets(self) -> list[Gadget[Any]]:
        return [gadget for gadget, _ in self.instances]


def _describe(types: Mapping[str, object]) -> Any:
    """The attributes of each argument, or of each result."""

    def one(name: str, type_: object) -> Any:
        attributes = {"mask.name": string_attribute(name)}
        if isinstance(type_, ArrayOf):
            attributes["mask.direction"] = string_attribute(type_.direction)
            attributes |= {"mask.kept": ir.UnitAttr.get()} if type_.kept else {}
            if isinstance(type_.length, RunTimeLength):
                position = list(types).index(type_.length.argument)
                attributes["mask.length"] = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), position)
        return ir.DictAttr.get(attributes)

    return ir.ArrayAttr.get([one(*pair) for pair in types.items()])


def orders_text(orders: range) -> str:
    return f"order {orders[0]}" if len(orders) == 1 else f"orders {orders[0]} to {orders[-1]}"


def gadget(
    *,
    name: str | None = None,
    claims: Claim = Claim.NONE,
    reference: Callable[..., Any] | None = None,
    outputs: str | Sequence[str] | None = None,
    orders: range = range(MAX_ORDER + 1),
    flawed: str | None = None,
    assumes: str | None = None,
    reduced: Callable[..., dict[str, Any]] | None = None,
    sliced: bool | None = None,
    below: Callable[..., Mapping[str, int]] | None = None,
    sample: Callable[..., Mapping[str, Any]] | None = None,
    other_orders: str | None = None,
) -> Callable[[Callable[..., R]], Gadget[R]]:
    """Declares a gadget.

    `reference` computes the plain results from the plain inputs; it takes inputs and parameters by name.
    `outputs` names the results in the generated header.
    `flawed` says why the gadget is known to be insecure, and `assumes` what it needs of its inputs.
    `reduced` takes parameters by name, and gives those of a small instance, to seek a leak in if this is undecided.
    `sliced` says whether to bitslice the gadget's loops, and those that call it; by default, where that is faster.
    `below` takes parameters by name, and gives a bound that each of some inputs is assumed to be below.
    `sample` takes parameters and a random.Random called `chance`, and gives inputs that random ones would miss.
    `other_orders` says why an order outside `orders` is refused.
    """
    if not all(function is None or callable(function) for function in (below, sample)):
        raise refusal("a gadget's below and sample are functions of its parameters")
    if not isinstance(sliced, bool | None):
        raise refusal("a gadget's sliced is True or False")
    if claims not in list(Claim):
        raise refusal("a gadget claims PROBING, NI, SNI or PINI")
    if not isinstance(orders, range) or not orders or orders.step != 1:
        raise refusal("a gadget's orders are a range, such as range(1, 4)")
    if not all(text is None or (isinstance(text, str) and text) for text in (flawed, assumes, other_orders)):
        raise refusal("a gadget's flawed, assumes and other_orders are each a sentence")
    if name is not None and not isinstance(name, str):
        raise refusal("a gadget's name is text")
    if reference is not None and not callable(reference):
        raise refusal("a gadget's reference is a function")
    names = [outputs] if isinstance(outputs, str) else list(outputs) if isinstance(outputs, Iterable) else outputs
    if names is not None and not (isinstance(names, Sequence) and all(isinstance(n, str) and n for n in names)):
        raise refusal("a gadget's outputs are a name, or a list of names")
    if reduced is not None and not callable(reduced):
        raise refusal("a gadget's reduced is a function from its parameters to smaller ones")

    def declare(function: Callable[..., R]) -> Gadget[R]:
        return Gadget(
            function,
            name or function.__name__,
            Claim(claims),
            reference,
            names,
            orders,
            flawed=flawed,
            assumes=assumes,
            reduced=reduced,
            sliced=sliced,
            below=below,
            sample=sample,
            other_orders=other_orders,
        )

    return declare
