"""Prints the table of docs/performance.md on how time and memory grow with `count` and with the size of a source."""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.sources import write_source
from support.spending import measure

GATES = """
@gadget(claims=PINI)
def gates(x: W, y: W, z: W) -> W:
    for step in range({size}):
        x, y, z = y, z, x ^ secand(y, z ^ step)
    return z
"""
PLAIN = """
@gadget(claims=PINI)
def plain(x: S, y: S) -> S:
    for step in range({size}):
        x = x + y
        y = y.rotl(7) ^ x
    return y
"""
FUNCTIONS = """
@gadget(claims=PINI)
def _step(a: Annotated[Array, ArrayOf(Bool(32), 8, "inout")], *, constant: int = 0) -> None:
    for i in loop(7):
        a[i] = secand(a[i] ^ constant, a[i + 1])

@gadget(claims=PINI)
def functions(a: Annotated[Array, ArrayOf(Bool(32), 8, "inout")]) -> None:
    for step in range({size}):
        _step(a, constant=step)
        _step(a, constant=step)
"""
TYPES = "W = Annotated[Shares, Bool(32)]\nS = Annotated[Secret, UInt(32)]\n"
# What grows, its usual size, and a library name or a source.
JOBS = [
    ("`count` of `a2b.one_hot`", 256, "a2b.one_hot"),
    ("`count` of `a2b_q.sliced`", 256, "a2b_q.sliced"),
    ("AND gates in straight code", 200, GATES),
    ("32-bit additions in straight plain code", 16, PLAIN),
    ("functions, each a loop of gates", 40, FUNCTIONS),
]
COMMANDS = {"build": ["-o", "out"], "verify": ["--no-cache", "--time-limit", "600"]}


def spent_on(command, source, size, folder):
    is_text = "\n" in source
    words = [write_source(folder, TYPES + source.format(size=size))] if is_text else [source, "-p", f"count={size}"]
    spent = measure(["maskc", command, *words, *COMMANDS[command]], folder)
    assert spent.status == 0, spent
    return spent


def main():
    print(
        "\n| What grows | From, to | Command | CPU seconds | Times | Peak MiB | Times |\n|---|--:|---|--:|--:|--:|--:|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for title, size, source in JOBS:
            for command in COMMANDS:
                usual, large = (spent_on(command, source, n, Path(folder)) for n in (size, 10 * size))
                seconds = f"{usual.seconds:.1f}, {large.seconds:.1f} | {large.seconds / usual.seconds:.1f}"
                memory = f"{usual.mebibytes}, {large.mebibytes} | {large.mebibytes / usual.mebibytes:.1f}"
                print(f"| {title} | {size}, {10 * size} | `{command}` | {seconds} | {memory} |", flush=True)


if __name__ == "__main__":
    main()
