"""Prints the cycle counts of docs/performance.md."""

import time

from maskc.binary.measure import measure
from maskc.driver.amortize import amortize
from maskc.driver.build import built
from maskc.driver.options import Options

ROWS = [("a2b.one_hot", 16), ("a2b.one_hot", 32), ("secand.isw", 32), ("secand.pini", 32), ("refresh.sni", 32)]
TABLES = ["ct_fixed", "ct_improved", "debraize_fixed", "dual_lookup"]


def cost(name, bits, order, harden):
    started = time.perf_counter()
    with built(Options(source=name, order=order, harden=harden, parameters={"bits": bits, "count": 32})) as (folder, _):
        seconds = time.perf_counter() - started
        return measure(folder), seconds


slowest = 0
print("| Gadget | Bits | Order | Cycles | Cycles, `--harden none` | Random words | Stack (B) | Code (B) |")
print("|---|--:|--:|--:|--:|--:|--:|--:|")
for name, bits in ROWS:
    for order in (1, 2, 3):
        (hardened, seconds), (plain, _) = cost(name, bits, order, "m4"), cost(name, bits, order, "none")
        slowest = max(slowest, seconds)
        figures = hardened.cycles, plain.cycles, hardened.random_words, hardened.stack_bytes, hardened.code_bytes
        print(f"| `{name}` | {bits} | {order} | {' | '.join(f'{figure:,}' for figure in figures)} |")
print(f"\nThe slowest build took {slowest:.1f} s, without Python's start.")

print("\n| Gadget | Precomputation | Each conversion |\n|---|--:|--:|")
for variant in TABLES:
    split = amortize(Options(source=f"a2b.{variant}"))
    print(f"| `a2b.{variant}` | {split.call_cycles:,} | {split.value_cycles:.0f} |")
