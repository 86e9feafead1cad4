"""Branches, indices and loop bounds that depend on public inputs, in the binary."""

import textwrap

import pytest

from support.sources import write_source
from verify.by_hand import states_in, written_by_hand

TYPES = """
Row = Annotated[Array, ArrayOf(Bool(32), 16, "inout")]
Bytes = Annotated[Array, ArrayOf(Bool(8), 16, "inout")]
Out = Annotated[Array, ArrayOf(Bool(8), 100, "out")]
"""
PROGRAMS = {
    "if": """
        def f(x: B, y: B, n: Int) -> B:
            v = Variable(x)
            for i in loop(100):
                with when((n >> (i & 31)) & 1):
                    v.value = secand(v.value, y)
                with otherwise():
                    v.value = v.value ^ y
            return v.value""",
    "an output that may not be written": """
        def f(out: Out, x: B, n: Int) -> None:
            for i in loop(100):
                with when(i < n):
                    out[i] = x""",
    "index": """
        def f(row: Row, n: Int) -> None:
            for i in loop(100):
                row[(n + i) & 15] = secand(row[(n >> 4) & 15], row[(n & 7) + 2])""",
    "narrow index": """
        def f(row: Bytes, n: Int) -> None:
            for i in loop(100):
                row[(n + i) & 15] = secand(row[(n >> 4) & 15], row[(n & 7) + 2])""",
    "bound": """
        def f(row: Row, n: Int) -> None:
            for i in loop(n & 15):
                row[i] = secand(row[i], row[15])""",
    "a new bound in each round": """
        def f(row: Row, n: Int) -> None:
            for i in loop(100):
                for j in loop((n >> (i & 15)) & 3):
                    row[j] = secand(row[j], row[15])""",
}


def verify(maskc, tmp_path, program):
    source = write_source(tmp_path, f"{TYPES}@gadget(claims=PINI){textwrap.dedent(program)}")
    return maskc("verify", source, "--order", 2, "--json").json


@pytest.mark.parametrize("name", PROGRAMS)
def test_public_choices_are_decided(maskc, tmp_path, name):
    assert verify(maskc, tmp_path, PROGRAMS[name])["binary"]["verdict"] == "proved"


def test_a_loop_without_a_bound_is_proved(maskc, tmp_path):
    program = """
        def f(x: B, y: B, n: Int) -> B:
            v = Variable(x)
            for i in loop(n):
                v.value = v.value.rotl(1) ^ y
            return v.value"""
    verdict = verify(maskc, tmp_path, program)
    assert (verdict["source"]["verdict"], verdict["binary"]["verdict"]) == ("proved", "proved")


# r8 is public, and not known.
def either(one, other):
    return f"cmp r8, #0; beq 5f; {one}; b 6f; nop; 5: {other}; 6: nop"


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize(
    ("one", "other", "then", "state"),
    [
        ("ldr r2, [r1]", "mov r2, #0", "ldr r7, [sp]; ldr r2, [r1, #4]", "r2"),
        ("ldr r2, [r1]", "ldr r2, [r1, #4]", "ldr r7, [sp]; ldr r2, [r1, #4]", "r2"),
        ("ldr r2, [r1]", "ldr r7, [sp]", "ldr r3, [r1, #4]", "load_latch"),
        (
            "ldr r2, [r1]; str r7, [sp, #4]; str r2, [sp, #4]; CLEAR",
            "str r7, [sp, #4]",
            "ldr r2, [r1, #4]; str r2, [sp, #4]; CLEAR; str r7, [sp, #4]",
            "a word of memory",
        ),
        ("ldrb r2, [r1]; str r7, [sp, #4]; strb r2, [sp, #5]; CLEAR", "str r7, [sp, #4]", "nop", "a word of memory"),
        ("ldr r2, [r1]; str r7, [r0, #4]; str r2, [r0, #4]", "nop", "nop", "a word of memory"),
        ("mov r4, #0", "mov r4, #1", "cbz r4, 1f; ldr r2, [r1]; ldr r3, [r1, #4]; 1:", "load_latch"),
        ("cmp r7, #0", "cmp r7, #1", "beq 1f; ldr r2, [r1]; ldr r3, [r1, #4]; 1:", "load_latch"),
        ("ldr r2, [r1]; cmp r2, #0", "cmp r7, #0", "beq 1f; nop; 1:", "the flags"),
    ],
)
def test_a_fault_on_one_side_survives_the_join(tmp_path, one, other, then, state, swap):
    entry = written_by_hand(tmp_path, f"{either(other, one) if swap else either(one, other)}; {then}", property_="pini")
    assert entry["verdict"] == "leak"
    assert state in states_in(entry) or any(part["verdict"] == "leak" for part in entry["parts"])


def test_what_only_a_join_makes_look_faulty_is_proved(tmp_path):
    rows = either("mov r4, r0; mov r6, r1", "add r4, r0, #4; add r6, r1, #4")
    assert written_by_hand(tmp_path, f"{rows}; ldr r2, [r6]; str r7, [r4]; str r2, [r4]")["verdict"] == "proved"


@pytest.mark.parametrize(("mask", "verdict"), [(3, "proved"), (7, "leak")])
def test_an_index_that_can_reach_the_next_row(tmp_path, mask, verdict):
    body = f"and r4, r8, #{mask}; add r4, r1, r4, lsl #2; ldr r2, [r1]; ldr r2, [r4]"
    assert written_by_hand(tmp_path, body, count=4)["verdict"] == verdict


@pytest.mark.parametrize(
    ("mask", "first", "verdict"), [(3, 0, "proved"), (3, 16, "leak"), (7, 0, "leak"), (15, 0, "undecided")]
)
def test_an_index_inside_a_leaf(tmp_path, mask, first, verdict):
    loads = f"ldr r2, [r1, #{first}]; ldr r2, [r1, r4, lsl #2]"
    body = f"and r4, r8, #{mask}; hint 1, 0, 4; {loads}; hint 2, 0, 0; nop"
    assert written_by_hand(tmp_path, body, count=4, property_="pini")["verdict"] == verdict


@pytest.mark.parametrize(("mask", "verdict"), [(3, "proved"), (7, "leak")])
def test_a_bound_that_can_reach_the_next_row(tmp_path, mask, verdict):
    body = f"and r4, r8, #{mask}; cbz r4, 2f; 1: ldr r2, [r1], #4; subs r4, r4, #1; bne 1b; 2: nop"
    assert written_by_hand(tmp_path, body, count=4)["verdict"] == verdict
