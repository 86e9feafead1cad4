"""A command's output, as text and as JSON."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any

from maskc.errors import ExitStatus


@dataclass(frozen=True)
class Report:
    text: str
    data: dict[str, Any]  # for --json
    status: ExitStatus = ExitStatus.FINE


def columns(rows: Sequence[Sequence[str]], indent: str = "", right: Container[int] = ()) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{'>' if number in right else '<'}{width}" for number, width in enumerate(widths)]
    return "\n".join((indent + "  ".join(map(format, row, formats))).rstrip() for row in rows)
