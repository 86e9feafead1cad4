"""`maskc library`: what it shares, what the linker drops, and what `verify` makes of its folder."""

import json
import re
import shutil

import pytest

from maskc.binary.image import Image
from maskc.cli.main import main
from support.files import ROOT, blocks_under, contents
from support.shell import shell

HELPER = """\
from typing import Annotated

from maskc import PINI, Array, ArrayOf, Bool, gadget, loop, secand

Words = Annotated[Array, ArrayOf(Bool(32), 4)]
NewWords = Annotated[Array, ArrayOf(Bool(32), 4, "out")]


@gadget(claims=PINI, reference=lambda x, y: [a & b for a, b in zip(x, y)])
def conjunction(z: NewWords, x: Words, y: Words) -> None:
    for i in loop(4):
        z[i] = secand(x[i], y[i])
"""
SOURCE = """\
from helper import *
from maskc import Int, Public, array, declassify


@gadget(claims=PINI, reference=lambda x, y, flip: [a & b ^ flip for a, b in zip(x, y)])
def flipped(z: NewWords, x: Words, y: Words, *, flip: int = 1) -> None:
    conjunction(z, x, y)
    for i in loop(4):
        z[i] ^= flip


@gadget(claims=PINI, reference=lambda x, y: [a & b for a, b in zip(x, y)])
def opened(z: Annotated[Array, ArrayOf(Public(32), 4, "out")], x: Words, y: Words) -> None:
    both = array(Bool(32), 4)
    conjunction(both, x, y)
    for i in loop(4):
        z[i] = declassify(both[i])
"""
SOURCES = ["source.py:flipped", "source.py:opened", "helper.py"]
FILES = ["lib.S", "lib.h", "liblib.a", "library.json", "library.model.toml"]


def write_sources(folder):
    (folder / "helper.py").write_text(HELPER)
    (folder / "source.py").write_text(SOURCE)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    write_sources(folder := tmp_path_factory.mktemp("library"))
    sources = [str(folder / source) for source in SOURCES]
    assert main(["library", *sources, "--name", "lib", "-p", "flip=6", "-o", str(folder / "out")]) == 0
    return folder / "out"


@pytest.fixture
def out(original, tmp_path):
    return shutil.copytree(original, tmp_path / "out")


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), count=1)
    assert count == 1
    path.write_text(text)


def test_the_entries_share_a_gadget_that_each_calls_once(maskc, out):
    assert sorted(contents(out)) == FILES
    code = (out / "lib.S").read_text()
    (shared,) = re.findall(r"(?m)^(\w+_\d+_conjunction):", code)
    assert code.count(f"bl\t{shared}\n") == 3
    entries = json.loads((out / "library.json").read_text())["entries"]
    assert [entry["parameters"] for entry in entries.values()] == [{"flip": 6}, {}, {}]
    for name in entries:
        assert "equal the reference function" in maskc("run", f"out/{name}").out
    verdict = maskc("verify", "out", "--json")
    assert (verdict.status, verdict.json["verdict"]) == (0, "proved")
    assert [(own["entry"], own["binary"]["verdict"]) for own in verdict.json["entries"]] == [
        (name, "proved") for name in entries
    ]


@pytest.mark.parametrize("compiler", ["arm-none-eabi-gcc", "/usr/lib/llvm-22/bin/clang --target=arm-none-eabi"])
def test_the_linker_drops_what_is_not_called(out, compiler):
    (out / "main.c").write_text(
        '#include "lib.h"\nuint32_t z[FLIPPED_SHARES * FLIPPED_z_STRIDE];\n'
        "int maskc_rng_fill(uint32_t *words, size_t count) { return !words || count; }\n"
        "int start(void) { return flipped(z, z, z); }\n"
    )
    flags = "-mcpu=cortex-m4 -mthumb -ffreestanding -fno-unwind-tables -std=c99 -pedantic -Wall -Werror -nostdlib"
    shell(f"{compiler} {flags} main.c liblib.a -Wl,--gc-sections,-estart -o main.elf", out)
    names = set(Image.read(out / "main.elf").symbols)
    assert ("flipped" in names, [name for name in names if name.startswith(("opened", "conjunction"))]) == (True, [])


def test_verify_checks_the_code_in_the_folder_or_refuses(maskc, out):
    code = (out / "lib.S").read_text()
    start = code.index("_conjunction:")
    end = code.index(".size", start)
    (out / "lib.S").write_text(code[:start] + re.sub(r".*@ clear\n", "", code[start:end]) + code[end:])
    for command in ("verify", "out"), ("bench", "out/opened"):
        refusal = maskc(*command)
        assert (refusal.status, "does not hold lib.S: run 'maskc relink out'" in refusal.err) == (2, True)
    assert maskc("relink", "out").status == 0
    verdict = maskc("verify", "out", "--json")
    assert (verdict.status, {own["verdict"] for own in verdict.json["entries"]}) == (1, {"leak"})
    (out / "lib.S").write_text(code)
    assert maskc("verify", "out/flipped").status == 2


def test_an_edit_cannot_pass_for_what_the_source_declassifies(maskc, out):
    edit(out / "lib.S", r"\tmaskc_hint\t.*becomes public\n\tmov.*, (\w+)\n", r"\tmvn.w\t\1, \1\n\g<0>")
    assert maskc("relink", "out").status == 0
    outcome = maskc("verify", "out")
    assert (outcome.status, outcome.out.endswith("undecided\n  because of opened\n")) == (3, True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda own: own.update(format=2), "it has format 2, and this maskc reads 1"),
        (lambda own: own["entries"].pop("opened"), "does not list the entry opened"),
        (lambda own: own["entries"].clear(), "it lists no entry"),
        (lambda own: own.update(archive="../other.a"), "is not the name of a file in its folder"),
        (lambda own: own["entries"]["opened"].update(harden="none"), "its entries differ in their harden"),
        (lambda own: own["entries"]["flipped"]["parameters"].update(flip=7), "has changed since this was built"),
    ],
)
def test_a_manifest_that_does_not_describe_the_code_is_refused(maskc, out, change, message):
    change(fields := json.loads((out / "library.json").read_text()))
    (out / "library.json").write_text(json.dumps(fields))
    outcome = maskc("verify", "out")
    assert (outcome.status, message in outcome.err) == (2, True)


def test_one_entry_for_the_other_commands(maskc, out):
    assert "choose from out/flipped, out/opened, out/conjunction" in maskc("run", "out").err
    assert "did you mean 'opened'" in maskc("bench", "out/opend").err
    assert "built already" in maskc("verify", "out", "--order", 2).err
    assert maskc("build", "out/opened", "-o", "one").status == 0
    assert (out.parent / "one/libopened.a").read_bytes() == (out / "liblib.a").read_bytes()
    figures = [maskc("bench", source, "--json").json for source in ("one", "out/opened", "out/conjunction")]
    assert figures[0]["cycles"] == figures[1]["cycles"]
    assert figures[2]["code_bytes"] < figures[1]["code_bytes"] < figures[0]["code_bytes"]


def test_sources_of_every_kind_as_c(maskc, tmp_path):
    write_sources(tmp_path)
    (tmp_path / "own.toml").write_text('source = "secand.isw"\nentry = "own"\norder = 2\nparameters = {bits = 4}\n')
    sources = [*SOURCES[::2], "own.toml", "refresh", ROOT / "examples/chi/chi.mlir"]
    options = ["--backend", "c", "-p", "bits=8", "--depfile", "out.d"]
    entries = maskc("library", *sources, *options, "--name", "lib", "-o", "out", "--json").json["entries"]
    assert [(own["order"], own["parameters"].get("bits")) for own in entries.values()][2:4] == [(2, 4), (1, 8)]
    assert len(re.findall(r"(?m)_conjunction\(.*\{$", (tmp_path / "out/lib.c").read_text())) == 1
    assert {"helper.py:", "source.py:", "own.toml:"} <= set((tmp_path / "out.d").read_text().split())
    shell("gcc -std=c99 -pedantic -Wall -Werror -fsyntax-only -include out/lib.h out/lib.c", tmp_path)
    assert [maskc("run", f"out/{name}").status for name in ("flipped", "own")] == [0, 0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("refresh.sni refresh.sni", "are both named 'refresh_sni'"),
        ("refresh.sni secand -p bist=8", "did you mean 'bits'"),
        ("bare.toml -p bits=8", "-p bits would change nothing"),
        ("bare.toml refresh.sni", "a library has one harden, but secand_isw has 'none' and refresh_sni 'm4'"),
        ("refresh.sni --name while", "give another with --name"),
        ("refresh.sni .", "needs sources, not a folder"),
    ],
)
def test_mistakes_write_nothing(maskc, tmp_path, words, message):
    (tmp_path / "bare.toml").write_text('source = "secand.isw"\nharden = "none"\nparameters = {bits = 4}\n')
    outcome = maskc("library", "--name", "lib", *words.split(), "-o", "out")
    assert (outcome.status, message in outcome.err, (tmp_path / "out").exists()) == (2, True, False)


def test_a_new_library_replaces_the_old_one_and_no_other_file(maskc, out):
    (out / "mine.h").write_text("int mine;\n")
    assert "maskc did not write this file" in maskc("library", "refresh.sni", "--name", "mine", "-o", "out").err
    assert (
        maskc("library", ROOT / "examples/chi/chi.mlir", "--name", "next", "--harden", "none", "-o", "out").status == 0
    )
    assert sorted(contents(out)) == ["libnext.a", "library.json", "mine.h", "next.S", "next.h"]
    assert '"chi.mlir"' in (out / "next.S").read_text()
    assert maskc("bench", "out").status == 0


@pytest.mark.long
def test_the_page(tmp_path):
    assert shell(blocks_under("libraries.md")[0], tmp_path).count("_keccak_lanes\n") == 1


@pytest.mark.long
def test_the_cmake_function(tmp_path):
    write_sources(tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nfind_package(maskc REQUIRED)\n"
        f"maskc_add_gadget(my-lib SOURCES {' '.join(SOURCES)} ORDER 2 PARAMETERS flip=3)\n"
    )
    output = shell("cmake -B out; cmake --build out; maskc verify out/maskc/my-lib", tmp_path)
    assert ("flipped at order 2" in output, output.endswith("my_lib, 3 entries: proved\n")) == (True, True)
    assert "Masking" not in shell("cmake --build out", tmp_path)
    assert "Masking" in shell("touch helper.py; cmake --build out", tmp_path)
