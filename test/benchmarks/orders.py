"""Prints the table of docs/performance.md on how the time of a proof grows with the order."""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.spending import measure

GADGETS = ["secand.pini", "secand.isw", "refresh.sni", "secmul", "a2b.one_hot", "cbd.bitwise"]
ORDERS = [1, 3, 5, 7, 11, 15]


def seconds_to_prove(gadget, order, folder):
    spent = measure(["maskc", "verify", gadget, "--order", str(order), "--no-cache"], folder)
    assert spent.status == 0, spent
    return spent.seconds


def main():
    print(f"\n| Order | {' | '.join(f'`{gadget}`' for gadget in GADGETS)} |\n|--:|{'--:|' * len(GADGETS)}")
    with tempfile.TemporaryDirectory() as folder:
        for order in ORDERS:
            cells = [f"{seconds_to_prove(gadget, order, Path(folder)):.1f}" for gadget in GADGETS]
            print(f"| {order} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
