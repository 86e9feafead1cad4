"""The operations of the `mask` dialect that have no Python operator."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar, cast

from maskc.language.bindings import mask
from maskc.language.compounds import Compound
from maskc.language.locations import refusal
from maskc.language.public import Int, public_node
from maskc.language.secret import Secret
from maskc.language.shares import Shares, constant, on_each_share
from maskc.language.trace import active, enum_case
from maskc.language.types import REGISTER_BITS, Bool, Mod2k, ModQ, Sharing, UInt
from maskc.language.words import Word

Whole = TypeVar("Whole", bound=Secret | Shares | Compound)


def _require(function: str, value: Shares, *kinds: type[Sharing]) -> None:
    if isinstance(value, Compound):
        raise value.needs_bits(function)
    if not isinstance(value, Shares) or not isinstance(value.type, kinds):
        actual = value.type if isinstance(value, Shares) else type(value).__name__
        advice = f"; write x.shares({kinds[0].__name__})" if isinstance(value, Secret) else ""
        names = " or ".join(kind.__name__ for kind in kinds)
        raise refusal(f"{function} needs a {names} sharing, but got {actual}{advice}")


def _require_narrow(function: str, *widths: int) -> None:
    if max(widths) > REGISTER_BITS:
        raise refusal(
            f"{function} works on at most {REGISTER_BITS} bits, not on {max(widths)}; take the value in parts"
        )


def secand(x: Shares, y: Shares, variant: Literal["isw", "pini"] = "pini") -> Shares:
    """Shares of x & y. `isw` is cheaper, but needs x and y to be shared independently."""
    _require("secand", x, Bool)
    _require("secand", y, Bool)
    if x.type != y.type:
        raise refusal(f"secand needs two sharings of one width, but got {x.type} and {y.type}")
    return Shares.emit(mask.SecAndOp, x.type, enum_case(mask.AndVariant, "variant", variant), x.node, y.node)


def secmul(x: Shares, y: Shares) -> Shares:
    """Shares of x * y, for x and y that are shared independently."""
    _require("secmul", x, Mod2k, ModQ)
    _require("secmul", y, Mod2k, ModQ)
    if x.type != y.type:
        raise refusal(f"secmul needs two sharings of one modulus, but got {x.type} and {y.type}")
    _require_narrow("secmul", x.bits)
    return Shares.emit(mask.SecMulOp, x.type, x.node, y.node)


def refresh(x: Whole, variant: Literal["sni", "linear"] = "sni") -> Whole:
    """New shares of the same secret."""
    whole: Any = x
    if isinstance(whole, Compound):
        return cast("Whole", whole.with_parts(refresh(part, variant) for part in whole.masked().parts))
    if not isinstance(whole, Secret):
        _require("refresh", whole, Bool, Mod2k, ModQ)
    new = Shares.emit(mask.RefreshOp, whole.type, enum_case(mask.RefreshVariant, "variant", variant), whole.node)
    return cast("Whole", Secret(new) if isinstance(x, Secret) else new)


def rotate_by_share(x: Shares, amount: Shares) -> Shares:
    """x rotated left by the sum of the shares of `amount`. The width of x must divide its modulus."""
    _require("rotate_by_share", x, Bool)
    _require("rotate_by_share", amount, Mod2k)
    _require_narrow("rotate_by_share", x.bits, amount.bits)
    return Shares.emit(mask.RotateByShareOp, x.type, x.node, amount.node)


def sharewise_parity(x: Shares, masks: Sequence[int]) -> Shares:
    """A sharing whose bit j is the parity of x & masks[j]."""
    _require("sharewise_parity", x, Bool)
    _require_narrow("sharewise_parity", x.bits, len(masks))
    if not all(isinstance(bits, int) and 0 <= bits < x.type.modulus for bits in masks):
        raise refusal(f"each mask must be a constant of at most {x.bits} bits")
    return Shares.emit(mask.SharewiseParityOp, Bool(len(masks)).resolve({}), x.node, tuple(masks))


def embed(value: Int | int, type_: Sharing) -> Shares:
    """A public value as a sharing: share 0 holds it, and the others are zero."""
    if isinstance(type_ := type_.resolve({}), UInt):
        raise refusal(f"{type_} has no shares of its own; write Secret(value, {type_})")
    return constant(value, type_) if isinstance(value, int) else Shares.emit(mask.EmbedOp, type_, public_node(value))


def sharewise(
    function: Callable[..., Word], first: Shares, *others: Shares, kind: type[Sharing] | None = None
) -> Shares:
    """Applies `function` to share i of the sharings, for each i. The result is of the first one's kind."""
    inputs = [first, *others]
    for shares in inputs:
        _require("sharewise", shares, Bool, Mod2k, ModQ)
    return on_each_share(function, inputs, kind)


def isolate(x: Shares, share: int) -> Shares:
    """A Boolean sharing of one share of x. It keeps its index, and the other shares are zero."""
    _require("isolate", x, Bool, Mod2k, ModQ)
    if not isinstance(share, int) or not 0 <= share < len(x):
        raise refusal(f"at order {len(x) - 1} the shares are numbered by constants from 0 to {len(x) - 1}")
    words = x if isinstance(x.type, Bool) else on_each_share(lambda word: word, [x], Bool)
    return Shares.emit(mask.IsolateOp, words.type, words.node, share)


def declassify(x: Secret | Shares) -> Int:
    """The secret, which is public from here on. The shares are refreshed before they are combined."""
    if not isinstance(x, Secret):
        _require("declassify", x, Bool, Mod2k, ModQ)
    _require_narrow("declassify", x.bits)
    return Int(active().emit_one(mask.DeclassifyOp, "i32", x.node))
