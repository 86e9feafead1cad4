"""The firmware reserves the stack that compiled C takes."""

import random
import subprocess

import pytest

from firmware.handwritten import build, words
from maskc.binary.emulator import Emulator
from maskc.binary.image import Image
from maskc.build.relink import relink
from maskc.firmware.link import RUNTIME_STACK_BYTES, link_firmware
from maskc.firmware.stack import UNKNOWN_BYTES
from maskc.manifest import FIRMWARE, STACK_SYMBOL
from support.builds import Built
from support.sources import write_source

SPILLS = """
X = Annotated[Shares, Bool(32)]

@gadget()
def spills(x: X) -> X:
    def stir(share):
        words = [share + n for n in range(1, 2400)]
        total = share
        for word in words + words:
            total = total.rotl(1) ^ word
        return total
    return sharewise(stir, x)
"""

CALLS = """
#define FRAME(name, size, next) \\
  __attribute__((noipa)) static int name(int n) { volatile char a[size]; a[0] = 1; return next + a[0]; }
FRAME(leaf, 3000, n)
FRAME(middle, 2000, leaf(n))
FRAME(beside, 4000, n)
int gadget(unsigned *y) { *y = middle(1) + beside(2); return 0; }
"""


def reserve_of(folder):
    return Image.read(folder / FIRMWARE).symbols[STACK_SYMBOL] - RUNTIME_STACK_BYTES


def high_water_mark(folder):
    emulator = Emulator(folder)
    inputs = {a.name: [[1] * a.count] * a.shares for a in emulator.manifest.arguments if a.direction != "out"}
    call = emulator.call(inputs, lambda count: random.Random(count).randbytes(4 * count))
    assert call.status == 0
    return call.stack_bytes


def assert_fits_closely(folder):
    assert 0 <= reserve_of(folder) - high_water_mark(folder) <= 96


@pytest.mark.parametrize(("name", "order"), [("secand.isw", 7), ("keccak_f1600", 1), ("a2b_q.sliced", 2), ("ntt", 0)])
def test_the_library(tmp_path, name, order):
    assert_fits_closely(Built(tmp_path, name, order=order, backend="c").folder)


@pytest.mark.long
def test_spills_count(tmp_path):
    built = Built(tmp_path / "out", write_source(tmp_path, SPILLS), order=0, backend="c")
    assert high_water_mark(built.folder) > built.manifest.array_bytes + 9000
    assert_fits_closely(built.folder)


def test_the_deepest_chain_counts_and_follows_an_edit(tmp_path):
    build(tmp_path, CALLS, [words("y", "out")], backend="c")
    assert_fits_closely(tmp_path)
    (tmp_path / "gadget.c").write_text(CALLS.replace("4000", "70000"))
    relink(tmp_path)
    assert high_water_mark(tmp_path) > 70000
    assert_fits_closely(tmp_path)


def test_a_library_that_does_not_say_gets_a_large_guess_until_it_is_relinked(tmp_path):
    manifest = build(tmp_path, CALLS, [words("y", "out")], backend="c")
    subprocess.run(["arm-none-eabi-objcopy", "-N", "maskc_c_stack_bytes", tmp_path / manifest.library], check=True)
    link_firmware(tmp_path, manifest, manifest.board, tmp_path / FIRMWARE)
    assert reserve_of(tmp_path) >= UNKNOWN_BYTES
    relink(tmp_path)
    assert_fits_closely(tmp_path)


@pytest.mark.parametrize(
    "body",
    [
        "volatile char a[9]; a[0] = 0; if (*y) gadget(y + 1); return a[0];",
        "volatile char a[*y]; a[0] = 0; return a[0];",
        "return 1 + ((int (*)(void))*y)();",
    ],
    ids=["recursion", "a frame that grows", "a pointer"],
)
def test_c_without_a_bound_gets_a_large_guess(tmp_path, body):
    build(tmp_path, f"int gadget(unsigned *y) {{ {body} }}", [words("y", "inout")], backend="c")
    assert reserve_of(tmp_path) >= UNKNOWN_BYTES
