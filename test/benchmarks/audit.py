"""Runs, verifies and t-tests every sound gadget of the library at orders 1 to 3.

With arguments, only the gadgets whose names start with one of them.
"""

import json
import subprocess
import sys
import tempfile

from maskc.gadgets import LIBRARY

# Longer programs get fewer traces.
CYCLES_OF_ALL_TRACES, FEWEST_TRACES, MOST_TRACES = 5 * 10**7, 200, 20_000


def maskc(*arguments):
    finished = subprocess.run(["maskc", *map(str, arguments), "--json"], capture_output=True, text=True, check=False)
    return finished.returncode, json.loads(finished.stdout or "{}")


def audit(name, order, folder):
    gadget = LIBRARY[name]
    count = ["-p", "count=32"] if gadget.sliced and not gadget.signature.takes_arrays else []
    maskc("build", name, "--order", order, *count, "-o", folder)
    traces = min(max(CYCLES_OF_ALL_TRACES // maskc("bench", folder)[1]["cycles"], FEWEST_TRACES), MOST_TRACES)
    (wrong, _), (unproved, verdict), (loud, _) = (
        maskc("run", folder),
        maskc("verify", folder),
        maskc("leak", folder, "--traces", traces),
    )
    print(
        f"{name} at order {order}: {'WRONG' if wrong else 'right'}, {verdict.get('verdict')}, "
        f"{'NOT QUIET' if loud else 'quiet'} in {traces:,} simulated traces",
        flush=True,
    )
    return not (wrong or unproved or loud)


names = [name for name, gadget in LIBRARY.items() if not gadget.flawed and name.startswith(tuple(sys.argv[1:]) or "")]
with tempfile.TemporaryDirectory() as scratch:
    passed = [audit(name, order, scratch) for name in names for order in (1, 2, 3) if order in LIBRARY[name].orders]
sys.exit(not all(passed))
