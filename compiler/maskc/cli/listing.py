"""`maskc list`."""

from __future__ import annotations

from argparse import Namespace
from textwrap import fill
from typing import Any

from maskc.build.sources import Source, library_gadget
from maskc.cli.reference_page import default_text, reference_page, types_at_defaults
from maskc.cli.report import Report, columns
from maskc.errors import MaskcError
from maskc.gadgets import FAMILIES, LIBRARY
from maskc.language.gadget import Gadget, orders_text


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
    settings = (f"{name}={default_text(p['default'])}" for name, p in _data(gadget)["parameters"].items())
    orders = orders_text(gadget.orders).split(" ", 1)[1]
    return [gadget.name, "FLAWED" if gadget.flawed else gadget.claim.upper(), orders, " ".join(settings)]


def _details(gadget: Gadget[Any]) -> str:
    arguments = [[name, type_] for name, type_ in types_at_defaults(gadget).items()]
    parameters = [
        [name, p["values"], f"default {default_text(p['default'])}"] for name, p in _data(gadget)["parameters"].items()
    ]
    remarks = {"It is insecure:": gadget.flawed, "It assumes that": gadget.assumes}
    about = "\n\n".join([gadget.description, *(fill(f"{lead} {text}.", 116) for lead, text in remarks.items() if text)])
    return (
        f"{gadget.name}: claims {gadget.claim.upper()} at {orders_text(gadget.orders)}\n\n{about}\n\n"
        f"Arguments, at the default parameters:\n{columns(arguments, '  ')}\nParameters:\n{columns(parameters, '  ')}"
    )


def list_command(arguments: Namespace) -> Report:
    name = arguments.name
    if arguments.markdown:
        if name:
            raise MaskcError("--markdown writes the whole library, so it takes no name")
        gadgets, text = list(LIBRARY.values()), reference_page().rstrip()
    elif name is None or name in FAMILIES:
        gadgets = [gadget for key, gadget in sorted(LIBRARY.items()) if name in (None, key.partition(".")[0])]
        text = columns([["gadget", "claims", "orders", "parameters"], *map(_row, gadgets)])
    else:
        gadgets = [library_gadget(name)]
        text = _details(gadgets[0])
    return Report(text, {"gadgets": [_data(gadget) for gadget in gadgets]})
