"""Measures the variants of each family, and writes gadgets/fastest.toml."""

from pathlib import Path

from maskc.binary.measure import measure
from maskc.driver.build import built
from maskc.driver.families import LANES, ORDERS, SIZES, TABLE, composes, variants
from maskc.driver.options import Options
from maskc.gadgets import FAMILIES

HEADER = f"""\
# Written by `./dev tables`. Simulated cycles of one hardened call, in a row for each order from a variant's lowest to
# {ORDERS[-1]}: for 1 value and for {LANES}; and the same at the larger of the family's two sizes, if it has them.
format = 1

[cycles]
"""


def cycles(name, order, parameters):
    with built(Options(source=name, order=order, parameters=parameters)) as (folder, _):
        return measure(folder).cycles


lines = []
for family in FAMILIES:
    name, *values = SIZES.get(family, [None])
    sizes = [{name: value} for value in values] or [{}]
    rivals = list(filter(composes, variants(family)))
    for gadget in rivals if len(rivals) > 1 else []:
        rows = [
            [cycles(gadget.name, order, size | {"count": count}) for size in sizes for count in (1, LANES)]
            for order in ORDERS
            if order in gadget.orders
        ]
        lines.append(f'"{gadget.name}" = {rows}\n')
(Path(__file__).parents[2] / "gadgets" / TABLE).write_text(HEADER + "".join(lines))
