"""Named tuples and dataclasses as arguments."""

import json
import subprocess
from pathlib import Path

import pytest

from maskc.build.options import Options
from maskc.build.program import Program
from maskc.errors import MaskcError
from support.expressions import assert_proved
from support.sources import write_source

STREAM = """
from __future__ import annotations
from dataclasses import dataclass
from typing import Annotated, NamedTuple
from maskc import *

class Ring(NamedTuple):
    cells: Annotated[Array[Secret], ArrayOf(UInt(8), 6, "inout")]
    position: Annotated[Array[Int], ArrayOf(Public(8), 1, "inout")]

@dataclass
class Text:
    data: Annotated[Array[Int], ArrayOf(Public(8), "n")]
    n: Int

@dataclass(frozen=True)
class Job:
    ring: Ring
    text: Text

Byte = Annotated[Secret, UInt(8)]

@gadget(claims=PINI, reference=lambda key: Ring([key] * 6, [0]))
def start(ctx: Annotated[Ring, "out"], key: Byte) -> None:
    ctx.position[0] = 0
    for i in loop(6):
        ctx.cells[i] = key

def absorbed(ctx, text):
    for i, byte in enumerate(text.data):
        ctx.cells[(ctx.position[0] + i) % 6] ^= byte
    return ctx._replace(position=[(ctx.position[0] + text.n) % 6])

@gadget(claims=PINI, reference=absorbed, sample=lambda: {"ctx": Ring(None, [5]), "text_data": [1, 2]})
def absorb(ctx: Ring, text: Text) -> None:
    for i in loop(text.n):
        ctx.cells[(ctx.position[0] + i) % 6] ^= text.data[i]
    ctx.position[0] = (ctx.position[0] + text.n) % 6

@gadget(claims=PINI, reference=lambda ctx: ctx.cells[0] & ctx.cells[1])
def finish(ctx: Annotated[Ring, "in"]) -> Byte:
    return ctx.cells[0] & ctx.cells[1]

def expected(job, key):
    fresh = absorbed(Ring([key] * 6, [0]), job.text)
    return fresh.cells[0] & fresh.cells[1], Job(absorbed(job.ring, job.text), job.text)

@gadget(claims=PINI, reference=expected)
def nested(job: Job, key: Byte) -> Byte:
    local = Ring(array(UInt(8), 6), array(Public(8), 1))
    start(local, key)
    absorb(text=job.text, ctx=local)
    absorb(job.ring, job.text)
    return finish(local)
"""

MAIN = """
#include "stream.h"
#include "stream.c"
#include <stdlib.h>
int maskc_rng_fill(uint32_t *words, size_t count) {
  while (count--) words[count] = (uint32_t)rand();
  return 0;
}
int main(void) {
  struct { char odd; start_ctx_t ctx; } held;
  static const uint32_t key_rows[2] = {0x5a, 0x5a ^ 0xf0};
  uint32_t out[2];
  absorb_text_t text = {0};
  text.data = (const uint8_t *)"\\x01\\x03\\x00\\x00";
  text.n[0] = 4;
  if (start_struct(&held.ctx, (const uint8_t *)key_rows) || absorb_struct(&held.ctx, &text)) return 1;
  if (absorb_struct(&held.ctx, &text) || finish_struct((uint8_t *)out, &held.ctx)) return 2;
  return (uint8_t)(out[0] ^ out[1]) != (0xf1 & 0xf3) || held.ctx.position[0] != 2;
}
"""


@pytest.fixture
def stream(tmp_path):
    (tmp_path / "stream.py").write_text(STREAM)
    return "stream.py"


def test_nested_contexts_run_and_are_proved(maskc, stream):
    assert maskc("build", f"{stream}:nested", "--order", 2, "-o", "out").status == 0
    arguments = json.loads(Path("out/manifest.json").read_text())["arguments"]
    assert [(a["name"], a.get("member"), a["direction"], a.get("count_from")) for a in arguments] == [
        ("out", None, "out", None),
        ("job_ring_cells", "job.ring.cells", "inout", None),
        ("job_ring_position", "job.ring.position", "inout", None),
        ("job_text_data", "job.text.data", "in", "job_text_n"),
        ("job_text_n", "job.text.n", "in", None),
        ("key", None, "in", None),
    ]
    assert maskc("run", "out").status == 0
    assert_proved(maskc, "out")


def test_a_reference_is_held_to_every_field(maskc, stream):
    assert maskc("run", f"{stream}:absorb").status == 0
    Path(stream).write_text(STREAM.replace("Ring([key] * 6, [0]))\ndef", "Ring([key] * 6, [1]))\ndef"))
    outcome = maskc("run", f"{stream}:start")
    assert outcome.status == 1
    assert "ctx_position" in outcome.out + outcome.err


def test_entries_share_a_struct(maskc, stream):
    entries = [f"{stream}:{name}" for name in ("start", "absorb", "finish")]
    assert maskc("library", *entries, "--name", "stream", "--backend", "c", "-o", "lib").status == 0
    Path("lib/main.c").write_text(MAIN)
    flags = ["-pedantic", "-Wall", "-Werror"]
    subprocess.run(["gcc", "-std=c99", *flags, "main.c", "-o", "main"], cwd="lib", check=True)
    subprocess.run(["./main"], cwd="lib", check=True)
    subprocess.run(["g++", *flags, "-fsyntax-only", "-x", "c++", "stream.h"], cwd="lib", check=True)


HEAD = """
from dataclasses import dataclass
Row = Annotated[Array[Secret], ArrayOf(UInt(8), 4, "inout")]
@dataclass
class Context:
    row: Row
    count: Int
@gadget()
def g(ctx: Context) -> None:
    ctx.row[0] = ctx.count
"""


@pytest.mark.parametrize(
    ("arguments", "statement", "message"),
    [
        ("ctx: Context", "ctx.count += 1", "assigns the field 'ctx.count', which its caller would not see"),
        ("ctx: Context", "g(ctx.row)", "'ctx' of g must be a Context, with the fields row, count, but is Array"),
        ("ctx: Context", "g(Context(ctx.row[:2], 1))", "argument 'ctx_row' of g must be ArrayOf"),
        ("ctx: Context", "g(ctx.row, ctx.count)", "g takes the arguments ctx$"),
        ("ctx: Annotated[Context, 'in']", "ctx.row[0] = 1", "this array is only read"),
        ("ctx: Annotated[Context, 'out']", "pass", "'ctx.count' is a single value"),
        ("ctx: Annotated[Context, 'input']", "pass", "unknown direction 'input'"),
        ("ctx: Context, ctx_row: Row", "pass", "the field 'ctx.row' is the input 'ctx_row', but that name is taken"),
        ("ctx: Context, *, ctx_count: int = 1", "pass", "the field 'ctx.count' is the input 'ctx_count'"),
        ("ctx: __import__('collections').namedtuple('Bare', 'row')", "pass", "argument 'ctx.row' needs a type"),
    ],
)
def test_refusals(tmp_path, arguments, statement, message):
    path = write_source(tmp_path, f"{HEAD}@gadget()\ndef f({arguments}) -> None:\n    {statement}\n")
    with pytest.raises(MaskcError, match=message) as caught:
        Program.of(Options(source=f"{path}:f"))
    assert caught.value.place.file == str(path)
