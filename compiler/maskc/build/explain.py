"""What the compiler adds to a source, where and why."""

from __future__ import annotations

import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from maskc.build.program import Program
from maskc.errors import Place


@dataclass(frozen=True)
class Decision:
    place: Place | None
    text: str
    times: int  # a line is traced again for each call of it, and each iteration of a range()

    def __str__(self) -> str:
        return (
            (f"{self.place}: " if self.place else "") + self.text + (f" ({self.times} times)" if self.times > 1 else "")
        )


def explain(program: Program) -> list[Decision]:
    """In the order of the source."""
    with tempfile.TemporaryDirectory(prefix="maskc-") as folder:
        remarks = Counter(program.run(["--mask-explain"], Path(folder)))
    decisions = [Decision(place, text, times) for (place, text), times in remarks.items()]
    return sorted(decisions, key=lambda d: (d.place.file, d.place.line or 0, d.place.column or 0) if d.place else ())
