"""A contract's defaults, and the one error for each thing that can be wrong with it or with its ELF file."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from foreign.elves import argument, assemble, write_contract
from maskc.contract import read_contract

WORDS = ("f.elf", "--contract", "f.toml")


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("elf"))
        assemble("ldr r0, [r5]", ".data; .global counter; counter: .word 0")
    return folder / "f.elf"


@pytest.fixture
def error(maskc, elf):
    """What a command says, which must be one error of bad input."""
    shutil.copy(elf, "f.elf")
    write_contract()

    def run(*words):
        outcome = maskc(*(words or ("verify", *WORDS)))
        assert (outcome.status, outcome.out, outcome.err.count("error:")) == (2, "", 1), outcome.err
        return outcome.err

    return run


@pytest.mark.parametrize(
    ("keys", "layout"),
    [
        ({}, (32, 3, 1, 4, 4)),
        ({"bits": 12, "count": 3}, (12, 3, 3, 2, 8)),
        ({"element_bytes": 1, "count": 5}, (8, 3, 5, 1, 8)),
        ({"encoding": "arithmetic", "modulus": 2**16, "count": 256}, (None, 3, 256, 2, 512)),
        ({"encoding": "public", "bits": 33}, (33, 1, 1, 8, 8)),
        ({"stride_bytes": 64, "shares": 3}, (32, 3, 1, 4, 64)),
    ],
)
def test_what_follows_from_the_keys_that_are_given(maskc, keys, layout):
    write_contract(argument("x", **keys), argument("y"), order=2)
    contract = read_contract(Path("f.toml"), Path("f.elf"))
    own = contract.arguments[0]
    assert (own.bits, own.shares, own.count, own.element_bytes, own.stride_bytes) == layout
    assert contract.claim == "probing"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "f.toml:1: error: this contract has format 2"),
        ("order = 1", "order = ", "f.toml:3:9: error: cannot read the contract"),
        ("order = 1", "ordre = 1", "f.toml:3: error: unknown key 'ordre'; did you mean 'order'?"),
        ("order = 1", "", "f.toml: error: the key 'order' is missing"),
        ("order = 1", "order = 32", "f.toml:3: error: the order must be from 0 to 31"),
        ("order = 1", "order = '1'", "f.toml:3: error: 'order' must be an integer"),
        ("order = 1", "order = 1\nclaim = 'pni'", "f.toml:4: error: unknown claim 'pni'; did you mean"),
        ("order = 1", "order = 1\nrandom_word = 'next'\nrandom_fill = 'next'", "f.toml:5: error: give one source"),
        ("order = 1", "order = 1\nrandom_register = 0x40000002", "f.toml:4: error: random_register must be"),
        ("order = 1", "order = 1\nrandom_register = 0x8000", "f.toml:4: error: 0x8000 is in memory that"),
        ("order = 1", "order = 1\nrandom_word = 'nxt'", "f.toml:4: error: f.elf has no symbol 'nxt'; did you mean"),
        ("order = 1", "order = 1\nrandom_word = ''", "f.toml:4: error: f.elf has no symbol ''"),
        ("order = 1", "order = 1\nrandom_word = 'f'", "f.toml:2: error: the entry is the random function"),
        ("'f'", "'counter'", "f.toml:2: error: 'counter' is not a function"),
        ("'x', ", "'y', ", "f.toml:6: error: two arguments have the name 'y'"),
        ("'x', ", "'x', cuont = 2, ", "f.toml:6: error: unknown key 'cuont'; did you mean 'count'?"),
        ("'x', ", "'x', count = 0, ", "f.toml:6: error: count of argument 'x' must be from 1"),
        ("'x', ", "'x', bits = 65, ", "f.toml:6: error: bits of argument 'x' must be from 1 to 64"),
        ("'x', ", "'x', element_bytes = 3, ", "f.toml:6: error: element_bytes of argument 'x' must be 1 or 2"),
        ("'x', ", "'x', shares = 3, ", "f.toml:6: error: shares of argument 'x' must be 2"),
        ("'x', ", "'x', modulus = 7, ", "f.toml:6: error: argument 'x' is boolean, so it has bits and no modulus"),
        ("'x', ", "'x', bits = 16, stride_bytes = 2, ", "f.toml:6: note: two shares in one word"),
        ("'x', ", "'x', count_from = 'y', ", "f.toml:6: error: count_from of argument 'x' must name an input"),
        ("'x', ", "'x', count_from = 'n', count = 2, ", "f.toml:6: error: argument 'x' has count_from, so"),
        ("direction = 'in', ", "", "f.toml:6: error: the key 'direction' is missing"),
        ("'in', encoding = 'boolean'", "'in', encoding = 'arithmetic'", "f.toml:6: error: argument 'x' is arithmetic"),
        ("'boolean'", "'public'", "f.toml:4: error: no argument is boolean or arithmetic"),
    ],
)
def test_a_wrong_contract(error, old, new, message):
    Path("f.toml").write_text(Path("f.toml").read_text().replace(old, new))
    assert message in error()


def test_a_contract_as_windows_saves_it_with_a_table_for_each_argument(maskc, error):
    tables = "".join(f"[[argument]]\nname = '{name}'\ndirection = 'in'\nencoding = 'boolean'\n" for name in "yx")
    Path("f.toml").write_text(text := f"entry = 'f'\norder = 1\nclaim = 'NI'\n{tables}", "utf-16", newline="\r\n")
    assert "NI, proved" in maskc("verify", *WORDS).out
    Path("f.toml").write_text(f"{text}bits = 'all'\n")
    assert "f.toml:12: error: 'bits' must be an integer" in error()


@pytest.mark.parametrize("command", ["verify", "leak", "bench"])
def test_a_wrong_file(error, command):
    whole = Path("f.elf").read_bytes()
    subprocess.run(["arm-none-eabi-strip", "f.elf"], check=True)
    assert "f.elf: error: cannot read the firmware: it has no symbol table" in error(command, *WORDS)
    for content, message in [
        (Path(sys.executable).read_bytes(), "not a linked program for little-endian Arm"),
        (b"", "not an ELF file"),
        (whole[: len(whole) // 2], "cannot read the firmware"),
    ]:
        Path("f.elf").write_bytes(content)
        assert message in error(command, *WORDS)
    assert "gone.elf: error: cannot read the file" in error(command, "gone.elf", *WORDS[1:])
    assert "gone.toml: error: cannot read the file" in error(command, *WORDS[:2], "gone.toml")
    assert "give --contract FILE.toml" in error(command, "f.elf")


@pytest.mark.parametrize("command", ["verify", "leak", "bench"])
@pytest.mark.parametrize("option", ["--order 1", "-p bits=4", "--harden m4", "--entry f", "--allow-insecure"])
def test_an_option_for_a_source_is_refused(error, command, option):
    assert f"{option.split()[0]} is for a source" in error(command, *WORDS, *option.split())


def test_a_contract_goes_with_nothing_but_an_elf_file(error):
    assert "--source-only is for a source" in error("verify", *WORDS, "--source-only")
    assert "takes no --contract" in error("leak", "--from", "traces.npy", *WORDS[1:])
    for source in "secand", "gadget.py", ".":
        assert "--contract goes only with a linked ELF file" in error("verify", source, *WORDS[1:])
