"""Prints the proof times of docs/performance.md."""

import json
import subprocess
import time

ROWS = [
    "secand.isw --order 3",
    "secand.pini --order 3",
    "a2b.one_hot --order 3",
    "a2b.debraize_fixed",
    "a2b.dual_lookup",
]


def fastest(command):
    """The least of three wall times, and the output."""
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
        seconds.append(time.perf_counter() - started)
    return min(seconds), output


print("\n| `maskc verify --no-cache --source-only` | Verdict | Seconds |\n|---|---|--:|")
for row in [*ROWS, "secand.isw --order 5"]:
    ours, output = fastest(["maskc", "verify", *row.split(), "--no-cache", "--source-only", "--json"])
    print(f"| `{row}` | {json.loads(output)['verdict']} | {ours:.1f} |")
