"""Tests the first-order table conversions and a2b.one_hot on simulated traces, and checks every verdict.

usage: python experiment.py [--traces N] [-o DIR]
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

TABLES = "-p bits=32 -p chunk=4 -p count=1"
ONE_HOT = "a2b.one_hot -p bits=4 -p chunk=2 -p count=1"

# A name for the plot's folder, the arguments of `maskc leak`, and the verdict to expect.
RUNS = [
    ("debraize_fixed", f"a2b.debraize_fixed {TABLES}", "quiet"),
    ("dual_lookup", f"a2b.dual_lookup {TABLES}", "quiet"),
    ("debraize", f"a2b.debraize {TABLES}", "leak"),
    ("debraize_fixed-masks-off", f"a2b.debraize_fixed {TABLES} --masks off", "leak"),
    ("dual_lookup-masks-off", f"a2b.dual_lookup {TABLES} --masks off", "leak"),
    ("debraize-masks-off", f"a2b.debraize {TABLES} --masks off", "leak"),
    ("one_hot-order-1-test-1", f"{ONE_HOT} --order 1 --test-order 1", "quiet"),
    ("one_hot-order-1-test-2", f"{ONE_HOT} --order 1 --test-order 2", "leak"),
    ("one_hot-order-2-test-1", f"{ONE_HOT} --order 2 --test-order 1", "quiet"),
    ("one_hot-order-2-test-2", f"{ONE_HOT} --order 2 --test-order 2", "quiet"),
]


def leak(arguments: list[str]) -> dict:
    report = json.loads(subprocess.run(["maskc", "leak", "--json", *arguments], stdout=subprocess.PIPE).stdout)
    if "verdict" not in report:
        sys.exit(2)  # maskc has said why
    return report


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--traces", type=int, default=100_000)
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="write the plots there")
    options = parser.parse_args()
    print(f"{options.traces:,} simulated traces each, with the fixed secret 0\n")
    print(f"{'run':26}{'tests':>10}{'largest |t|':>13}{'threshold':>11}  verdict")
    surprises = 0
    for name, arguments, expected in RUNS:
        plot = ["-o", str(options.output / name)] if options.output else []
        report = leak([*arguments.split(), "--traces", str(options.traces), "--fixed", "0", *plot])
        surprises += (surprising := report["verdict"] != expected)
        figures = f"{report['tests']:10,}{report['max_t']:13.2f}{report['threshold']:11.2f}"
        print(f"{name:26}{figures}  {report['verdict']}{f', but expected {expected}' * surprising}", flush=True)
    return 1 if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
