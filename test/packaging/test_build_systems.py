"""The examples of docs/build-systems.md, copied out of the checkout, and the CMake function."""

import pytest

from support.files import ROOT, blocks_under
from support.shell import copy_of_example, shell


def simon(a, b, c):
    x, y, key = 0x656B696C, 0x20646E75, 0x03020100
    a, b, c = (int(f"{x:032b}{x:032b}"[amount : amount + 32], 2) for amount in (a, b, c))
    return f"{y ^ (a & b) ^ c ^ key:08x}\n"


@pytest.mark.parametrize(
    ("heading", "language", "file"), [("CMake", "cmake", "cmake/CMakeLists.txt"), ("Make", "make", "makefile/Makefile")]
)
def test_the_page_quotes_the_examples(heading, language, file):
    (block,) = blocks_under("build-systems.md", heading, language)
    assert set(block.splitlines()) <= set((ROOT / "examples" / file).read_text().splitlines())


def test_the_makefile_example(tmp_path):
    folder = copy_of_example("makefile", tmp_path / "a folder")
    (commands,) = blocks_under("build-systems.md", "Make")
    assert shell(commands, folder).endswith("order 1: right\norder 2: right\norder 3: right\n")
    assert "up to date" in shell("make", folder)
    assert shell("make --dry-run --what-if a2b.toml", folder).count("maskc build") == 3


@pytest.mark.parametrize("generator", ["Ninja", pytest.param("Unix Makefiles", marks=pytest.mark.long)])
def test_the_cmake_example(tmp_path, generator):
    folder = copy_of_example("cmake", tmp_path / "a folder")
    commands, naming_the_package = blocks_under("build-systems.md", "CMake")
    assert simon(1, 8, 2) in shell(commands, folder, CMAKE_GENERATOR=generator)
    assert "Masking" not in shell("cmake --build out", folder)
    assert "simon.py:" in shell(*blocks_under("build-systems.md", "Debugging"), folder)

    (folder / "rotations.py").write_text("ROTATIONS = (3, 11, 20)\n")
    output = shell(f"{naming_the_package}cmake --build out --target run", folder)
    assert (simon(3, 11, 20) in output, "Masking simon" in output, "Masking refresh" in output) == (True, True, False)


def project(folder, text, languages="NONE"):
    head = f"cmake_minimum_required(VERSION 3.20)\nproject(p {languages})\nfind_package(maskc REQUIRED)\n"
    (folder / "CMakeLists.txt").write_text(head + text)


@pytest.mark.long
def test_c_for_the_host_from_a_project_file_in_a_subfolder(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/and.toml").write_text('source = "secand.isw"\norder = 2\nentry = "other"\n')
    (tmp_path / "sub/CMakeLists.txt").write_text(
        "maskc_add_gadget(sec-and SOURCE and.toml BACKEND c PARAMETERS bits=32)"
    )
    (tmp_path / "rng.c").write_text(
        "int maskc_rng_fill(unsigned *words, unsigned long count) { while (count--) words[count] = 99; return 0; }"
    )
    (tmp_path / "main.c").write_text(
        '#include "sec_and.h"\n'
        "int main(void) { uint32_t z[3], x[3] = {1, 2, 12}, y[3] = {7, 7, 10};\n"
        "  return sec_and(z, x, y) ? 0 : z[0] ^ z[1] ^ z[2]; }"
    )
    targets = """add_subdirectory(sub)
        add_library(rng STATIC rng.c)
        target_link_libraries(sec-and INTERFACE rng)
        add_executable(main main.c)
        target_link_libraries(main sec-and)"""
    project(tmp_path, targets, "C")
    shell("cmake -B out; cmake --build out; out/main", tmp_path, status=15 & 10)


@pytest.mark.long
def test_every_argument_reaches_the_build_when_searches_keep_to_the_targets_root(tmp_path):
    (tmp_path / "own.toml").write_text(
        (ROOT / "compiler/maskc/models/m4.toml").read_text().replace('name = "m4"', 'name = "own"')
    )
    arguments = "ORDER 0 ENTRY named HARDEN own.toml BOARD qemu-mps2-an386 ALLOW_INSECURE PARAMETERS bits=8 count=3"
    project(tmp_path, f"maskc_add_gadget(g SOURCE secand.pini {arguments})")
    modes = " ".join(f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("PROGRAM", "PACKAGE"))
    modes += ' -DCMAKE_MAKE_PROGRAM="$(command -v make)"'
    configure = f'cmake -B out -DCMAKE_FIND_ROOT_PATH="$PWD/root" {modes} -Dmaskc_DIR="$(maskc config --cmake-dir)"'
    manifest = shell(f"{configure}; cmake --build out; cat out/maskc/g/manifest.json", tmp_path)
    for field in ('"order": 0', '"entry": "named"', '"harden": "own"', "qemu-mps2-an386", '"bits": 8', '"count": 3'):
        assert field in manifest


@pytest.mark.long
def test_mistakes_in_the_cmake_function(tmp_path):
    for arguments, message in (
        ("SOURCE secand ODRER 2", "unknown arguments: ODRER;2"),
        ("SOURCE secand ORDER", "no value for ORDER"),
        ("ORDER 2", "a gadget needs a SOURCE"),
        ("SOURCES secand ENTRY f", "give SOURCE and ENTRY"),
        ("SOURCE secand SOURCES secand", "give SOURCE and ENTRY"),
    ):
        project(tmp_path, f"maskc_add_gadget(g {arguments})")
        assert message in shell("cmake -B out", tmp_path, status=1)
    assert "Cannot run the program maskc" in shell("cmake -B out -Dmaskc_EXECUTABLE=nowhere", tmp_path, status=1)
