"""`maskc leak --from`."""

import io
import json
import pickle
import random
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from leak.welch import welch
from maskc.errors import MaskcError
from maskc.leak import stored
from maskc.leak.analysis import analyse
from maskc.leak.report import details_of, kind_of
from maskc.leak.stored import StoredTraces

LABELS = np.random.default_rng(0).permutation(np.arange(600) % 2).astype(np.uint16)
NOISE = np.random.default_rng(1).normal(size=(600, 20))
LEAKY = NOISE + np.outer(LABELS, np.arange(20) == 7)
SAME = ("entry", "order", "backend", "harden", "parameters", "verdict", "simulated", "model", "traces", "test_order")
SAME += ("masks", "noise", "seed", "fixed", "repeat", "tests", "threshold")


def save(folder, traces, labels=LABELS, /, **side):
    folder.mkdir(exist_ok=True)
    np.save(folder / "traces.npy", traces)
    np.save(folder / "labels.npy", labels)
    if side:
        (folder / "traces.json").write_text(json.dumps(side))
    return folder / "traces.npy"


def as_npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


@pytest.mark.parametrize(
    "options", ["", "--harden none --noise 1", "--test-order 2"], ids=["quiet", "noisy leak", "pairs"]
)
def test_an_export_gets_the_report_of_its_campaign(maskc, options):
    first = maskc("leak", "secand.pini", "--traces", 2000, *options.split(), "-o", "o", "--export", "--json")
    again = maskc("leak", "--from", "o/traces.npy", "--test-order", first.json["test_order"], "--json")
    assert again.status == first.status == bool(options)
    assert again.json.keys() >= first.json.keys()
    assert {key: again.json[key] for key in SAME} == {key: first.json[key] for key in SAME}
    assert again.json["control"] == pytest.approx(first.json["control"])
    assert again.json["worst"] == [entry | {"t": pytest.approx(entry["t"])} for entry in first.json["worst"]]
    text = maskc("leak", "--from", "o/traces.npy").out
    assert text.startswith("secand_pini at order 1 (harden ")
    assert ("2,000 simulated traces (model m4" in text, "captured" in text, "secand.py:" in text) == (True, False, True)
    assert ("with masks off, 2,000 simulated traces leak" in text) == ("--harden" not in options)


def test_an_export_without_a_format_opens(maskc, tmp_path):
    """Its side file also says less of the build. It has no control, so it cannot be called quiet."""
    site = {"step": 3, "address": 0x8000040, "state": "r4", "instruction": "ldr r4, [r1]", "function": "f"}
    side = {"simulated": True, "entry": "f", "order": 1, "model": "m4", "traces": 600, "masks": True, "noise": 0.0}
    side |= {"seed": 0, "fixed": 0, "repeat": False, "scale": 1, "labels": {"fixed": 0, "random": 1}}
    side["samples"] = [site | {"step": step, "file": "f.py", "line": step} for step in range(20)]
    leaky, quiet = (save(tmp_path / name, (4 * a).astype("<i2"), **side) for name, a in (("a", LEAKY), ("b", NOISE)))
    outcome = maskc("leak", "--from", leaky)
    assert outcome.status == 1
    assert outcome.out.startswith("f at order 1: LEAKS in 600 simulated traces (model m4, test order 1, fixed secret 0")
    assert outcome.out.endswith("7     0x08000040  r4     ldr r4, [r1]  f.py:7\n")
    assert maskc("leak", "--from", quiet).status == 3


FORMS = {
    "volts": lambda t: t * 1e-3 + 3.3,
    "float32": lambda t: (t / 1024).astype(np.float32),
    "float16": lambda t: t.astype(np.float16),
    "tiny": lambda t: t * 1e-300,
    "huge": lambda t: t * 3e307,
    "gains that differ": lambda t: t * 10.0 ** np.arange(-10, 10),
    "int8": lambda t: (20 * t).astype(np.int8),
    "int16 to its ends": lambda t: np.clip(15000 * t, -(2**15), 2**15 - 1).astype(np.int16),
    "uint16 above 32767": lambda t: (1000 * t + 50000).astype(np.uint16),
    "int32": lambda t: (4e8 * t).astype(np.int32),
    "big-endian": lambda t: (100 * t).astype(">i2"),
    "transposed": np.asfortranarray,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_t_is_that_of_plain_numpy_for_any_kind_of_number(tmp_path, monkeypatch, form):
    monkeypatch.setattr(stored, "_CHUNK_SAMPLES", 20 * 77)
    traces = form(LEAKY)
    result = analyse(StoredTraces(save(tmp_path, traces)), test_order=2)
    plain = traces.astype(np.float64) / np.abs(traces.astype(np.float64)).max(0)
    assert result.singles == pytest.approx(welch(plain, LABELS), abs=0.002)
    centred = plain - np.array([plain[label == LABELS].mean(0) for label in (0, 1)])[LABELS]
    assert result.products == pytest.approx(welch(centred[:, result.pairs].prod(axis=1), LABELS), abs=0.002)


def test_traces_from_elsewhere_are_called_neither_simulated_nor_captured(maskc, tmp_path):
    np.save(tmp_path / "run $1_{ é 波 traces.npy", np.hstack([np.ones((600, 2)), LEAKY]))
    np.save(tmp_path / "run $1_{ é 波 labels.npy", LABELS.astype(bool))
    (tmp_path / "run $1_{ é 波 traces.json").write_text('{"probe": "of my own"}')
    words = "leak", "--from", "run $1_{ é 波 traces.npy", "--window", "1:12"
    outcome = maskc(*words, "-o", "o")
    assert (outcome.status, outcome.err) == (1, "")
    assert "LEAKS in 600 traces of unknown origin (test order 1, samples 1:12)" in outcome.out
    assert (tmp_path / "o/t-test.png").read_bytes().startswith(b"\x89PNG")
    report = maskc(*words, "--json").json
    assert (report["simulated"], report["tests"]) == (None, 10)
    assert report["worst"] == [{"t": pytest.approx(welch(LEAKY, LABELS)[7], abs=0.002), "sample": 9}]
    assert maskc(*words[:-1], ":9").status == 3


def test_the_curve_and_the_caption_of_the_plot(tmp_path):
    result = analyse(StoredTraces(save(tmp_path, LEAKY, simulated=False, scope="mine")), window=range(5, 9))
    assert result.over_time() == pytest.approx(np.abs(welch(LEAKY, LABELS))[5:9], abs=0.002)
    assert [kind_of(result), *details_of(result)] == [
        "captured traces",
        "mine",
        "test order 1",
        "samples 5:9",
    ]


def test_silence_counts_only_with_a_control_that_leaks(maskc, tmp_path):
    quiet, leaky, dead = (save(tmp_path / name, a) for name, a in (("q", NOISE), ("l", LEAKY), ("d", 0 * NOISE)))
    alone = maskc("leak", "--from", quiet)
    assert alone.status == 3
    assert "UNDECIDED after 600" in alone.out
    assert "--control FILE" in alone.out
    assert [maskc("leak", "--from", quiet, "--control", path).status for path in (leaky, dead, quiet)] == [0, 3, 3]
    assert maskc("leak", "--from", quiet, "--control", leaky, "--window", "8:20").status == 3
    assert maskc("leak", "--from", dead, "--control", leaky).status == 3, "a probe that shows nothing at all"


@pytest.mark.parametrize(
    ("side", "samples", "reason"),
    [
        ({"simulated": True}, 20, "only one of them is simulated"),
        ({"simulated": False, "firmware": "b"}, 20, "'firmware' is 'a' in one and 'b' in the other"),
        ({"simulated": False, "masks": True}, 20, "their masks are on"),
        ({"simulated": False}, 19, "they have 19 samples, not 20"),
    ],
)
def test_a_control_from_another_set_up_is_refused(maskc, tmp_path, side, samples, reason):
    path = save(tmp_path, NOISE, simulated=False, firmware="a")
    save(tmp_path / "control", LEAKY[:, :samples], **side)
    outcome = maskc("leak", "--from", path)
    assert outcome.status == 2
    assert f"no control for {path}: {reason}" in outcome.err


def test_a_capture_says_what_it_does_not_cover(maskc, tmp_path):
    path = save(tmp_path, LEAKY, simulated=False, offset=1000, shortest_trigger=5000, longest_trigger=5040)
    text = maskc("leak", "--from", path).out
    assert "covers only samples 1,000 to 1,020 of the 5,040 that a call takes" in text
    assert "from 5,000 to 5,040 samples, so the traces are not aligned" in text
    capture = maskc("leak", "--from", path, "--json").json["capture"]
    assert (capture["covers_call"], capture["aligned"]) == (False, False)


@pytest.mark.parametrize(
    ("side", "window", "status"),
    [
        ({"shortest_trigger": 20, "longest_trigger": 21}, None, 0),
        ({"shortest_trigger": 40, "longest_trigger": 40}, None, 3),
        ({"shortest_trigger": 40, "longest_trigger": 40}, "0:20", 0),
        ({"shortest_trigger": 25, "longest_trigger": 25, "offset": 5}, None, 3),
        ({"longest_trigger": 40}, None, 3),
        ({"offset": 5}, None, 3),
        ({"shortest_trigger": 15, "longest_trigger": 20}, None, 3),
        ({"shortest_trigger": 15, "longest_trigger": 20}, "0:20", 3),
        ({"shortest_trigger": 15, "longest_trigger": 20}, "2:10", 3),
        ({"uncovered": ["f.py:7"]}, "2:10", 3),
        ({"simulated": True, "traces": 1000}, None, 3),
    ],
)
def test_traces_that_show_only_a_part_are_undecided_unless_it_was_asked_for(maskc, tmp_path, side, window, status):
    side = {"simulated": False} | side
    save(tmp_path / "control", LEAKY, simulated=side["simulated"])
    outcome = maskc("leak", "--from", save(tmp_path, NOISE, **side), *["--window", window] * bool(window), "--json")
    assert (outcome.status, bool(outcome.json["doubts"])) == (status, bool(status))


@pytest.mark.parametrize("side", [{"simulated": False}, {"simulated": False, "operator": "me"}, {"simulated": 0}, {}])
def test_an_export_overwrites_only_an_export(maskc, tmp_path, side):
    before = save(tmp_path / "o", NOISE, **side).read_bytes()
    assert maskc("leak", "secand.pini", "-o", "o", "--export").status == 2
    assert (tmp_path / "o/traces.npy").read_bytes() == before


def test_a_side_file_as_people_save_it(maskc, tmp_path):
    path = save(tmp_path, LEAKY)
    (tmp_path / "traces.json").write_text('{"simulated": false,\r\n "operator": "Zoë"}', "utf-16")
    assert "LEAKS in 600 captured traces" in maskc("leak", "--from", path).out


def test_traces_do_not_take_the_labels_of_their_control(maskc, tmp_path):
    own = np.roll(LABELS, 1)
    np.save("masked.npy", NOISE + np.outer(own, np.arange(20) == 7))
    np.save("unmasked.npy", LEAKY)
    np.save("labels.npy", LABELS)
    words = "leak", "--from", "masked.npy", "--control", "unmasked.npy"
    assert "both would take their labels from labels.npy" in maskc(*words).err
    np.save("masked_labels.npy", own)
    outcome = maskc(*words)
    assert (outcome.status, "the labels are those of masked_labels.npy" in outcome.out) == (1, True)


@pytest.mark.parametrize(("kind", "outlier"), [(np.float32, 9.9e37), (np.int16, 32767)])
@pytest.mark.parametrize("rows", [[0], [3, 200, 321, 599]])
def test_outliers_that_hide_a_leak_leave_it_undecided(maskc, tmp_path, kind, outlier, rows):
    traces = (10 * LEAKY).astype(kind)
    control = save(tmp_path / "c", traces)
    traces[rows, 7] = outlier
    outcome = maskc("leak", "--from", save(tmp_path, traces), "--control", control)
    assert (outcome.status, "outliers swamp the rest (1, from sample 7 on)" in outcome.out) == (3, True)


def test_a_clipped_sample_leaves_it_undecided_and_padding_does_not(maskc, tmp_path):
    pinned = np.where(np.arange(20) == 7, 1023, NOISE)
    outcome = maskc("leak", "--from", save(tmp_path, pinned), "--control", save(tmp_path / "c", LEAKY))
    assert (outcome.status, "change only in the control (1, from sample 7 on)" in outcome.out) == (3, True)
    quiet, leaky = (save(tmp_path / name, np.pad(a, [(0, 0), (0, 5)])) for name, a in (("q", NOISE), ("l", LEAKY)))
    assert maskc("leak", "--from", quiet, "--control", leaky).status == 0


@pytest.mark.parametrize(("name", "lost", "left"), [("traces.npy", 10, 599), ("labels.npy", 120, 540)])
def test_a_capture_outlives_a_power_cut(maskc, tmp_path, name, lost, left):
    path = save(tmp_path, LEAKY, simulated=False)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-lost])
    report = maskc("leak", "--from", path, "--json").json
    assert (report["traces"], report["max_t"]) == (
        left,
        pytest.approx(abs(welch(LEAKY[:left], LABELS[:left])[7]), 1e-3),
    )


def test_the_smaller_set_decides_the_threshold(tmp_path):
    lopsided = (np.arange(600) < 50).astype(np.uint16)
    # Student's quantile at 49 degrees of freedom, for 4.5.
    assert analyse(StoredTraces(save(tmp_path, NOISE[:, :1], lopsided))).threshold == pytest.approx(5.04, abs=0.01)


def test_memory_does_not_grow_with_the_traces(tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "_CHUNK_SAMPLES", 1 << 14)
    path = save(tmp_path, np.tile(NOISE, (100, 1)), np.tile(LABELS, 100))
    tracemalloc.start()
    analyse(StoredTraces(path))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < path.stat().st_size / 5


def with_value(value):
    traces = NOISE.copy()
    traces[321, 4] = value
    return as_npy(traces)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


BAD_FILES = {
    "missing": ("traces.npy", None, "cannot read the file"),
    "empty": ("traces.npy", b"", "not a .npy file"),
    "text": ("traces.npy", b"0.1,0.2\n" * 100, "not a .npy file"),
    "npz": ("traces.npy", b"PK\3\4" + bytes(200), "not a .npy file"),
    "a pickle": ("traces.npy", pickle.dumps(Trap()), "not a .npy file"),
    "objects": ("traces.npy", as_npy(np.array([[Trap()]])), "pickled Python objects"),
    "complex": ("traces.npy", as_npy(NOISE + 0j), "holds complex128"),
    "strings": ("traces.npy", as_npy(np.array([["a"]])), "holds <U1"),
    "one trace": ("traces.npy", as_npy(NOISE[0]), "shape (traces, samples), but these are float64 of shape (20,)"),
    "three axes": ("traces.npy", as_npy(NOISE[..., None]), "of shape (600, 20, 1)"),
    "no samples": ("traces.npy", as_npy(NOISE[:, :0]), "have no samples"),
    "cut short": ("traces.npy", as_npy(NOISE)[:-1], "(600, 20) takes 96,000 bytes, but it has 95,999"),
    "a huge shape": ("traces.npy", as_npy(NOISE).replace(b"), }" + b" " * 20, b"0" * 20 + b"), }"), "cut short"),
    "NaN": ("traces.npy", with_value(np.nan), "sample 4 of trace 321 is nan"),
    "infinity": ("traces.npy", with_value(-np.inf), "sample 4 of trace 321 is -inf"),
    "no labels": ("labels.npy", None, "have no labels: write labels.npy, or name a file with --labels"),
    "one label more": ("labels.npy", as_npy(np.append(LABELS, 0)), "of shape (600,), but these have (601,)"),
    "pickled labels": ("labels.npy", as_npy(np.array([Trap()] * 600)), "pickled Python objects"),
    "one set": ("labels.npy", as_npy(0 * LABELS), "50 traces in each set, but these have 600 fixed and 0 random"),
    "a third set": ("labels.npy", as_npy(np.arange(600)), "that of trace 2 is 2"),
    "a label that wraps": ("labels.npy", as_npy(LABELS + np.int64(2**16)), "that of trace 0 is 6553"),
    "broken side file": ("traces.json", b'{"simulated": tr', "cannot read the side file"),
    "a later format": ("traces.json", b'{"simulated": true, "format": 2}', "format 2, and this maskc reads 1"),
    "a wrong type": ("traces.json", b'{"simulated": "no"}', "'simulated' must be true or false"),
    "another's side file": ("traces.json", b'{"simulated": true, "samples": [{}]}', "describes 1 samples"),
    "bad samples": ("traces.json", json.dumps({"simulated": True, "samples": [{}] * 20}).encode(), "'step' is missing"),
}


@pytest.mark.parametrize(("name", "content", "message"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file_gets_one_error(maskc, tmp_path, name, content, message):
    save(tmp_path, NOISE)
    (tmp_path / name).unlink(missing_ok=True)
    if content is not None:
        (tmp_path / name).write_bytes(content)
    outcome = maskc("leak", "--from", "traces.npy")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err
    assert not (tmp_path / "unpickled").exists()


def test_a_damaged_header_gives_no_traceback(tmp_path, request):
    path, chance = save(tmp_path, NOISE[:, :2]), random.Random(0)
    whole, refused = path.read_bytes(), 0
    for _ in range(20_000 if request.config.getoption("--long") else 300):
        damaged = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            damaged[chance.randrange(75)] = chance.choice(b"\0\1\2\xff-,()[]{}'\"0149TLfiubOV<>| \n")
        path.write_bytes(damaged)
        try:
            analyse(StoredTraces(path))
        except MaskcError:
            refused += 1
    assert refused > 200


SIMULATING = ["--traces 500", "--masks on", "--noise 0", "--seed 0", "--fixed 0", "--repeat", "--export", "--jobs 1"]
SIMULATING += ["--model m4", "--order 0", "--harden none", "--backend c", "--board x", "--allow-insecure", "--entry e"]


@pytest.mark.parametrize(
    ("words", "message"),
    [(f"--from traces.npy {option}", f"takes no {option.split()[0]}") for option in SIMULATING]
    + [
        ("--from traces.npy secand.pini", "takes no SOURCE"),
        ("--from traces.npy -p bits=8", "takes no --parameter"),
        ("--from traces.npy --window 5", "expected START:STOP"),
        ("--from traces.npy --window 5:5", "expected START:STOP"),
        ("--from traces.npy --window 0:4001", "a trace has 4,000 samples"),
        ("--from traces.npy --test-order 2", "have 4,000; choose some with --window"),
        ("secand.pini --labels labels.npy", "--labels goes only with --from"),
        ("secand.pini --window 0:1", "--window goes only with --from"),
        ("", "needs a SOURCE to simulate, or --from"),
    ],
)
def test_options_that_do_not_apply(maskc, tmp_path, words, message):
    save(tmp_path, np.tile(LABELS[:, None].astype(np.int8), 4000))
    outcome = maskc("leak", *words.split())
    assert outcome.status == 2
    assert message in outcome.err
