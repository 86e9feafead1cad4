"""`maskc list`: the library as a table, one gadget in full, or the reference page."""

from __future__ import annotations

from argparse import Namespace
from itertools import groupby
from textwrap import fill
from typing import Any

from maskc.build.families import composes
from maskc.build.sources import Source, library_gadget
from maskc.cli.report import Report, columns
from maskc.errors import MaskcError
from maskc.gadgets import FAMILIES, LIBRARY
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
- G = P, for [the compiler's AND gate](plain-style.md#and-gates). Up to order 3, G = P - 1 if n is 3 or 4;
- R = 2P, for `rotate_by_share`. Up to order 3, R = (n - 1)^2;
- T = T(n) = T(floor(n/2)) + T(ceil(n/2)) + G, with T(1) = 0;
- L = max(1, ceil(log2(k - 1))), for k bits;
- A = ceil(log2 k), the gates of [the compiler's adder](plain-style.md#adders) for up to 16 bits. Up to 32 bits,
  A = 6 on two shares, and 5 on more.

A random value takes a whole 32-bit word, however narrow it is. One mod an odd q takes two words, or three if q is above
2^24, and has a bias of at most 2^-40. Two of them often [share their words](language.md#on-sharings).
"""


def _default_text(default: object) -> str:
    if isinstance(default, tuple):
        return ",".join(map(str, default))
    return "auto" if default is None else str(default).lower()


def _types_at_defaults(gadget: Gadget[Any]) -> dict[str, str]:
    signature = gadget.signature
    defaults = complete(signature.parameters, {})
    return {name: str(type_.resolve(defaults)) for name, type_ in (signature.results | signature.inputs).items()}


def _data(gadget: Gadget[Any]) -> dict[str, Any]:
    return {
        "name": gadget.name,
        "claim": gadget.claim.value,
        "flawed": gadget.flawed,
        "assumes": gadget.assumes,
        "orders": [gadget.orders[0], gadget.orders[-1]],
        "parameters": {
            name: {"default": parameter.default, "values": parameter.range_text}
            for name, parameter in Source(gadget.name, gadget).parameters.items()
        },
        "description": gadget.description,
    }


def _row(gadget: Gadget[Any]) -> list[str]:
    settings = (f"{name}={_default_text(p['default'])}" for name, p in _data(gadget)["parameters"].items())
    orders = orders_text(gadget.orders).split(" ", 1)[1]
    return [gadget.name, "FLAWED" if gadget.flawed else gadget.claim.upper(), orders, " ".join(settings)]


def _details(gadget: Gadget[Any]) -> str:
    arguments = list(_types_at_defaults(gadget).items())
    parameters = [
        [name, p["values"], f"default {_default_text(p['default'])}"] for name, p in _data(gadget)["parameters"].items()
    ]
    remarks = {"It is insecure:": gadget.flawed, "It assumes that": gadget.assumes}
    about = "\n\n".join([gadget.description, *(fill(f"{lead} {text}.", 116) for lead, text in remarks.items() if text)])
    return (
        f"{gadget.name}: claims {gadget.claim.upper()} at {orders_text(gadget.orders)}\n\n{about}\n\n"
        f"Arguments, at the default parameters:\n{columns(arguments, '  ')}\nParameters:\n{columns(parameters, '  ')}"
    )


def _page_entry(gadget: Gadget[Any]) -> str:
    arguments = ", ".join(f"`{name}: {type_}`" for name, type_ in _types_at_defaults(gadget).items())
    parameters = "; ".join(
        f"`{name}={_default_text(p['default'])}`, {p['values']}" for name, p in _data(gadget)["parameters"].items()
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


def _reference_page() -> str:
    sections = [_INTRODUCTION]
    for family, names in groupby(sorted(LIBRARY, key=lambda name: name.split(".")), lambda name: name.split(".")[0]):
        sections.append(f"## {family}\n")
        sections += [f"### {name}\n\n" * (name != family) + _page_entry(LIBRARY[name]) for name in names]
    return "\n".join(sections)


def list_command(arguments: Namespace) -> Report:
    name = arguments.name
    if arguments.markdown:
        if name:
            raise MaskcError("--markdown writes the whole library, so it takes no name")
        gadgets, text = list(LIBRARY.values()), _reference_page().rstrip()
    elif name is None or name in FAMILIES:
        gadgets = [gadget for key, gadget in sorted(LIBRARY.items()) if name in (None, key.partition(".")[0])]
        text = columns([["gadget", "claims", "orders", "parameters"], *map(_row, gadgets)])
    else:
        gadgets = [library_gadget(name)]
        text = _details(gadgets[0])
    return Report(text, {"gadgets": [_data(gadget) for gadget in gadgets]})
