"""A command that fails or is stopped leaves the output as it was, and none touches the user's own files."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from maskc import atomic_renames
from maskc.errors import MaskcError
from maskc.output import write_together
from maskc.resources import MODELS
from support.files import contents

MASKC = Path(sys.executable).parent / "maskc"
MODEL = (MODELS / "m4.toml").read_text().replace('"m4"', '"mine"')


def fill_the_disk(monkeypatch, after):
    """The disk of the output folder has room for so many more files."""
    write, room = Path.write_bytes, iter(range(after))

    def write_bytes(path, data):
        if "out" in path.parts and next(room, None) is None:
            write(path, data[: len(data) // 2])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", write_bytes)


@pytest.mark.parametrize(
    ("first", "second", "room"),
    [
        ("build secand -o out", "build refresh -o out", 5),
        ("build secand -o out", "relink out", 1),
        ("export secand.isw --to ironmask -o out/g", "export secand.isw --order 2 --to ironmask -o out/g", 0),
        pytest.param(
            "sweep refresh.sni --orders 1 -o out", "sweep secand.isw --orders 1 -o out", 2, marks=pytest.mark.long
        ),
        pytest.param("kem --order 0 -o out", "kem --order 0 --prefix other -o out", 5, marks=pytest.mark.long),
    ],
)
def test_a_full_disk_leaves_the_previous_output(maskc, tmp_path, monkeypatch, first, second, room):
    assert maskc(*first.split()).status == 0
    (tmp_path / "out/notes.txt").write_text("mine")
    before = contents(tmp_path / "out")
    fill_the_disk(monkeypatch, room)
    outcome = maskc(*second.split())
    (error,) = (line for line in outcome.err.splitlines() if " points: " not in line)  # but for a sweep's progress
    assert (outcome.status, "No space left on device" in error) == (2, True)
    assert contents(tmp_path / "out") == before


def test_a_full_scratch_disk_is_one_error(maskc, tmp_path):
    maskc("build", "secand", "-o", "out")
    before = contents(tmp_path / "out")
    command = ["prlimit", "--fsize=3000", MASKC, "build", "secand", "--order", "3", "-o", "out"]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert (finished.returncode, finished.stderr.count("\n")) == (2, 1)
    assert "fault of maskc" not in finished.stderr
    assert contents(tmp_path / "out") == before


def test_a_rename_that_fails_is_undone_with_those_before_it(tmp_path):
    for name in ("a", "new"):
        (tmp_path / name).write_text(name)
    moves = [["a", "old"], ["new", "a"], ["absent", "b"]]
    assert atomic_renames.rename_all([[str(tmp_path / name) for name in move] for move in moves]) == errno.ENOENT
    assert contents(tmp_path) == {"a": b"a", "new": b"new"}


@pytest.mark.parametrize("obstacle", ["out/b/", "out/sub"])
def test_something_in_the_way_leaves_the_other_files(tmp_path, obstacle):
    write_together(tmp_path / "out", {"a": b"old"}, "it")
    (tmp_path / obstacle).mkdir() if obstacle.endswith("/") else (tmp_path / obstacle).touch()
    before = contents(tmp_path)
    with pytest.raises(MaskcError, match="is in the way"):
        write_together(tmp_path / "out", {"a": b"new", "b": b"new", "sub/c": b"new"}, "it")
    assert contents(tmp_path) == before


def test_an_unwritable_folder(tmp_path):
    write_together(tmp_path / "out", {"a": b"old"}, "it")
    (tmp_path / "out").chmod(0o555)
    # Root may write anywhere, unless it gives that up.
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    finished = subprocess.run([*as_user, MASKC, "build", "refresh", "-o", tmp_path / "out"], capture_output=True)
    assert finished.returncode == 2
    assert finished.stderr.endswith(b"cannot write the build: Permission denied\n")
    assert contents(tmp_path / "out") == {"a": b"old"}


WRITER = """
import sys
from pathlib import Path
from maskc.output import write_together
write_together(Path(sys.argv[1]), dict.fromkeys(map(str, range(300)), b"new"), "it")
"""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize(("when", "left"), [("writing", b"old"), ("renaming", b"new")])
def test_a_signal_leaves_all_old_files_or_all_new_ones(tmp_path, stop, when, left):
    write_together(tmp_path, dict.fromkeys(map(str, range(300)), b"old"), "it")
    code = WRITER
    if when == "writing":
        code = f"import os, pathlib\npathlib.Path.write_bytes = lambda *_: os.killpg(0, {stop.value})\n{code}"
    command = [sys.executable, "-c", code, tmp_path]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as writer:
        while when == "renaming" and writer.poll() is None:
            if not (tmp_path / "0").exists():
                os.killpg(writer.pid, stop)
                break
    # The next writer waits for this one's atomic_renames, and sweeps up after it.
    write_together(tmp_path, {}, "it")
    assert contents(tmp_path) == dict.fromkeys(map(str, range(300)), left)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_stopped_build_leaves_nothing_behind(tmp_path, stop, status):
    write_together(tmp_path / "out", {"manifest.json": b"old"}, "it")
    (tmp_path / "scratch").mkdir()
    (tmp_path / "f.py").write_text(f"import os, time\nos.kill(os.getpid(), {stop.value})\ntime.sleep(60)\n")
    environment = os.environ | {"TMPDIR": str(tmp_path / "scratch")}
    finished = subprocess.run([MASKC, "build", "f.py", "-o", "out"], cwd=tmp_path, env=environment, capture_output=True)
    assert (finished.returncode, finished.stderr) == (status, b"")
    assert contents(tmp_path / "out") == {"manifest.json": b"old"}
    assert list((tmp_path / "scratch").iterdir()) == []


def test_the_users_own_code_is_not_replaced(maskc, tmp_path):
    (tmp_path / "f.c").write_text("int main(void) { return 0; }\n")
    outcome = maskc("build", "refresh", "--entry", "f", "--backend", "c", "-o", ".")
    assert (outcome.status, list(contents(tmp_path))) == (2, ["f.c"])
    assert "f.c: error: maskc did not write this file" in outcome.err


def test_the_users_own_model_outlives_builds_in_its_folder(maskc, tmp_path):
    (tmp_path / "model.toml").write_bytes(saved := MODEL.encode("utf-16"))
    statuses = [maskc("build", "refresh", "--harden", name, "-o", ".").status for name in ("model.toml", "none", "m4")]
    assert statuses == [0, 0, 2]
    assert (tmp_path / "model.toml").read_bytes() == saved


def test_a_build_replaces_one_whose_manifest_is_lost(maskc, tmp_path):
    (tmp_path / "mine.toml").write_text(MODEL)
    maskc("build", "refresh", "-o", "out")
    (tmp_path / "out/manifest.json").write_text("{")
    assert maskc("build", "refresh", "--order", 2, "--harden", "mine.toml", "-o", "out").status == 0
    assert (tmp_path / "out/model.toml").read_text() == MODEL
