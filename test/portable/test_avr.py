"""An 8-bit processor, with an int of 16 bits and little RAM."""

import pytest

from portable import toolchains as t
from portable.subjects import Call, Subject, paths
from support.files import blocks_under
from support.shell import shell

TABLES = ["ct_fixed", "ct_improved", "debraize_fixed", "dual_lookup"]
SIZES = ["chunk=4", "chunk=8", "chunk=8 compact=true", "bits=13 chunk=3", "bits=32 chunk=4", "bits=64 chunk=5"]
OTHERS = [
    *(f"decode.{name} count=4" for name in ("debraize_fixed", "dual_lookup")),
    *(f"{name} order=2 count=2" for name in ("a2b.one_hot", "a2b.table", "a2b.circuit", "b2a.bitwise", "secand.isw")),
    *("a2b.sliced count=33", "a2b_q.sliced count=3", "b2a_q.sliced count=3", "b2a.goubin", "cbd.oder", "cbd.sliced"),
    *("secmul q=8380417", "secadd_q.kogge_stone", "apply.one_hot", "compare.sliced scheme=ml-kem-512", "pointwise"),
    *("ntt", "intt", "ntt scheme=ml-dsa-44", "intt scheme=ml-dsa-44 order=0 masks=1", "sha3", ":packed"),
]


@pytest.mark.parametrize("name", TABLES)
def test_the_table_conversions_on_the_papers_chip(subject, name):
    assert paths(subject(f"a2b.{name} count=8").check(t.UNO("-Os"))) == 1


@pytest.mark.long
@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("size", SIZES)
def test_the_table_conversions_at_every_level(subject, name, size):
    built = subject(f"a2b.{name} {size} count=8")
    assert {paths(built.check(toolchain)) for toolchain in t.at_every_level(t.AVR)} == {1}


@pytest.mark.parametrize("gadget", t.campaign([":plain"], OTHERS))
def test_other_gadgets(subject, gadget):
    assert paths(subject(gadget).check(t.AVR("-Os"))) == 1


def test_a_chip_without_a_multiplier(subject):
    assert paths(subject("secmul").check(t.TINY("-Os"))) == 1


def test_tables_that_fill_the_ram_do_not_compile(subject):
    built = subject("a2b.debraize_fixed chunk=8")
    with pytest.raises(AssertionError, match=r"does not fit the RAM .* arguments take 16 bytes, its arrays 20\d\d"):
        built.link(t.UNO("-Os"))
    built.check(t.AVR("-Os"))


def test_nor_do_spills_that_fill_it(subject):
    built = subject(":plain")
    with pytest.raises(AssertionError, match="stack does not fit the RAM"):
        built.link(t.UNO("-O0"))


def test_the_ram_can_be_given_on_any_target(subject):
    with pytest.raises(AssertionError, match="does not fit the RAM"):
        subject("a2b.debraize_fixed chunk=8").link(t.M4_GCC("-DMASKC_RAM_BYTES=2048"))


@pytest.mark.long
def test_whatever_compiles_also_fits(subject):
    """The tables of a2b.dual_lookup stay the same, and its arguments grow up to the end of the RAM."""
    outcomes = set()
    for count in range(160, 190, 2):
        built = subject(f"a2b.dual_lookup chunk=8 count={count}")
        try:
            program = built.link(t.UNO("-Os"))
        except AssertionError as error:
            outcomes.add("refused" if "does not fit the RAM" in str(error) else str(error))
        else:
            built.check(t.UNO("-Os"), program=program)
            outcomes.add("right")
    assert outcomes == {"right", "refused"}


@pytest.mark.parametrize("toolchain", [t.GCC, t.AVR("-Os")], ids=str)
def test_a_negative_status_comes_back(subject, toolchain):
    (result,) = subject(":fails").run(toolchain, [Call({"x": [[1], [0]], "k": [[1]]})])
    assert (result.status, result.rows) == (-32767, {"out": [[0], [0]]})


def test_a_status_is_never_cut_to_success(tmp_path):
    source = tmp_path / "fails.mlir"
    source.write_text(
        "func.func @fails(%x: !mask.bool<8>) -> !mask.bool<8> {\n mask.fail 65536\n return %x : !mask.bool<8>\n}"
    )
    with pytest.raises(AssertionError, match="the status 65536 does not fit an int"):
        Subject.of(tmp_path / "out", source).link(t.AVR("-Os"))


def test_the_commands_of_the_manual(tmp_path):
    (commands,) = blocks_under("portable-c.md")
    assert " T a2b\n" in shell(f"{commands}avr-nm out/c/a2b.o", tmp_path)
