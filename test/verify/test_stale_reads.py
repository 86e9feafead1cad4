"""Stale reads and old destinations: the checker and the simulator each see them, and nothing else."""

import pytest

from maskc.leakage_model import resolve_model
from support.leaks import leaking_samples
from verify.by_hand import check, states_in, written_by_hand

CLEAN = "and.w r3, r7, r7, lsl #1; and.w r3, r7, r7; str r7, [sp]; ldr r7, [sp]; adds.w r3, r7, r7"


def probe(lines):
    """r0 and r2 are the shares of x[0], r6 is a mask, r7 is zero, and r1 points to x."""
    zeroed = "; ".join(f"mov.w r{number}, #0; {CLEAN}" for number in (0, 2, 4, 5, 6))
    loads = f"ldr r6, [r1, #4]; {CLEAN}; ldr r0, [r1]; {CLEAN}; ldr r2, [r1, #8]; {CLEAN}"
    start = "push {r5, r6}; sub sp, #16; str r7, [sp, #8]; str r7, [sp, #12]"
    return f"{start}; {zeroed}; {loads}; {lines}; {CLEAN}; {zeroed}; add sp, #16; pop {{r5, r6}}"


def simulated_states(folder, model):
    return {sample.site.state for sample in leaking_samples(folder, resolve_model(model), 600)}


@pytest.mark.parametrize(
    ("lines", "state"),
    [
        ("eor.w r2, r6, r2; and.w r0, r0, r2; eor.w r0, r7, r0", "read_port_b"),
        ("mov.w r2, #0; eor.w r4, r2, r7; eor.w r5, r0, r7", "read_port_a"),
        ("and.w r2, r0, r7; eor.w r4, r2, r7", "read_port_a"),  # against the writer's own operand
        ("ldr r2, [sp, #8]; mov.w r4, r2; mov.w r5, r0", "read_port_b"),
        ("mov.w r2, #0; str r2, [sp, #8]; str r0, [sp, #12]; str r7, [sp, #12]", "read_port_b"),
        ("mov.w r2, sp; ldr r4, [r2, #8]; eor.w r5, r0, r7", "read_port_a"),
        ("push {r5, r7}; pop {r1, r2}; eor.w r4, r2, r7; eor.w r5, r0, r7", "read_port_a"),
        ("and.w r4, r7, r0; movw r2, #1", "latch_b"),
        ("and.w r4, r7, r0; movt r2, #1", "latch_b"),
        ("and.w r4, r0, r7; ubfx r2, r7, #0, #4", "latch_a"),
    ],
)
def test_a_leak(tmp_path, lines, state):
    entry = written_by_hand(tmp_path, probe(lines), count=2)
    assert (entry["verdict"], state in states_in(entry)) == ("leak", True)
    assert state in simulated_states(tmp_path, "m4")


@pytest.mark.parametrize(
    "lines",
    [
        "nop",
        "str r0, [sp, #8]; str r7, [sp, #12]; str r2, [sp, #12]; str r7, [sp, #8]; str r7, [sp, #12]",
        "mov.w r2, #0; nop; eor.w r4, r2, r7; eor.w r5, r0, r7",  # it is stale for one instruction
        "mov.w r2, #0; eor.w r4, r2, r7; nop; eor.w r5, r0, r7",  # a port keeps nothing
        "mov.w r2, #0; eor.w r4, r2, r7; eor.w r5, r7, r0",  # the other port
        "mov.w r2, #0; b 1f; nop; 1: eor.w r4, r2, r7; eor.w r5, r0, r7",
        "push {r5, r7}; pop {r2, r3}; eor.w r4, r2, r7; eor.w r5, r0, r7",  # not the last of the list
        "and.w r4, r7, r0; mov.w r2, #1",
        "and.w r4, r0, r7; uxtb r2, r7",
    ],
)
def test_no_leak(tmp_path, lines):
    assert written_by_hand(tmp_path, probe(lines), count=2)["verdict"] == "proved"
    assert not simulated_states(tmp_path, "m4")


@pytest.mark.parametrize(("width", "states"), [("n", {"read_port_a"}), ("w", set())])
def test_only_strict_reads_the_destination_of_a_narrow_move(tmp_path, width, states):
    assert written_by_hand(tmp_path, probe(f"mov.{width} r0, r7; mov.{width} r2, r7"), count=2)["verdict"] == "proved"
    assert not simulated_states(tmp_path, "m4")
    assert states_in(check(tmp_path, model=resolve_model("strict"))["entry"]) == states
    assert simulated_states(tmp_path, "strict") == states


# r4 is public and unknown, since it is the caller's.
UNKNOWN = "ldr r4, [sp, #56]; cmp r4, #0"


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [
        (f"{UNKNOWN}; beq 1f; nop; mov.w r2, #0; b 2f; 1: mov.w r2, #0; 2: tst r2, #0; tst r0, #0", "leak"),
        (f"{UNKNOWN}; beq 1f; nop; mov.w r2, #0; b 2f; 1: mov.w r2, #0; nop; 2: tst r2, #0; tst r0, #0", "proved"),
        (f"{UNKNOWN}; mov.w r2, #0; 1: tst r2, #0; tst r0, #0; {CLEAN}; subs r4, #1; bne 1b", "leak"),
        (f"mov.w r2, #0; {UNKNOWN}; 1: tst r2, #0; tst r0, #0; {CLEAN}; subs r4, #1; bne 1b", "proved"),
    ],
)
def test_a_stale_value_survives_where_paths_join(tmp_path, lines, verdict):
    entry = written_by_hand(tmp_path, probe(lines), count=2)
    assert (entry["verdict"], states_in(entry)) == (verdict, {"read_port_a"} if verdict == "leak" else set())


@pytest.mark.parametrize(("between", "states"), [("", {"read_port_a"}), ("nop; ", set())])
def test_a_stale_value_of_a_leaf_that_has_ended(tmp_path, between, states):
    leaf = "hint 1, 0, 4; mvn.w r2, r2; mov.w r2, #0; hint 2, 0, 0"
    entry = written_by_hand(tmp_path, probe(f"{leaf}; {between}eor.w r4, r2, r7; eor.w r5, r0, r7"), count=2)
    assert states_in(entry) == states
