"""Gadgets that return many expressions, so that one build serves them all."""

import pytest

from maskc.build.options import Options
from maskc.build.program import Program
from maskc.errors import MaskcError
from support.sources import marked_line, write_source


def write_expressions(folder, arguments, results, *, before="", options=""):
    """`results` gives the annotation of each expression."""
    head = f"@gadget(claims=PINI, {options})\ndef f({arguments}) -> tuple[{', '.join(results.values())}]:"
    text = f"{before}\n{head}\n    return ({', '.join(results)},)\n"
    return f"{write_source(folder, text)}:f"


def assert_like_python(built, expressions, inputs, names=None):
    """`inputs` has a list of values for each argument, and `names` what else the expressions need."""
    unsigned = {name: [value % built.arguments[name].limit for value in row] for name, row in inputs.items()}
    cases = [dict(zip(inputs, case, strict=True)) for case in zip(*inputs.values(), strict=True)]
    for text, (name, row) in zip(expressions, built.compute(unsigned).items(), strict=True):
        expected = [eval(text, {**(names or {}), **case}) % built.arguments[name].limit for case in cases]
        assert row == expected, text


def assert_proved(maskc, source, *options):
    verdict = maskc("verify", source, *options, "--json").json
    assert (verdict["source"]["verdict"], verdict["binary"]["verdict"]) == ("proved", "proved"), verdict


def error_in(folder, arguments, statement, *, before=""):
    """The error for a gadget of one statement, which must be at that line."""
    path = write_source(folder, f"{before}\n@gadget()\ndef f({arguments}) -> None:\n    {statement}  # here\n")
    with pytest.raises(MaskcError) as caught:
        Program.of(Options(source=f"{path}:f")).run([], folder)
    assert (caught.value.place.file, caught.value.place.line) == (str(path), marked_line(path)), caught.value.message
    return caught.value.message
