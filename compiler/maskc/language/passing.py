"""The arrays of a call: slices that must not overlap, and lengths that are arguments."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations
from typing import Any

from maskc.language.arrays import Array, unwrap
from maskc.language.locations import refusal
from maskc.language.public import Int
from maskc.language.signature import Signature
from maskc.language.slices import Part, may_overlap
from maskc.language.types import ArrayOf, Public


def require_apart(callee: str, signature: Signature, given: Mapping[str, Any]) -> None:
    """One whole array may be passed twice, which is how a gadget works in place."""
    arrays = {name: value for name, value in given.items() if isinstance(value, Array)}
    written = {
        name for name, type_ in signature.inputs.items() if isinstance(type_, ArrayOf) and type_.direction != "in"
    }
    for (name, one), (other_name, other) in combinations(arrays.items(), 2):
        if (one.part or other.part) and written & {name, other_name} and may_overlap(_part(one), _part(other)):
            raise refusal(
                f"the arguments '{name}' and '{other_name}' of {callee} may overlap, and it writes "
                f"'{name if name in written else other_name}'; pass slices a constant distance apart, "
                "or slices of two such slices, or copy one"
            )


def _part(array: Array[Any]) -> Part:
    return array.part or Part(array.node, 0, array.length)


def cut_to_lengths(callee: str, signature: Signature, given: Mapping[str, Any]) -> dict[str, Any]:
    """An array whose length is an argument becomes its first so many elements."""
    result = dict(given)
    for name in dict.fromkeys(signature.lengths.values()):
        result[name] = Int(unwrap(given[name], Public(), f"argument '{name}' of {callee}"))
    for name, length_name in signature.lengths.items():
        array, length = given[name], result[length_name]
        if isinstance(array, Array) and not (isinstance(array.length, Int) and array.length.node is length.node):
            result[name] = array.view(0, length)
    return result
