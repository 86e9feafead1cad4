"""`maskc relink` on hand-edited assembly."""

from argparse import Namespace

import pytest

from maskc.binary.measure import measure
from maskc.cli.build import relink_command
from maskc.errors import MaskcError
from support.builds import Built
from support.files import contents


@pytest.fixture
def code(tmp_path):
    built = Built(tmp_path / "a folder", "secand.pini")
    return built.folder / built.manifest.code


def relink(folder):
    return relink_command(Namespace(folder=folder))


def test_unedited_code_gives_the_same_files(code):
    before = contents(code.parent)
    assert "firmware.elf" in relink(code.parent).data["files"]
    assert contents(code.parent) == before


def test_an_edit_reaches_the_library_and_the_firmware(code):
    before, cycles = contents(code.parent), measure(code.parent).cycles
    code.write_text(code.read_text().replace("\tpush.w", "\tnop.w\n\tpush.w", 1))
    files = relink(code.parent).data["files"]
    assert measure(code.parent).cycles == cycles + 1
    assert all((code.parent / name).read_bytes() != before[name] for name in files)


def test_an_assembler_error_names_the_line_and_loses_nothing(code):
    lines = code.read_text().splitlines()
    lines.insert(40, "\tfrobnicate r0")
    code.write_text("\n".join(lines) + "\n")
    before = contents(code.parent)
    with pytest.raises(MaskcError, match="frobnicate") as caught:
        relink(code.parent)
    assert str(caught.value.place) == f"{code}:41"
    assert contents(code.parent) == before


def test_a_failed_link_keeps_the_old_library(code):
    code.write_text(code.read_text().replace("maskc_rng_fill", "nowhere"))
    before = contents(code.parent)
    with pytest.raises(MaskcError, match="nowhere"):
        relink(code.parent)
    assert contents(code.parent) == before


def test_a_missing_source_or_manifest_is_named(code):
    code.unlink()
    with pytest.raises(MaskcError, match=rf"{code.name}: error: cannot read"):
        relink(code.parent)
    with pytest.raises(MaskcError, match="not a folder that 'maskc build' wrote"):
        relink(code.parent / "absent")


def test_a_folder_with_the_name_of_a_library_gadget_is_told_apart(maskc):
    maskc("build", "secand", "-o", "secand")
    assert maskc("relink", "secand").out.endswith("'maskc verify ./secand'\n")
    assert ["the folder is written ./secand" in maskc("bench", name).err for name in ("secand", "./secand")] == [
        True,
        False,
    ]
