"""`maskc new`. test_install.py runs the project that it starts."""

import pytest

from support.shell import shell


@pytest.mark.parametrize("name", ["gadget.py", "maskc.toml", "main.c", "Makefile"])
@pytest.mark.parametrize("make", [lambda path: path.write_text("mine"), lambda path: path.symlink_to("nowhere")])
def test_nothing_is_overwritten(maskc, tmp_path, name, make):
    make(tmp_path / name)
    before = (tmp_path / name).lstat()
    outcome = maskc("new", ".")
    assert (outcome.status, f"this folder has {name}" in outcome.err) == (2, True)
    assert ([path.name for path in tmp_path.iterdir()], (tmp_path / name).lstat()) == ([name], before)


def test_other_files_may_be_there(maskc, tmp_path):
    (tmp_path / "notes").write_text("mine")
    files = maskc("new", ".", "--json").json["files"]
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted([*files, "notes"])
    assert maskc("new", "notes").status == 2
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.long
def test_the_firmware_follows_edits(maskc, tmp_path):
    maskc("new", ".")
    assert "= 255" in shell("make run", tmp_path)
    assert "= 044" in shell("sed -i 's/select(total < x, 255, total)/total/' gadget.py; make run", tmp_path)
    for edit in ("s/order = 1/order = 0/", "s/order = 0/order = 3/; s/count = 1/count = 5/", "1a backend = 'c'"):
        output = shell('sed -i "$EDIT" maskc.toml; make run', tmp_path, EDIT=edit)
        assert ("maskc build" in output, "= 044" in output, "warning" in output) == (True, True, False)
    shell("make BOARD=stm32f4-discovery; make BOARD=cw308-stm32f415", tmp_path)
