"""`verify` fails each fault that is planted in ChaCha8's assembly, or in the code that calls it."""

import re
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest

from maskc.manifest import CHACHA8_FILL, CHACHA8_SEED, FILL
from support.builds import Built
from verify.by_hand import check, edit

MASKS_MEET = "meet, and one is a mask from the generator"
NO_VALUE = "is no value of ChaCha8 on the seed"
NO_MASK = "is handed out as a mask, but is no new word of ChaCha8"
BLOCK_AGAIN = "is handed out as a mask, but the next call uses its block again"
NO_SEED = "is taken for a word of the seed, but is no new word from the random source"
NO_STATE = "is taken for a word of the generator's state, but the generator did not put it there"
READ = "is read from the generator's state by other code"
CLEAR = r"\t@ clear\n"
BODY = "secand_pini_body"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Its batches have 256 and 1 words, and both come from one call in a loop."""
    return Built(tmp_path_factory.mktemp("gate"), "secand.pini", parameters={"count": 257}, rng="chacha8")


def within(function, pattern, replacement, count=1):
    """Hints and debugging directives are left out of the generator, so that patterns can span instructions."""

    def change(text):
        start = text.index(f"\n{function}:\n")
        end = text.index("\t.cfi_endproc", start)
        code = (
            text[start:end] if function == BODY else re.sub(r"\t(maskc_hint|\.cfi_(?!start)).*\n", "", text[start:end])
        )
        changed, found = re.subn(pattern, replacement, code, count=count)
        assert found, pattern
        # So that an edit cannot put a label out of reach.
        return text[:start] + re.sub(r"(\tb\w*)\.n\t", r"\1.w\t", changed) + text[end:]

    return change


def checked(built, folder, change):
    shutil.copytree(built.folder, folder, dirs_exist_ok=True)
    edit(SimpleNamespace(folder=folder, manifest=built.manifest), change)
    return check(folder, "pini")["entry"]


def before(callee, lines):
    return within(BODY, rf"(?=\tbl\t{callee}\n)", lines.replace("; ", "\n") + "\n")


FAULTS = {
    "two masks in the ALU": (
        within(CHACHA8_FILL, rf"\tand\.w\t(\w+), r7, r7{CLEAR}", r"\tmov.w\t\1, #0\n", 0),
        MASKS_MEET,
    ),
    "two masks in the store latch": (
        within(CHACHA8_FILL, rf"\tstr\..\tr7, \[\w+, #28\]{CLEAR}(?=\tstr\..\t\w+, \[r)", ""),
        MASKS_MEET,
    ),
    "a mask over an old one": (
        within(CHACHA8_FILL, rf"\tstr\..\tr7, \[r\d+, #20\]{CLEAR}", "\tstr.w\tr7, [sp]\n"),
        "meet",
    ),
    "a wrong rotation": (within(CHACHA8_FILL, "ror #20", "ror #21"), NO_VALUE),
    "a wrong first round": (within(CHACHA8_SEED, r"(ldr\..\t\w+, \[r0, #)20\]", r"\g<1>24]"), NO_VALUE),
    "no feed-forward": (
        within(
            CHACHA8_FILL, rf"\tadd\.w\t(\w+), \w+, (\w+)\n(?=\tstr\..\tr7, \[r\d+, #32\]{CLEAR})", r"\tmov.w\t\1, \2\n"
        ),
        NO_MASK,
    ),
    "a counter that stands still": (within(CHACHA8_FILL, r"(add\..\t\w+, \w+, #)1\n", r"\g<1>0\n"), BLOCK_AGAIN),
    "a counter that comes round": (
        within(CHACHA8_FILL, r"\tstr\..\tr\d+, \[r\d+, #64\]\n", ""),
        "does not bound the blocks that are left, so the counter may come round",
    ),
    "too few blocks": (within(CHACHA8_FILL, r"\tbgt\..\t.*\n", ""), NO_MASK),
    "a register that is not cleared": (
        within(CHACHA8_SEED, rf"\tmov\.w\tr4, #0{CLEAR}", ""),
        "is there when an interrupt may be taken",
    ),
    "interrupts that are not masked": (
        within(CHACHA8_FILL, r"\tcpsid\ti\n", ""),
        "is there when an interrupt may be taken",
    ),
    "a frame that is not wiped": (within(CHACHA8_FILL, r"\tstr\..\tr1, \[r2, #20\]\n", ""), "the free stack"),
    "a state that is not wiped": (within(BODY, r"\tstr\..\tr1, \[r2, #4\]\n", ""), "the free stack"),
    "a short seed": (before(FILL, "mov.w r1, #15"), NO_SEED),
    "a word twice in the seed": (before(CHACHA8_SEED, "ldr r1, [r0]; str r1, [r0, #4]"), NO_SEED),
    "a seed that starts twice": (
        before(CHACHA8_FILL, f"push {{r0-r3}}; mov r0, r2; bl {CHACHA8_SEED}; pop {{r0-r3}}"),
        NO_SEED,
    ),
    "no seed": (within(BODY, rf"\tbl\t{CHACHA8_SEED}\n", ""), NO_STATE),
    "a counter that the caller sets": (before(CHACHA8_FILL, "str r7, [r2, #48]"), NO_STATE),
    "a state that the caller reads": (before(CHACHA8_FILL, "ldr r3, [r2, #48]; mov.w r3, #0"), READ),
}
ALWAYS = (
    "two masks in the ALU",
    "a wrong rotation",
    "a counter that stands still",
    "a frame that is not wiped",
    "a seed that starts twice",
    "a counter that the caller sets",
)


def test_the_compilers_own_is_proved_also_after_a_harmless_edit(built, tmp_path):
    swapped = within(CHACHA8_FILL, r"\teor\.w\t(\w+), (\w+), (\w+)\n", r"\teor.w\t\1, \3, \2\n")
    assert checked(built, tmp_path, swapped)["verdict"] == "proved"


@pytest.mark.parametrize(
    "name", [name if name in ALWAYS else pytest.param(name, marks=pytest.mark.long) for name in FAULTS]
)
def test_a_fault_fails(built, tmp_path, name):
    change, expected = FAULTS[name]
    entry = checked(built, tmp_path, change)
    assert entry["verdict"] == "leak"
    assert expected in {own[key] for own in entry["findings"] for key in ("problem", "state")}


@pytest.mark.long
def test_a_generator_that_breaks_the_calling_convention_is_not_proved(built, tmp_path):
    entry = checked(built, tmp_path, within(CHACHA8_FILL, r"(?=\tpop\.w)", "\tstr.w\tr7, [sp]\n"))
    assert entry["verdict"] == "undecided"
    assert entry["obstacle"]["reason"] == "the generator does not preserve its caller's registers"


@pytest.mark.long
def test_a_manifest_cannot_hide_the_assumption(built, tmp_path):
    shutil.copytree(built.folder, tmp_path, dirs_exist_ok=True)
    replace(built.manifest, rng="fill").write(tmp_path)
    assert check(tmp_path, "pini", seconds=2)["verdict"] != "proved"
