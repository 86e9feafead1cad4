"""Prints the tables of docs/performance.md on ML-KEM and ML-DSA."""

import json
import os
import subprocess
import sys
import tempfile
import time

from maskc.binary.measure import measure
from maskc.build.driver import built
from maskc.build.options import Options


def maskc(*arguments):
    """Its JSON, its seconds, and the MiB of its largest process."""
    started = time.perf_counter()
    process = subprocess.Popen(["maskc", *map(str, arguments), "--json"], stdout=subprocess.PIPE)
    output = process.stdout.read()
    *_, usage = os.wait4(process.pid, 0)
    return json.loads(output), time.perf_counter() - started, usage.ru_maxrss / 1024


def cost(name, order):
    return maskc("bench", name, "--order", order)[0]


print("\n| Order | Key generation | Its stack (B) | Encapsulation | Its stack (B) |\n|--:|--:|--:|--:|--:|")
for order in range(4):
    costs = [cost(f"ml_kem_{name}", order) for name in ("keygen", "encaps")]
    cells = [f"{figures[name]:,}" for figures in costs for name in ("cycles", "stack_bytes")]
    print(f"| {order} | {' | '.join(cells)} |")

print("\n| Order | ML-DSA's key generation | Its stack (B) | Its code (B) |\n|--:|--:|--:|--:|")
for order in range(4):
    with built(Options(source="ml_dsa_keygen_stored", order=order)) as (folder, _):
        one = measure(folder)
    print(f"| {order} | {one.cycles:,} | {one.stack_bytes:,} | {one.code_bytes:,} |")

print("\n| Order | Build (s) | Build (MiB) | Verify (s) | Verify (MiB) | Verdict | Cycles | Stack (B) | Code (B) |")
print("|--:|--:|--:|--:|--:|---|--:|--:|--:|")
for order in map(int, sys.argv[1:] or (3, 7)):
    with tempfile.TemporaryDirectory() as folder:
        _, *building = maskc("build", "ml_kem_decaps", "--order", order, "-o", folder)
        verdict, *verifying = maskc("verify", folder, "--no-cache", "--time-limit", 300)
        figures = maskc("bench", folder)[0]
    cells = [f"{figure:,.0f}" for figure in (*building, *verifying)] + [verdict["verdict"]]
    print(f"| {order} | {' | '.join(cells + [f'{figures[n]:,}' for n in ('cycles', 'stack_bytes', 'code_bytes')])} |")
