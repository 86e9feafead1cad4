"""Cycle counts of short programs, worked out by hand from the timing rules."""

import pytest

from firmware.handwritten import build, thumb, words
from maskc.binary.emulator import Emulator

# r0 points to four words and r1 to a zero. The closing `bx lr` adds 1: its refill is the caller's.
PROGRAMS = {
    "arithmetic": ("adds r2, #1; mul r2, r3, r2; umull r2, r3, r2, r3; uadd16 r2, r2, r3", 1 + 1 + 1 + 1),
    "division": ("udiv r2, r2, r3; sdiv r2, r2, r3", 7 + 7),
    "lone load": ("ldr r2, [r0]", 2),
    "run of loads": ("ldr r2, [r0]; ldrh r3, [r0, #4]; ldrb r12, [r0, #8]", 2 + 1 + 1),
    "load feeds an address": ("ldr r2, [r1]; ldr r3, [r0, r2]", 2 + 2),
    "write-back does not stall": ("ldr r2, [r0], #4; ldr r3, [r0], #4", 2 + 1),
    "stores": ("str r2, [r0]; str r3, [r0, #4]", 1 + 1),
    "store with a register offset": ("movs r2, #4; nop; str r3, [r0, r2]", 1 + 1 + 2),
    "store behind a load": ("movs r2, #4; ldr r3, [r0]; str r3, [r0, r2]", 1 + 2 + 1),
    "load behind a store": ("str r2, [r0]; ldr r3, [r0]", 1 + 2),
    "fresh load address": ("adds r0, #4; ldr r2, [r0]", 1 + 3),
    "fresh store address": ("adds r0, #4; str r2, [r0]", 1 + 2),
    "fresh store data": ("adds r2, #4; str r2, [r0]", 1 + 1),
    "multiple": ("push {r4-r6}; ldm r0, {r4-r6}; stm r0!, {r4, r5}; pop {r4-r6}", 4 + 4 + 3 + 4),
    "double": ("ldrd r2, r3, [r0]; strd r2, r3, [r0, #8]", 3 + 3),
    "folded it": ("cmp r0, #0; it eq; addeq r2, r3", 1 + 0 + 1),
    "it behind a wide instruction": ("cmp.w r0, #0; it eq; addeq r2, r3", 1 + 1 + 1),
    "skipped load": ("cmp r0, #0; it eq; ldreq r2, [r0]", 1 + 0 + 2),
    "branch not taken": ("cbz r0, 1f; nop; 1: nop", 1 + 1 + 1),
    "branch to aligned code": ("b 1f; nop; 1: nop.w", 2 + 1),
    "branch to unaligned wide code": ("b 1f; nop; nop; 1: nop.w", 3 + 1),
    "loop": ("movs r2, #5; 1: subs r2, #1; bne 1b", 1 + 5 * 1 + 4 * 2 + 1),
    "long loop": ("movw r2, #50000; lsls r2, #1; 1: subs r2, #1; bne 1b", 2 + 100_000 + 99_999 * 2 + 1),
    "return by register": ("mov r3, lr; bl 1f; bx r3; 1: ", 1 + 2 + 2 + 1),
    "return by load": ("mov r3, lr; bl 1f; mov lr, r3; b 2f; 1: push {lr}; pop {pc}; 2:", 1 + 2 + 2 + 5 + 1 + 2),
    "code across pages": (".rept 3000; ldr r2, [r0]; .endr", 2 + 2999),
}


@pytest.mark.parametrize(("code", "cycles"), PROGRAMS.values(), ids=PROGRAMS)
def test_cycles(tmp_path, code, cycles):
    build(tmp_path, thumb(f"{code}; bx lr"), [words("y", "out", 4), words("zero", "in")])
    assert Emulator(tmp_path).call({"zero": [[0]]}, lambda _: None).cycles == cycles + 1


def test_a_fill_costs_its_call_and_ten_cycles_a_word(tmp_path):
    build(tmp_path, thumb("push {r4, lr}; movs r1, #3; bl maskc_rng_fill; pop {r4, pc}"), [words("y", "out", 3)])
    call = Emulator(tmp_path, price=10).call({}, lambda count: bytes(4 * count))
    assert call.cycles == 3 + 1 + 2 + 3 * 10 + 3 + 3
