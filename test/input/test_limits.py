"""Past each limit of docs/command-line.md there is one error, which takes less than 1 GiB to reach."""

import os
import sys
from pathlib import Path

import pytest

from maskc.build.options import Options
from maskc.build.program import Program
from maskc.language import trace
from support.builds import Built
from support.sources import PRELUDE
from support.spending import measure

MASKC = Path(sys.executable).parent / "maskc"
B = "!mask.bool<8>"


def gadget(*lines):
    return PRELUDE + "@gadget()\ndef f(x: B, y: B, *, n: int = 0) -> B:\n" + "".join(f"    {line}\n" for line in lines)


def nested_loops(depth):
    return gadget(
        "v = Variable(x)",
        "def nest(left):",
        "    for _ in loop(2):",
        "        v.value = secand(v.value, y) if left == 1 else nest(left - 1)",
        "    return v.value",
        f"return nest({depth})",
    )


def calls(depth, each, in_loop=False):
    """Each function calls the one before it so many times."""
    text = f"func.func private @f0(%x: {B}) -> {B} {{\n%y = mask.refresh sni %x : {B}\nreturn %y : {B}\n}}\n"
    for n in range(depth):
        body = "".join(f"%x{i + 1} = func.call @f{n}(%x{i}) : ({B}) -> {B}\n" for i in range(each))
        if in_loop:
            loop = f"%x1 = scf.for %i = %c to %c step %c iter_args(%v = %x0) -> {B} {{\n"
            body = f"%c = arith.constant 1 : index\n{loop}{body.replace('%x', '%y').replace('%y0', '%v')}"
            body += f"scf.yield %y1 : {B}\n}}\n"
        visibility = "private" if n + 1 < depth else ""
        text += f"func.func {visibility} @f{n + 1}(%x0: {B}) -> {B} {{\n{body}return %x{each} : {B}\n}}\n"
    return text


def doubling_aliases(depth):
    aliases = "".join(f"!a{n + 1} = tuple<!a{n}, !a{n}>\n" for n in range(depth))
    return f"!a0 = i32\n{aliases}func.func @f(%x: !a{depth}) {{ return }}"


ENDLESS = gadget("while True: x = x ^ y")
ENDLESS_VARIABLES = gadget("while True:", "    v = [Variable(x) for _ in range(99)]", "    for _ in loop(3): pass")
QUICK = {
    "order.toml": ('source = "secand"\norder = 32', "from 0 to 31"),
    "count.toml": ('source = "secand"\nparameters.count = 4194305', "from 1 to 4,194,304"),
    "large.toml": ("#" * (2**24 + 1), "limit of 16 MiB"),
    "deep.toml": ("a = " + "[" * 10**5 + "]" * 10**5, "limit of 32"),
    "dotted.toml": ("a" + ".a" * 40 + " = 1", "limit of 32"),
    "number.toml": ("order = 0x" + "f" * 5000, "limit of 8,192 bits"),
    "recursion.py": (gadget("return f(x, y, n=n + 1)"), "nested deeper than Python's limit"),
    "loops.py": (nested_loops(17), "nested 16 deep"),
    "scopes.py": (nested_loops(200), "nested 64 deep"),
    "array.py": (gadget("array(Bool(8), 2**22 + 1)"), "from 1 to 4,194,304"),
    "table.py": (gadget("table(range(10**12))"), "4,194,304 constants"),
    "brackets.mlir": ("module {" * 10**5, "brackets.mlir:1:2056: error: brackets may be nested 256 deep"),
    "attribute.mlir": ("module attributes {a.b = " + "[" * 10**5, "nested 256 deep"),
    "calls.mlir": (calls(513, 1), "calls may be nested 512 deep"),
    "loops.mlir": (calls(17, 1, in_loop=True), "nested 16 deep"),
    "table.mlir": ("memref.global constant @t : memref<4000000000xi32> = dense<1>", "1 to 4194304 elements"),
    "result.mlir": ("func.func @f() {\nreturn %x#4000000000 : i32\n}", "limit of 900 MiB"),
}
SLOW = {
    "endless.py": (ENDLESS, "200,000 operations"),
    "variables.py": (ENDLESS_VARIABLES, "600,000 values"),
    "tables.py": (gadget("for n in range(10**9): table([n] * 1000)"), "4,194,304 constants"),
    "gates.py": (gadget("for _ in range(20_000): x = secand(x, y)", "return x"), "limit of 900 MiB"),
    "inlined.mlir": (calls(40, 2), "limit of 900 MiB"),
    "aliases.mlir": (doubling_aliases(60), "limit of 900 MiB"),
}


@pytest.mark.parametrize("name", QUICK)
def test_past_a_limit(maskc, tmp_path, name):
    text, message = QUICK[name]
    (tmp_path / name).write_text(text)
    outcome = maskc("build", name, "-o", "out")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert message in outcome.err


@pytest.mark.parametrize(("limit", "text"), [("MAX_OPERATIONS", ENDLESS), ("MAX_VALUES", ENDLESS_VARIABLES)])
def test_an_endless_loop_that_traces_ends_at_a_limit(maskc, tmp_path, monkeypatch, limit, text):
    monkeypatch.setattr(trace, limit, 1000)
    (tmp_path / "f.py").write_text(text)
    assert "a source may trace 1,000 " in maskc("build", "f.py", "-o", "out").err


@pytest.mark.parametrize("name", [pytest.param(name, marks=pytest.mark.long) for name in [*QUICK, *SLOW]])
def test_a_refusal_fits_one_gibibyte(tmp_path, name):
    text, message = (QUICK | SLOW)[name]
    (tmp_path / name).write_text(text)
    order = ["--order", "31"] * (name == "gates.py")
    spent = measure([MASKC, "build", name, *order, "-o", "out"], tmp_path)
    print(f"{name}: {spent.seconds:.1f} s, {spent.mebibytes} MiB")
    assert (spent.status, spent.errors.count("\n")) == (2, 1)
    assert message in spent.errors
    assert spent.mebibytes < 1024


def test_loops_at_the_limit_of_nesting_build(tmp_path):
    (tmp_path / "f.py").write_text(nested_loops(16))
    assert Built(tmp_path / "out", tmp_path / "f.py").manifest.entry == "f"


def test_the_largest_scheme_is_far_below_the_limits(monkeypatch):
    monkeypatch.setattr(trace, "MAX_OPERATIONS", trace.MAX_OPERATIONS // 5)
    monkeypatch.setattr(trace, "MAX_VALUES", trace.MAX_VALUES // 5)
    assert Program.of(Options(source="ml_kem_decaps", order=7, parameters={"scheme": "ml-kem-1024"})).order == 7


@pytest.mark.parametrize(("make", "what"), [(os.mkfifo, "a pipe"), (os.mkdir, "a folder")])
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("p.toml", "sweep p.toml -o out"),
        ("f.py", "build f.py:f -o out"),
        ("f.mlir", "build f.mlir:f -o out"),
        ("m.toml", "build secand --harden m.toml -o out"),
        ("m.toml", "verify secand --model m.toml"),
        ("r.py", "run secand --reference r.py:f"),
        ("built/manifest.json", "bench built"),
    ],
)
def test_what_is_no_file(maskc, tmp_path, make, what, name, words):
    (tmp_path / "built").mkdir()
    make(tmp_path / name)
    outcome = maskc(*words.split())
    assert outcome.status == 2
    assert name in outcome.err
    assert f"it is {what}" in outcome.err or "manifest.json" in outcome.err


def test_variables_that_are_gone_do_not_count(maskc, tmp_path):
    text = gadget(
        "for _ in range(800):",
        "    v = Variable(x)",
        "    for _ in loop(3): v.value ^= y",
        "    x = v.value",
        "return x",
    )
    (tmp_path / "f.py").write_text(text)
    assert maskc("build", "f.py", "-o", "out", "--harden", "none").status == 0
