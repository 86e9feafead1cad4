"""Tables and code are aligned wherever a linker puts them. QEMU runs them with the trap on unaligned accesses."""

import re
import shutil

import pytest

from maskc.binary.image import Image
from maskc.build.options import Options
from maskc.build.relink import relink
from maskc.build.run import check
from maskc.errors import CheckFailedError
from maskc.manifest import FIRMWARE
from support.builds import build


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The transform loads its 16-bit factors in pairs."""
    folder = tmp_path_factory.mktemp("ntt")
    return folder, build(Options(source="ntt", order=0), folder)


@pytest.fixture(autouse=True)
def few_calls(monkeypatch):
    monkeypatch.setattr("maskc.build.cases._MOST_CALLS", 4)


def padded(built, folder, padding, edit=lambda code: code):
    """Returns the address of each table, once so many bytes lie between it and a word boundary before it."""
    original, manifest = built
    code = shutil.copytree(original, folder, dirs_exist_ok=True) / manifest.code
    pad = rf'\t.section\t.\1.pad_\2,"a",%progbits\n\t.balign 4\npad_\2:\t.space {padding}\n\g<0>'
    text = re.sub(r"\t\.section\t\.(rodata|text)\.([\w.]+),", pad, code.read_text())
    code.write_text(edit(text))
    relink(folder)
    symbols = Image.read(folder / FIRMWARE).symbols
    tables = re.findall(r"\.type\t([\w.]+), %object", text)
    assert tables
    assert all(0 < symbols[table] - symbols[f"pad_{table}"] <= 4 for table in tables), "the padding lies before it"
    return [symbols[table] for table in tables]


@pytest.mark.parametrize("padding", [1, *(pytest.param(size, marks=pytest.mark.long) for size in (2, 3))])
def test_odd_padding_before_each_table_changes_nothing(built, tmp_path, padding):
    assert {address % 4 for address in padded(built, tmp_path, padding)} == {0}
    check(tmp_path, built[1])


def test_a_table_that_does_not_ask_for_alignment_traps(built, tmp_path):
    padded(built, tmp_path, 1, lambda code: re.sub(r"(\.rodata\..*\n)\t\.p2align\t2\n", r"\1", code))
    with pytest.raises(CheckFailedError, match="an unaligned access"):
        check(tmp_path, built[1])


def test_the_header_states_the_alignment_of_arguments(built):
    folder, manifest = built
    assert "must be aligned to 4 bytes" in " ".join(
        (folder / f"{manifest.entry}.h").read_text().replace("*", "").split()
    )
