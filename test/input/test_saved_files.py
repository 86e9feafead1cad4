"""Files as people save them, and values as they spell them, give the bytes that clean ones give."""

import json

import pytest

from maskc.build.options import Options
from maskc.build.program import Program
from maskc.build.project import options_for
from maskc.build.sources import find_source
from maskc.leakage_model import read_model
from maskc.manifest import Manifest
from maskc.resources import MODELS
from maskc.sweep.grid import Axes
from maskc.sweep.plan import plan
from support.files import ROOT, contents
from support.sources import PRELUDE

CHI = ROOT / "examples/chi/chi.mlir"
GADGET = PRELUDE + "# é\n@gadget(claims=PINI)\ndef f(x: B, y: B) -> B:\n    return secand(x, y) ^ x\n"
MODEL = (MODELS / "m4.toml").read_text().replace('name = "m4"', 'name = "mine"')
SWEEP = '[sweep]\nsources = ["secand.isw"]\norders = "1-2"\n[sweep.parameters]\nbits = [0x8, 16]\n'

SAVED = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "Windows' UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian UTF-16": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "no last newline": lambda text: text.rstrip("\n").encode(),
}


def save(folder, how, source):
    folder.mkdir(exist_ok=True)
    project = f'# é\nsource = "{source}"\norder = 2\nharden = "mine.toml"\n'
    files = {"p.toml": project, "mine.toml": MODEL, "f.py": GADGET, "chi.mlir": CHI.read_text(), "s.toml": SWEEP}
    for name, text in files.items():
        is_for_python = name.endswith(".py") and b"\0" in how(text)  # which reads no UTF-16
        (folder / name).write_bytes(SAVED["CRLF"](text) if is_for_python else how(text))
    return folder / "p.toml"


@pytest.mark.parametrize("how", SAVED)
def test_every_kind_of_file_is_read_alike(tmp_path, how):
    def read(saved):
        programs = [Program.of(options_for(str(save(tmp_path, saved, name)), {})) for name in ("f.py", "chi.mlir")]
        texts = [(program.order, program.module.text.rstrip()) for program in programs]
        return texts, read_model(tmp_path / "mine.toml"), plan([str(tmp_path / "s.toml")], Axes()).points

    assert read(SAVED[how]) == read(str.encode)


@pytest.mark.parametrize("source", ["f.py", "chi.mlir"])
def test_a_project_from_windows_gives_the_same_build(maskc, tmp_path, source):
    folder = tmp_path / "my prøject 密"
    assert maskc("build", save(folder, str.encode, source), "-o", "clean").status == 0
    assert maskc("build", save(folder, SAVED["Windows' UTF-16"], source), "-o", "öut put").status == 0
    assert contents(tmp_path / "öut put") == contents(tmp_path / "clean")


def test_a_saved_model_and_manifest_serve_the_checks(maskc, tmp_path):
    save(tmp_path, SAVED["Windows' UTF-16"], "f.py")
    maskc("build", "p.toml", "--order", 1, "-o", "out")
    manifest = tmp_path / "out/manifest.json"
    manifest.write_bytes(SAVED["Windows' UTF-16"](manifest.read_text()))
    assert maskc("verify", "out", "--model", "mine.toml", "--json").json["binary"]["verdict"] == "proved"


def test_a_folder_keeps_its_source_with_carriage_returns(maskc, tmp_path):
    (tmp_path / "chi.mlir").write_text(CHI.read_text())
    maskc("build", "chi.mlir", "-o", "out")
    (tmp_path / "chi.mlir").write_bytes(SAVED["CRLF"](CHI.read_text()))
    assert maskc("verify", "out", "--source-only").status == 0
    (tmp_path / "chi.mlir").write_text(CHI.read_text().replace("[1, 2, 3", "[2, 1, 3"))
    assert "has changed since" in maskc("verify", "out", "--source-only").err


def test_python_may_name_its_encoding_and_nothing_else_is_guessed(maskc, tmp_path):
    (tmp_path / "f.py").write_bytes(f"# coding: latin-1\n{GADGET}".encode("latin-1"))
    assert Program.of(Options(source="f.py")).source.gadget.name == "f"
    (tmp_path / "f.py").write_bytes(GADGET.replace("# é", "text = 'é'").encode("latin-1"))
    assert "f.py:6: error: the file is not UTF-8" in maskc("build", "f.py", "-o", "out").err


@pytest.mark.parametrize(
    ("source", "name", "value", "spellings"),
    [
        ("compare.sliced", "scheme", "ml-kem-768", ["ML-KEM-768", "ml_kem_768", " Ml_Kem-768 "]),
        ("secmul", "q", 3329, ["0xD01", "0xd01", "3_329", "03329", "+3329", " 3329"]),
        ("ntt", "masks", "16", ["0x10", "016", 16]),
        ("apply.one_hot", "table", (1, 0, 3, 2), ["1,0,3,2", "[1, 0, 0x3, 2]", [1, "0", 3, 2]]),
    ],
)
def test_spellings_of_a_value(tmp_path, source, name, value, spellings):
    parameter = find_source(source).parameters[name]
    for spelling in spellings:
        (tmp_path / "p.toml").write_text(f'source = "{source}"\nparameters.{name} = {json.dumps(spelling)}\n')
        in_file = options_for(str(tmp_path / "p.toml"), {}).parameters[name]
        assert str(parameter.accept(in_file)) == str(parameter.accept(spelling)) == str(value)


def test_hexadecimal_on_the_command_line_and_in_a_file(maskc, tmp_path):
    (tmp_path / "p.toml").write_text('source = "refresh_q"\norder = 0x2\n[parameters]\nq = 0xD01\n')
    for words in (["p.toml"], ["refresh_q", "--order", "0x2", "-p", "q=0xD01"]):
        built = maskc("build", *words, "-o", "out", "--json").json
        assert (built["order"], built["arguments"][0]["modulus"]) == (2, 3329)


def test_a_kept_argument_is_true(maskc, tmp_path):
    kept = 'Annotated[Array, ArrayOf(Bool(8), 1, "inout", kept=True)]'
    (tmp_path / "f.py").write_text(f"{PRELUDE}@gadget()\ndef f(x: {kept}) -> None:\n    x[0] = refresh(x[0])\n")
    maskc("build", "f.py", "-o", "out")
    text = (path := tmp_path / "out/manifest.json").read_text()
    assert '"kept": true' in text
    assert Manifest.read(path.parent).arguments[0].kept is True


@pytest.mark.parametrize(
    ("saved", "line"),
    [(GADGET.encode("latin-1"), 6), (GADGET.encode("utf-16"), 1), (f"# coding: hex\n{GADGET}".encode(), 1)],
    ids=["a comment in Latin-1", "UTF-16", "no encoding of text"],
)
def test_a_source_that_python_would_not_run_is_refused(maskc, tmp_path, saved, line):
    (tmp_path / "f.py").write_bytes(saved)
    assert f"f.py:{line}: error: the file is not UTF-8; save it" in maskc("build", "f.py", "-o", "out").err
