"""--inputs, and calls that fail by design."""

import json
from pathlib import Path

import numpy as np
import pytest

from lengths.calls import Gadget, source_of
from maskc.given_inputs import read_inputs
from maskc.leak.inputs import FIXED, RANDOM, draw_inputs
from maskc.leak.public_inputs import for_traces
from maskc.leak.settings import Settings
from maskc.manifest import Manifest

GATE = """
def plain(x, p, tag):
    if tag != 5:
        {}
    return [a & b for a, b in zip(x, p)]

@gadget(claims=PINI, reference=plain)
def f(y: Y, x: X, p: P, n: Int, tag: Int):
    for i in loop(n):
        y[i] = x[i] & p[i]
    require(tag == 5, -3)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return Gadget(tmp_path_factory.mktemp("gate"), GATE.format("raise FailedCall(-3)")).folder


def given(**values):
    Path("inputs.json").write_text(json.dumps(values))
    return "--inputs", "inputs.json"


def test_bench_says_what_it_timed(maskc, folder):
    failed = maskc("bench", folder)
    assert "public inputs: p = 64 zero bytes, n = 64, tag = 0" in failed.out
    assert (failed.status, "the timed call FAILED with status -3" in failed.out) == (0, True)
    short, long = (maskc("bench", folder, "--json", *given(tag=5, p=p)).json for p in ("0A ff", [1] * 100))
    assert (short["public_inputs"], short["returned"]) == ({"p": "0aff", "n": 2, "tag": 5}, 0)
    assert long["cycles"] > short["cycles"] + 2 * 98


def test_run_takes_the_values_and_draws_the_rest(maskc, folder):
    summary = maskc("run", folder, "--json", *given(tag=5, x="010203")).json
    assert (summary["lengths"], summary["failures"], summary["values"]) == ({"n": [3]}, 0, 3 * summary["calls"])
    assert "64 of the calls failed as it states" in maskc("run", folder, *given(tag=6, n=2)).out


def test_a_project_names_its_inputs(maskc, tmp_path):
    (project := tmp_path / "project").mkdir()
    source_of(project, GATE.format("pass"))
    (project / "own.json").write_text('{"n": 7, "tag": 5}', encoding="utf-16")
    (project / "maskc.toml").write_text('source = "source.py"\ninputs = "own.json"\n')
    assert maskc("bench", "project/maskc.toml", "--json").json["public_inputs"]["n"] == 7
    assert maskc("bench", "project/maskc.toml", "--json", *given(n=9, tag=5)).json["public_inputs"]["n"] == 9


def test_leak_takes_public_inputs_and_the_fixed_secret(maskc, folder):
    options = given(tag=5, x="c0ffee")
    report = maskc("leak", folder, "--traces", 200, "--jobs", 1, "--json", *options).json
    (inputs,) = (path["public_inputs"] for path in report["paths"])
    assert (report["verdict"], inputs["n"], inputs["tag"], len(inputs["p"])) == ("quiet", [3], [5], 3)

    manifest = for_traces(plain := Manifest.read(folder), read_inputs(options[1], plain))
    rows = draw_inputs(manifest, Settings(), np.array([FIXED, RANDOM] * 4, np.uint16), np.random.default_rng(0))
    secrets = [bytes(row[8:11] ^ row[12:15]).hex() for row in rows]  # x follows the two rows of y
    assert (set(secrets[::2]), len(set(secrets[1::2]))) == ({"c0ffee"}, 4)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("pass", "returned -3 with a working random source"),
        ("raise FailedCall(-2)", "returned -3, but the reference function says that the call fails with -2"),
        pytest.param("raise FailedCall(0)", "an integer other than 0", marks=pytest.mark.long),
    ],
)
@pytest.mark.parametrize("command", ["run", "bench"])
def test_a_failure_that_is_not_as_stated(maskc, tmp_path, command, statement, message):
    outcome = maskc(command, source_of(tmp_path, GATE.format(statement)), *given(n=1))
    assert (outcome.status != 0, outcome.out, message in outcome.err) == (True, "", True), outcome.err


def test_nothing_states_a_failure_once_the_source_is_gone(maskc, tmp_path):
    source = source_of(tmp_path, GATE.format("raise FailedCall(-3)"))
    maskc("build", source, "-o", "out")
    Path(source).unlink()
    outcome = maskc("bench", "out", *given(n=1))
    assert (outcome.status, "that call had p = 1 zero byte, n = 1, tag = 0" in outcome.err) == (1, True), outcome.err
    assert maskc("bench", "out", *given(tag=5)).status == 0


def test_a_failure_must_zero_the_outputs(maskc, tmp_path):
    source = source_of(tmp_path, GATE.format("raise FailedCall(-3)"))
    maskc("build", source, "--backend", "c", "-o", "out")
    code = Path("out/f.c")
    code.write_text("int f(void) { return -3; }\n")
    maskc("relink", "out")
    assert "returned -3, but did not zero 'y'" in maskc("run", "out", *given(n=4, tag=0)).err


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"n": 3, "p": "0102"}, "'p' has 2 elements, but 'n' is 3"),
        ({"x": [1], "p": "0102"}, "'p' has 2 elements, but 'x', of the same length, has 1"),
        ({"tga": 1}, "unknown input 'tga'; did you mean 'tag'?"),
        ({"y": [1]}, "'y' is an output"),
        ({"p": "012"}, "two hex digits for each byte"),
        ({"p": [256]}, "must be from 0 to 255"),
        ({"p": 1}, "'p' is an array"),
        ({"tag": -1}, "must be from 0 to 4,294,967,295"),
        ({"tag": True}, "takes an integer"),
        ({"tag": [1, 2]}, "'tag' has 1 element, but is given 2"),
        ({"tag": "05"}, "hex is for bytes"),
        ({"n": 2**28}, "may be 268,435,455 at most"),
    ],
)
def test_wrong_inputs(maskc, folder, values, message):
    outcome = maskc("bench", folder, *given(**values))
    assert (outcome.status, outcome.err.startswith("inputs.json: error: ")) == (2, True)
    assert message in outcome.err
