"""Whatever users call things, it stays text in C, in assembly, and on the tools' command lines."""

import subprocess

import pytest

from maskc.build.names import check_entry
from maskc.errors import MaskcError
from support.assembly import assert_assemblers_agree
from support.builds import Built
from support.sources import write_source

LONG = pytest.mark.long
TEXT = 'a"b\'c */ /* \\\n#error "x"\n.error "y" @ ; $(z) `z` ??/ é\\'
WORDS = ["int", "class", "r0", "NULL", "UINT8_MAX", "F_SHARES", "F_out_COUNT", "MASKC_f_H", "uint8_t", "f", "größe"]
OF_THE_C_LIBRARY = ["exit", "abs"]


def assert_header_compiles(folder, entry):
    # A compiler that assumes a C library rightly warns of a second function with one of its names.
    environment = ["-ffreestanding"] * (entry in OF_THE_C_LIBRARY)
    for language in (["-xc", "-std=c99"], ["-xc++"]):
        command = ["/usr/lib/llvm-22/bin/clang", "-fsyntax-only", "-Werror", "-Wall", *environment, *language, "-"]
        subprocess.run(command, input=f'#include "{entry}.h"\n', text=True, cwd=folder, check=True)


def assert_works(folder, source, backend, **options):
    """The source's one result is the XOR of its two first inputs."""
    built = Built(folder, source, backend=backend, **options)
    output, *inputs = built.arguments
    values = dict.fromkeys(inputs, (0,)) | {inputs[0]: [0x5A], inputs[1]: [0x0F]}
    assert built.compute(values) == {output: [0x55]}
    assert_header_compiles(folder, built.manifest.entry)
    if backend == "m4":
        assert_assemblers_agree(folder / built.manifest.code)
    return built


@pytest.mark.parametrize("backend", ["m4", "c"])
def test_text_in_python_and_in_paths(tmp_path, backend):
    odd = TEXT.replace("/", "")
    (folder := tmp_path / f"-{odd}").mkdir()
    text = f"""
        @gadget(name="n" + {TEXT!r}, outputs={TEXT!r}, assumes={TEXT!r}, flawed={TEXT!r})
        def f(x: B, y: B, *, note: str = {TEXT!r}) -> B:
            {TEXT!r}
            return refresh(x) ^ [y, "*/"][0]
        """
    source = write_source(folder, text, name=f"@{odd}.py")
    built = assert_works(folder / "@out,-Wl", source, backend, allow_insecure=True)
    assert built.manifest.parameters["note"] == TEXT


@pytest.mark.parametrize("backend", ["m4", "c"])
def test_text_in_mlir(tmp_path, backend):
    name = "".join(f"\\{byte:02X}" for byte in TEXT.encode())
    (tmp_path / "f.mlir").write_text(f"""
        !b = !mask.bool<8>
        func.func @"f{name}"(%x: !b {{mask.name = "{name}"}}, %y: !b {{mask.name = "-"}}) -> !b {{
          %z = mask.xor %x, %y : !b, !b loc("{name}"("{name}":1:2))
          return %z : !b
        }}""")
    assert_works(tmp_path / "out", tmp_path / "f.mlir", backend)


@pytest.mark.parametrize("backend", ["m4", "c"])
def test_arguments_named_like_words_of_c(tmp_path, backend):
    arguments = ", ".join(f"{name}: B" for name in WORDS if name != "class")
    source = write_source(tmp_path, f"@gadget(outputs='class')\ndef f({arguments}) -> B: return int ^ r0")
    assert_works(tmp_path / "out", source, backend)


ENTRIES = ["sp", "pc", "lr", "apsr", "lsl", "it", "glue", "gadget", "firmware", "startup", "d0", "L0"]
ENTRIES += OF_THE_C_LIBRARY


@pytest.mark.parametrize(
    ("entry", "backend"),
    [("r0", "m4"), *(pytest.param(name, backend, marks=LONG) for name in ENTRIES for backend in ("m4", "c"))],
)
def test_entries_named_like_registers_and_files(tmp_path, entry, backend):
    source = write_source(tmp_path, "@gadget()\ndef f(x: B, y: B) -> B: return refresh(x) ^ y")
    assert_works(tmp_path / "out", source, backend, entry=entry)


@pytest.mark.parametrize(
    "name",
    [
        *[TEXT, "", "-f", "@f", "../f", "f\n", "1f", "é", "f" * 300],
        *["while", "new", "main", "memcpy", "maskc_rng_fill", "__aeabi_uidiv", "MASKC_f_H"],
        *["stdint", "stddef", "UINT32_MAX", "ptrdiff_t", "offsetof", "uintptr_t"],
    ],
)
def test_a_name_that_cannot_be_an_entry_or_a_prefix_is_refused(maskc, name):
    with pytest.raises(MaskcError, match="cannot be the name of a C function"):
        check_entry(name)
    outcome = maskc("kem", f"--prefix={name}", "-o", "out")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)


def test_no_symbol_of_the_runtime_can_be_an_entry(tmp_path):
    built = Built(tmp_path, "refresh", entry="f", backend="c")
    command = ["arm-none-eabi-nm", "--extern-only", "--format=just-symbols", built.folder / "firmware.elf"]
    symbols = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()) - {"f"}
    assert "maskc_rng_fill" in symbols
    for symbol in symbols:
        with pytest.raises(MaskcError):
            check_entry(symbol)


def test_a_path_that_is_no_text(maskc, tmp_path):
    source = write_source(tmp_path, "@gadget()\ndef f(x: B, y: B) -> B: return x ^ y", name="caf\udce9.py")
    assert "caf\\udce9" in maskc("build", source, "-o", "caf\udce9").out
    assert maskc("verify", "caf\udce9").status == 0
