"""The floor of small programs, counted by hand from the timing rules of docs/performance.md."""

import pytest

from firmware.handwritten import build, thumb
from maskc.binary.floor import floor_of
from maskc.binary.measure import priced_emulator, typical_call
from maskc.firmware.boards import find_board

MARKS = "".join(
    f'.macro {name}\n9999: .pushsection .maskc.hints,"",%progbits\n.4byte 9999b, {kind}\n.popsection\n.endm\n'
    for name, kind in (("domain", 4), ("clear", 6), ("spill", 8), ("source", 9))
)


def built(folder, code, **fields):
    build(folder, MARKS + thumb(f"domain; {code}"), **fields)
    return folder


def cycles_and_floor(folder, price=None):
    emulator = priced_emulator(folder, price)
    call = typical_call(emulator)
    return call.cycles, floor_of(emulator, call)


COUNTED = {
    "a load pairs with no spill": (
        "movs r0, #0; spill; str r0, [sp, #-4]; spill; ldr r1, [sp, #-4]; ldr r2, [sp, #-8]; bx lr",
        1 + 1 + 2 + 1 + 1,
        1 + 2 + 1,
    ),
    "a clear hid the wait for an address": (
        "movs r0, #0; sub r1, sp, #4; clear; movs r2, #0; ldr r3, [r1]; bx lr",
        1 + 1 + 1 + 2 + 1,
        1 + 1 + 3 + 1,
    ),
    "loads pair up, also where the emulator cuts a block": (
        "movs r0, #0; .rept 700; ldr r1, [sp, #-4]; clear; movs r2, #0; .endr; bx lr",
        1 + 700 * (2 + 1) + 1,
        1 + 2 + 699 + 1,
    ),
    "a loop keeps its jumps": (
        "movs r0, #5; 1: clear; movs r2, #0; subs r0, #1; bne 1b; bx lr",
        1 + 5 * 3 + 4 + 1,
        1 + 5 * 2 + 4 + 1,
    ),
    "what has no mark stays": ("movs r0, #0; nop; str r0, [sp, #-4]; bx lr", 4, 4),
}


@pytest.mark.parametrize("name", COUNTED)
def test_clears_and_spills_are_left_out(tmp_path, name):
    code, cycles, floor = COUNTED[name]
    assert cycles_and_floor(built(tmp_path, code)) == (cycles, floor)


def test_a_read_keeps_its_poll_and_loses_its_padding_and_its_wait(tmp_path):
    read = (
        "source; nop; source; ldr r0, [r3, #4]; source; subs r0, #1; source; bne {0}1f; {0}0: source; ldr r1, [r3, #8]"
    )
    wait = "{0}1: ldr r0, [r3, #4]; subs r0, #1; bne {0}1b; b {0}0b"
    parts = [read.format(1), read.format(2), "bx lr", wait.format(1), wait.format(2)]
    generator = find_board("stm32f4-discovery").generator
    built(
        tmp_path,
        f"movw r3, #0x800; movt r3, #0x5006; movs r1, #0; {'; '.join(parts)}",
        rng="inline",
        generator=generator,
    )
    counts, floors = zip(*(cycles_and_floor(tmp_path, price) for price in (0, 50, "24mhz", "168mhz")), strict=True)
    assert set(floors) == {3 + (2 + 1 + 1 + 2) + (1 + 1 + 1 + 2) + 1}
    assert counts[:2] == (18, 18 + 2 * 50)
    assert 20 < counts[2] < 140 < counts[3]


def test_the_driver_keeps_its_instructions_and_a_flat_price_is_waiting(tmp_path):
    built(
        tmp_path, "push {r4, lr}; sub sp, #80; mov r0, sp; movs r1, #20; bl maskc_rng_fill; add sp, #80; pop {r4, pc}"
    )
    unhurried, floor = cycles_and_floor(tmp_path, "24mhz")
    assert floor == unhurried, "at this clock each poll of the driver finds its word"
    hurried, floor = cycles_and_floor(tmp_path, "168mhz")
    assert floor == unhurried < 20 * 140 < hurried
    own = 3 + 1 + 1 + 1 + 2 + 3 + 1 + 3
    assert cycles_and_floor(tmp_path, 7) == (own + 20 * 7, own)
