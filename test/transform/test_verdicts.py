"""Hiding is never called secure, and the checks that come with it fail on planted faults."""

import re

import pytest

from support.builds import Built
from support.sources import marked_line, write_source
from verify.by_hand import TRUSTED, check, edit, written_by_hand


@pytest.mark.parametrize(
    ("masks", "shuffle", "hiding"),
    [
        (1, "none", ["twiddle masking"]),
        ("random", "none", ["twiddle masking"]),
        ("none", "group", ["shuffling"]),
        (256, "fine_bitwise", ["twiddle masking", "shuffling"]),
    ],
)
def test_order_0_is_hiding_and_constant_time(maskc, tmp_path, masks, shuffle, hiding):
    built = Built(tmp_path / "out", "intt", order=0, parameters={"masks": masks, "shuffle": shuffle})
    outcome = maskc("verify", built.folder, "--json")
    assert (outcome.status, outcome.json["verdict"], outcome.json["hiding"]) == (3, "hiding", hiding)
    assert outcome.json["constant_time"]["verdict"] == "proved"
    text = maskc("verify", built.folder).out
    assert text.startswith("intt at order 0: hiding only, and not PINI")
    assert all(word in text for word in ("constant time, proved", "zero", "coset", "ratios"))
    assert built.manifest.hiding == hiding
    assert built.manifest.shuffle_bias == ("2^-40" if shuffle == "group" else None)
    assert "That only hides" in " ".join((built.folder / "intt.h").read_text().replace("*", "").split())


def test_no_protection_is_not_called_hiding(maskc):
    outcome = maskc("verify", "ntt", "--order", 0, "--json")
    assert (outcome.status, outcome.json["verdict"], outcome.json["hiding"]) == (3, "undecided", [])


@pytest.mark.parametrize("option", ["--source-only", "--backend=c"])
def test_timing_is_claimed_only_of_a_binary_that_was_checked(maskc, option):
    outcome = maskc("verify", "ntt", "--order", 0, "-p", "masks=1", option)
    assert outcome.status == 3
    assert "binary: not checked" in outcome.out
    assert "constant time" not in outcome.out


def after(pattern, inserted):
    return lambda text: re.sub(rf"(?m)^\t{pattern}.*\n", lambda found: found[0] + found.expand(inserted), text, count=1)


BRANCH = r"cmp \1, #0; beq 77f; nop; 77:\n"
CARRY = r"tst.w r7, \1, lsr #8; bcs 77f; nop; 77:\n"


@pytest.mark.parametrize(
    ("parameters", "change", "value"),
    [
        ({"masks": 1}, after(r"qadd16\t(\w+)", BRANCH), "share 0"),
        ({"masks": 1}, after(r"ldrb\.\w\t(\w+)", BRANCH), "a twiddle mask or a shuffled position"),
        ({"masks": 1}, after(r"ldrb\.\w\t(\w+)", CARRY), "a twiddle mask or a shuffled position"),
        ({"shuffle": "full"}, after(r"umlal\t\w+, (\w+)", BRANCH), "a twiddle mask or a shuffled position"),
        ({"shuffle": "fine"}, after(r"ldrb\.\w\t(\w+)", BRANCH), "a twiddle mask or a shuffled position"),
    ],
)
def test_a_planted_branch_is_not_constant_time(maskc, tmp_path, parameters, change, value):
    built = Built(tmp_path / "out", "ntt", order=0, parameters=parameters)
    edit(built, change)
    outcome = maskc("verify", built.folder)
    assert outcome.status == 1
    assert outcome.out.startswith("ntt at order 0: FAILED, not constant time")
    assert value in outcome.out


def test_only_the_source_can_declassify_what_decides_a_branch(maskc, tmp_path):
    source = write_source(
        tmp_path,
        """
        @gadget(claims=PINI)
        def f(y: Annotated[Array, ArrayOf(Bool(8), 2, "out")], x: Annotated[Array, ArrayOf(Bool(8), 2)]) -> None:
            y[0] = y[1] = x[0]
            with when(declassify(x[1])):  # here
                y[1] = x[1]
        """,
    )
    text = maskc("verify", source, "--order", 0).out
    assert "constant time, proved" in text
    assert re.search(rf"source.py:{marked_line(source)}:.*declassified", text)
    built = Built(tmp_path / "out", "ntt", order=0, parameters={"masks": 1})
    edit(built, after(r"qadd16\tr(\d+)", r"maskc_hint 5, \1, 0; cmp r\1, #0; beq 77f; nop; 77:\n"))
    assert maskc("verify", built.folder, "--json").json["constant_time"]["verdict"] == "undecided"


def test_a_transform_that_cannot_be_proved_is_named(maskc):
    outcome = maskc("verify", "ntt", "--property", "sni")
    assert outcome.status == 3
    assert "has a transform" in outcome.out


@pytest.mark.parametrize("shuffle", ["none", "full", "fine"])
def test_without_hardening_a_transform_fails(maskc, shuffle):
    assert maskc("verify", "ntt", "--order", 1, "-p", f"shuffle={shuffle}", "--harden", "none").status == 1


def test_words_that_are_not_said_to_hide_are_no_addresses(tmp_path):
    built = Built(tmp_path, "ntt", order=1, parameters={"shuffle": "fine"})
    edit(built, lambda text: re.sub(r".*maskc_hint\t7,.*\n", "", text))
    assert check(tmp_path)["verdict"] == "leak"


def test_masks_that_are_said_to_hide_mask_nothing(tmp_path):
    built = Built(tmp_path, "secand.pini", order=1)
    edit(built, lambda text: text.replace("\tbl\tmaskc_rng_fill", "\tmaskc_hint 7, 0, 0\n\tbl\tmaskc_rng_fill"))
    assert check(tmp_path, origin=TRUSTED)["verdict"] == "leak"


# Leaves a word that hides in r3, and the arguments where they were.
DRAW = (
    "mov r4, lr; str r0, [sp, #8]; str r1, [sp, #12]; str r7, [sp, #4]; add r0, sp, #4; mov r1, #1; hint 7, 0, 0; "
    "bl maskc_rng_fill; mov lr, r4; CLEAR; mov.w r0, #0; mov.w r1, #0; ldr r0, [sp, #8]; ldr r1, [sp, #12]; "
    "ldr r3, [sp, #4]"
)
ZERO = "; ".join(f"str r7, [r0, #{offset}]" for offset in (0, 4, 8, 12))


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        (f"{ZERO}; and r3, r3, #4; ldr r2, [r1, r3]; str r2, [r0, r3]", "proved"),
        (f"{ZERO}; and r3, r3, #6; ldrh r2, [r1, r3]; strh r2, [r0, r3]", "proved"),
        ("and r3, r3, #4; ldr r2, [r1, r3]; str r2, [r0, r3]", "leak"),
        ("and r3, r3, #4; str r7, [r0]; ldr r2, [r1]; str r2, [r0, r3]", "leak"),
        (f"{ZERO}; and r3, r3, #8; ldr r2, [r1, r3]; str r2, [r0]", "leak"),
        (f"{ZERO}; and r3, r3, #8; ldr r2, [r1]; str r2, [r0, r3]", "leak"),
        ("and r3, r3, #4; ldr r2, [r1]; str r7, [sp, #4]; str r2, [sp, r3]; str r7, [sp]", "leak"),
        ("and r3, r3, #4; str r7, [sp, #4]; str r0, [sp, r3]; ldr r2, [sp, #4]; cbz r2, 1f; nop; 1:", "leak"),
        ("and r3, r3, #16; ldr r2, [r1, r3]", "undecided"),
        ("and r3, r3, #2; ldr r2, [r1, r3]", "undecided"),
        ("ldr r2, [r1, r3]", "undecided"),
    ],
)
def test_a_shuffled_access_answers_for_every_word_that_it_may_reach(tmp_path, body, verdict):
    assert written_by_hand(tmp_path, f"{DRAW}; {body}", count=2)["verdict"] == verdict


@pytest.mark.parametrize(
    "instruction",
    [
        "smulwb r12, r2, r3",
        "smlawt r12, r2, r7, r3",
        "smlabb r12, r4, r2, r3",
        "smultt r12, r2, r3",
        "smuadx r12, r2, r3",
        "smlad r12, r4, r2, r3",
        "smlald r12, r3, r2, r7",
        "qadd16 r12, r2, r3",
        "pkhtb r12, r2, r3, asr #16",
        "smmulr r12, r2, r3",
        "smull r12, r4, r2, r3",
        "smlal r12, r3, r2, r7",
        "umlal r2, r3, r7, r7",
    ],
)
def test_each_operand_of_a_dsp_instruction_counts(tmp_path, instruction):
    for offset, is_leak in (4, False), (8, True):
        body = f"ldr r2, [r1]; ldr r7, [sp]; ldr r3, [r1, #{offset}]; {instruction}; mov.w r4, #0"
        (folder := tmp_path / str(offset)).mkdir()
        entry = written_by_hand(folder, body, count=2)
        assert entry["verdict"] == ("leak" if is_leak else "proved")
        assert (instruction.split()[0] in str(entry)) == is_leak


@pytest.mark.parametrize(("order", "status"), [(0, 1), (1, 0)])
@pytest.mark.parametrize("scheme", ["ml-kem-768", "ml-dsa-65"])
def test_in_simulated_traces_hiding_alone_leaks(maskc, scheme, order, status):
    parameters = ["-p", f"scheme={scheme}", "-p", "masks=4", "-p", "shuffle=group"]
    assert maskc("leak", "ntt", "--order", order, *parameters, "--traces", 300).status == status
