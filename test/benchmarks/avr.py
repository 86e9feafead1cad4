"""Prints the table of docs/portable-c.md: the table conversions on a simulated ATmega328P, beside the paper's."""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from portable.subjects import Subject
from portable.toolchains import UNO

# Van Beirendonck, D'Anvers and Verbauwhede, TCHES 2021, table 3, w = 8: precomputation and conversion.
PAPER = {
    ("ct_fixed", 4): None,
    ("ct_improved", 4): (988, 940),
    ("debraize_fixed", 4): (3296, 1178),
    ("dual_lookup", 4): (1062, 1282),
    ("ct_fixed", 8): None,
    ("ct_improved", 8): (3643, 162),
    ("debraize_fixed", 8): None,
    ("dual_lookup", 8): (3658, 246),
}
FEW, MANY = 8, 24


def call_on(count, name, chunk):
    with tempfile.TemporaryDirectory() as folder:
        subject = Subject.of(Path(folder), f"a2b.{name}", bits=16, chunk=chunk, count=count)
        return subject.check(UNO("-Os"))[-1]


def figures(name, chunk):
    """The cycles of a call without its values, its random words, and the cycles for each value."""
    try:
        few, many = (call_on(count, name, chunk) for count in (FEW, MANY))
    except AssertionError as error:
        if "does not fit the RAM" not in str(error):
            raise
        return "does not fit", "", ""
    each = (many.cycles - few.cycles) / (MANY - FEW)
    return f"{few.cycles - FEW * each:,.0f}", str(few.random_words), f"{each:,.0f}"


if __name__ == "__main__":
    print("\n| Gadget | `chunk` | Precomputation | Random words | The paper's | Conversion | The paper's |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for (name, chunk), theirs in PAPER.items():
        before, words, each = figures(name, chunk)
        their_before, their_each = (f"{figure:,}" for figure in theirs) if theirs else ("", "")
        print(f"| `a2b.{name}` | {chunk} | {before} | {words} | {their_before} | {each} | {their_each} |", flush=True)
