"""examples/capture/capture.py and docs/lab.md, with a stand-in scope on the emulated board."""

import json
import re
import runpy
import shlex
import shutil
import sys
import time

import numpy as np
import pytest

from leak import stand_in
from leak.stand_in import ChipWhisperer
from maskc.build.options import Options
from maskc.build.relink import relink
from maskc.firmware.simpleserial import content_of
from maskc.leak import recorder
from maskc.leak.stored import StoredTraces
from runtime.cw308_model import BOARD, F303_BOARD
from support.builds import build
from support.files import ROOT, blocks_under

SCRIPT = "examples/capture/capture.py"
FEWEST = "--traces 100 --control 100"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    build(Options(source="secand.pini", board=BOARD), folder := tmp_path_factory.mktemp("capture"))
    return folder


@pytest.fixture
def lab(monkeypatch):
    monkeypatch.setitem(sys.modules, "chipwhisperer", lab := ChipWhisperer())
    monkeypatch.setattr(time, "sleep", lambda _: None)
    return lab


@pytest.fixture
def capture(maskc, capfd, monkeypatch):
    """Gives the script's exit status and its errors."""

    def run(line):
        monkeypatch.setattr(sys, "argv", [SCRIPT, *shlex.split(line)])
        with pytest.raises(SystemExit) as ended:
            runpy.run_path(str(ROOT / SCRIPT), run_name="__main__")
        return ended.value.code, capfd.readouterr().err

    return run


def stop_at(number):
    def on_capture(done):
        if done == number:
            raise KeyboardInterrupt

    return on_capture


def test_the_commands_of_the_page(maskc, capture, lab, tmp_path):
    """With fewer traces. A command that must fail ends in `# exits N`."""
    blocks = blocks_under("lab.md")
    outputs = []
    for line in (line for block in blocks for line in block.splitlines() if not line.startswith("pip ")):
        command, _, expected = line.partition(" # exits ")
        if command.startswith(f"python {SCRIPT}"):
            status, text = capture(command.split(SCRIPT)[1] + " --traces 200 --control 100")
        else:
            outcome = maskc(*shlex.split(command)[1:])
            status, text = outcome.status, outcome.out + outcome.err
        assert status == int(expected or 0), f"{line}\n{text}"
        outputs.append(text)
    _, _, report, stopped = outputs
    assert f"quiet in 200 captured traces (ChipWhisperer Lite at 25 dB, {BOARD}, test order 1" in report
    assert "with masks off, 100 captured traces leak, as they must" in report
    assert "simulated" not in report
    assert "covers only" not in report
    assert "'secand_pini' returned 1 on the board" in stopped
    assert not (tmp_path / "broken").exists()

    traces, labels = (np.load(tmp_path / "captured" / name) for name in ("traces.npy", "labels.npy"))
    assert (traces.dtype, labels.dtype, len(traces), labels.shape, labels.sum()) == (
        np.int16,
        np.uint16,
        200,
        (200,),
        100,
    )
    assert 70 < np.count_nonzero(np.diff(labels)) < 130, "the sets neither alternate nor come in runs"
    side = json.loads((tmp_path / "captured/traces.json").read_text())
    assert (side["format"], side["simulated"], side["longest_trigger"]) == (1, False, traces.shape[1])
    # The stand-in shows each share, so two of them give the secret away.
    pairs = maskc("leak", "--from", "captured/traces.npy", "--test-order", 2, "--json")
    assert (pairs.status, pairs.json["simulated"], pairs.json["entry"]) == (1, False, "secand_pini")
    assert "partner" in pairs.json["worst"][0]


def test_an_interrupted_capture_keeps_every_trace_and_continues(maskc, capture, lab, built, tmp_path):
    line, path = f"{built} -o out {FEWEST} --offset 1 --samples 3", tmp_path / "out/control/traces.npy"
    lab.on_capture = stop_at(8)
    assert capture(line) == (130, "interrupted: the traces so far are kept, and the same command continues\n")
    assert (before := np.load(path)).shape == (7, 3)

    for other, reason in (("--seed 1", "'seed' is 1 in one and 0"), ("--samples 4", "3 samples"), ("--gain 9", "9 dB")):
        status, error = capture(f"{line} {other}")
        assert status == 2
        assert re.search(f"traces of another capture: .*{reason}", error)

    lab.on_capture = stop_at(12)
    assert capture(line + " --no-flash")[0] == 130
    assert (after := np.load(path)).shape == (10, 3)
    assert (after[:7] == before).all()


@pytest.mark.parametrize("step", range(2))
def test_a_recorder_that_is_killed_leaves_whole_files(tmp_path, monkeypatch, step):
    (tmp_path / "traces.json").write_text('{"simulated": false}')
    rows, labels = np.arange(36, dtype=np.int16).reshape(12, 3), np.arange(12, dtype=np.uint16) % 2
    writer = recorder.Recorder(tmp_path, 3)
    writer.add(rows[:9], labels[:9])
    with monkeypatch.context() as killed:
        headers = iter([recorder._write_header] * step)
        killed.setattr(recorder, "_write_header", lambda *arguments: next(headers)(*arguments))
        with pytest.raises(StopIteration):
            writer.add(-rows[9:10], labels[9:10])
    assert StoredTraces(tmp_path / "traces.npy").set_sizes() == (5, 4)
    recorder.Recorder(tmp_path, 3, kept=9).add(rows[9:], labels[9:])
    assert [np.load(tmp_path / name).tolist() for name in ("traces.npy", "labels.npy")] == [
        rows.tolist(),
        labels.tolist(),
    ]


def test_a_garbled_frame_and_a_missed_trigger_cost_no_trace(capture, lab, built, tmp_path):
    writes = iter(range(1000))
    lab.on_write = lambda data: data.replace(b"s", b"t") if next(writes) == 8 else data
    lab.on_capture = lambda number: number == 3 or stop_at(7)(number)
    assert capture(f"{built} -o out {FEWEST} --samples 5")[0] == 130
    assert np.load(tmp_path / "out/control/traces.npy").shape == (5, 5)


def test_a_trigger_that_never_comes_is_an_error(capture, lab, built):
    lab.on_capture = lambda _: True
    status, error = capture(f"{built} -o out")
    assert (status, lab.captures) == (2, 3)
    assert "check the trigger's wire" in error


def test_a_wrong_result_and_other_firmware_stop_the_capture(capture, lab, built, tmp_path):
    code = shutil.copytree(built, tmp_path / "wrong") / "secand_pini.S"
    code.write_text(re.sub(r"\tand\.w(\t.*\d)\n", r"\torn.w\1\n", code.read_text(), count=1))
    assert "maskc relink wrong" in capture("wrong -o out")[1]
    relink(code.parent)
    status, error = capture("wrong -o out")
    assert status == 1
    assert re.search("secand_pini gives z.* but the reference function gives", error)
    assert capture(f"{built} -o out --no-flash") == (
        2,
        f"{built}: error: the board runs other firmware; flash this one\n",
    )


def test_without_a_reference_function_the_emulator_checks(maskc, capture, lab):
    assert maskc("build", ROOT / "examples/chi/chi.mlir", "--board", BOARD, "-o", "chi").status == 0
    lab.on_capture = stop_at(4)
    assert capture("chi -o out")[0] == 130
    assert len(np.load("out/control/traces.npy")) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--traces 5", "at least 100"),
        ("--samples 30000", "1 to 24,400 samples"),
        ("--offset 999", "past the end of a call"),
        ("--fixed 0x100000000", "the fixed secret must be below"),
    ],
)
def test_bad_options(capture, lab, built, tmp_path, options, message):
    status, error = capture(f"{built} -o out {options}")
    assert status == 2
    assert message in error
    assert not (tmp_path / "out").exists()


class CmdException(Exception):
    """As the package's programmer has it."""


@pytest.mark.parametrize(
    ("owner", "method", "error", "message"),
    [
        (ChipWhisperer, "scope", Warning("Multiple\nscopes"), "connect to a scope: Multiple scopes"),
        (ChipWhisperer, "program_target", CmdException("NACK 0x1f"), "flash the board: NACK 0x1f"),
        (ChipWhisperer, "target", OSError(), "connect to the board: OSError"),
        (stand_in.Scope, "default_setup", ValueError("Gain out of range"), "set up the scope: Gain out of range"),
        (stand_in.Scope, "capture", RuntimeError("LIBUSB_ERROR_IO"), "read a trace: LIBUSB_ERROR_IO"),
    ],
)
def test_the_packages_errors_are_one_line(capture, lab, built, monkeypatch, owner, method, error, message):
    def fail(*_):
        raise error

    monkeypatch.setattr(owner, method, fail)
    monkeypatch.setattr(stand_in.SimpleSerial2, "dis", lambda _: 1 / 0)
    assert capture(f"{built} -o out") == (2, f"maskc: error: cannot {message}\n")


def test_a_husky_plus_gives_all_of_its_samples(capture, lab, built):
    lab.model, lab.on_capture = "ChipWhisperer Husky Plus", stop_at(2)
    assert "1 to 327,828 samples" in capture(f"{built} -o out --samples 327829")[1]
    assert capture(f"{built} -o out --samples 327828")[0] == 130
    assert np.load("out/control/traces.npy").shape == (1, 327_828)


def test_a_board_without_a_generator_gets_a_new_seed_for_each_trace(maskc, capture, lab):
    assert maskc("build", "secand.pini", "--board", F303_BOARD, "-o", "f303").status == 0
    frames = []
    lab.on_write = lambda data: frames.append(data) or data
    for folder in ("one", "two"):
        lab.captures, lab.on_capture = 0, stop_at(5)
        assert capture(f"f303 -o {folder} --samples 9")[0] == 130
        assert len(np.load(f"{folder}/control/traces.npy")) == 4
    requests = [content_of(frame) for frame in frames if frame[1:2] == b"k"]
    assert len({request[7:] for request in requests}) == len(requests) == 10
    assert {request[3:7] for request in requests} == {b"\1\0\0\0"}, "the gate draws one word"
    lab.on_capture = lambda _: False
    status, error = capture("f303 -o broken --stop-rng-clock")
    assert (status, "'secand_pini' returned 1 on the board" in error) == (1, True)


def test_a_missing_package_and_another_board_are_named(capture, built, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "chipwhisperer", None)
    assert "cannot import chipwhisperer" in capture(f"{built} -o out")[1]
    manifest = shutil.copytree(built, tmp_path / "other") / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"simpleserial"', '"maskc"'))
    assert f"build with --board {BOARD}" in capture("other -o out")[1]


@pytest.mark.long
def test_a_loose_probe_is_not_called_quiet(maskc, capture, lab, built):
    lab.probe = 0
    assert capture(f"{built} -o out {FEWEST}")[0] == 0
    assert maskc("leak", "--from", "out/traces.npy").status == 3


@pytest.mark.long
@pytest.mark.parametrize("source", ["keccak_f1600", "a2b.one_hot --order 2 --backend c", "ml_kem_decaps"])
def test_large_gadgets_give_right_results(maskc, capture, lab, source):
    assert maskc("build", *source.split(), "--board", BOARD, "-o", "build").status == 0
    lab.on_capture = stop_at(4)
    assert capture("build -o out")[0] == 130
    assert len(np.load("out/control/traces.npy")) == 2
