"""What a command has to say."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from maskc.errors import ExitStatus


@dataclass(frozen=True)
class Report:
    text: str
    data: dict[str, Any]  # for --json
    status: ExitStatus = ExitStatus.FINE


def columns(rows: Sequence[Sequence[str]], indent: str = "") -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join((indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows)
