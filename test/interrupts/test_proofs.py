"""`verify` proves that interrupts are masked as the manifest states, and fails code where they are not."""

import re
import shutil
from dataclasses import replace

import pytest

from foreign.elves import assemble, write_contract
from interrupts.stretches import timed
from maskc.firmware.boards import DEFAULT_BOARD, find_board
from maskc.manifest import Manifest
from support.builds import Built
from support.sources import write_source
from verify.by_hand import M4, check, edit, link_by_hand

EXPOSED = "is there when an interrupt may be taken"
TOO_LONG = "interrupts stay masked for longer than the manifest states"
NOT_RESTORED = "it returns without the caller's PRIMASK"
ENABLED = "interrupts may be enabled, even if the caller has masked them"
WORDS = {
    "GUARD": "mrs r12, msp; cmp r12, #0; beq 9f",
    "MASK": "mrs r12, primask; str r12, [sp, #4]; cpsid i; CLEAR",
    "RESTORE": "ldr r12, [sp, #4]; msr primask, r12",
    "WINDOW": "ldr r12, [sp, #4]; msr primask, r12; isb; cpsid i",
    "FIRST": "ldr r2, [r1]",
    "SECOND": "ldr r2, [r1, #4]",
    "WORK": "; ".join(["nop"] * 60),
}


def by_hand(folder, body, cycles=100):
    """It has a public word at r4."""
    link_by_hand(folder, re.sub("|".join(WORDS), lambda word: WORDS[word[0]], f"{body}; 9: nop"), publics=1)
    return stating(folder, cycles)


def stating(folder, cycles):
    replace(Manifest.read(folder), interrupts="masked", interrupt_latency=cycles, masked_cycles=cycles).write(folder)
    return check(folder)["entry"]


def faults(entry):
    return {(finding["state"], finding["problem"]) for finding in entry["findings"]}


@pytest.mark.parametrize(
    "body",
    [
        "GUARD; MASK; FIRST; CLEAR; WINDOW; CLEAR; SECOND; CLEAR; RESTORE",
        "GUARD; MASK; WORK; WINDOW; WORK; RESTORE",
        "GUARD; MASK; WORK; RESTORE; nop; nop; cpsid i; WORK; RESTORE",
        "GUARD; ldr r4, [r4]; MASK; 1: WORK; WINDOW; subs r4, #1; bne 1b; RESTORE",
        "GUARD; MASK; FIRST; CLEAR; ldr r12, [sp, #4]; cmp r12, #0; bne 9f; cpsie i",
        "ldr r4, [r4]; 1: WORK; subs r4, #1; bne 1b",
    ],
)
def test_sound_code_is_proved(tmp_path, body):
    assert by_hand(tmp_path, body)["verdict"] == "proved"


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("GUARD; FIRST", ("r2", EXPOSED)),
        ("GUARD; MASK; FIRST; str r7, [sp]; ldr r7, [sp]; WINDOW; CLEAR; RESTORE", ("r2", EXPOSED)),
        ("GUARD; MASK; ldr r4, [r1]; CLEAR; WINDOW; mov.w r4, #0; RESTORE", ("r4", EXPOSED)),
        ("GUARD; MASK; FIRST; mul r2, r2, r7; mov.w r2, #0; WINDOW; CLEAR; RESTORE", ("multiplier_a", EXPOSED)),
        ("GUARD; MASK; FIRST; uadd8 r2, r2, r2; CLEAR; WINDOW; uadd8 r7, r7, r7; RESTORE", ("the flags GE", EXPOSED)),
        ("GUARD; MASK; CLEAR; WINDOW; FIRST; CLEAR; RESTORE", ("load_latch", "meet")),
        (
            "GUARD; MASK; FIRST; str r7, [sp, #-8]; str r2, [sp, #-8]; CLEAR; WINDOW; str r7, [sp, #-8]; RESTORE",
            ("the free stack", EXPOSED),
        ),
        (
            "GUARD; str r7, [sp, #-8]; MASK; FIRST; str r2, [sp, #-8]; str r7, [sp, #-8]; CLEAR; RESTORE",
            ("a word of memory", "meet"),
        ),
        (
            "MASK; FIRST; CLEAR; RESTORE",
            ("r2", "is there when the caller is unprivileged, and cannot mask interrupts"),
        ),
        ("GUARD; MASK; FIRST; CLEAR", ("PRIMASK", NOT_RESTORED)),
        ("GUARD; MASK; ldr r4, [r4]; cmp r4, #77; beq 9f; RESTORE", ("PRIMASK", NOT_RESTORED)),
        ("GUARD; cpsid i; MASK; RESTORE", ("PRIMASK", NOT_RESTORED)),
        ("GUARD; MASK; cpsie i", ("PRIMASK", ENABLED)),
        ("GUARD; MASK; msr primask, r7", ("PRIMASK", ENABLED)),
        ("GUARD; MASK; WORK; WORK; RESTORE", ("PRIMASK", TOO_LONG)),
        ("GUARD; MASK; WORK; RESTORE; nop; cpsid i; WORK; RESTORE", ("PRIMASK", TOO_LONG)),
        ("GUARD; ldr r4, [r4]; MASK; WORK; cmp r4, #5; beq 1f; WINDOW; 1: WORK; RESTORE", ("PRIMASK", TOO_LONG)),
        ("GUARD; ldr r4, [r4]; MASK; 1: subs r4, #1; bne 1b; RESTORE", ("PRIMASK", TOO_LONG)),
    ],
)
def test_a_fault_is_found(tmp_path, body, fault):
    entry = by_hand(tmp_path, body)
    assert entry["verdict"] == "leak"
    assert fault in faults(entry)


@pytest.mark.parametrize(
    "loop",
    [
        "mov.w r4, #20; 1: ldr r3, [sp]; ldr r3, [sp]; add r3, sp, #0; str r7, [r3]; subs r4, #1; bne 1b",
        "movw r4, #9000; 1: nop; ldr r3, [sp]; subs r4, #1; bne 1b",
        "movw r4, #40; 1: movw r3, #700; 2: subs r3, #1; bne 2b; subs r4, #1; bne 1b",
        "movw r4, #3; 1: WORK; WINDOW; movw r3, #7000; 2: nop; subs r3, #1; bne 2b; subs r4, #1; bne 1b",
    ],
)
def test_the_bound_is_that_of_the_emulator(tmp_path, loop):
    """The emulator leaves out the `cpsid` itself."""
    assert by_hand(tmp_path, f"GUARD; MASK; {loop}; RESTORE", 10**6)["verdict"] == "proved"
    cycles = timed(tmp_path)[0] + 1
    assert stating(tmp_path, cycles)["verdict"] == "proved"
    assert faults(stating(tmp_path, cycles - 1)) == {("PRIMASK", TOO_LONG)}


def test_a_window_that_is_too_short_counts_as_masked(tmp_path):
    """The divisions alone take 70 cycles."""
    body = f"GUARD; MASK; {'RESTORE; udiv r3, r7, r7; cpsid i; ' * 10}RESTORE"
    assert faults(by_hand(tmp_path, body, 70)) == {("PRIMASK", TOO_LONG)}
    assert stating(tmp_path, 130)["verdict"] == "proved"


def test_an_interrupt_stores_the_flags_whatever_the_model_says(tmp_path):
    model = tmp_path / "own.toml"
    model.write_text(M4.read_text().partition("[state.flags]")[0].replace('"m4"', '"own"'))
    by_hand(tmp_path, "GUARD; MASK; FIRST; cmp r2, #0; CLEAR; WINDOW; cmp r7, #0; RESTORE")
    assert faults(check(tmp_path, model=model)["entry"]) == {("the flags", EXPOSED)}


def test_an_invariant_counts_every_iteration(tmp_path):
    body = "GUARD; ldr r4, [r4]; ubfx r4, r4, #0, #20; add r4, #1; MASK; .p2align 2; 1: subs r4, #1; bne 1b; RESTORE"
    assert by_hand(tmp_path, body, 3 * 2**20 + 20)["verdict"] == "proved"
    assert stating(tmp_path, 3 * 2**20)["verdict"] != "proved"


def once(pattern, replacement):
    return lambda text: re.sub(pattern, replacement, text, count=1)


@pytest.mark.parametrize(
    ("change", "order", "message"),
    [
        (once(r"\tcpsid\ti\n", ""), 1, EXPOSED),
        (once(r"\tmov.w\tr(8|9|10|11), #0\t@ clear\n(?=(\t(maskc_hint|\.|mov).*\n)*\tmsr)", ""), 1, EXPOSED),
        (once(r"\tcpsid\ti\n", "\\g<0>" + "\tudiv r7, r7, r7\n" * 8), 1, TOO_LONG),
        (once(r"\tbl\tmaskc_rng_fill\n", r"\g<0>\tcpsid\ti\n"), 1, NOT_RESTORED),
        (once(r"\tbl\tmaskc_rng_fill\n", r"\tcpsid\ti\n\g<0>"), 1, "called without the caller's PRIMASK"),
        (once(r"\tmrs\tr12, msp", "\tmov.w\tr12, #1"), 1, "the caller is unprivileged"),
        (once(r"\tcpsid\ti\n", ""), 0, "FAILED, it does not mask interrupts as its manifest states"),
    ],
    ids=["no cpsid", "secret in a window", "long stretch", "failure", "fill", "privilege", "order 0"],
)
def test_an_edit_fails_verify(maskc, tmp_path, change, order, message):
    edit(Built(tmp_path / "out", "secand.pini", order=order, parameters={"count": 8}, interrupt_latency=150), change)
    outcome = maskc("verify", "out")
    assert outcome.status == 1
    assert message in outcome.out


def test_a_small_edit_does_not(tmp_path):
    edit(Built(tmp_path, "secand.pini"), once(r"\tcpsid\ti\n", r"\g<0>\tnop\n\tnop\n"))
    assert check(tmp_path)["verdict"] == "proved"


@pytest.mark.parametrize(("interrupts", "is_assumed"), [("masked", False), ("allowed", True)])
def test_only_unmasked_code_assumes_that_no_interrupt_is_taken(maskc, interrupts, is_assumed):
    outcome = maskc("verify", "secand.pini", "--interrupts", interrupts)
    assert outcome.status == 0
    assert ("assumes: no interrupt is taken" in outcome.out) == is_assumed
    assert ("no interrupt finds a secret" in outcome.out) != is_assumed
    assert ("no NMI" in outcome.out) != is_assumed


@pytest.mark.parametrize(
    ("body", "is_assumed"),
    [
        ("mrs r6, primask; cpsid i; ldr r12, [r5]; CLEAR; msr primask, r6", False),
        ("mrs r6, primask; cpsid i; ldr r12, [r5]; msr primask, r6; CLEAR", True),
        ("mrs r6, primask; ldr r12, [r5]; cpsid i; CLEAR; msr primask, r6", True),
        ("cpsid i; ldr r12, [r5]", True),
    ],
)
def test_so_does_only_foreign_code_that_does_not_mask(maskc, body, is_assumed):
    assemble(body)
    outcome = maskc("verify", *write_contract())
    assert outcome.status == 0
    assert ("assumes: no interrupt is taken" in outcome.out) == is_assumed


def on_a_board_with(maskc, tmp_path, changes, *options):
    """The verdict with these changes to the STM32F4's driver."""
    driver = shutil.copytree(find_board(DEFAULT_BOARD).folder, tmp_path / "board") / "stm32f4_rng.c"
    for pattern, replacement in changes.items():
        text, count = re.subn(pattern, replacement, driver.read_text())
        assert count
        driver.write_text(text)
    return maskc("verify", "refresh.sni", "--board", "board/", *options)


def before(line, instructions):
    """A change that puts these before a line of the driver's assembly."""
    return {re.escape(f'"{line}'): lambda found: f'"{instructions};" {found[0]}'}


ON_THE_STACK = {"polls, public_word;": "polls, public_word[2];"}
IN_A_VARIABLE = {"polls, public_word;": "polls; static uint32_t public_word[2];"}
COPY = before("str.w %[zero], [%[slot]]", "str.w %[zero], [%[public_word], #4]; str.w %[carrier], [%[public_word], #4]")
WIPE = "str.w %[zero], [%[public_word], #4]"
LOOK = before("subs.w %[count]", f"ldr.w %[polls], [%[public_word], #4]; and.w %[polls], %[zero], %[zero]; {WIPE}")
# The path that loses the saved PRIMASK is the third to reach the loop.
LOSE = "ldr %[polls], [%[rng]]; cmp %[polls], #1; beq 8f; cmp %[polls], #2; beq 7f; b 7f"
RESTORE_IN_C = r'__asm__ volatile\("msr primask, %0".*'


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({r"2:\\tcpsid i": "2:"}, EXPOSED),
        ({r"  return 1;": r"mask_interrupts(); \g<0>"}, NOT_RESTORED),
        ({RESTORE_IN_C: '(void)primask; __asm__ volatile("cpsie i");'}, ENABLED),
        ({r"  maskc_rng_start_clock\(\);\n(.*mask_interrupts.*\n)": r"\1maskc_rng_start_clock();"}, TOO_LONG),
        (ON_THE_STACK | COPY | LOOK, EXPOSED),
        (IN_A_VARIABLE | COPY | LOOK, EXPOSED),
        (ON_THE_STACK | COPY, EXPOSED),
        (IN_A_VARIABLE | COPY, "is left there on return"),
        (before(".p2align 2", f"{LOSE}; 8: mov %[primask], #0; 7: b 5f; 5: nop"), NOT_RESTORED),
    ],
    ids=["no cpsid", "error path", "cpsie", "waits while masked", "copy", "static copy", "left", "kept", "lost"],
)
def test_a_fault_in_the_boards_driver_is_found(maskc, tmp_path, changes, message):
    outcome = on_a_board_with(maskc, tmp_path, changes)
    assert outcome.status == 1
    assert message in outcome.out.partition("in maskc_rng_fill:")[2]


def test_a_driver_may_keep_a_copy_while_it_masks(maskc, tmp_path):
    changes = IN_A_VARIABLE | COPY | before("str.w %[zero], [%[public_word]]", WIPE)
    assert on_a_board_with(maskc, tmp_path, changes).status == 0


def test_a_driver_may_count_in_lr(maskc, tmp_path):
    changes = (
        before(".p2align 2", "mov lr, #0")
        | before("subs.w %[count]", "add lr, #1")
        | {'"cc", "memory"': r'\g<0>, "lr"'}
    )
    assert on_a_board_with(maskc, tmp_path, changes).status == 0


def test_a_driver_with_endless_states_is_undecided(maskc, tmp_path):
    """Each iteration has the caller's PRIMASK in one more word of memory."""
    loop = "mov %[polls], #0x10000000; 8: str %[primask], [%[polls]], #4; ldr %[carrier], [%[rng]]; cbz %[carrier], 7f"
    outcome = on_a_board_with(maskc, tmp_path, before(".p2align 2", f"{loop}; b 8b; 7: nop"), "--time-limit", 0.3)
    assert outcome.status == 3
    assert "the time limit was reached" in outcome.out.partition("maskc_rng_fill")[2]


def test_a_driver_may_test_the_callers_primask(maskc, tmp_path):
    outcome = on_a_board_with(maskc, tmp_path, {RESTORE_IN_C: 'if (!primask) __asm__ volatile("cpsie i");'})
    assert outcome.status == 0
    assert "its words never meet, and no interrupt finds one" in outcome.out


def test_a_driver_that_never_masks_is_an_assumption(maskc, tmp_path):
    changes = {r"cpsid i": "", r"msr primask, %(0|\[primask\])": "", r"mrs (\S+), primask": r"mov \1, #0"}
    outcome = on_a_board_with(maskc, tmp_path, changes)
    assert outcome.status == 0
    assert "maskc_rng_fill keeps its words from interrupt handlers; it was not shown to" in outcome.out


def test_a_window_that_only_a_branch_fills_is_long_enough(maskc, tmp_path):
    source = """
        Row = lambda way: Annotated[Array[Secret], ArrayOf(Bool(32), 4, way)]
        @gadget(claims=PINI)
        def f(z: Row("inout"), x: Row("in")) -> None:
            z[0] = x[0] & x[1]
            with when(declassify(z[0]) & 1):
                z[1] = x[2] & x[3]
            for i in range(4):
                z[i] ^= x[i]
    """
    assert maskc("verify", write_source(tmp_path, source)).status == 0
