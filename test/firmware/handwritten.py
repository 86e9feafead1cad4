"""Small hand-written gadgets, so that the firmware and the emulator are tested without the compiler."""

import random
from dataclasses import replace

from maskc.firmware.boards import find_board
from maskc.firmware.link import build_library, link_firmware
from maskc.manifest import FIRMWARE, Argument, Manifest
from maskc.sharing import split

# y = x with one fresh word added to both shares; y is wiped if the fill fails.
REFRESH_C = """
#include "maskc_rng.h"
int gadget(uint32_t y[2][COUNT], const uint32_t x[2][COUNT]) {
  for (unsigned i = 0; i < COUNT; ++i) {
    uint32_t mask;
    if (maskc_rng_fill(&mask, 1)) {
      __builtin_memset(y, 0, 2 * sizeof *y);
      return -1;
    }
    y[0][i] = x[0][i] ^ mask;
    y[1][i] = x[1][i] ^ mask;
  }
  return 0;
}
"""

# The last two pointers arrive on the stack.
SIX_ARGUMENTS_C = """
typedef const unsigned *in;
int gadget(unsigned *y, in a, in b, in c, in d, unsigned *total) {
  *y = *a + 10 * *b + 100 * *c + 1000 * *d;
  *total += *y;
  return 0;
}
"""
SIX_ARGUMENTS_INPUTS = {"a": [[1]], "b": [[2]], "c": [[3]], "d": [[4]], "total": [[50000]]}
SIX_ARGUMENTS_OUTPUTS = {"y": [[4321]], "total": [[54321]]}


def words(name, direction, count=1, shares=1):
    return Argument(
        name=name,
        direction=direction,
        encoding="boolean" if shares > 1 else "public",
        bits=32,
        shares=shares,
        count=count,
        element_bytes=4,
        stride_bytes=4 * count,
    )


def thumb(body, entry="gadget"):
    """A function of the instructions in `body`, one to a line or separated by semicolons."""
    return (
        f".syntax unified\n.thumb\n.section .text.{entry}\n.balign 4\n"
        f".global {entry}\n.type {entry}, %function\n{entry}:\n{body}\n"
    )


def build(folder, source, arguments=(), *, entry="gadget", order=1, **fields):
    """Writes a build folder as the compiler would, and returns its manifest."""
    manifest = Manifest(entry=entry, order=order, arguments=tuple(arguments), **fields)
    manifest = replace(manifest, protocol=find_board(manifest.board).protocol)
    folder.mkdir(exist_ok=True)
    (folder / f"{entry}.{'c' if manifest.backend == 'c' else 'S'}").write_text(source)
    manifest.write(folder)
    build_library(folder, manifest)
    link_firmware(folder, manifest, manifest.board, folder / FIRMWARE)
    return manifest


def build_refresh(folder, count, **fields):
    arguments = [words("y", "out", count, shares=2), words("x", "in", count, shares=2)]
    return build(folder, f"#define COUNT {count}\n{REFRESH_C}", arguments, backend="c", **fields)


def build_six_arguments(folder, **fields):
    arguments = [words("y", "out"), *(words(name, "in") for name in "abcd"), words("total", "inout")]
    return build(folder, SIX_ARGUMENTS_C, arguments, backend="c", **fields)


def random_sharing(argument, seed=0):
    """Random values and their shares."""
    draw = random.Random(seed).randrange
    values = [draw(argument.limit) for _ in range(argument.count)]
    return values, split(argument, values, draw)
