"""The hints and the line table, as the linked firmware has them."""

import struct

import pytest
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from support.assembly import assert_assemblers_agree
from support.builds import Built

BEGIN, END, OUTPUT = 1, 2, 3
PINI = 4

PRODUCT = """\
!word = !mask.bool<{bits}>
func.func @product(%x: !word, %y: !word) -> !word {{
  %z = mask.secand pini %x, %y : !word
  return %z : !word
}}
"""


def hints_of(built):
    with (built.folder / "firmware.elf").open("rb") as stream:
        section = ELFFile(stream).get_section_by_name(".maskc.hints")
        assert not section["sh_flags"] & SH_FLAGS.SHF_ALLOC
        return list(struct.iter_unpack("<IBBH", section.data()))


@pytest.mark.parametrize("harden", ["m4", "none"])
@pytest.mark.parametrize(("bits", "words"), [(32, 1), (64, 2)])
def test_a_leaf_has_its_borders_and_each_word_of_its_outputs(tmp_path, harden, bits, words):
    (tmp_path / "product.mlir").write_text(PRODUCT.format(bits=bits))
    hints = hints_of(Built(tmp_path / "out", tmp_path / "product.mlir", order=2, harden=harden))
    addresses = [address for address, *_ in hints]
    assert addresses == sorted(addresses)
    first, *outputs, last = [hint[1:] for hint in hints if hint[1] in (BEGIN, END, OUTPUT)]
    assert (first, last) == ((BEGIN, 1, PINI), (END, 0, 0))
    assert sorted(share for _, _, share in outputs) == sorted([0, 1, 2] * words)


@pytest.mark.parametrize("name", ["product.mlir", 'a "b" \\n * é #,={}.mlir'])
def test_the_line_table_names_the_source_wherever_it_lies(tmp_path, name):
    builds = []
    for folder in (tmp_path / "here", tmp_path / "there"):
        folder.mkdir()
        (folder / name).write_text(PRODUCT.format(bits=32))
        builds.append(Built(folder / "out", folder / name).folder)
    assert (builds[0] / "firmware.elf").read_bytes() == (builds[1] / "firmware.elf").read_bytes()
    assert_assemblers_agree(builds[0] / "product.S")
    with (builds[0] / "firmware.elf").open("rb") as stream:
        dwarf = ELFFile(stream).get_dwarf_info()
        (table,) = map(dwarf.line_program_for_CU, dwarf.iter_CUs())
        assert [file.name.decode() for file in table["file_entry"]] == [name]
        assert (3, 8) in {(row.state.line, row.state.column) for row in table.get_entries() if row.state}
