"""Runs, verifies and t-tests every sound gadget of the library at orders 1 to 3, each t-test at the build's order.

With arguments, only the gadgets whose names start with one of them.
"""

import json
import subprocess
import sys
import tempfile

from maskc.errors import ExitStatus
from maskc.gadgets import LIBRARY

# Longer programs get fewer traces.
CYCLES_OF_ALL_TRACES, FEWEST_TRACES, MOST_TRACES = 5 * 10**7, 200, 20_000
FINDINGS = {ExitStatus.FINE: "quiet", ExitStatus.UNDECIDED: "UNDECIDED"}
# For any other gadget, a t-test that decides nothing fails the audit.
BEYOND_THE_T_TEST = {
    "ml_kem_check": "no random secret passes it",
    "ml_kem_import": "it has no masked input to vary",
    "ml_kem_keygen": "its path depends on the declassified seed of the matrix",
    "sponge_init": "it has no masked input to vary",
}


def maskc(*arguments):
    finished = subprocess.run(["maskc", *map(str, arguments), "--json"], capture_output=True, text=True, check=False)
    return finished.returncode, json.loads(finished.stdout or "{}")


def audit(name, order, folder):
    gadget = LIBRARY[name]
    count = ["-p", "count=32"] if gadget.sliced and not gadget.signature.takes_arrays else []
    maskc("build", name, "--order", order, *count, "-o", folder)
    traces = min(max(CYCLES_OF_ALL_TRACES // maskc("bench", folder)[1]["cycles"], FEWEST_TRACES), MOST_TRACES)
    (wrong, _), (unproved, verdict), (loud, tested) = (
        maskc("run", folder),
        maskc("verify", folder),
        maskc("leak", folder, "--traces", traces),
    )
    has_no_path = loud == ExitStatus.BAD_INPUT and "no call succeeded" in tested["error"]
    excused = (loud == ExitStatus.UNDECIDED or has_no_path) and name in BEYOND_THE_T_TEST
    finding = f"{FINDINGS.get(loud, 'NOT QUIET')} in {traces:,} simulated traces"
    if "test_order" in tested:
        spans = " and ".join(str(products["span"] or "all") for products in tested["products"])
        finding += f" at test order {tested['test_order']}" + f" (span {spans})" * bool(spans)
        finding += f" on {len(tested['paths'])} paths" * (len(tested["paths"]) > 1)
    if excused:
        finding = f"undecided by the t-test, as {BEYOND_THE_T_TEST[name]}"
    print(f"{name} at order {order}: {'WRONG' if wrong else 'right'}, {verdict.get('verdict')}, {finding}", flush=True)
    return not (wrong or unproved) and (loud == ExitStatus.FINE or excused)


names = [name for name, gadget in LIBRARY.items() if not gadget.flawed and name.startswith(tuple(sys.argv[1:]) or "")]
with tempfile.TemporaryDirectory() as scratch:
    passed = [audit(name, order, scratch) for name in names for order in (1, 2, 3) if order in LIBRARY[name].orders]
sys.exit(not all(passed))
