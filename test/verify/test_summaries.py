"""Leaks that a join of paths or an invariant could hide. Each stands beside the same code without the leak."""

import pytest

from verify.by_hand import TRUSTED, written_by_hand

LEAK = "ldr r2, [r1]; ldr r2, [r1, #4]; CLEAR"


def verdict(folder, body, **options):
    return written_by_hand(folder, body, seconds=1, **options)["verdict"]


def test_a_leaf_that_stays_open_round_a_loop_is_proved_in_each_iteration(tmp_path):
    def looping(offset):
        def leaf(offset):
            return (
                f"ldr r2, [r1]; ldr r7, [sp]; ldr r3, [r1, #{offset}]; ldr r7, [sp]; eor.w r12, r2, r3; "
                "and.w r7, r7, r7, lsl #1; CLEAR"
            )

        return (
            f"mov r4, #0; hint 1, 0, 4; {leaf(4)}; 1: hint 2, 0, 0; nop; cmp r4, #60; beq 9f; cmp r4, r8; beq 9f; "
            f"add r4, #1; hint 1, 0, 4; cmp r4, #50; beq 3f; {leaf(4)}; b 1b; nop; 3: {leaf(offset)}; b 1b; nop; 9: nop"
        )

    assert verdict(tmp_path, looping(4), count=2, property_="pini") == "proved"
    assert verdict(tmp_path, looping(8), count=2, property_="pini") == "leak"
    assert verdict(tmp_path, looping(8).replace("cmp r4, #60; beq 9f; ", ""), count=2, property_="pini") != "proved"


@pytest.mark.parametrize(("first", "holds"), [(60, False), (99, True)])
def test_a_mask_that_one_side_of_a_branch_spends_is_spent(tmp_path, first, holds):
    rows = (0, 4)
    copy = "; ".join(f"ldr r2, [r5, #{at}]; str r7, [r4, #{at}]; str r2, [r4, #{at}]; CLEAR" for at in rows)
    masking = "; ".join(
        f"ldr r2, [r4, #{at}]; eor.w r3, r2, r6; hint 3, 3, {share}; str r7, [r4, #{at}]; str r3, [r4, #{at}]; CLEAR"
        for share, at in enumerate(rows)
    )
    refresh = f"hint 1, 0, 3; ldr r6, [r8]; CLEAR; {masking}; mov.w r6, #0; CLEAR; hint 2, 0, 0; nop"
    wipe = "add r8, sp, #32; mov r9, #0; 7: str r7, [r8, r9, lsl #2]; add r9, #1; cmp r9, #64; blo 7b"
    saved = "{r5, r6, r8, r9, r11, lr}"
    body = (
        f"push {saved}; sub sp, #320; str r7, [sp]; mov r4, r0; mov r5, r1; {wipe}; "
        "add r0, sp, #32; mov r1, #64; bl maskc_rng_fill; mov r1, #0; CLEAR; cmp r0, #0; bne 8f; "
        f"add r8, sp, #32; mov r9, #0; 1: {copy}; ldr r6, [r8]; mov.w r6, #0; CLEAR; "
        f"and r3, r9, #31; lsr r3, r11, r3; tst r3, #1; beq 2f; cmp r9, #{first}; blo 2f; "
        f"{refresh}; 2: nop; {refresh}; "
        f"add r8, #4; add r9, #1; cmp r9, #64; blo 1b; 8: {wipe}; add sp, #320; pop {saved}"
    )
    assert (verdict(tmp_path, body, property_="sni") == "proved") == holds


@pytest.mark.parametrize(("iteration", "expected"), [(50, "undecided"), (5000, "proved")])
def test_a_leaf_that_stopped_a_try_at_an_invariant_stops_the_next_try(tmp_path, iteration, expected):
    opens = "hint 1, 0, 4; ldr r2, [r1]; and r2, r2, r2, lsr #1; hint 5, 2, 0; nop; CLEAR; hint 2, 0, 0; nop"
    body = (
        f"mov r4, #0; 1: movw r3, #{iteration}; cmp r4, r3; bne 2f; {opens}; 2: nop; "
        "add r4, #1; movw r3, #4000; cmp r4, r3; blo 1b"
    )
    assert verdict(tmp_path, body, origin=TRUSTED, property_="pini") == expected


@pytest.mark.parametrize(("offset", "expected"), [(4, "leak"), (16, "leak"), (20, "proved")])
def test_a_store_reaches_what_either_path_has_loaded(tmp_path, offset, expected):
    zero = "; ".join(f"str r7, [sp, #{at}]" for at in range(4, 24, 4))
    load = "add r3, sp, #4; ldr r2, [r3, r4, lsl #2]"
    body = (
        f"{zero}; and r4, r8, #3; cmp r4, #2; blo 1f; {load}; b 2f; nop; 1: {load}; 2: nop; "
        f"ldr r2, [r1]; str r2, [sp, #{offset}]; CLEAR; {load}; ldr r2, [r1, #4]; CLEAR; {zero}"
    )
    assert verdict(tmp_path, body) == expected


@pytest.mark.parametrize(("least", "expected"), [(0x0180_0000, "leak"), (0x0200_0000, "proved")])
def test_a_word_has_the_bytes_of_both_stores(tmp_path, least, expected):
    body = (
        "and r4, r8, #3; add r4, sp, r4, lsl #2; mvn r2, #0xff000000; str r2, [r4, #4]; mov r2, #1; strb r2, [r4, #7]; "
        f"ldr r2, [r4, #4]; cmp r2, #{least}; blo 1f; {LEAK}; 1: nop"
    )
    assert verdict(tmp_path, body) == expected


@pytest.mark.parametrize(("offset", "expected"), [(4, "leak"), (0, "proved")])
def test_a_narrow_store_shows_the_neighbour_of_either_path(tmp_path, offset, expected):
    body = (
        "str r7, [r0]; cmp r8, #0; beq 1f; ldr r2, [r1]; strb r2, [r0]; CLEAR; b 2f; nop; "
        f"1: ldr r2, [r1, #{offset}]; strb r2, [r0]; CLEAR; 2: nop; "
        "ldr r2, [r1]; ldr r7, [sp]; str r7, [sp]; strb r2, [r0, #1]; str r7, [sp]; CLEAR; str r7, [r0]"
    )
    assert verdict(tmp_path, body) == expected
