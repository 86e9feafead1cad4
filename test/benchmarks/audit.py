"""Runs, verifies and t-tests each row of peers.py, and every sound gadget of the library at orders 1 to 3.

Each t-test is at the build's order. There is one build on each core at a time.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.peers import ROWS
from maskc.binary.measure import priced_emulator
from maskc.build.options import Options
from maskc.build.timed_inputs import call_to_time
from maskc.errors import ExitStatus, MaskcError
from maskc.gadgets import LIBRARY

# Longer programs get fewer traces.
CYCLES_OF_ALL_TRACES, FEWEST_TRACES, MOST_TRACES = 5 * 10**7, 200, 20_000
FINDINGS = {ExitStatus.FINE: "quiet", ExitStatus.UNDECIDED: "UNDECIDED"}
# For any other gadget, a t-test that decides nothing fails the audit.
BEYOND_THE_T_TEST = dict.fromkeys(
    ["ml_kem_import", "ml_dsa_import", "ml_dsa_verify", "sponge_init"], "it has no masked input to vary"
)


def maskc(*arguments):
    finished = subprocess.run(["maskc", *map(str, arguments), "--json"], capture_output=True, text=True, check=False)
    return finished.returncode, json.loads(finished.stdout or "{}")


def library_builds():
    for name, gadget in LIBRARY.items():
        count = {"count": "32"} if gadget.sliced and not gadget.signature.takes_arrays else {}
        orders = [order for order in (1, 2, 3) if order in gadget.orders and not gadget.flawed]
        yield from (Options(source=name, order=order, harden="m4", parameters=count) for order in orders)


def words_of(options):
    """For `maskc build`. They leave out the defaults, so that equal builds have equal words."""
    declared = LIBRARY[options.source].signature.parameters if options.source in LIBRARY else {}
    words = [options.source, "--order", str(options.order)]
    for name, value in options.parameters.items():
        if name not in declared or value != str(declared[name].default):
            words += ["-p", f"{name}={value}"]
    words += ["--harden", options.harden] * (options.harden != "m4")
    return (*words, *["--rng", options.rng] * (options.rng != "fill"))


def proof(options, verdict):
    """Whether the verdict is the one that such a build must get, and its text."""
    source, binary, timing = (
        (verdict.get(part) or {}).get("verdict") for part in ("source", "binary", "constant_time")
    )
    if options.order == 0:
        return timing == "proved", f"constant time {timing}"
    if options.harden == "none":
        return (source, binary) == ("proved", "leak"), f"source {source}, binary {binary}"
    return (verdict.get("verdict"), binary) == ("proved", "proved"), verdict.get("verdict") or verdict.get("error")


def t_test(options, folder, longest):
    """Whether it passes, and its text."""
    if options.order == 0 or options.harden == "none":
        return True, "no t-test, as it must leak"
    if options.source in BEYOND_THE_T_TEST:
        return True, f"no t-test, as {BEYOND_THE_T_TEST[options.source]}"
    cycles = call_to_time(priced_emulator(folder, None), (), has_source=True)[0].cycles
    if longest is not None and cycles > longest:
        return True, f"no t-test, as it takes {cycles:,} simulated cycles"
    traces = min(max(CYCLES_OF_ALL_TRACES // cycles, FEWEST_TRACES), MOST_TRACES)
    # Only with the source can it draw the gadget's samples, and no random secret passes the check of a key.
    status, tested = maskc("leak", *words_of(options), "--traces", traces, "--jobs", 1)
    if "error" in tested:
        return False, f"NO T-TEST: {tested['error'].splitlines()[0]}"
    finding = f"{FINDINGS.get(status, 'NOT QUIET')} in {traces:,} simulated traces"
    if "test_order" in tested:
        spans = " and ".join(str(products["span"] or "all") for products in tested["products"])
        finding += f" at test order {tested['test_order']}" + f" (span {spans})" * bool(spans)
        finding += f" on {len(tested['paths'])} paths" * (len(tested["paths"]) > 1)
    return status == ExitStatus.FINE, finding


def findings(options, longest):
    with tempfile.TemporaryDirectory() as folder:
        status, built = maskc("build", *words_of(options), "-o", folder)
        if status:
            yield False, f"NOT BUILT: {built.get('error')}"
            return
        is_right = maskc("run", folder)[0] == ExitStatus.FINE
        yield is_right, "right" if is_right else "WRONG"
        yield proof(options, maskc("verify", folder)[1])
        try:
            yield t_test(options, Path(folder), longest)
        except MaskcError as error:
            yield False, f"NO T-TEST: {error.message}"


def audit(options, longest=None):
    passes, texts = zip(*findings(options, longest), strict=True)
    line = f"{' '.join(words_of(options))}: {', '.join(map(str, texts))}{'' if all(passes) else ': FAILED'}\n"
    print(line, end="", flush=True)
    return all(passes)


def chosen_builds(names, orders, only_rows):
    builds = {words_of(own): own for own in [*(row.options for row in ROWS), *([] if only_rows else library_builds())]}
    return [own for own in builds.values() if own.source.startswith(tuple(names) or "") and own.order in orders]


def main():
    parser = argparse.ArgumentParser(prog="./dev audit", description=__doc__)
    parser.add_argument("names", nargs="*", help="only the gadgets whose names start with one of these")
    parser.add_argument("--rows", action="store_true", help="only the rows of peers.py")
    parser.add_argument("--order", type=int, action="append", help="only this order; may be repeated")
    parser.add_argument("--longest", type=int, metavar="CYCLES", help="t-test only calls of at most so many cycles")
    given = parser.parse_args()
    if not (builds := chosen_builds(given.names, given.order or range(4), given.rows)):
        parser.error("no build matches")
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passes = list(pool.map(partial(audit, longest=given.longest), builds))
    print(f"{sum(passes)} of {len(passes)} builds passed")
    return not all(passes)


if __name__ == "__main__":
    sys.exit(main())
