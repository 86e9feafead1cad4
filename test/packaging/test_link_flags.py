"""The libraries under a firmware's own flags: no tool may warn, and a core that would fault gets an error."""

import subprocess
from itertools import product

import pytest
from elftools.elf.elffile import ELFFile

from maskc.build.options import Options
from maskc.cli.main import main
from maskc.resources import RUNTIME
from support.builds import build
from support.files import blocks_under

LLVM = "/usr/lib/llvm-22/bin"
COMPILERS = {"gcc": ["arm-none-eabi-gcc", "-mthumb"], "clang": [f"{LLVM}/clang", "--target=arm-none-eabi"]}
LINKERS = {"ld": "arm-none-eabi-ld", "lld": f"{LLVM}/ld.lld"}
ABIS = {
    "soft": "-mfloat-abi=soft",
    "softfp": "-mfloat-abi=softfp -mfpu=fpv4-sp-d16 -fshort-wchar -fshort-enums",
    "hard": "-mfloat-abi=hard -mfpu=fpv4-sp-d16 -fno-short-enums",
}
# It uses each thing that the ABIs differ in. The C back end's copies may become calls.
MAIN = """
#include <stddef.h>
#include <stdint.h>
enum colour { RED } colour;
wchar_t letter;
float same(float x) { return x; }
void *memset(void *to, int value, size_t size) { return (void)value, (void)size, to; }
void *memcpy(void *to, const void *from, size_t size) { return (void)from, (void)size, to; }
int maskc_rng_fill(uint32_t *words, size_t count) { return (void)words, (int)count; }
int ENTRY(void *, void *, void *);
int _start(void) { return ENTRY(0, 0, 0); }
"""
DEBUG = ["abbrev", "addr", "aranges", "frame", "info", "line", "line_str", "loclists", "ranges", "rnglists", "str"]
UNLOADED = ["comment", "ARM.attributes", "symtab", "strtab", "shstrtab", "debug_str_offsets"]
UNLOADED += [f"debug_{name}" for name in DEBUG]


def script():
    """A firmware's own, which places all that its compiler writes, and has the manual's line."""
    (line,) = blocks_under("build-systems.md", "Linking", "ld")
    unloaded = "\n".join(f".{name} 0 : {{ *(.{name}) }}" for name in UNLOADED)
    return f"""SECTIONS {{
        .text 0x8000000 : {{ *(.text* .rodata* .glue_7* .vfp11_veneer .v4_bx .iplt .rel.iplt .igot.plt) }}
        .data 0x20000000 : {{ *(.data*) }}
        .bss : {{ *(.bss*) }}
        {unloaded} {line}
        /DISCARD/ : {{ *(.ARM.exidx* .note.GNU-stack .llvm_addrsig) }}
    }}"""


def run(folder, *command):
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return finished.returncode, finished.stdout + finished.stderr


def compile_with(folder, compiler, flags, source, *more):
    return run(folder, *COMPILERS[compiler], *flags.split(), "-g", "-Os", "-ffreestanding", "-c", source, *more)


@pytest.fixture(scope="module")
def gadgets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gadgets")
    for backend in ("m4", "c"):
        build(Options(source="a2b.table", entry=f"in_{backend}", backend=backend), folder / backend)
    return folder


def assert_links(folder, compiler, linker, flags, entry, code):
    (folder / "main.c").write_text(MAIN)
    (folder / "own.ld").write_text(script())
    assert compile_with(folder, compiler, flags, "main.c", f"-DENTRY={entry}") == (0, "")
    if code.suffix == ".S":
        assert compile_with(folder, compiler, flags, code, "-Wall", "-Wundef", "-o", "code.o") == (0, "")
    # As the manual says. GNU ld warns of every archive that GCC's tools built, beside an object of Clang's.
    stack = ["-z", "noexecstack"] * ((compiler, linker, code.suffix) == ("clang", "ld", ".a"))
    strict = ["--fatal-warnings", "--orphan-handling=warn", "-Town.ld", *stack]
    assert run(folder, LINKERS[linker], *strict, "main.o", "code.o" if code.suffix == ".S" else code) == (0, "")


@pytest.mark.parametrize("abi", ABIS)
@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("compiler", COMPILERS)
def test_no_tool_warns(gadgets, tmp_path, compiler, linker, abi):
    for entry, code in (("in_m4", "m4/libin_m4.a"), ("in_m4", "m4/in_m4.S"), ("in_c", "c/libin_c.a")):
        assert_links(tmp_path, compiler, linker, f"-mcpu=cortex-m4 {ABIS[abi]}", entry, gadgets / code)


@pytest.mark.long
def test_no_tool_warns_of_ml_kem(tmp_path):
    assert main(["kem", "-p", "scheme=ML_KEM_512", "-o", str(tmp_path / "kem")]) == 0
    library = tmp_path / "kem/libcrypto_kem.a"
    for compiler, linker, abi in product(COMPILERS, LINKERS, ABIS.values()):
        assert_links(tmp_path, compiler, linker, f"-mcpu=cortex-m4 {abi}", "crypto_kem_dec", library)
    status, output = compile_with(tmp_path, "gcc", "-mcpu=cortex-m3 -fsyntax-only", "kem/api.h")
    assert (status, "DSP extension" in output) == (1, True)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_assembly_notes_its_stack_as_its_compiler_does(gadgets, tmp_path, compiler):
    (tmp_path / "own.c").write_text("int own;")
    notes = []
    for source in ("own.c", gadgets / "m4/in_m4.S"):
        assert compile_with(tmp_path, compiler, "-mcpu=cortex-m4", source, "-o", "out.o") == (0, "")
        with (tmp_path / "out.o").open("rb") as file:
            note = ELFFile(file).get_section_by_name(".note.GNU-stack")
            notes.append(None if note is None else note["sh_flags"])
    assert notes == [0 if compiler == "clang" else None] * 2


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("compiler", COMPILERS)
def test_our_own_script_places_every_section(gadgets, tmp_path, compiler, linker):
    (tmp_path / "main.c").write_text(MAIN.replace("_start", "maskc_start"))
    assert compile_with(tmp_path, compiler, "-mcpu=cortex-m4", "main.c", "-DENTRY=in_m4") == (0, "")
    layout = [f"-L{RUNTIME}/cortex-m", f"-T{RUNTIME}/boards/nucleo-l4r5zi/board.ld", "--defsym=maskc_stack_bytes=8"]
    flags = ["--orphan-handling=warn", "-z", "noexecstack", *layout]
    assert run(tmp_path, LINKERS[linker], *flags, "main.o", gadgets / "m4/libin_m4.a") == (0, "")


@pytest.mark.parametrize("core", ["cortex-m0plus", "cortex-m3", "cortex-m23", "cortex-m33+nodsp"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_core_without_dsp_is_refused(gadgets, tmp_path, compiler, core):
    """The header too, since a linker takes the archive for any core."""
    for source in ("m4/in_m4.S", "m4/in_m4.h"):
        status, output = compile_with(tmp_path, compiler, f"-mcpu={core} -E", gadgets / source)
        assert (status, "error" in output and "DSP extension" in output) == (1, True)
    assert compile_with(tmp_path, compiler, f"-mcpu={core} -fsyntax-only", gadgets / "c/in_c.h")[0] == 0


@pytest.mark.parametrize(
    ("flags", "message"), [("-mcpu=cortex-r5", "Cortex-M"), ("-mcpu=cortex-m4 -mbig-endian", "little")]
)
def test_another_profile_or_byte_order_is_refused(gadgets, tmp_path, flags, message):
    status, output = compile_with(tmp_path, "gcc", flags, gadgets / "m4/in_m4.S")
    assert (status, f"maskc wrote this for a {message}" in output) == (1, True)


@pytest.mark.parametrize("core", ["cortex-m7", "cortex-m33"])
@pytest.mark.parametrize(("compiler", "linker"), [("gcc", "ld"), ("clang", "lld")])
def test_a_larger_core_builds(gadgets, tmp_path, compiler, linker, core):
    for code in ("m4/libin_m4.a", "m4/in_m4.S"):
        flags = f"-mcpu={core} -mfloat-abi=hard -mfpu=fpv5-sp-d16"
        assert_links(tmp_path, compiler, linker, flags, "in_m4", gadgets / code)
    assert compile_with(tmp_path, compiler, f"-mcpu={core} -fsyntax-only", gadgets / "m4/in_m4.h")[0] == 0
