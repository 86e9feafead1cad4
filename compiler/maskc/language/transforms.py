"""Number-theoretic transforms, whose butterflies the compiler masks, shuffles and schedules."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, NoReturn

from maskc.language.arrays import Array, checked_index
from maskc.language.bindings import mask
from maskc.language.locations import refusal
from maskc.language.public import Int, public_node
from maskc.language.trace import Node, Traced, active, enum_case
from maskc.language.types import ModQ

Shuffle = Literal["none", "full", "group", "fine", "fine_bitwise"]
Masks = int | Literal["none", "random"] | None

_COEFFICIENT = "!mask.coefficient"


class Coefficient(Traced):
    """A secret inside a transform, with the twiddle mask that it carries."""

    __slots__ = ()

    def __init__(self, node: Node) -> None:
        self.node = node

    def __add__(self, other: object = None) -> NoReturn:
        raise refusal("a coefficient carries a twiddle mask, so only cooley_tukey() and gentleman_sande() take it")

    __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __mod__ = __floordiv__ = __neg__ = __invert__ = __add__
    __xor__ = __rxor__ = __and__ = __rand__ = __or__ = __ror__ = __lshift__ = __rshift__ = __add__
    __bool__ = __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __add__
    __hash__ = None  # type: ignore[assignment]


class Coefficients:
    """Made by `transform()`."""

    def __init__(self, length: int) -> None:
        self._length = length
        self._scope = active().scopes[-1]

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Coefficient]:
        return (self[position] for position in range(self._length))

    def __getitem__(self, position: Int | int) -> Coefficient:
        return Coefficient(active().emit_one(mask.GetCoefficientOp, _COEFFICIENT, self._position(position)))

    def __setitem__(self, position: Int | int, value: Coefficient) -> None:
        active().emit(mask.SetCoefficientOp, None, _node_of(value), self._position(position))

    def _position(self, position: Int | int) -> Node:
        if self._scope not in active().scopes:
            raise refusal(f"the transform at line {self._scope.span.line} has ended; its result is in its output array")
        return public_node(checked_index(position, self._length))


def _node_of(value: object) -> Node:
    if not isinstance(value, Coefficient):
        raise refusal(f"expected a coefficient of the transform, but got {type(value).__name__}")
    return value.node


@contextmanager
def transform(
    output: Array[Any], source: Array[Any], *, root: int, scale: int = 1, shuffle: Shuffle = "none"
) -> Iterator[Coefficients]:
    """Takes `source` through the butterflies of the block, and puts it, times `scale`, in `output`.

    The two may be one array. Twiddle factors are powers of `root`, whose order is a power of two.
    """
    for array in (output, source):
        if not isinstance(array, Array) or not isinstance(array.type.element, ModQ):
            given = array.type if isinstance(array, Array) else type(array).__name__
            raise refusal(f"a transform takes two arrays of sharings mod an odd q, but got {given}")
        if isinstance(array.length, Int):
            raise refusal("a transform takes arrays of a constant length; pass a slice, such as x[i : i + 256]")
    trace, q = active(), source.type.element.modulus
    if output.node.type != source.node.type:
        raise refusal(f"the output of a transform must be like its input, {source.type}, but is {output.type}")
    output.require_writable()
    if not isinstance(root, int) or not isinstance(scale, int):
        raise refusal("the root and the scale of a transform are constants")
    case = enum_case(mask.Shuffle, "shuffle", shuffle)
    trace.is_plain = True
    scope, _ = trace.open("transform", [])
    yield Coefficients(len(source))
    trace.close(scope, mask.YieldOp, [])
    arguments = output.node, source.node, root % q
    trace.emit(mask.TransformOp, None, *arguments, scale=scale % q, shuffle=case, bodies=[scope])
    output.node.inherit([source.node])


def _butterfly(
    kind: int, a: Coefficient, b: Coefficient, exponent: Int | int, masks: Masks
) -> tuple[Coefficient, Coefficient]:
    count = masks if isinstance(masks, int) and not isinstance(masks, bool) and 0 < masks < 2**31 else None
    if not (masks is None or count or (isinstance(masks, str) and masks in ("none", "random"))):
        raise refusal(f'masks is None, a power of two or "random", but got {masks!r}')
    arguments, is_random = (kind, _node_of(a), _node_of(b), public_node(exponent)), masks == "random"
    first, second = active().emit(mask.ButterflyOp, [_COEFFICIENT] * 2, *arguments, masks=count, random=is_random)
    return Coefficient(first), Coefficient(second)


def cooley_tukey(
    a: Coefficient, b: Coefficient, exponent: Int | int, *, masks: Masks = None
) -> tuple[Coefficient, Coefficient]:
    """a + bw and a - bw, for w = root^exponent. The results carry one of their layer's `masks` twiddle masks."""
    return _butterfly(mask.Butterfly.CooleyTukey, a, b, exponent, masks)


def gentleman_sande(
    a: Coefficient, b: Coefficient, exponent: Int | int, *, masks: Masks = None
) -> tuple[Coefficient, Coefficient]:
    """a + b and (a - b)w, for w = root^exponent. The results carry one of their layer's `masks` twiddle masks."""
    return _butterfly(mask.Butterfly.GentlemanSande, a, b, exponent, masks)
