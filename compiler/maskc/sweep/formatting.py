"""A sweep's results in words and cells, for the terminal and the page alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from maskc.binary.price import price_text
from maskc.sweep.rows import WORST_FIRST, Row

FIGURES = {
    "cycles": "cycles",
    "clear_cycles": "clears",
    "random_words": "random words",
    "stack_bytes": "stack",
    "code_bytes": "code",
}


def printable(text: str) -> str:
    """Control characters, and bytes of a file's name that are no UTF-8, are written as escapes."""
    return "".join(c if c.isprintable() or c == "\n" else c.encode("unicode_escape").decode() for c in text)


def tally(rows: Sequence[Row]) -> str:
    counts = Counter(row.status for row in rows)
    parts = ", ".join(f"{counts[status]:,} {status}" for status in reversed(WORST_FIRST) if counts[status])
    return f"{len(rows):,} point{'s' * (len(rows) != 1)}: {parts}"


def status_text(row: Row) -> str:
    """With the first line of its reason."""
    reason = row.reason.splitlines()[0] if row.reason else ""
    return reason if reason.startswith(row.status) else ": ".join(filter(None, (row.status, reason)))


def progress_text(row: Row) -> str:
    text = f"{row.name}, order {row.order}, harden {row.harden}: {status_text(row)}"
    return printable(text).replace("\n", "\\n")


def cost_text(ranking: Mapping[str, Any]) -> str:
    return price_text(ranking["clock"] or ranking["rng_cycles"])


def prices_text(rows: Sequence[Row]) -> str:
    """What the rows' cycles include for their random words."""
    return " or ".join(dict.fromkeys(price_text(row.price) for row in rows if row.figures)) or "no random source"


def number_text(value: float | None, figure: str = "") -> str:
    if value is None:
        return "-"
    if figure == "overhead":
        return f"{value:,.1f}%"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def quoted_text(cell: Mapping[str, Any]) -> str:
    """Never rounded."""
    return "-" if cell["quoted"] is None else f"{cell['quoted']:,}{'%' if cell['figure'] == 'overhead' else ''}"


def ours_text(cell: Mapping[str, Any]) -> str:
    """A figure never stands without saying that its build failed."""
    if cell["ours"] is None and cell["status"] in ("failed", "inapplicable"):
        return str(cell["status"])
    warning = " leaks" if cell["verdict"] == "leak" else " failed" if cell["status"] == "failed" else ""
    return number_text(cell["ours"], cell["figure"]) + warning
