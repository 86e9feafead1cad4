"""Prints the proof times of docs/performance.md. IronMask is timed too if it is on the PATH."""

import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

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

if shutil.which("ironmask"):
    with tempfile.TemporaryDirectory() as folder:
        gadget = Path(folder, "isw.sage")
        gadget.write_bytes(
            subprocess.check_output(["maskc", "export", "secand.isw", "--order", "5", "--to", "ironmask"])
        )
        theirs, output = fastest(["stdbuf", "-oL", "ironmask", "-t", "5", "SNI", gadget])
    assert "Gadget is 5-SNI" in output
    print(f"\nIronMask takes {theirs:.1f} s on the last row's export: maskc takes {ours / theirs:.2f} of its time.")
