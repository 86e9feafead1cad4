"""The emulator reports what a gadget did, and refuses what none may do."""

import random

import pytest

from firmware.handwritten import (
    SIX_ARGUMENTS_INPUTS,
    SIX_ARGUMENTS_OUTPUTS,
    build,
    build_refresh,
    build_six_arguments,
    random_sharing,
    thumb,
    words,
)
from maskc.binary.machine import EmulationError
from maskc.errors import MaskcError
from maskc.manifest import FIRMWARE
from support.emulation import Emulator


def zeros(count):
    return bytes(4 * count)


def emulate(folder, code, **options):
    """A gadget with three words to write at r0 and one to read at r1."""
    build(folder, thumb(code), [words("y", "out", 3), words("x", "in")])
    return Emulator(folder, **options)


def test_the_fill_supplies_the_masks(tmp_path):
    build_refresh(tmp_path, 2)
    masks = iter([b"\x0f\0\0\0", b"\0\0\0\xf0"])
    call = Emulator(tmp_path).call({"x": [[1, 2], [3, 4]]}, lambda _: next(masks))
    assert (call.status, call.random_words) == (0, 2)
    assert call.outputs == {"y": [[0xE, 0xF000_0002], [0xC, 0xF000_0004]]}
    assert call.memory["x"] == b"\1\0\0\0\2\0\0\0\3\0\0\0\4\0\0\0"
    assert call.clobbered == []


def test_a_failed_fill_reaches_the_gadget(tmp_path):
    build_refresh(tmp_path, 50)
    call = Emulator(tmp_path).call({"x": [[1] * 50] * 2}, lambda _: None)
    assert (call.status, call.random_words, call.outputs) == (-1, 0, {"y": [[0] * 50] * 2})


def test_arguments_past_the_fourth_go_on_the_stack(tmp_path):
    build_six_arguments(tmp_path)
    assert Emulator(tmp_path).call(SIX_ARGUMENTS_INPUTS, zeros).outputs == SIX_ARGUMENTS_OUTPUTS


def test_an_output_starts_as_junk_or_as_given(tmp_path):
    emulator = emulate(tmp_path, "bx lr")
    assert emulator.call({"x": [[0]], "y": [[7, 8, 9]]}, zeros).outputs == {"y": [[7, 8, 9]]}
    first, second = (emulator.call({"x": [[0]]}, zeros).outputs["y"][0] for _ in range(2))
    assert len({0, 7, 8, 9, *first, *second}) == 10


def test_the_fill_destroys_scratch_registers_and_flags(tmp_path):
    emulator = emulate(
        tmp_path,
        """push {r4, lr}; mov r4, r0; movs r1, #1; movs r2, #2; movs r3, #3; mov r12, r3
        mrs r1, apsr; str r1, [r4, #4]; mov.w r1, #1; bl maskc_rng_fill
        mrs r0, apsr; str r0, [r4, #8]; pop {r4, pc}""",
    )
    call = emulator.call({"x": [[0]]}, zeros)
    _, flags_before, flags_after = call.outputs["y"][0]
    assert (flags_before ^ flags_after) >> 28 == 0b1111
    assert all(call.registers_after[name] > 3 for name in ("r1", "r2", "r3", "r12"))


def test_registers_and_stack_show_what_was_left_behind(tmp_path):
    emulator = emulate(tmp_path, "ldr r2, [r1]; str r2, [sp, #-12]; mov r5, r6; bx lr")
    call = emulator.call({"x": [[0x1234_56A5]]}, zeros)
    assert call.registers_after["r2"] == 0x1234_56A5
    assert call.clobbered == ["r5"]
    assert call.stack_bytes == 12
    assert call.stack[:4] == b"\xa5\x56\x34\x12"


def test_the_path_shows_a_secret_branch_even_at_equal_cost(tmp_path):
    emulator = emulate(tmp_path, "ldr r2, [r1]; cbz r2, 1f; nop; bx lr; 1: bx lr")
    zero, one, two = (emulator.call({"x": [[secret]]}, zeros) for secret in range(3))
    assert zero.cycles == one.cycles
    assert zero.path_digest != one.path_digest == two.path_digest


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("str r2, [r0, #12]", "stray write"),
        ("strb r2, [r0, #-1]", "stray write"),
        ("ldr r2, [r0, #10]", "stray read"),
        ("ldr r2, [r1, #-4]", "stray read"),
        ("ldm r0, {r2, r3, r4, r5}", "stray read"),
        ("str r2, [sp]", "stray write"),
        ("movs r2, #0; ldr r2, [r2]", "stray read"),
        ("ldr r2, =maskc_bss_end; ldr r2, [r2]", "stray read"),
        ("mov r2, pc; str r2, [r2]", "write to read-only"),
        ("adds r0, #1; bx r0", "stray jump"),
        ("udf #0", "faulted"),
        ("1: push {r0-r7}; b 1b", "stray write"),
        ("push {r4, lr}; movs r1, #4; bl maskc_rng_fill", "no aligned buffer of 4 words"),
        ("push {lr}; movs r1, #1; bl maskc_rng_fill", "not a multiple of 8"),
    ],
)
def test_misbehaviour_is_an_error(tmp_path, code, message):
    with pytest.raises(EmulationError, match=message):
        emulate(tmp_path, f"{code}; bx lr").call({"x": [[0]]}, zeros)


def test_a_run_that_does_not_end_is_an_error(tmp_path):
    with pytest.raises(EmulationError, match="did not return"):
        emulate(tmp_path, "b .", timeout=0.2).call({"x": [[0]]}, zeros)


def test_arguments_may_take_megabytes(tmp_path):
    count = 1 << 20
    copy = f"mov r2, #{count // 64}; 1: .rept 32; ldm r1!, {{r3, r12}}; stm r0!, {{r3, r12}}; .endr; subs r2, #1"
    manifest = build(tmp_path, thumb(f"{copy}; bne 1b; bx lr"), [words("y", "out", count), words("x", "in", count)])
    _, rows = random_sharing(manifest.arguments[1])
    assert Emulator(tmp_path).call({"x": rows}, random.Random(0).randbytes).outputs == {"y": rows}


@pytest.mark.parametrize("size", [0, 10, 200])
def test_a_cut_off_firmware_is_bad_input(tmp_path, size):
    build(tmp_path, thumb("bx lr"))
    (tmp_path / FIRMWARE).write_bytes((tmp_path / FIRMWARE).read_bytes()[:size])
    with pytest.raises(MaskcError, match="cannot read the firmware"):
        Emulator(tmp_path)
