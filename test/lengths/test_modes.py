"""A counter mode, a sponge and a tag check, through every command."""

import re
from pathlib import Path

import pytest

MODES = Path(__file__).with_name("modes.py")
QUICK = {("ctr", 1, "m4"), ("sha3", 0, "c"), ("release", 2, "m4")}


def point(*values):
    return pytest.param(*values, marks=[] if values in QUICK else [pytest.mark.long])


@pytest.mark.parametrize(
    ("mode", "order", "backend"),
    [point(mode, order, end) for mode in ("ctr", "sha3", "release") for order in range(3) for end in ("m4", "c")],
)
def test_results(maskc, mode, order, backend):
    outcome = maskc("run", f"{MODES}:{mode}", "--order", order, "--backend", backend, "--json")
    assert outcome.status == 0, outcome.err
    summary = outcome.json
    assert summary["against"] == "the reference function"
    assert {0, 1, 35, 136} <= set(summary["lengths"]["n"])
    assert (0 < summary["failures"] < summary["calls"]) == (mode == "release")


@pytest.mark.parametrize(
    ("mode", "order", "backend"), [point(mode, order, "m4") for mode in ("ctr", "sha3", "release") for order in (1, 2)]
)
def test_proofs(maskc, mode, order, backend):
    verdict = maskc("verify", f"{MODES}:{mode}", "--order", order, "--backend", backend, "--json").json
    assert (verdict["verdict"], verdict["binary"]["verdict"]) == ("proved", "proved")
    assert any(re.fullmatch(r"the length n is at most [\d,]{10,}, .*", line) for line in verdict["assumptions"])


@pytest.mark.parametrize("mode", ["ctr", pytest.param("sha3", marks=pytest.mark.long)])
def test_no_index_needs_a_check(maskc, mode):
    maskc("build", f"{MODES}:{mode}", "--backend", "c", "-o", "out")
    assert "status = -4" not in Path(f"out/{mode}.c").read_text()


def test_code_without_clears_fails_the_proof_and_the_t_test(maskc):
    maskc("build", f"{MODES}:ctr", "--harden", "none", "-o", "out")
    assert maskc("verify", "out", "--json").json["verdict"] == "leak"
    assert maskc("leak", "out", "--traces", 400, "--jobs", 1, "--json").json["verdict"] == "leak"


@pytest.mark.long
def test_hardened_code_is_quiet_on_every_path(maskc):
    report = maskc("leak", f"{MODES}:ctr", "--traces", 1000, "--jobs", 1, "--json").json
    assert report["verdict"] == "quiet"
    inputs = [path["public_inputs"] for path in report["paths"]]
    assert {(len(own["message"]), *own["n"]) for own in inputs} >= {(35, 35), (0, 0)}


@pytest.mark.long
def test_a_sweep(maskc):
    Path("inputs.json").write_text('{"n": 9}')
    Path("maskc.toml").write_text(f'source = "{MODES}:ctr"\ninputs = "inputs.json"\n')
    outcome = maskc("sweep", "maskc.toml", "--orders", 1, "--jobs", 1, "-o", "report", "--json")
    (row,) = outcome.json["points"]
    assert (row["result"], row["verdict"], row["public_inputs"]["n"]) == ("right", "proved", 9)
