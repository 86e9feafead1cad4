"""Prints the tables of docs/performance.md on how the time of a proof grows with the order.

The one beside IronMask is printed only if that is on the PATH.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.spending import measure

GADGETS = ["secand.pini", "secand.isw", "refresh.sni", "secmul", "a2b.one_hot", "cbd.bitwise"]
ORDERS = [1, 3, 5, 7, 11, 15]
EXPORTED = ["secand.isw", "refresh.sni", "secmul"]  # all claim SNI
EXPORTED_ORDERS = [3, 4, 5, 6, 7, 15]
IRONMASK_SECONDS = 20


def seconds_to_prove(gadget, order, folder, *options):
    spent = measure(["maskc", "verify", gadget, "--order", str(order), "--no-cache", *options], folder)
    assert spent.status == 0, spent
    return spent.seconds


def ironmask_seconds(gadget, order, folder):
    """None if it runs out of time or crashes."""
    export = ["maskc", "export", gadget, "--order", str(order), "--to", "ironmask"]
    (folder / "gadget").write_bytes(subprocess.check_output(export))
    spent = measure(["sh", "-c", f"ulimit -t {IRONMASK_SECONDS}; exec ironmask -t {order} SNI gadget > said"], folder)
    if spent.status < 0:
        return None
    assert f"Gadget is {order}-SNI." in (folder / "said").read_text(), spent
    return spent.seconds


def beside_ironmask():
    headings = " | ".join(f"`{gadget}` | IronMask" for gadget in EXPORTED)
    print(f"\n| Order | {headings} |\n|--:|{'--:|' * 2 * len(EXPORTED)}")
    given_up = set()
    with tempfile.TemporaryDirectory() as folder:
        for order in EXPORTED_ORDERS:
            cells = []
            for gadget in EXPORTED:
                cells.append(f"{seconds_to_prove(gadget, order, Path(folder), '--source-only'):.1f}")
                if gadget in given_up:
                    cells.append("-")
                elif (theirs := ironmask_seconds(gadget, order, Path(folder))) is None:
                    given_up.add(gadget)
                    cells.append("no verdict")
                else:
                    cells.append(f"{theirs:.2f}")
            print(f"| {order} | {' | '.join(cells)} |", flush=True)


def main():
    print(f"\n| Order | {' | '.join(f'`{gadget}`' for gadget in GADGETS)} |\n|--:|{'--:|' * len(GADGETS)}")
    with tempfile.TemporaryDirectory() as folder:
        for order in ORDERS:
            cells = [f"{seconds_to_prove(gadget, order, Path(folder)):.1f}" for gadget in GADGETS]
            print(f"| {order} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
    if shutil.which("ironmask"):
        beside_ironmask()
