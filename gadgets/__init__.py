"""The gadget library. It uses only the public language, as a user's own gadgets do."""

from typing import Any

from maskc import Gadget
from maskc.gadgets import adders, keccak, one_hot, refresh, secand, tables

_ALL: list[Gadget[Any]] = [
    one_hot.a2b,
    adders.a2b,
    tables.ct_fixed,
    tables.ct_improved,
    tables.debraize_fixed,
    tables.dual_lookup,
    tables.ct_original,
    tables.debraize,
    adders.b2a,
    keccak.keccak_f1600,
    refresh.linear,
    refresh.sni,
    adders.kogge_stone,
    adders.ripple,
    secand.isw,
    secand.pini,
    keccak.sha3,
    keccak.shake,
]

LIBRARY = {gadget.name: gadget for gadget in _ALL}

# What a bare family name stands for: its fastest variant that composes safely.
FAMILIES = {
    "a2b": "a2b.one_hot",
    "refresh": "refresh.sni",
    "secand": "secand.pini",
    "b2a": "b2a.sliced",
    "secadd": "secadd.kogge_stone",
}
