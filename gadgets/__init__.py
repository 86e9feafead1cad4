"""The gadget library. It uses only the public language, as a user's own gadgets do."""

from typing import Any

from maskc import Gadget
from maskc.gadgets import one_hot, refresh, secand, tables

_ALL: list[Gadget[Any]] = [
    one_hot.a2b,
    tables.ct_fixed,
    tables.ct_improved,
    tables.debraize_fixed,
    tables.dual_lookup,
    tables.ct_original,
    tables.debraize,
    refresh.linear,
    refresh.sni,
    secand.isw,
    secand.pini,
]

LIBRARY = {gadget.name: gadget for gadget in _ALL}

# What a bare family name stands for: its fastest variant that composes safely.
FAMILIES = {"a2b": "a2b.one_hot", "refresh": "refresh.sni", "secand": "secand.pini"}
