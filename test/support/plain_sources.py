"""Short gadgets in the plain style, given by their bodies."""

import random
import tempfile
import textwrap
from pathlib import Path

import pytest

from maskc.build.options import Options
from maskc.build.program import Program
from maskc.errors import MaskcError
from maskc.sharing import combine
from support.builds import MASKS, build
from support.sources import marked_line, write_source

TYPES = """\
S, W, R = Annotated[Secret, UInt(8)], Annotated[Secret, UInt(64)], Annotated[Secret, ModQ(3329)]
Bit = Annotated[Secret, UInt(1)]
In, Out, InOut = (Annotated[Array[Secret], ArrayOf(UInt(8), 8, way)] for way in ("in", "out", "inout"))
"""


def write_gadget(folder, signature, body, *, before="", options=""):
    head = f"{TYPES}{textwrap.dedent(before)}\n@gadget(claims=PINI, {options})\ndef f{signature}:\n"
    return write_source(folder, head + textwrap.indent(textwrap.dedent(body).strip("\n"), "    ") + "\n")


def refusal_of(path):
    """The error, which must be at the marked line."""
    with pytest.raises(MaskcError) as caught:
        build(Options(source=f"{path}:f"), path.parent / "out")
    assert (caught.value.place.file, caught.value.place.line) == (str(path), marked_line(path)), caught.value.message
    return caught.value


def checked_text(source, **options):
    """The module with what mask-check-ranges adds to it."""
    with tempfile.TemporaryDirectory() as name:
        dump = ["--mlir-print-ir-after=mask-check-ranges", "--mlir-print-ir-tree-dir=ir"]
        Program.of(Options(source=source, **options)).run(dump, Path(name))
        [text] = [file.read_text() for file in Path(name).glob("ir/**/*.mlir")]
        return text


def outcome_of(built, **values):
    """The status and the plain outputs. A number stands for an argument with one element."""
    draw, fill = MASKS["random"](random.Random(0))
    rows = built.share({name: [value] if isinstance(value, int) else value for name, value in values.items()}, draw)
    status, outputs = built.call(rows, fill)
    return status, {name: combine(built.arguments[name], rows) for name, rows in outputs.items()}
