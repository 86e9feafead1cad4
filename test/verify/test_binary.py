"""The check of linked code: on the library, on hand edits, and against the simulator."""

import re
import shutil

import pytest

from maskc.firmware import boards
from support.builds import Built
from support.leaks import leaking_samples
from support.sources import write_source
from verify.by_hand import M4, check, relink, states_in, written_by_hand

ANY_ORDER = ["secand.isw", "secand.pini", "refresh.sni", "refresh.linear", "a2b.one_hot"]
TABLES = ["ct_fixed", "ct_improved", "debraize_fixed", "dual_lookup"]


@pytest.mark.parametrize("model", ["m4", "strict"])
@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("name", ANY_ORDER)
def test_the_library_passes(maskc, name, order, model):
    outcome = maskc("verify", name, "--order", order, "--harden", model, "-p", "count=35", "--json")
    binary = outcome.json["binary"]
    assert (outcome.status, binary["verdict"], binary["model"]) == (0, "proved", model)
    assert binary["random_source"]["verdict"] == "proved"


@pytest.mark.parametrize("model", ["m4", pytest.param("strict", marks=pytest.mark.sampled(3))])
@pytest.mark.parametrize("variant", TABLES)
@pytest.mark.parametrize("size", [["bits=6", "chunk=2"], ["bits=32", "count=3"]])
def test_the_tables_pass(maskc, variant, size, model):
    outcome = maskc("verify", f"a2b.{variant}", "--harden", model, "-p", size[0], "-p", size[1], "--json")
    assert (outcome.status, outcome.json["binary"]["verdict"]) == (0, "proved")


@pytest.mark.parametrize("name", ["secand.pini", "a2b.one_hot", "a2b.dual_lookup"])
def test_without_hardening_the_binary_fails(maskc, name):
    outcome = maskc("verify", name, "--harden", "none")
    assert outcome.status == 1
    assert "binary, in the model 'm4'" in outcome.out
    assert re.search(r"by '.+' at 0x8\w+ \(.*\.py:\d+", outcome.out)


def test_code_for_one_model_fails_a_stricter_one(maskc):
    assert maskc("verify", "secand.pini", "--order", 2, "--model", "strict").status == 1


@pytest.mark.parametrize(
    "text",
    [
        """
        @gadget(claims=NI)
        def f(x: B, rng: Rng) -> B:
            r = [rng.word(8) for _ in x]
            return Shares((x[i] ^ r[i]) ^ r[i - 1] for i in range(len(x)))
        """,
        """
        @gadget(claims=SNI)
        def f(x: Annotated[Shares, Mod2k(57)]) -> Annotated[Shares, Mod2k(57)]:
            return refresh(x)
        """,
        """
        Row = Annotated[Array, ArrayOf(Bool(8), 5, "inout")]
        @gadget(claims=PINI)
        def _mix(row: Row, key: Int) -> None:
            for i in loop(4):
                row[i] = secand(row[i], row[i + 1] ^ key)
        @gadget(claims=PINI)
        def f(row: Row, key: Int) -> None:
            _mix(row, key)
            for i in loop(5):
                row[i] = row[i].rotl(3) ^ row[0]
            _mix(row, 7)
        """,
    ],
)
def test_users_loops_calls_and_leaves(maskc, tmp_path, text):
    outcome = maskc("verify", write_source(tmp_path, text), "--order", 2, "--json")
    assert (outcome.status, outcome.json["binary"]["verdict"]) == (0, "proved")


COPY_FIRST = "ldr r2, [r1]; str r7, [r0]; str r2, [r0]; CLEAR"
LOAD_BOTH = "ldr r2, [r1]; ldr r7, [sp]; ldr r3, [r1, #4]"
CLEAR_ALU = "and.w r7, r7, r7"


def test_a_careful_copy_passes(tmp_path):
    entry = written_by_hand(tmp_path, f"{COPY_FIRST}; ldr r2, [r1, #4]; str r7, [r0, #4]; str r2, [r0, #4]")
    assert entry["verdict"] == "proved"


@pytest.mark.parametrize(
    ("body", "state"),
    [
        ("ldr r2, [r1]; ldr r7, [sp]; ldr r2, [r1, #4]", "r2"),
        (f"ldr r2, [r1]; {'; '.join([CLEAR_ALU] * 10)}; ldr r3, [r1, #4]", "load_latch|data_bus"),
        (f"{LOAD_BOTH}; eor.w r2, r2, #1; nop; eor.w r3, r3, #1", "latch_a|alu_result"),
        (f"{LOAD_BOTH}; eors.w r2, r2, r7; {CLEAR_ALU}; eors.w r3, r3, r7", "flags"),
        (f"{LOAD_BOTH}; str r7, [r0]; str r2, [r0]; str r7, [sp]; str r3, [r0]", "a word of memory"),
        (f"{LOAD_BOTH}; str r2, [r0]", "a word of memory"),
        (
            "ldrb r2, [r1]; str r7, [r0]; strb r2, [r0]; CLEAR; "
            "ldrb r2, [r1, #4]; strb r2, [r0, #1]; CLEAR; ldrb r2, [r0]",
            "a word of memory",
        ),
        (f"{LOAD_BOTH}; eor.w r2, r2, #1; b 1f; eor.w r3, r3, #1; 1:", "latch_a"),
        (f"{LOAD_BOTH}; cmp r7, r2; b 1f; push {{r3, lr}}; 1:", "latch_b"),
        (
            f"mov r4, lr; {LOAD_BOTH}; bl 1f; b 2f; 1: push {{lr}}; cmp r7, r2; pop {{pc}}; eor r7, r7, r3; "
            "2: mov lr, r4",
            "latch_b",
        ),
        (f"{LOAD_BOTH}; strb r2, [sp, #4]; ldr r7, [sp]; str r7, [sp]; strb r3, [sp, #5]", "a word of memory"),
        (f"{LOAD_BOTH}; str r7, [r0]; strb r2, [r0]; nop; strb r3, [r0, #1]", "store_latch|a word of memory"),
        (f"{LOAD_BOTH}; eor.w r12, r2, r3", ""),
        ("ldr r2, [r1]; cbz r2, 1f; nop; 1:", "the flags"),
        ("ldr r2, [r1]; ldr r3, [r0, r2]", "the address bus"),
        ("ldr r2, [r1]; str r7, [sp, #4]; str r2, [sp, #4]", "a word of memory"),
    ],
)
def test_planted_faults(tmp_path, body, state):
    entry = written_by_hand(tmp_path, body)
    assert entry["verdict"] == "leak"
    assert states_in(entry) & set(state.split("|"))


@pytest.mark.parametrize("instruction", ["msr apsr_nzcvq, r2", "ldrex r2, [r1]", "svc #0"])
def test_an_unknown_instruction_is_never_skipped(tmp_path, instruction):
    entry = written_by_hand(tmp_path, f"ldr r2, [r1]; {instruction}")
    assert entry["verdict"] == "undecided"
    assert instruction.split()[0] in entry["obstacle"]["reason"]


TABLE = "b 2f; nop; .align 2; 1: .word 1, 2; 2: movw r12, #:lower16:1b; movt r12, #:upper16:1b"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("ldr r2, [r1]; b 1f; msr apsr_nzcvq, r2; 1:", "msr"),
        (f"{TABLE}; ldr r3, [r12, r8]", "not known to stay within"),
        (f"{TABLE}; ldr r3, [r1]; and r3, r3, #3; ldr r3, [r12, r3]", "unaligned"),
    ],
)
def test_what_cannot_be_followed_is_undecided(tmp_path, body, reason):
    entry = written_by_hand(tmp_path, body)
    assert entry["verdict"] == "undecided"
    assert reason in entry["obstacle"]["reason"]


@pytest.mark.parametrize("instead", ["", "\tbge 9f\n\tldr r0, [r5]\n9:\n{branch}"])
def test_a_mishandled_failure_of_the_random_source_is_found(tmp_path, instead):
    manifest = Built(tmp_path, "secand.pini").manifest
    code = tmp_path / manifest.code
    before, call, after = code.read_text().partition("\tbl\tmaskc_rng_fill")
    after, found = re.subn(r"\tbne.*\n", lambda match: instead.format(branch=match[0]), after, count=1)
    assert found
    code.write_text(before + call + after)
    relink(tmp_path, manifest)
    assert check(tmp_path)["verdict"] == "leak"


@pytest.mark.parametrize(("calls", "verdict"), [(1, "proved"), (2, "leak")])
def test_a_later_call_of_the_random_source_may_fail_too(tmp_path, calls, verdict):
    fill = "add r0, sp, #4; mov r1, #0; bl maskc_rng_fill"
    unmask = "ldr r0, [r6]; ldr r1, [r6, #4]; eor r0, r0, r1"
    turn = f"{fill}; cbz r0, 2f; cbz r5, 2f; {unmask}; 2: CLEAR; add r5, r5, #1; cmp r5, #{calls}"
    entry = written_by_hand(tmp_path, f"mov r4, lr; mov r6, r1; mov r5, #0; 1: {turn}; bne 1b; mov lr, r4")
    assert entry["verdict"] == verdict


FILL = "add r0, sp, #4; mov r1, #0; bl maskc_rng_fill"
STASH = "str r7, [sp, #-8]; ldr r2, [r1]; str r2, [sp, #-8]; CLEAR"


@pytest.mark.parametrize(
    ("before", "after", "state"),
    [
        ("", "", None),
        (STASH, "str r7, [sp, #-8]", "the free stack"),
        ("str r7, [sp, #-8]", "ldr r2, [r6]; str r2, [sp, #-8]; CLEAR; str r7, [sp, #-8]", "a word of memory"),
        ("", "ldr lr, [r6]; CLEAR", "lr"),
    ],
)
def test_the_random_source_may_use_the_free_stack_and_lr(tmp_path, before, after, state):
    entry = written_by_hand(tmp_path, f"mov r4, lr; mov r6, r1; {before}; {FILL}; CLEAR; {after}; mov lr, r4")
    assert entry["verdict"] == ("leak" if state else "proved")
    assert not state or state in states_in(entry)


def test_an_edit_that_is_not_linked_gets_no_verdict(maskc, tmp_path):
    maskc("build", "secand.pini", "-o", "out")
    code = tmp_path / "out/secand_pini.S"
    code.write_text(code.read_text().replace("\teor.w", "\torr.w", 1))
    outcome = maskc("verify", "out")
    assert outcome.status == 2
    assert "maskc relink out" in outcome.err


ZERO_TEST = '"cbz %[carrier], 3f\\n\\t"'
DRIVER_FAULTS = {
    "a missing clear": ('"str.w %[zero], [%[slot]]\\n\\t"', ""),
    "only zeros are kept": (ZERO_TEST, ZERO_TEST.replace("cbz", "cbnz")),
    "a branch on a stored mask": (
        '"str.w %[carrier], [%[slot]], #4\\n\\t"',
        f'"str.w %[carrier], [%[slot]], #4\\n\\t" {ZERO_TEST}',
    ),
    "a branch on a mask's value": (ZERO_TEST, '"cmp.w %[carrier], #7; bhi 3f\\n\\t"'),
}


@pytest.mark.parametrize(("old", "new"), DRIVER_FAULTS.values(), ids=DRIVER_FAULTS)
def test_a_fault_in_the_boards_driver_is_found(tmp_path, monkeypatch, old, new):
    shutil.copytree(boards.find_board(boards.DEFAULT_BOARD).folder, tmp_path / "boards" / boards.DEFAULT_BOARD)
    monkeypatch.setattr(boards, "_BOARDS", tmp_path / "boards")
    driver = tmp_path / "boards" / boards.DEFAULT_BOARD / "stm32f4_rng.c"
    driver.write_text(driver.read_text().replace(old, new))
    assert check(Built(tmp_path / "out", "refresh.sni").folder)["random_source"]["verdict"] == "leak"


@pytest.mark.parametrize(
    ("old", "new", "status"), [("\tsub.w\tr", "\tadd.w\tr", 1), ("maskc_hint\t6, 0, 0", "maskc_hint\t6, 0, 1", 0)]
)
def test_an_edited_table_build_is_judged_by_its_code(maskc, tmp_path, old, new, status):
    maskc("build", "a2b.dual_lookup", "-o", "out")
    code = tmp_path / "out/a2b_dual_lookup.S"
    code.write_text(code.read_text().replace(old, new, 1))
    assert maskc("relink", "out").status == 0
    assert maskc("verify", "out").status == status


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("secand.pini", {}),
        ("refresh.sni", {}),
        ("a2b.one_hot", {"bits": 6}),
        ("a2b.dual_lookup", {"bits": 4, "chunk": 2}),
    ],
)
def test_whatever_the_simulator_sees_without_one_clear_the_checker_reports(tmp_path, name, parameters):
    built = Built(tmp_path, name, parameters=parameters)
    manifest = built.manifest
    lines = (tmp_path / manifest.code).read_text().splitlines()
    seen = 0
    for number in [number for number, line in enumerate(lines) if line.endswith("@ clear")]:
        # Without these two, r7 is no zero, and the code is not the same program.
        if "mov.w\tr7, #0" in lines[number] or "mov.w\tr7, #0" in "".join(lines[number - 4 : number]):
            continue
        (tmp_path / manifest.code).write_text("\n".join([*lines[:number], *lines[number + 1 :], ""]))
        relink(tmp_path, manifest)
        if leaking_samples(tmp_path, M4, 3000):
            seen += 1
            assert check(tmp_path, manifest.claim)["verdict"] == "leak", f"line {number + 1}: {lines[number]}"
    assert seen > 0
