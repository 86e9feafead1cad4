"""The sweep behind bare family names, and its table, gadgets/fastest.toml."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from maskc.build.families import LANES, ORDERS, SIZES, composes, variants
from maskc.build.sources import Source
from maskc.gadgets import FAMILIES
from maskc.sweep.grid import Axes
from maskc.sweep.plan import Plan
from maskc.sweep.rows import Row

_HEADER = f"""\
# From `maskc sweep --fastest`. Simulated cycles of one hardened call at 24 MHz, in a row for each order from a
# variant's lowest to {ORDERS[-1]}: for 1 value and for {LANES}; and the same at a family's larger size, if any.
format = 1

[cycles]
"""


def fastest_plan(command: Axes) -> Plan:
    plan = Plan()
    for family in FAMILIES:
        candidates = [gadget for gadget in variants(family) if composes(gadget)]
        name, *sizes = SIZES.get(family, ("",))
        for gadget in candidates if len(candidates) > 1 else []:
            values = {name: sizes} if sizes else {}
            orders = [order for order in ORDERS if order in gadget.orders]
            axes = replace(command, orders=orders, values=values | {"count": [1, LANES]})
            plan.add(axes.points([Source(gadget.name, gadget)]))
    return plan


def fastest_table(rows: Sequence[Row]) -> str:
    """From the rows of `fastest_plan`, in its order."""
    cycles: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        cycles[row.source][row.order].append(row.figures["cycles"])
    return _HEADER + "".join(f'"{name}" = {list(by_order.values())}\n' for name, by_order in cycles.items())
