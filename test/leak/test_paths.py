"""`maskc leak` on code whose path depends on its inputs."""

import json

import pytest

from firmware.handwritten import build, thumb, words
from maskc.errors import MaskcError
from maskc.leak.coverage import cover, gaps_of_seed
from support.sources import marked_line, write_source

FEW = "--traces", 300
UNMASK = "ldr r2, [r0]; ldr r3, [r0, #4]; eor.w r2, r2, r3"
SHARE = "ldr r12, [r0]; ldr r12, [r1]"


def by_hand(folder, body):
    """x is at r0, and three public words are at r1. The label 9 is the end."""
    arguments = [words("x", "in", shares=2), words("p", "in", count=3)]
    build(folder, thumb(f"{body}; 9: mov.w r0, #0; bx lr; nop; .ltorg"), arguments)
    return folder


def source(folder, condition, before="pass"):
    return write_source(
        folder,
        f"""
        @gadget(claims=PINI)
        def f(x: Annotated[Shares, Bool(8)], p: Int, q: Int) -> Annotated[Shares, Bool(8)]:
            {before}
            v = Variable(x)
            with when({condition}):
                v.value = Shares([x[0] ^ x[1], 0])  # here
            return v.value
        """,
    )


@pytest.mark.parametrize(
    ("condition", "before"),
    [
        ("p == 0xDEADBEEF", "pass"),
        ("(p >> 9) & 0xFFF == 0x5A5", "pass"),
        ("(p == 70001) & (q == 90002)", "pass"),
        ("p ^ q == 12345", "pass"),
        ("q == 777", "require(p == 123456, 7)"),
    ],
)
def test_a_leak_on_a_rare_path_is_found(maskc, tmp_path, condition, before):
    outcome = maskc("leak", source(tmp_path, condition, before), *FEW)
    assert outcome.status == 1
    assert "on the path of p = " in outcome.out


HASHED = "(p * p * p + q * q * p) ^ (p * q >> 7) == 0x12345677"


def test_code_that_no_input_reaches_is_named_also_in_an_export(maskc, tmp_path):
    path = source(tmp_path, HASHED)
    outcome = maskc("leak", path, *FEW, "--json", "-o", "o", "--export")
    assert (outcome.status, outcome.json["control"]["leaks"]) == (3, True)
    assert marked_line(path) in {gap["line"] for gap in outcome.json["uncovered"] if gap["never_ran"]}
    again = maskc("leak", "--from", "o/traces.npy")
    assert (again.status, f"{path.name}:{marked_line(path)}" in again.out) == (3, True)


SQUARE = "ldr r2, [r1]; mul r2, r2, r2; cmp r2, #2"  # which no square equals
GAPS = {
    "a branch that skips a clear": f"{SQUARE}; beq 1f; nop; 1:",
    "a leak before a failure": f"{SQUARE}; bne 9f; {UNMASK}; mov.w r0, #1; bx lr",
    "a leak on a call that fails": f"ldr r2, [r1]; cmp r2, #5; bne 9f; {UNMASK}; mov.w r0, #1; bx lr",
    "a rare value of a share": "ldr r2, [r0]; cmp r2, #77; bne 9f; nop",
    "a flag that a branch sets": "ldr r2, [r1]; mov r3, #0; cbz r2, 1f; mov r3, #1; 1: cmp r3, #2; bne 9f; nop",
    "an index": "ldr r2, [r1]; and r2, #4; push {r4, r5}; str r0, [sp, r2]; pop {r4, r5}; cmp r4, #1; bne 9f; nop",
    "an instruction that is not modelled": f"{SQUARE}; bne 9f; udiv r2, r2, r2",
    "a computed jump": "ldr r2, [r1]; and r2, r2, #0; ldr r3, =9f+1; add r3, r2; bx r3; nop",
}
NO_GAPS = {
    "a failure that no input reaches": f"{SQUARE}; bne 9f; mvn r0, #3; str r1, [sp, #-4]; bx lr",
    "a failure after a public computation": "ldr r2, [r1]; cmp r2, #5; bne 9f; ldr r3, [r1, #4]; orr r0, r3, #1; bx lr",
    "a check of a pointer": "tst r0, #3; beq 9f; mvn r0, #4; bx lr",
    "dead code": f"mov.w r2, #1; cmp r2, #1; beq 9f; {UNMASK}",
    "a huge bound": "ldr r2, [r1]; lsr r2, r2, #2; ldr r3, [r1, #4]; cmp r3, #1; bne 9f; 1: subs r2, #1; bpl 1b",
    "the last word": "ldr r2, [r1, #8]; ldr r3, =0x12345678; cmp r3, r2; bne 9f; nop",
}


@pytest.mark.parametrize("name", GAPS | NO_GAPS)
def test_what_counts_as_a_gap(tmp_path, name):
    assert bool(cover(by_hand(tmp_path, (GAPS | NO_GAPS)[name]), 0).gaps) == (name in GAPS)


def test_a_path_that_a_public_input_decides_is_constant_time_for_any_seed(maskc, tmp_path):
    body = "v = Variable(x)\n    for _ in loop(p & 15):\n        v.value ^= 1\n    return v.value"
    maskc("build", write_source(tmp_path, f"@gadget()\ndef f(x: B, p: Int) -> B:\n    {body}"), "-o", "built")
    for seed in range(3):
        outcome = maskc("leak", "built", *FEW, "--seed", seed, "--json")
        counts = [path["public_inputs"]["p"][0] & 15 for path in outcome.json["paths"]]
        assert (outcome.status, min(counts), max(counts) > 1) == (0, 0, True)
    assert "2 paths with 300 simulated traces each, enough to cover the code" in maskc("leak", "built", *FEW).out
    assert gaps_of_seed(tmp_path / "built", 0), "a capture follows one of them"


def test_an_index_is_tried_until_it_is_in_range(maskc, tmp_path):
    text = "@gadget()\ndef f(x: Annotated[Array[Secret], ArrayOf(UInt(8), 5)], p: Int) -> Byte:\n    return x[p - 1000]"
    outcome = maskc("leak", write_source(tmp_path, f"Byte = Annotated[Secret, UInt(8)]\n{text}"), *FEW, "--json")
    assert outcome.status == 0
    assert 1000 <= outcome.json["paths"][0]["public_inputs"]["p"][0] < 1005


def test_without_a_call_that_succeeds_there_is_no_verdict(tmp_path):
    with pytest.raises(MaskcError, match="no call succeeded") as caught:
        cover(by_hand(tmp_path, f"{SQUARE}; beq 9f; mov.w r0, #7; bx lr"), 0)
    assert (caught.value.status, "returned 7" in str(caught.value)) == (3, True)


def test_a_fault_on_a_rare_path_names_its_inputs(tmp_path):
    with pytest.raises(MaskcError, match=r"faulted.*\n.*'p' was \[2, 2, 2\]"):
        cover(by_hand(tmp_path, "ldr r2, [r1]; cmp r2, #2; bne 9f; ldr r2, [r2]"), 0)


def test_the_control_may_leak_on_any_path_and_the_export_holds_the_leak(maskc, tmp_path):
    idle = "ldr r2, [r1]; cmp r2, #1; beq 1f; " + "nop; " * 9 + "b 9f; 1: "
    assert maskc("leak", by_hand(tmp_path / "quiet", idle + SHARE), *FEW).status == 0
    assert maskc("leak", by_hand(tmp_path / "leaky", idle + UNMASK), *FEW, "-o", "o", "--export").status == 1
    assert maskc("leak", "--from", "o/traces.npy").status == 1
    assert json.loads((tmp_path / "o/traces.json").read_text())["format"] == 1
