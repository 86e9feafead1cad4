"""A crash never has the exit status of a verdict."""

import json
import os
import subprocess

import pytest

from maskc.cli import listing
from maskc.cli.main import main
from support.shell import BIN, shell
from support.sources import write_source


class Panic(BaseException):
    """As a library written in Rust raises."""


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (KeyError("k"), "a fault of maskc: KeyError: 'k'\nTraceback"),
        (MemoryError(), "out of memory"),
        (Panic(), "Panic"),
        (SystemExit(1), "SystemExit"),
        (SystemExit(0), "SystemExit"),
    ],
)
def test_an_exception_in_a_command(capfd, monkeypatch, failure, message):
    def crash(_):
        raise failure

    monkeypatch.setattr(listing, "list_command", crash)
    status, (out, err) = main(["list", "--json"]), capfd.readouterr()
    assert (status, json.loads(out)["ok"], message in err) == (4, False, True)


def breaking(folder, package, text="raise ImportError('no AVX2')"):
    (folder / "broken").mkdir()
    (folder / "broken" / f"{package}.py").write_text(text)
    return {"PYTHONPATH": folder / "broken"}


@pytest.mark.parametrize("text", ["raise ImportError", "1 / 0", "import ctypes; ctypes.CDLL(None).exit(1)"])
def test_a_library_that_fails_while_the_command_loads(tmp_path, text):
    output = shell("maskc bench secand", tmp_path, status=4, **breaking(tmp_path, "capstone", text))
    assert ("maskc: error:" in output) == ("exit" not in text)


def test_without_scalib(tmp_path):
    broken = breaking(tmp_path, "scalib")
    assert "SCALib does not import: no AVX2" in shell("maskc leak secand", tmp_path, status=2, **broken)
    assert "SCALib does not import: no AVX2" in shell("maskc doctor", tmp_path, status=1, **broken)


@pytest.mark.long
def test_a_sweep_without_scalib(tmp_path):
    line = "maskc sweep refresh.sni --orders 1 --traces 100 -o out"
    assert "SCALib does not import" in shell(line, tmp_path, status=2, **breaking(tmp_path, "scalib"))


@pytest.mark.parametrize(("words", "status"), [("biuld --json", 2), ("list", 0), ("--help", 0)])
def test_closed_pipes_change_no_status(words, status):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        assert subprocess.run([BIN / "maskc", *words.split()], stdout=pipe, stderr=pipe).returncode == status


def test_a_sweep_whose_worker_dies(maskc, tmp_path):
    write_source(tmp_path, "import os\n@gadget(reference=lambda x: os._exit(1))\ndef f(x: B) -> B:\n    return x")
    outcome = maskc("sweep", "source.py", "--order", 1, "-o", "out", "--json")
    assert (outcome.status, outcome.json["ok"]) == (4, False)
    assert "stopped with status 1" in outcome.json["points"][0]["reason"]
