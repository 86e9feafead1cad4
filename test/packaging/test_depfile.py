"""`maskc build --depfile`, as Make and Ninja read it."""

import os
import shutil
from pathlib import Path

import pytest

from maskc.resources import MODELS
from support.shell import shell

FILES = {
    "maskc.toml": 'source = "source.py"\nharden = "model.toml"\nreference = "plain.py:f"\n',
    "source.py": """\
from typing import Annotated
from maskc import *
from near import KEY

@gadget(claims=PINI)
def f(x: Annotated[Secret, UInt(8)]) -> Annotated[Secret, UInt(8)]:
    import late
    return x ^ KEY ^ late.KEY
""",
    "near.py": "from far.away import KEY\n",
    "far/away.py": "from pathlib import Path\nKEY = int(Path(__file__).with_name('key.txt').read_text())\n",
    "far/key.txt": "5",
    "late.py": "KEY = 2\n",
    "plain.py": "def f(x):\n    return x ^ 7\n",
    "model.toml": (MODELS / "m4.toml").read_text(),
}


def write_project(folder):
    (folder / "far").mkdir(parents=True)
    for name, text in (FILES | {"unused.py": ""}).items():
        (folder / name).write_text(text)


def makes_stale(path, is_stale):
    before = path.stat()
    os.utime(path, (before.st_atime, before.st_mtime + 10**6))
    stale = is_stale()
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    return stale


@pytest.mark.parametrize("name", ["a b #1 $x: é (2) 100% [c] 'd' & e,f", pytest.param("a=b", marks=pytest.mark.long)])
def test_make_builds_again_after_an_edit_of_whatever_was_read(maskc, tmp_path, name):
    write_project(folder := tmp_path / name)
    # The second build imports from __pycache__.
    for _ in range(2):
        assert maskc("build", folder / "maskc.toml", "-o", "o ut", "--depfile", "deps/f.d").status == 0
    (tmp_path / "Makefile").write_text("o\\ ut/f.S:\n\t@echo stale\ninclude deps/f.d\n")

    def is_stale():
        return "stale" in shell("make", tmp_path)

    assert not is_stale()
    assert {file for file in (*FILES, "unused.py") if makes_stale(folder / file, is_stale)} == FILES.keys()
    assert str(tmp_path) not in (tmp_path / "deps/f.d").read_text()
    shutil.rmtree(folder / "far")
    assert "=" in name or is_stale()


def test_ninja_reads_it(maskc, tmp_path):
    (source := tmp_path / "a b #1 $x: é.mlir").write_text(
        "func.func @f(%x: !mask.bool<8>) -> !mask.bool<8> { return %x : !mask.bool<8> }"
    )
    assert maskc("build", source, "-o", "out", "--depfile", "f.d", "--depfile-target", "out/f.S").status == 0
    (tmp_path / "build.ninja").write_text("rule r\n command = touch $out\n depfile = f.d\nbuild out/f.S: r\n")
    shell("ninja", tmp_path)

    def is_stale():
        return "no work to do" not in shell("ninja -n", tmp_path)

    assert (is_stale(), makes_stale(source, is_stale)) == (False, True)


@pytest.mark.parametrize(
    ("folder", "options", "message"),
    [
        ("p", ["--depfile", "p/near.py"], "would overwrite a file that the build reads"),
        ("p", ["--depfile", "out/f.S"], "would overwrite a file that the build reads or writes"),
        ("p", ["--depfile-target", "f"], "--depfile-target needs --depfile"),
        ("p;q", ["--depfile", "f.d"], "a depfile cannot name a path with ';'"),
    ],
)
def test_refusals(maskc, tmp_path, folder, options, message):
    write_project(tmp_path / folder)
    outcome = maskc("build", f"{folder}/maskc.toml", "-o", "out", *options)
    assert (outcome.status, message in outcome.err) == (2, True)
    assert (Path(folder, "near.py").read_text(), Path("out").exists()) == (FILES["near.py"], False)
