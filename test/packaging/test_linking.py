"""Generated code in a stranger's firmware: other compilers, linkers, ABIs and gadgets."""

import re
import subprocess

import pytest
from elftools.elf.elffile import ELFFile

from maskc.build.options import Options
from maskc.resources import RUNTIME
from support.assembly import assert_assemblers_agree
from support.builds import build
from support.shell import QEMU, shell
from support.sources import marked_line, write_source

LLVM = "/usr/lib/llvm-22/bin"
COMPILERS = {"gcc": "arm-none-eabi-gcc", "clang": f"{LLVM}/clang --target=thumbv7em-none-eabi -fuse-ld=lld"}
SOURCE = """
    U = Annotated[Secret, UInt(32)]

    @gadget(claims=PINI, outputs="z")
    def f(x: U, y: U) -> U:
        return x + y  # here
"""
# Both orders of `f` have helper functions of one name, and `a2b` has a table.
MAIN = """
#include "add1.h"
#include "add2.h"
#include "add3.h"
#include "a2b.h"
#include "unused.h"
#include "board.h"
#include "startup.h"

static void print(uint32_t word) {
  for (int shift = 28; shift >= 0; shift -= 4)
    maskc_serial_write("0123456789abcdef"[word >> shift & 15]);
  maskc_serial_write(' ');
}

static void show(int status, const uint32_t *shares, int count) {
  uint32_t value = 0;
  while (count--)
    value ^= shares[count];
  print(status ? 0 : value);
}

static const uint32_t x[4] = {0x89abcdef, 0x13579bdf, 0xdeadbeef, 0x0badf00d};
static const uint32_t y[4] = {0x76543210, 0xfdb97531, 0xcafef00d, 0x600dd06e};

int main(void) {
  uint32_t z[4];
  MASKC_REGISTER(0xe000ed88) |= 15 << 20; /* The compiler may use the FPU. */
  __asm__ volatile("dsb; isb");
  maskc_serial_start();
  show(add1(z, x, y), z, 2);
  show(add2(z, x, y), z, 3);
  show(add3(z, x, y), z, 4);
  show(a2b(z, x), z, 3);
  return 0;
}

void maskc_report_fault(uint32_t pc, uint32_t causes) { print(pc), print(causes); }
"""
GADGETS = {
    "add1": {"order": 1},
    "add2": {"order": 2},
    "add3": {"order": 3, "backend": "c"},
    "unused": {"order": 1},
    "a2b": {"order": 2, "source": "a2b.table", "parameters": {"bits": 32}},
}


def expected_output():
    x, y = ([int(word, 16) for word in re.findall(r"0x\w+", row)] for row in re.findall(r"\[4\] = (.*)", MAIN))
    sums, left, right = [], x[0], y[0]
    for share in range(1, 4):
        left, right = left ^ x[share], right ^ y[share]
        sums.append(left + right)
    return "".join(f"{value % 2**32:08x} " for value in (*sums, sum(x[:3])))


@pytest.fixture(scope="module")
def gadgets(tmp_path_factory):
    """Only the code, the headers and the libraries, in one folder."""
    folder = tmp_path_factory.mktemp("gadgets")
    source = write_source(folder, SOURCE)
    for entry, options in GADGETS.items():
        manifest = build(Options(**{"source": str(source), "entry": entry} | options), folder / "build")
        for name in (manifest.code, f"{entry}.h", manifest.library):
            (folder / "build" / name).rename(folder / name)
    (folder / "main.c").write_text(MAIN)
    return folder


def symbols(path):
    with path.open("rb") as file:
        return [(symbol.name, symbol.entry) for symbol in ELFFile(file).get_section_by_name(".symtab").iter_symbols()]


QUICK = [
    ("gcc", "hard", "-Os -flto", "libraries"),
    ("gcc", "soft", "-Os", "assembly"),
    ("clang", "softfp", "-Os -flto", "assembly"),
]
MATRIX = [
    pytest.param(*case, marks=[] if case in QUICK else pytest.mark.long)
    for compiler in COMPILERS
    for abi in ("soft", "softfp", "hard")
    for level in ("-O0", "-Os", "-Os -flto")
    for case in ((compiler, abi, level, "libraries"), (compiler, abi, level, "assembly"))
]


@pytest.mark.parametrize(("compiler", "abi", "level", "form"), MATRIX)
def test_several_gadgets_and_orders_link_and_run(gadgets, tmp_path, compiler, abi, level, form):
    code = " ".join(
        f"{name}.c" if "backend" in options else f"{name}.S" if form == "assembly" else f"lib{name}.a"
        for name, options in GADGETS.items()
    )
    board, core, firmware = RUNTIME / "boards/qemu-mps2-an386", RUNTIME / "cortex-m", tmp_path / "firmware.elf"
    fpu = "" if abi == "soft" else "-mfpu=fpv4-sp-d16"
    command = f"""{COMPILERS[compiler]} -mcpu=cortex-m4 -mthumb -mfloat-abi={abi} {fpu} \
        {level} -g -Wall -Wextra -Werror -ffreestanding -nostdlib -mno-unaligned-access \
        -I{core} -I{RUNTIME}/include -I{RUNTIME}/harness main.c {core}/*.c {board}/*.c {code} -L{core} \
        -T{board}/board.ld -Wl,--fatal-warnings,--gc-sections,--defsym=maskc_stack_bytes=32768 -o {firmware}"""
    assert shell(f"{command}; {QEMU} {firmware}", gadgets) == expected_output()

    addresses = {name: entry["st_value"] & ~1 for name, entry in symbols(firmware)}
    assert "unused" not in addresses
    words = "\n".join(hex(addresses["add2_body"] + offset) for offset in range(0, 1000, 4))
    for tool in ("arm-none-eabi-addr2line", f"{LLVM}/llvm-addr2line"):
        found = subprocess.check_output([tool, "--functions", "--basenames", "-e", firmware], input=words, text=True)
        assert f"add2_body\nsource.py:{marked_line(gadgets / 'source.py')}\n" in found


@pytest.mark.parametrize("entry", ["add2", "a2b"])
def test_the_assembly_stands_alone(gadgets, tmp_path, entry):
    (source := tmp_path / "alone.S").write_bytes((gadgets / f"{entry}.S").read_bytes())
    assert_assemblers_agree(source)
    found = symbols(tmp_path / "alone.gnu.o")
    exported = {name: symbol["st_shndx"] for name, symbol in found if symbol["st_info"]["bind"] != "STB_LOCAL"}
    assert (exported.keys(), exported["maskc_rng_fill"]) == ({entry, "maskc_rng_fill"}, "SHN_UNDEF")
    homes = [symbol["st_shndx"] for _, symbol in found if symbol["st_info"]["type"] in ("STT_FUNC", "STT_OBJECT")]
    assert len(set(homes)) == len(homes) > 1
    with (tmp_path / "alone.gnu.o").open("rb") as file:
        loaded = [section for section in ELFFile(file).iter_sections() if section["sh_flags"] & 2 and section.data_size]
    assert {(section.name.split(".")[1], section["sh_addralign"]) for section in loaded} <= {("text", 4), ("rodata", 4)}


@pytest.mark.parametrize(("entry", "alignment"), [("add2", "4 bytes"), ("add3", "its type")])
def test_the_header_stands_alone_and_states_its_needs(gadgets, entry, alignment):
    text = " ".join((gadgets / f"{entry}.h").read_text().replace("\n *", " ").split())
    assert f"must be aligned to {alignment}" in text
    assert "Arguments must not overlap" in text
    for language in ("-x c -std=c99", "-x c++"):
        shell(f"arm-none-eabi-gcc {language} -ffreestanding -pedantic -Wall -Werror -fsyntax-only {entry}.h", gadgets)
