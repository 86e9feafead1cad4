"""Small gadgets on public values, which show what Python's statements mean under when() and loop()."""

import textwrap

import pytest

from maskc.build.options import Options
from maskc.build.program import Program
from maskc.errors import MaskcError
from support.builds import Built
from support.sources import marked_line, write_source

INPUTS = (0, 1, 2, 3, 6)


def write_gadget(folder, text):
    """The text is the body of f, where `v` starts as zero. Whatever is above a line of `---` goes before f."""
    top, _, body = textwrap.dedent(text).strip("\n").rpartition("---\n")
    header = "@gadget()\ndef f(x: B, p: Int) -> Int:\n    v = Variable(0)\n"
    return write_source(folder, f"{top}{header}{textwrap.indent(body, '    ')}\n    return v.value\n")


def traced(folder, text):
    return Program.of(Options(source=f"{write_gadget(folder, text)}:f"))


def assert_refused(folder, text, message):
    """At the line that ends in `# here`."""
    with pytest.raises(MaskcError, match=message) as refusal:
        traced(folder, text)
    path = folder / "source.py"
    assert (refusal.value.place.file, refusal.value.place.line) == (str(path), marked_line(path))


def assert_computes(folder, text, expected):
    built = Built(folder / "out", f"{write_gadget(folder, text)}:f", harden="none")
    assert [built.compute({"x": [0], "p": [p]})["out"][0] for p in INPUTS] == [expected(p) for p in INPUTS]
