"""Which rows do the same job, and which of them is the fastest at each order."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

from maskc.binary.price import DEFAULT_CLOCK, PERIODS, Price, flat
from maskc.gadgets import LIBRARY
from maskc.sweep.rows import Row, setting_text


@dataclass(frozen=True)
class Comparison:
    """Rows that compute the same function, and so can be ranked."""

    rows: list[Row]

    @cached_property
    def _common(self) -> list[str]:
        """The settings that all rows have, if only as their defaults."""
        first, *others = ([setting_text(*item) for item in row.point.options.parameters.items()] for row in self.rows)
        return [setting for setting in first if all(setting in own for own in others)]

    @cached_property
    def _hardenings(self) -> set[str]:
        return set(map(_hardening, self.rows))

    @property
    def title(self) -> str:
        jobs = dict.fromkeys(_family(row) or re.sub(r":[\w.$]+$", "", row.source) for row in self.rows)
        return " ".join([", ".join(jobs), *self._common, *self.rows[0].lengths_text.split()])

    def label(self, row: Row) -> str:
        own = [setting for setting in row.settings if setting not in self._common]
        return " ".join([row.source, *own, *[f"({_hardening(row)})"] * (len(self._hardenings) > 1)])

    @property
    def orders(self) -> list[int]:
        return sorted({row.order for row in self.rows})

    @property
    def series(self) -> dict[str, list[Row]]:
        series = defaultdict(list)
        for row in sorted(self.rows, key=lambda row: (row.source, row.order)):
            series[self.label(row)].append(row)
        return series

    @cached_property
    def rankings(self) -> list[dict[str, Any]]:
        """One for each hardening and each price of a random word. A row that failed takes no part."""
        rankings = []
        for hardening in sorted(self._hardenings):
            rows = [row for row in self.rows if _hardening(row) == hardening and row.status != "failed"]
            if len(set(map(self.label, rows))) > 1:
                is_timed = all(row.figures_at(DEFAULT_CLOCK)["clock"] for row in rows)
                prices: list[Price] = [rows[0].price, *PERIODS]
                for price in dict.fromkeys(prices if is_timed else map(flat, prices)):
                    by_order = ([row for row in rows if row.order == order] for order in self.orders)
                    winners = [self._winner(same_order, price) for same_order in by_order if same_order]
                    cost = {"clock": price if isinstance(price, str) else None, "rng_cycles": flat(price)}
                    rankings.append({"job": self.title, "hardening": hardening, **cost, "winners": winners})
        return rankings

    def _winner(self, rows: Sequence[Row], price: Price) -> dict[str, Any]:
        def cycles(row: Row, at: Price = price) -> int:
            return int(row.figures_at(at)["cycles"])

        best, *others = sorted(rows, key=cycles)
        # A slower gadget that draws fewer words catches up as a word costs more.
        prices = [
            ((cycles(other, 0) - cycles(best, 0)) // saved + 1, self.label(other))
            for other in others
            if (saved := best.figures["random_words"] - other.figures["random_words"]) > 0
        ]
        return {
            "order": best.order,
            "name": self.label(best),
            "status": best.status,
            "property": best.property_name,
            "cycles": cycles(best),
            "second": {"name": self.label(others[0]), "cycles": cycles(others[0])} if others else None,
            "overtaken": dict(zip(("rng_cycles", "name"), min(prices), strict=True)) if prices else None,
        }


def comparisons_of(rows: Sequence[Row]) -> list[Comparison]:
    """Groups the rows by their arguments, lengths and family. A user's gadget joins the one family that it fits."""
    measured = [row for row in rows if row.figures]
    families = defaultdict(set)
    for row in filter(_family, measured):
        families[_shape(row)].add(_family(row))
    groups = defaultdict(list)
    for row in measured:
        fitting = families[_shape(row)]
        groups[_shape(row), _family(row) or (next(iter(fitting)) if len(fitting) == 1 else None)].append(row)
    return [Comparison(group) for group in groups.values()]


def winners_text(ranking: Mapping[str, Any]) -> str:
    """Such as "x at order 1, y at orders 2 to 7"."""
    runs = groupby(ranking["winners"], lambda winner: winner["name"])
    return ", then ".join(f"{name} at {_orders_text([winner['order'] for winner in run])}" for name, run in runs)


def _orders_text(orders: Sequence[int]) -> str:
    if len(orders) > 2 and orders[-1] - orders[0] == len(orders) - 1:
        return f"orders {orders[0]} to {orders[-1]}"
    return f"order{'s' * (len(orders) > 1)} {', '.join(map(str, orders))}"


def _family(row: Row) -> str | None:
    return row.source.partition(".")[0] if row.source in LIBRARY else None


def _hardening(row: Row) -> str:
    return "C" if row.point.options.backend == "c" else f"harden {row.harden}"


def _shape(row: Row) -> str:
    kept = ("direction", "encoding", "bits", "modulus", "count", "count_from")
    arguments = [[argument.get(key) for key in kept] for argument in row.manifest["arguments"]]
    return json.dumps([arguments, list(row.lengths.values())])
