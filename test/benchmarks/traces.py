"""Prints the simulator's speed for docs/traces.md, and fails if one core is slower than promised."""

import os
import sys
import time

from maskc.build.driver import built
from maskc.build.options import Options
from maskc.leak.campaign import run_campaign
from maskc.leak.settings import Settings
from maskc.leak.simulator import Simulator
from maskc.manifest import MODEL

PROMISED = 5e6  # instructions a second
INSTRUCTIONS = 60_000_000
ROWS = [
    ("secand.pini", 1, {"count": 32}),
    ("a2b.debraize_fixed", 1, {"bits": 32, "chunk": 4}),
    ("a2b.one_hot", 2, {"bits": 16, "count": 8}),
]


def speed(simulator, jobs):
    """Of a whole campaign with its t-test: by the clock, and by the processor time of all its threads."""
    traces = INSTRUCTIONS // simulator.instructions
    clock, processor = time.perf_counter(), time.process_time()
    run_campaign(simulator, Settings(traces=traces, test_order=1, jobs=jobs))
    seconds = time.perf_counter() - clock, time.process_time() - processor
    return [traces * simulator.instructions / spent for spent in seconds]


cores = len(os.sched_getaffinity(0))
speeds = []
print(f"| Gadget | Order | Instructions | Million a second, one core | {cores} cores |")
print("|---|--:|--:|--:|--:|")
for name, order, parameters in ROWS:
    with built(Options(source=name, order=order, parameters=parameters)) as (folder, _):
        simulator = Simulator(folder, folder / MODEL)
    together, _ = speed(simulator, cores)
    _, alone = speed(simulator, 1)
    speeds.append(alone)
    print(f"| `{name}` | {order} | {simulator.instructions:,} | {alone / 1e6:.1f} | {together / 1e6:.1f} |")
if min(speeds) < PROMISED:
    sys.exit(f"one core simulates fewer than {PROMISED:,.0f} instructions a second")
