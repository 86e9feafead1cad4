"""The library's reference page, from its declarations: `maskc list --markdown`."""

from __future__ import annotations

from itertools import groupby
from typing import Any

from maskc.build.families import composes
from maskc.build.sources import Source
from maskc.gadgets import LIBRARY
from maskc.language.gadget import Gadget, orders_text
from maskc.language.parameters import complete

_INTRODUCTION = """# The library

`maskc list --markdown` writes this page from the declarations in `gadgets/`.

A bare family name, such as `a2b`, stands for the fastest variant that composes safely and takes the order and the
parameters. `gadgets/fastest.toml` decides, from cycles that were simulated at two counts and two sizes. A variant
composes safely if it is PINI, or SNI with one input. The manifest names the variant, and so does the C function unless
`--entry` is given.

Arguments are listed outputs first, with their types at the default parameters.

Randomness is for one value, unless it says otherwise, and for n shares:

- P = n(n - 1)/2;
- T = T(n) = T(floor(n/2)) + T(ceil(n/2)) + P, with T(1) = 0;
- L = max(1, ceil(log2(k - 1))), for k bits.

A random value takes a whole 32-bit word, however narrow it is. One mod an odd q takes two words, or three if q is above
2^24, and has a bias of at most 2^-40.
"""


def default_text(default: object) -> str:
    if isinstance(default, tuple):
        return ",".join(map(str, default))
    return "auto" if default is None else str(default).lower()


def types_at_defaults(gadget: Gadget[Any]) -> dict[str, str]:
    signature = gadget.signature
    defaults = complete(signature.parameters, {})
    return {name: str(type_.resolve(defaults)) for name, type_ in (signature.results | signature.inputs).items()}


def _entry(gadget: Gadget[Any]) -> str:
    arguments = ", ".join(f"`{name}: {type_}`" for name, type_ in types_at_defaults(gadget).items())
    parameters = "; ".join(
        f"`{name}={default_text(parameter.default)}`, {parameter.range_text}"
        for name, parameter in Source(gadget.name, gadget).parameters.items()
    )
    claim = f"{gadget.claim.upper()} at {orders_text(gadget.orders)}" + ", and composes safely" * composes(gadget)
    facts = {
        "Insecure": gadget.flawed,
        "Claims": None if gadget.flawed else claim,
        "Assumes": gadget.assumes,
        "Arguments": arguments,
        "Parameters": parameters,
    }
    return f"{gadget.description}\n\n" + "".join(f"- {lead}: {text}.\n" for lead, text in facts.items() if text)


def reference_page() -> str:
    sections = [_INTRODUCTION]
    for family, names in groupby(sorted(LIBRARY, key=lambda name: name.split(".")), lambda name: name.split(".")[0]):
        sections.append(f"## {family}\n")
        sections += [f"### {name}\n\n" * (name != family) + _entry(LIBRARY[name]) for name in names]
    return "\n".join(sections)
