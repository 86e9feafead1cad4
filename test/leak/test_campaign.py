"""`maskc leak` on simulated traces: its statistics against plain numpy, and its verdicts on planted faults."""

import json
import subprocess
import sys

import numpy as np
import pytest

from firmware.handwritten import build, thumb, words
from leak.welch import welch
from maskc.build.relink import relink
from maskc.leak.campaign import run_campaign, run_control
from maskc.leak.settings import Settings
from maskc.leak.simulator import Simulator
from maskc.leak.statistics import Statistics, TTestPlan, threshold
from maskc.manifest import Manifest
from maskc.resources import MODELS
from support.files import ROOT
from support.leaks import leaking_samples
from support.shell import shell
from support.sources import marked_line, write_source

M4 = MODELS / "m4.toml"
FEW = "--traces", 2000
UNMASK = "ldr r1, [r0]; ldr r0, [r0, #4]; eor.w r1, r1, r0"


def by_hand(folder, body):
    build(folder, thumb(f"{body}; mov.w r0, #0; bx lr; nop"), [words("x", "in", shares=2)])
    return folder


@pytest.mark.parametrize("noise", [0, 1.5])
def test_the_export_gives_the_same_t_in_plain_numpy(maskc, tmp_path, noise):
    report = maskc("leak", "secand.pini", "--harden=none", *FEW, "--noise", noise, "-o", "o", "--export", "--json").json
    traces, labels = (np.load(tmp_path / "o" / name) for name in ("traces.npy", "labels.npy"))
    side = json.loads((tmp_path / "o/traces.json").read_text())
    assert (traces.dtype, labels.dtype) == (np.int16, np.uint16)
    assert (traces.shape, labels.shape) == ((2000, len(side["samples"])), (2000,))
    t = welch(traces, labels)
    worst = np.abs(t).argmax()
    assert report["worst"][0] == {"t": pytest.approx(t[worst]), **side["samples"][worst]}
    assert report["worst"][0]["file"].endswith("secand.py")
    assert (side["seed"], side["model"], side["simulated"]) == (0, "m4", True)
    assert (tmp_path / "o/t-test.png").read_bytes().startswith(b"\x89PNG")


def test_noise_has_the_deviation_that_was_asked_for(maskc, tmp_path):
    for name, noise in (("clean", 0), ("noisy", 0.5)):
        maskc("leak", "refresh.sni", *FEW, "--noise", noise, "-o", name, "--export")
    scale = json.loads((tmp_path / "noisy/traces.json").read_text())["scale"]
    noise = np.load(tmp_path / "noisy/traces.npy") / scale - np.load(tmp_path / "clean/traces.npy")
    assert (noise.mean(), noise.std()) == pytest.approx((0, 0.5), abs=0.02)


def test_pairs_are_centred_products():
    traces = np.random.default_rng(0).integers(33, size=(600, 4), dtype=np.int16)
    labels = np.arange(600, dtype=np.uint16) % 2
    statistics = Statistics(np.arange(4), TTestPlan(2, all_pairs=True))
    for part in (slice(200), slice(200, None)):
        statistics.add(traces[part], labels[part])
    centred = traces - np.array([traces[labels == label].mean(0) for label in (0, 1)])[labels]
    products = np.array([centred[:, i] * centred[:, j] for i in range(4) for j in range(i, 4)]).T
    assert statistics.t_values().products == pytest.approx(welch(products, labels))


def test_the_threshold():
    # Normal quantiles of 3.398e-6 and of a thousandth of it, and Student's of the first at 49 degrees of freedom.
    assert [threshold(1, 10**9), threshold(1000, 10**9)] == pytest.approx([4.5, 5.796], abs=0.001)
    assert threshold(1, 100) == pytest.approx(5.04, abs=0.01)


def test_the_result_follows_the_seed_and_not_the_jobs(maskc):
    maskc("build", "a2b.one_hot", "-o", "built")
    one, three, other = (
        maskc("leak", "built", "--traces", 5001, "--noise", 1, "--json", *options).json
        for options in (["--jobs", 1], ["--jobs", 3], ["--seed", 1])
    )
    assert one == three
    assert one["max_t"] != other["max_t"]


@pytest.mark.parametrize("gadget", ["secand.pini", "a2b.one_hot"])
def test_hardening_and_masks_are_both_needed(maskc, gadget):
    quiet = maskc("leak", gadget, *FEW)
    assert (quiet.status, quiet.err) == (0, "")
    assert "quiet in 2,000 simulated traces" in quiet.out
    assert "with masks off, 2,000 simulated traces leak" in quiet.out
    for fault in ("--harden=none", "--masks=off"):
        outcome = maskc("leak", gadget, *FEW, fault)
        assert outcome.status == 1
        assert "LEAKS in 2,000 simulated traces" in outcome.out


def test_a_deleted_clear_is_found_at_its_state(maskc, tmp_path):
    maskc("build", "secand.pini", "-o", "built")
    folder = tmp_path / "built"
    assert leaking_samples(folder, M4, 2000) == []
    manifest = Manifest.read(folder)
    lines = (folder / manifest.code).read_text().splitlines(keepends=True)
    (folder / manifest.code).write_text("".join(n for n in lines if not ("@ clear" in n and "\tstr" in n)))
    relink(folder)
    assert "store_latch" in {sample.site.state for sample in leaking_samples(folder, M4, 2000)}


@pytest.mark.parametrize(("clear", "states"), [("tst r4, r4", {"flags (C)"}), ("cmn r4, r4", set())])
def test_only_arithmetic_clears_the_carry(tmp_path, clear, states):
    zero = f"{clear}; ldr r1, [sp, #-4]"
    shift = "ldr r{0}, [r0, #{1}]; lsrs r{0}, r{0}, #1; mov.w r1, r4, lsl #1; "
    by_hand(tmp_path, f"{shift.format(2, 0)}{zero}; {shift.format(3, 4)}nop")
    assert {sample.site.state for sample in leaking_samples(tmp_path, M4, 2000)} == states


def test_a_repeated_sharing_shows_a_transition_between_elements(tmp_path):
    build(tmp_path, thumb("ldr r1, [r0]; ldr r2, [r0, #12]; mov.w r0, #0; bx lr; nop"), [words("x", "in", 2, 2)])
    assert leaking_samples(tmp_path, M4, 1000) == []
    assert {sample.site.state for sample in leaking_samples(tmp_path, M4, 1000, repeat=True)} == {
        "load_latch",
        "data_bus",
    }


def test_two_different_constants_leak(maskc, tmp_path):
    # r2 is 1 if x is zero, and a random x is not.
    folder = by_hand(tmp_path / "built", f"{UNMASK}; clz r1, r1; lsr.w r2, r1, #5")
    assert [abs(sample.t) for sample in leaking_samples(folder, M4, 200) if sample.site.state == "r2"] == [np.inf]
    outcome = maskc("leak", folder, "--traces", 200, "--json", "-o", "o")
    assert (outcome.status, outcome.json["max_t"]) == (1, sys.float_info.max)


def test_an_event_too_rare_for_the_pilot_run_is_tested(tmp_path):
    # r2 is 1 in one random trace of 4,096, and r3 equals r12 in all others.
    body = f"{UNMASK}; lsl.w r0, r1, #20; clz r0, r0; lsr.w r2, r0, #5; eor.w r3, r1, r2; mov.w r12, r1"
    simulator = Simulator(by_hand(tmp_path, body), M4)
    result = run_campaign(simulator, Settings(traces=30_000, fixed=1))
    t = {sample.site.state: sample.t for sample in result.worst()}
    assert t["r2"] < 0
    assert t["r3"] != t["r12"]


def test_a_path_that_depends_on_a_share_fails(maskc, tmp_path):
    outcome = maskc("leak", by_hand(tmp_path / "built", "ldr r1, [r0]; tst r1, #1; beq 1f; nop; 1:"), *FEW)
    assert outcome.status == 1
    assert "not constant time" in outcome.err


def test_silence_without_masks_is_undecided(maskc, tmp_path):
    outcome = maskc("leak", by_hand(tmp_path / "built", "nop"), *FEW, "-o", "o")
    assert outcome.status == 3
    assert "do not leak either" in outcome.out


def declassifying(folder, body, kind="B"):
    return write_source(folder, f"@gadget()\ndef f(x: {kind}, y: B) -> Int:\n    {body}  # here")


@pytest.mark.parametrize("kind", "BKQ")
@pytest.mark.parametrize("order", [1, 2, 3])
def test_declassified_values_are_left_out_and_listed(maskc, tmp_path, kind, order):
    path = declassifying(tmp_path, "return declassify(x) + 1", kind)
    report = maskc("leak", path, "--order", order, *FEW, "--json").json
    assert report["max_t"] < report["threshold"]
    assert report["left_out_samples"] > 0
    assert {(place["file"], place["line"]) for place in report["declassified"]} == {(path.name, marked_line(path))}


def test_declassifying_one_value_hides_no_other_leak(maskc, tmp_path):
    body = "return declassify(x ^ secand(y, refresh(y)))"
    path = declassifying(tmp_path, body)
    assert maskc("leak", path, *FEW).status == 0
    assert maskc("leak", path, *FEW, "--harden=none").status == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--traces", 5], "at least 100"),
        (["--traces", "many"], "expected an integer"),
        (["--noise", "nan"], "from 0 to 200"),
        (["--jobs", 0], "from 1 to"),
        (["--seed", -1], "at least 0"),
        (["--fixed", "0x10000"], "below 65536"),
        (["--export"], "-o DIR"),
        (["--span", 4], "test order 1 has none"),
        (["--span", -1], "at least 0"),
        (["--test-order", 2, "-p", "count=64", *FEW], "at most 3,000 distinct samples"),
    ],
)
def test_bad_options(maskc, options, message):
    outcome = maskc("leak", "a2b.one_hot", *options)
    assert outcome.status == 2
    assert message in outcome.err


def test_other_commands_do_not_load_the_numerical_libraries():
    code = "import sys, maskc.cli.main; sys.exit(bool({'scalib', 'matplotlib', 'rich'} & sys.modules.keys()))"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_table_experiment_with_fewer_traces(tmp_path):
    output = shell('python "$ROOT/examples/table-experiment/experiment.py" --traces 6000', tmp_path, ROOT=ROOT)
    assert (output.count("quiet\n"), output.count("leak\n")) == (5, 5)


@pytest.mark.parametrize("harden", ["m4", "none"])
def test_long_traces_get_the_same_t_from_sums_and_a_shorter_control(maskc, tmp_path, monkeypatch, harden):
    maskc("build", declassifying(tmp_path, "return declassify(secand(x, y))"), "--harden", harden, "-o", "built")
    simulator, settings = Simulator(tmp_path / "built", M4), Settings(traces=301)
    usual = run_campaign(simulator, settings)
    monkeypatch.setattr("maskc.leak.campaign._LONG_SAMPLES", 0)
    monkeypatch.setattr("maskc.leak.campaign._START", 30)
    monkeypatch.setattr("maskc.leak.sums._BLOCK", 64)
    summed = run_campaign(simulator, settings)
    assert (summed.varying.tolist(), summed.left_out) == (usual.varying.tolist(), usual.left_out)
    assert summed.singles == pytest.approx(usual.singles[usual.test_of])
    assert summed.leaks == (harden == "none")
    if control := run_control(summed):
        start, whole = (own.chunk(settings, 4, 0).samples for own in (control.simulator, simulator))
        assert control.leaks
        assert start.shape[1] < whole.shape[1]
        assert (start == whole[:, : start.shape[1]]).all()
