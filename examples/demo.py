"""Drives maskc from a script: builds a2b.one_hot at three orders, boots each firmware, and measures it."""

import json
import subprocess
import sys
from typing import Any


def maskc(*words: str) -> Any:
    finished = subprocess.run(["maskc", *words, "--json"], stdout=subprocess.PIPE, check=False)
    if finished.returncode != 0:
        sys.exit(finished.returncode)
    return json.loads(finished.stdout)


print("a2b.one_hot on 32 values of 16 bits, hardened for the Cortex-M4. Cycles are simulated.\n")
print(f"{'order':>5}  {'checked in QEMU':>19}  {'cycles':>7}  {'random words':>12}  {'stack':>7}  {'code':>8}  folder")
for order in (1, 2, 3):
    folder = f"out/demo-order-{order}"
    maskc("build", "a2b.one_hot", "--order", str(order), "-p", "bits=16", "-p", "count=32", "-o", folder)
    run, cost = maskc("run", folder), maskc("bench", folder)
    print(
        f"{order:5}  {run['values']:5,} results right  {cost['cycles']:7,}  {cost['random_words']:12,}"
        f"  {cost['stack_bytes']:5,} B  {cost['code_bytes']:6,} B  {folder}"
    )
