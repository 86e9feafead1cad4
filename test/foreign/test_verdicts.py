"""`verify`, `leak` and `bench` on ELF files that maskc did not build."""

import shutil
from pathlib import Path

import pytest
from distributed import LocalCluster

from foreign.elves import GENERATOR, argument, assemble, compile_c, link, write_contract
from support.builds import Built

SHARES = "ldr r0, [r5]; CLEAR; ldr r2, [r5, #4]; CLEAR"  # of x, in r0 and r2
ALU = "and.w r12, r7, r7, lsl #1"  # clears it, but not the flags
TRACES = ("--traces", 1000, "--jobs", 1)


def verdicts(maskc, words):
    return tuple(maskc(*command, *words, "--json").json.get("verdict") for command in (["verify"], ["leak", *TRACES]))


# Each runs on one share and then on the other, with only those two in the named state.
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("ldrsb r1, [r5]", "ldrsh r3, [r5, #4]"),
        ("rev r1, r0", "rbit r3, r2"),
        ("sxth r1, r0", "bfi r3, r2, #0, #32"),
        ("smulbb r1, r0, r0", "smuad r3, r2, r2"),
        ("adc r1, r0, r7", "uqadd8 r3, r2, r7"),
        ("stm r4!, {r0, r7}; sub r4, #8; str r0, [sp, #4]", "strd r2, r7, [sp, #4]"),
        ("cmp r7, #0; it eq; moveq r1, r0", "ite ne; movne r3, r7; moveq r3, r2"),
    ],
)
def test_a_transition_between_shares_is_found_and_a_clear_removes_it(maskc, first, second):
    words, wipe = write_contract(), "str r7, [sp, #4]; CLEAR; cmp r7, #0"
    assemble(f"{SHARES}; mov.w r1, #0; mov.w r3, #0; {first}; {second}")
    assert verdicts(maskc, words) == ("leak", "leak")
    assemble(f"{SHARES}; mov.w r1, #0; mov.w r3, #0; {first}; {wipe}; {second}")
    assert verdicts(maskc, words) == ("proved", "quiet")


@pytest.mark.parametrize(
    "body",
    [
        f"lsrs r1, r0, #1; {ALU}; and r3, r2, #1; {ALU}; adc r3, r3, r7",
        f"lsrs r1, r0, #1; {ALU}; and r3, r2, #1; it cs; eorcs r3, r3, #1",
        f"cmp r0, #0; {ALU}; lsr r3, r2, #31; it lt; eorlt r3, r3, #1",
        f"lsrs r1, r0, #1; {ALU}; tst r7, #1; b 1f; 1: and r3, r2, #1; {ALU}; adc r3, r3, r7",
        f"b 2f; 1: lsrs r1, r0, #1; {ALU}; bx lr; 2: push {{lr}}; bl 1b; pop {{lr}}; and r3, r2, #1; {ALU}; adc r3, r7",
        "ssub8 r1, r0, r7; CLEAR; ssub8 r3, r2, r7",
        "mov r1, r5; ldm r1, {r1, r3}",
    ],
    ids=["adc", "it on C", "it on V", "C past a tst", "C out of a call", "GE", "ldm over its base"],
)
def test_a_share_that_travels_in_the_flags_or_in_a_list_is_followed(maskc, body):
    assemble(f"{SHARES}; mov.w r1, #0; mov.w r3, #0; {body}")
    assert verdicts(maskc, write_contract()) == ("leak", "leak")


def test_an_it_block_on_one_share_is_no_branch(maskc):
    reduce = (
        "ldr r0, [r5, #{0}]; cmp r0, #99; ite hs; subhs r0, #99; addlo r0, #1; str r0, [r4, #{0}]; movs r0, #0; CLEAR"
    )
    assemble(f"{reduce.format(0)}; {reduce.format(4)}")
    words = write_contract(argument("y", "out"), argument("x", bits=8, element_bytes=4), claim="ni")
    assert verdicts(maskc, words) == ("proved", "quiet")


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("cmp r0, #0; bmi 1f; nop; 1:", "decides a branch"),
        ("cmp r0, #0; it mi; ldrmi r1, [sp]", "decides a branch"),
        ("udiv r1, r0, r4", "operand of a division"),
    ],
)
def test_a_time_that_depends_on_a_share_fails(maskc, body, problem):
    assemble(f"{SHARES}; {body}")
    outcome = maskc("verify", *write_contract())
    assert (outcome.status, problem in outcome.out, "(f.s:" in outcome.out) == (1, True, True)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("vmov s0, r0", "'vmov s0, r0' at 0x"),
        ("vpush {s16}; vpop {s16}", "it uses the floating-point unit"),
        ("ldr r1, =0x40020018; str r7, [r1]", "is not known to stay within"),
        ("and r1, r0, #4; str r7, [r4, r1]", "a secret is the address of a store"),
        ("cbz r7, 1f; cmp r7, r7; it ne; 1: movne r1, r0; mov r1, r2", "stopped at"),
    ],
)
def test_what_cannot_be_followed_is_undecided(maskc, body, reason):
    assemble(f"{SHARES}; {body}")
    outcome = maskc("verify", *write_contract())
    assert (outcome.status, reason in outcome.out) == (3, True), outcome.out


SOURCES = {
    "random_word": ("next", "bl next"),
    "random_fill": ("next", "add r0, sp, #4; movs r1, #1; bl next; ldr r0, [sp, #4]"),
    "random_register": (GENERATOR, f"ldr r3, ={GENERATOR}; 1: ldr r0, [r3, #-4]; lsls r0, #31; bpl 1b; ldr r0, [r3]"),
}


@pytest.mark.parametrize("key", SOURCES)
def test_each_source_gives_a_new_mask_every_time(maskc, key):
    """It masks share 0, and adds share 1. Then a second word is added, or the first again."""
    source, draw = SOURCES[key]
    words = write_contract(**{key: source})
    masked = f"{draw}; mov r6, r0; CLEAR; ldr r1, [r5]; eor r1, r6; CLEAR; ldr r2, [r5, #4]; eor r2, r1; CLEAR"
    masked += "; str r2, [r4]; mov.w r0, #0; mov.w r1, #0; mov.w r2, #0; CLEAR"
    assemble(f"{masked}; {draw}; CLEAR; ldr r2, [r4]; eor r2, r0")
    assert verdicts(maskc, words) == ("proved", "quiet")
    figures = maskc("bench", *words, "--json", "--profile").json
    assert figures["random_words"] == 2
    assert figures["profile"]["total"]["cycles"] == figures["cycles"]
    assert maskc("bench", *words, "--json", "--rng-cycles", 120).json["cycles"] == figures["cycles"] + 200
    assemble(f"{masked}; ldr r2, [r4]; eor r2, r6")
    assert verdicts(maskc, words) == ("leak", "leak")


def test_a_fill_may_go_to_a_global_and_wipes_no_stack(maskc):
    words, pool = write_contract(random_fill="next"), ".bss; .balign 4; pool: .space 8"
    draw = "ldr r0, =pool; movs r1, #2; bl next; ldr r3, =pool; ldr r6, [r3, #4]; CLEAR"
    assemble(f"{draw}; ldr r1, [r5]; eor r1, r6; CLEAR; ldr r2, [r5, #4]; eor r2, r1", pool)
    assert verdicts(maskc, words) == ("proved", "quiet")
    below = "ldr r2, [r5, #{}]; str r2, [sp, #-4]; mov.w r2, #0; CLEAR"
    assemble(f"{below.format(0)}; {draw}; {below.format(4)}", pool)
    assert verdicts(maskc, words) == ("leak", "leak")


def test_a_compiler_may_keep_pointers_in_the_scratch_registers_of_the_random_function(maskc):
    compile_c("""
        __attribute__((noinline)) uint32_t next(void) { return *(volatile uint32_t *)0x50060808; }
        void f(uint32_t *y, const uint32_t *x) { uint32_t r = next(); y[0] = x[0] ^ r; }
    """)
    words = write_contract(random_word="next")
    assert verdicts(maskc, words) == ("proved", "quiet")
    assert maskc("bench", *words, "--json").json["random_words"] == 1


def test_what_is_left_behind_is_reported_apart(maskc):
    assemble(f"{SHARES}; str r2, [sp, #8]")
    outcome = maskc("verify", *write_contract())
    assert outcome.status == 0
    (line,) = (line for line in outcome.out.splitlines() if "apart from the claim" in line)
    assert {"r0", "r2", "a word of memory"} <= set(line.split(": ")[1].split(", "))
    for words in "writable globals hold public values", "no register, latch or free word of the stack", "no interrupt":
        assert words in outcome.out


def test_whatever_r0_holds_at_the_end_is_no_failure(maskc):
    """A failure would excuse an input that comes back as it was."""
    assemble("movs r0, #1")
    words = write_contract(argument("x", "inout"), claim="sni")
    assert maskc("verify", *words).status != 0
    assert maskc("verify", *words, "--property", "ni").status == maskc("bench", *words).status == 0


def test_hints_split_a_proof_but_declassify_nothing(maskc, tmp_path):
    shutil.copy(Built(tmp_path / "and", "secand.pini", entry="f", order=3).folder / "firmware.elf", "f.elf")
    arguments = [argument("z", "out"), argument("x"), argument("y")]
    assert maskc("verify", *write_contract(*arguments, order=3, claim="pini", random_fill="maskc_rng_fill")).status == 0

    hints = [(1, 1, 4, "1f"), (5, 1, 0, "2f"), (2, 0, 0, "3f")]
    records = "".join(f".4byte {at.replace('f', 'b')}; .byte {kind}, {reg}; .2byte {n}; " for kind, reg, n, at in hints)
    assemble(f"1: {SHARES}; eor r1, r0, r2; 2: nop; 3: nop", f'.section .maskc.hints,""; {records}')
    assert verdicts(maskc, write_contract()) == ("leak", "leak")


GATE = Path(__file__).parents[2] / "examples/other-code/fixed.S"


@pytest.mark.parametrize(("second", "status"), [("y[i]", 0), ("x[i]", 1)])
def test_a_loop_over_a_gadget_is_split_at_its_calls(maskc, second, status):
    """Each element of the contract is a sharing, whose shares are a row apart."""
    Path("gate.S").write_text(GATE.read_text().replace("#4]", "#4000]").replace("one_share 4", "one_share 4000"))
    Path("f.c").write_text(f"""
        void masked_and(unsigned *, const unsigned *, const unsigned *);
        unsigned random_word(void) {{ return *(volatile unsigned *)0x50060808; }}
        void f(unsigned *z, const unsigned *x, const unsigned *y) {{
          for (int i = 0; i < 1000; ++i) masked_and(&z[i], &x[i], &{second});
        }}
    """)
    link("f.c", "-O2", more=["gate.S"])
    arguments = [
        argument(name, direction, count=1000) for name, direction in zip("zxy", ["out", "in", "in"], strict=True)
    ]
    verdict = maskc("verify", *write_contract(*arguments, random_word="random_word"), "--json", "--time-limit", 10)
    assert verdict.status == status
    assert ("not_split_at" in verdict.json["binary"]["entry"]) == bool(status)


@pytest.mark.parametrize(("between", "wanted"), [("CLEAR", ("proved", "quiet")), ("nop", ("leak", "leak"))])
def test_rows_whose_length_is_an_argument(maskc, tmp_path, between, wanted):
    """Each iteration copies both shares of one element."""
    copy = "ldr r2, [r5, {0}]; str r2, [r4, {0}]; mov.w r2, #0"
    loop = f"{copy.format('r7')}; {between}; {copy.format('r3')}; CLEAR; adds r4, #4; adds r5, #4"
    assemble(f"ldr r6, [r6]; lsls r3, r6, #2; cbz r6, 2f; 1: {loop}; subs r6, #1; bne 1b; 2:")
    rows = argument("y", "out", count_from="n"), argument("x", count_from="n"), argument("n", encoding="public")
    words = write_contract(*rows)
    assert verdicts(maskc, words) == wanted
    cycles = []
    for length in 1, 2, 12:
        (tmp_path / "inputs.json").write_text(f'{{"n": {length}}}')
        cycles.append(maskc("bench", *words, "--inputs", "inputs.json", "--json").json["cycles"])
    assert cycles[2] - cycles[1] == 10 * (cycles[1] - cycles[0]) > 0


@pytest.mark.long
def test_a_cluster_makes_the_same_traces(maskc):
    assemble(f"{SHARES}; bl next; eor r0, r2")
    words = ["leak", *write_contract(random_word="next"), "--traces", 1000, "--json"]
    with LocalCluster(n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None) as own:
        assert maskc(*words, "--scheduler", own.scheduler_address).json["worst"] == maskc(*words).json["worst"]


def test_order_0_has_only_its_time_checked(maskc):
    for body, status in ("eor r0, r0, #1", 3), ("cbz r0, 1f; nop; 1:", 1):
        assemble(f"ldr r0, [r5]; {body}")
        outcome = maskc("verify", *write_contract(order=0))
        assert (outcome.status, "constant time" in outcome.out) == (status, True)


def test_code_and_variables_in_one_segment(maskc):
    Path("f.c").write_text("unsigned calls; void f(unsigned *y, const unsigned *x) { y[0] = x[0] + ++calls; }")
    link("f.c", "-O2", more=["-Wl,-N,--no-warn-rwx-segments"])
    words = write_contract()
    assert verdicts(maskc, words) == ("proved", "quiet")
    assert maskc("bench", *words).status == 0


def test_it_has_no_floor_even_with_hints(maskc):
    assemble('1: movs r0, #0; .pushsection .maskc.hints,"",%progbits; .4byte 1b, 6; .popsection')
    assert maskc("bench", *write_contract(), "--json").json["floor_cycles"] is None
