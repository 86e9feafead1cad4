"""The command line, as the manual describes it."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support.files import contents
from support.sources import write_source

MASKC = Path(sys.executable).parent / "maskc"


def test_list(maskc):
    assert "a2b.one_hot" in maskc("list").out
    assert [gadget["name"] for gadget in maskc("list", "secand", "--json").json["gadgets"]] == [
        "secand.isw",
        "secand.pini",
    ]
    assert "claims SNI at orders 0 to 15" in maskc("list", "a2b.one_hot").out
    assert "ArrayOf(Public(8), 1088)" in maskc("list", "ml_kem_decaps").out


def test_build_writes_the_documented_manifest(maskc, tmp_path):
    assert maskc("build", "a2b.one_hot", "--order", 2, "-p", "count=32", "-o", "out").status == 0
    manifest = json.loads((tmp_path / "out/manifest.json").read_text())
    layout = {"shares": 3, "count": 32, "element_bytes": 2, "stride_bytes": 64}
    assert {key: manifest[key] for key in ("format", "entry", "order", "harden", "arguments")} == {
        "format": 2,
        "entry": "a2b_one_hot",
        "order": 2,
        "harden": "m4",
        "arguments": [
            {"name": "y", "direction": "out", "encoding": "boolean", "bits": 16, **layout},
            {"name": "x", "direction": "in", "encoding": "arithmetic", "modulus": 65536, **layout},
        ],
    }
    assert {"a2b_one_hot.h", "a2b_one_hot.S", "liba2b_one_hot.a", "firmware.elf"} < set(contents(tmp_path / "out"))
    assert "int a2b_one_hot(uint16_t *y, const uint16_t *x);" in (tmp_path / "out/a2b_one_hot.h").read_text()


def test_a_rebuild_replaces_its_own_files_only(maskc, tmp_path):
    maskc("build", "secand.isw", "-o", "out")
    (tmp_path / "out/notes.txt").write_text("mine")
    assert (
        maskc("build", "refresh", "--backend", "c", "--entry", "fresh", "-o", "out", "--json").json["harden"] == "none"
    )
    assert set(contents(tmp_path / "out")) >= {"fresh.h", "fresh.c", "libfresh.a", "notes.txt"}
    assert not [name for name in contents(tmp_path / "out") if "secand" in name or name == "model.toml"]
    assert "NO GUARANTEE" in (tmp_path / "out/fresh.h").read_text()


def test_only_hardened_code_has_clears(maskc, tmp_path):
    for harden in ("m4", "none"):
        maskc("build", "secand.pini", "--harden", harden, "-o", harden)
    assert "@ clear" in (tmp_path / "m4/secand_pini.S").read_text()
    assert "@ clear" not in (tmp_path / "none/secand_pini.S").read_text()


def test_run_and_bench_take_a_build_folder(maskc):
    maskc("build", "a2b.one_hot", "-p", "count=5", "-o", "out dir é")
    assert maskc("run", "out dir é", "--json").json["ok"]
    assert maskc("bench", "out dir é", "--json").json == maskc("bench", "a2b.one_hot", "-p", "count=5", "--json").json
    assert "simulated" in maskc("bench", "out dir é").out
    assert "built already" in maskc("bench", "out dir é", "--order", 2).err


def test_run_fails_on_a_wrong_result(maskc, tmp_path):
    source = write_source(tmp_path, "@gadget(reference=lambda x, y: x | y)\ndef f(x: B, y: B) -> B: return x ^ y")
    outcome = maskc("run", source)
    assert outcome.status == 1
    assert "but the reference function gives" in outcome.err


def test_run_without_a_reference_says_so(maskc, tmp_path):
    source = write_source(tmp_path, "print('noise')\n@gadget()\ndef f(x: B, y: B) -> B: return secand(x, y)")
    assert "no reference function" in maskc("run", source, "--json").json["against"]


def test_a_project_file_equals_its_command_line(maskc, tmp_path):
    (tmp_path / "sub dir").mkdir()
    project = 'format = 1\r\nsource = "secand.isw"\r\norder = 5\r\nharden = "none"\r\n'
    project += "[parameters]\r\nbits = 0x10\r\ncount = 2\r\n"
    (tmp_path / "sub dir/p.toml").write_bytes(b"\xef\xbb\xbf" + project.encode())
    maskc("build", "sub dir/p.toml", "--order", 2, "-p", "count=3", "-o", "a")
    maskc("build", "secand.isw", "--order", 2, "--harden", "none", "-p", "bits=16", "-p", "count=3", "-o", "b")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


FILES = {
    "syntax.py": "import maskc\ndef f(:\n",
    "syntax.mlir": "func.func @f(%x: !mask.bool<8>) -> !mask.bool<8> {\n  %y = mask.refresh %x : !mask.bool<8>\n}\n",
    "fixed.mlir": "func.func @f(%x: !mask.bool<8, 2>) -> !mask.bool<8, 2> {\n  return %x : !mask.bool<8, 2>\n}\n",
    "empty.py": "",
    "empty.mlir": "",
    "syntax.toml": 'source = "a2b"\norder = \n',
    "key.toml": 'source = "a2b"\nodrer = 2\n',
    "type.toml": 'source = "a2b"\norder = "two"\n',
    "value.toml": 'source = "a2b"\n\nbackend = "avr"\n',
    "future.toml": 'format = 2\nsource = "a2b"\n',
}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a2b.onehot", "unknown gadget 'a2b.onehot'; did you mean 'a2b.one_hot'?"),
        ("a2b.one_hot -p bit=8", "unknown parameter 'bit'; did you mean 'bits'?"),
        ("a2b.one_hot -p bits=33", "'bits' must be from 1 to 32"),
        ("a2b.one_hot -p count=0", "'count' must be from 1 to"),
        ("a2b.one_hot -p bits", "-p NAME=VALUE"),
        ("a2b.one_hot -p chunk=4 --order 2", "at most 3 bits, not 4"),
        ("a2b.one_hot --order 16", "works at orders 0 to 15, not at order 16"),
        ("secand.isw --order -1", "the order must be from 0 to 31"),
        ("secand.isw --order many", "expected an integer, but got 'many'"),
        ("secand.isw --board nucleo", "unknown board 'nucleo'"),
        ("secand.isw --harden m5", "unknown hardening 'm5'"),
        ("secand.isw --backend c --harden m4", "C output cannot be hardened"),
        ("secand.isw --entry 'a;b'", "cannot be the name of a C function"),
        ("missing.py", "missing.py: error: cannot read the file"),
        ("syntax.py", "syntax.py:2:7: error: "),
        ("syntax.mlir", "syntax.mlir:2:"),
        ("fixed.mlir --order 2", "fixed at order 1, but the order is 2"),
        ("empty.py", "declares no gadget"),
        ("empty.mlir", "empty.mlir: error: this source has no function"),
        ("syntax.toml", "syntax.toml:2:9: error: "),
        ("key.toml", "key.toml:2: error: unknown key 'odrer'; did you mean 'order'?"),
        ("type.toml", "type.toml:2: error: 'order' must be an integer"),
        ("value.toml", "value.toml:3: error: unknown backend 'avr'"),
        ("future.toml", "has format 2"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(maskc, tmp_path, arguments, message):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    outcome = maskc("build", *shlex.split(arguments), "-o", "out")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err
    assert not (tmp_path / "out").exists()


def test_a_failed_build_leaves_the_previous_one(maskc, tmp_path):
    maskc("build", "secand.isw", "-o", "out")
    before = contents(tmp_path / "out")
    source = write_source(
        tmp_path, "@gadget()\ndef f(x: B) -> B:\n    a = array(Bool(8), 100_000)\n    a[0] = x\n    return a[0]"
    )
    outcome = maskc("build", source, "-o", "out")
    assert outcome.status == 2
    assert "does not fit the RAM" in outcome.err
    assert contents(tmp_path / "out") == before


def test_a_missing_cross_compiler(tmp_path):
    command = [MASKC, "build", "secand.isw", "-o", "out"]
    finished = subprocess.run(command, cwd=tmp_path, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert (finished.returncode, finished.stderr.count("\n")) == (2, 1)
    assert "install gcc-arm-none-eabi" in finished.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("option", ["--harden nope.toml", "--reference nope.py:f"])
@pytest.mark.parametrize("command", ["export secand --to ironmask", "verify secand --source-only"])
def test_an_option_is_checked_where_nothing_is_built(maskc, command, option):
    outcome = maskc(*command.split(), *option.split())
    assert (outcome.status, "nope." in outcome.err) == (2, True)
