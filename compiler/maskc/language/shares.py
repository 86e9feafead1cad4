"""Sharings, and the operators that are linear on them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Never

from maskc.language.bindings import mask
from maskc.language.locations import refusal
from maskc.language.public import Int, checked_shift, public_node
from maskc.language.sensitive import Sensitive
from maskc.language.snapshot import ReachableState
from maskc.language.trace import Node, Op, active
from maskc.language.types import REGISTER_BITS, Bool, Mod2k, ModQ, Sharing
from maskc.language.words import Word, check_width, word_of, word_type

Kind = type[Sharing]


class Shares(Sensitive):
    """All the shares of one secret. `x[i]` is share i, and `len(x)` their number."""

    __slots__ = ("type",)

    type: Sharing

    def __init__(self, words: Iterable[Word | int], kind: Kind | None = None) -> None:
        """A sharing of `words`: Boolean, or mod q if they are, unless `kind` says otherwise."""
        trace, shares = active(), list(words)
        if len(shares) != trace.shares:
            raise refusal(f"at order {trace.shares - 1} a sharing has {trace.shares} shares, but got {len(shares)}")
        given = [share for share in shares if isinstance(share, Word)]
        if not given or not all(isinstance(share, Word | int) for share in shares):
            raise refusal("a sharing is made of words; for a public value, write embed(value, type)")
        self.type = sharing_of(max(given, key=lambda word: word.modulus), kind)
        if isinstance(self.type, ModQ) and any(word.modulus != self.type.modulus for word in given):
            raise refusal(f"every share mod {self.type.modulus} must be a word with that modulus")
        reduced = [share % self.type.modulus if isinstance(share, int) else share for share in shares]
        nodes = [word_of(share, self.type.bits).node for share in reduced]
        self.node = trace.emit_one(mask.PackOp, self.type.mlir(trace.shares), nodes)

    @classmethod
    def of(cls, node: Node, type_: Sharing) -> Shares:
        shares = cls.__new__(cls)
        shares.node, shares.type = node, type_
        return shares

    @classmethod
    def emit(cls, op: Op, type_: Sharing, *arguments: Any, **attributes: Any) -> Shares:
        trace = active()
        return cls.of(trace.emit_one(op, type_.mlir(trace.shares), *arguments, **attributes), type_)

    @property
    def bits(self) -> int:
        return self.type.bits

    def __len__(self) -> int:
        return active().shares

    def __iter__(self) -> Iterator[Word]:
        nodes = active().emit(mask.UnpackOp, [word_type(self.bits)] * len(self), self.node)
        return iter([Word(node, self.type.modulus) for node in nodes])

    def __getitem__(self, index: int) -> Word:
        if isinstance(index, Sensitive):
            raise index.as_index()
        if not isinstance(index, int) or not -len(self) <= index < len(self):
            raise refusal(f"at order {len(self) - 1} the shares are numbered by constants from 0 to {len(self) - 1}")
        return list(self)[index]

    def resize(self, bits: int) -> Shares:
        """The low `bits` bits of the secret, or a Boolean one extended with zeros."""
        if isinstance(self.type, ModQ):
            raise refusal(f"cannot resize {self.type}: that needs a conversion")
        return Shares.emit(mask.ResizeOp, type(self.type)(bits).resolve({}), self.node)

    def rotl(self, amount: Int | int) -> Shares:
        if isinstance(amount, Sensitive):
            raise refusal("shares are rotated by a public amount; write Secret(x).rotl(amount), or rotate_by_share()")
        return self._linear(mask.RotlOp, amount % self.bits if isinstance(amount, int) else amount, boolean=True)

    def __xor__(self, other: Shares | Int | int) -> Shares:
        if isinstance(other, int) and other >= self.type.modulus:
            raise refusal(f"{other:#x} does not fit {self.type}; resize() the sharing first")
        return self._linear(mask.XorOp, other, boolean=True)

    def __and__(self, other: Int | int) -> Shares:
        if isinstance(other, Shares):
            raise refusal("the AND of two sharings is not linear; write secand(x, y)")
        return self._linear(mask.AndOp, other, boolean=True)

    def __invert__(self) -> Shares:
        return self ^ (self.type.modulus - 1)

    def __lshift__(self, amount: Int | int) -> Shares:
        return self._linear(mask.ShlOp, checked_shift(amount, self.bits), boolean=True)

    def __rshift__(self, amount: Int | int) -> Shares:
        return self._linear(mask.ShrOp, checked_shift(amount, self.bits), boolean=True)

    def __add__(self, other: Shares | Int | int) -> Shares:
        return self._linear(mask.AddOp, other, boolean=False)

    def __sub__(self, other: Shares | Int | int) -> Shares:
        return self._linear(mask.SubOp, other, boolean=False)

    def __rsub__(self, other: Int | int) -> Shares:
        return -self + other

    def __neg__(self) -> Shares:
        return self * -1 if self.bits <= REGISTER_BITS else constant(0, self.type) - self

    def __mul__(self, other: Int | int) -> Shares:
        return self._linear(mask.MulOp, other, boolean=False)

    def __or__(self, other: Never) -> Shares:
        if _is_secret(other):
            return NotImplemented
        raise refusal("OR is not linear; write ~secand(~x, ~y), or use Secret(x) | y")

    __rxor__, __rand__, __radd__, __rmul__, __ror__ = __xor__, __and__, __add__, __mul__, __or__

    def _linear(self, op: Op, other: Shares | Int | int, *, boolean: bool) -> Shares:
        if _is_secret(other):
            return NotImplemented  # type: ignore[no-any-return]
        name = op.OPERATION_NAME.removeprefix("mask.")
        if isinstance(self.type, Bool) != boolean:
            raise refusal(f"'{name}' needs {'a Boolean' if boolean else 'an arithmetic'} sharing, but got {self.type}")
        check_width(op, self.bits, other)
        if isinstance(other, int) and self.bits > REGISTER_BITS and not 0 <= other < 2**REGISTER_BITS:
            if op is mask.AndOp:
                return on_each_share(lambda share: share & other, [self], None)
            operand = constant(other, self.type).node
        elif not isinstance(other, Shares):
            operand = public_node(other, self.type.modulus if isinstance(self.type, ModQ) else 2**32)
        elif op not in (mask.XorOp, mask.AddOp, mask.SubOp):
            raise refusal(f"'{name}' is linear only with a public value, but got a sharing")
        elif other.type != self.type:
            raise refusal(f"'{name}' needs two sharings of one type, but got {self.type} and {other.type}")
        else:
            operand = other.node
        return Shares.emit(op, self.type, self.node, operand)


def _is_secret(value: object) -> bool:
    """Whether it is a Secret, whose reflected operator then does the work."""
    return isinstance(value, Sensitive) and not isinstance(value, Shares | Word)


def constant(value: int, type_: Sharing) -> Shares:
    """A sharing whose share 0 is `value`, which may be wider than a public value."""
    high, low = divmod(value % type_.modulus, 2**REGISTER_BITS)
    if not high:
        return Shares.emit(mask.EmbedOp, type_, public_node(low))
    upper = on_each_share(lambda share: share << REGISTER_BITS, [constant(high, type_)], None)
    return Shares.emit(mask.XorOp if isinstance(type_, Bool) else mask.AddOp, type_, upper.node, public_node(low))


def on_each_share(function: Callable[..., Word], inputs: list[Shares], kind: Kind | None) -> Shares:
    trace, first = active(), inputs[0]
    scope, nodes = trace.open("sharewise function", ["index", *(word_type(shares.bits) for shares in inputs)])
    for node, shares in zip(nodes[1:], inputs, strict=True):
        node.inherit([shares.node])
    state = ReachableState(function)
    word = function(*(Word(node, shares.type.modulus) for node, shares in zip(nodes[1:], inputs, strict=True)))
    if name := state.change():
        raise refusal(
            f"the function of sharewise changes '{name}', but it is traced once for all shares; "
            "to treat them differently, write Shares(f(i, word) for i, word in enumerate(x))"
        )
    if not isinstance(word, Word):
        raise refusal(f"the function of sharewise must return a word, but returned {type(word).__name__}")
    trace.close(scope, mask.YieldOp, [word.node])
    inherited = Mod2k if isinstance(first.type, ModQ) and not word.is_residue else type(first.type)
    type_ = sharing_of(word, kind or inherited)
    [node] = trace.emit(mask.SharewiseOp, [type_.mlir(trace.shares)], [x.node for x in inputs], bodies=[scope])
    return Shares.of(node, type_)


def sharing_of(word: Word, kind: Kind | None) -> Sharing:
    """The sharing of that kind whose shares are like `word`."""
    if word.is_residue and kind in (None, ModQ):
        return ModQ(word.modulus)
    if kind not in (None, Bool, Mod2k):
        raise refusal("the kind of a sharing of these words is Bool or Mod2k")
    return (kind or Bool)(word.bits)
