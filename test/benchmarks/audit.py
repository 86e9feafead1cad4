"""Runs, verifies and t-tests every sound gadget of the library at orders 1 to 3. It takes about an hour.

With arguments, only the gadgets whose names start with one of them.
"""

import json
import subprocess
import sys

from maskc.gadgets import LIBRARY

TRACES = 5000


def maskc(*arguments):
    finished = subprocess.run(["maskc", *map(str, arguments), "--json"], capture_output=True, text=True, check=False)
    return finished.returncode, json.loads(finished.stdout or "{}")


failures = 0
for name, gadget in LIBRARY.items():
    if gadget.flawed or not name.startswith(tuple(sys.argv[1:]) or ""):
        continue
    count = ["-p", "count=32"] if gadget.sliced and not gadget.signature.takes_arrays else []
    for order in (order for order in (1, 2, 3) if order in gadget.orders):
        subject = [name, "--order", order, *count]
        (ran, _), (verified, verdict) = maskc("run", *subject), maskc("verify", *subject)
        # Long programs get the fewer traces that `leak` chooses for them.
        leaked, _ = maskc(
            "leak",
            *subject,
            *([] if gadget.signature.takes_arrays and len(gadget.orders) > 1 else ["--traces", TRACES]),
        )
        failures += any((ran, verified, leaked))
        print(
            f"{name} at order {order}: {'WRONG' if ran else 'right'}, {verdict.get('verdict')}, {'LEAKS' if leaked else 'quiet'}",
            flush=True,
        )
sys.exit(failures > 0)
