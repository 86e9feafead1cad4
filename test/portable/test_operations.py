"""Each operation gives the right result, by the same addresses whatever its operands are."""

import re

import pytest

from portable import toolchains as t
from portable.operations import ARITHMETIC, DSP, SHIFTS, Operations, calls
from portable.subjects import Call, paths
from support.files import ROOT

DIALECT = ROOT / "dialect/Mask"
SMALL_PROCESSOR = ("-DMASKC_BARREL_SHIFTER=0", "-DMASKC_PRODUCT_BITS=0", "-DMASKC_NO_ASM")


@pytest.fixture(scope="module")
def each_once(tmp_path_factory):
    operations = Operations()
    operations.arithmetic([(32, 32), (16, 16), (16, 32), (32, 1)])
    operations.shifts([(32, 32), (16, 16)], [0, 15, 16, 31])
    operations.dsp()
    operations.comparisons()
    return operations.subject(tmp_path_factory.mktemp("operations"))


def test_no_operation_is_left_out():
    kinds = re.search(r'Mask_Enum<"Dsp".*?\[(.*?)\]', (DIALECT / "MaskBase.td").read_text(), re.DOTALL)[1]
    opcodes = re.findall(r'Mask_WordOp<"(\w+)"', (DIALECT / "WordOps.td").read_text())
    assert set(re.findall(r"\w+", kinds.lower())) == set(DSP)
    assert set(map(str.lower, opcodes)) == {*ARITHMETIC, *SHIFTS, "rotl"}


@pytest.mark.parametrize(
    "toolchain",
    t.campaign(
        [t.GCC("-O0", *t.SANITIZE), t.CLANG("-O0", *SMALL_PROCESSOR), t.TCC],
        [*t.at_every_level(t.GCC, t.CLANG), t.CLANG("-O1", *t.SANITIZE), t.GCC("-O1", *t.SANITIZE, *SMALL_PROCESSOR)],
    ),
)
def test_results_on_the_host(each_once, toolchain):
    each_once.check(toolchain, calls(200))


@pytest.mark.parametrize(
    "toolchain",
    t.campaign(
        [t.M4_CLANG("-O2"), t.M0_GCC("-Os"), t.RV32I("-Os"), t.AVR("-Os")],
        [
            *t.at_every_level(t.M4_GCC, t.M4_CLANG, t.X86_GCC, t.X86_CLANG, t.M0_GCC, t.AVR),
            *(toolchain("-O2", "-DMASKC_NO_ASM") for toolchain in (t.M4_GCC, t.X86_CLANG, t.AVR)),
            t.AVR("-Os", "-DMASKC_PRODUCT_BITS=0"),
            t.RV32I("-O2"),
        ],
    ),
)
def test_results_and_addresses(each_once, toolchain):
    assert paths(each_once.check(toolchain, calls(10))) == 1


@pytest.mark.long
@pytest.mark.parametrize("widths", [(1, 1), (8, 8), (12, 12), (16, 16), (16, 1), (8, 32), (32, 1), (32, 8), (32, 32)])
def test_every_constant_shift_on_the_avr(tmp_path, widths):
    """avr-gcc has a sequence of its own for many amounts, and some of them skip an instruction."""
    operations = Operations()
    operations.arithmetic([widths])
    operations.shifts([widths], range(33))
    subject = operations.subject(tmp_path)
    assert [paths(subject.check(t.AVR(level), calls(20))) for level in ("-O1", "-O2", "-O3", "-Os")] == [1] * 4


@pytest.mark.parametrize(
    "toolchain",
    t.campaign(
        [t.AVR("-Os", "-DMASKC_BARREL_SHIFTER=1")],
        [t.AVR("-Os", "-DMASKC_PRODUCT_BITS=64"), t.M0_GCC("-Os", "-DMASKC_PRODUCT_BITS=64")],
    ),
)
def test_the_compilers_own_shifts_and_long_products_would_branch(each_once, toolchain):
    assert paths(each_once.check(toolchain, calls(10))) > 1


def test_avr_gcc_would_lose_the_low_bit_of_a_sum(each_once, tmp_path):
    unguarded = each_once.edited(tmp_path / "unguarded", lambda text: text.replace("  MASKC_SUM(", "  (void)("))
    (result,) = unguarded.run(t.AVR("-Os"), [Call({"x": [[1, 2, 0, 0]]})])
    assert result.rows["y"] != [each_once.reference({"x": [1, 2, 0, 0]})["y"]]
