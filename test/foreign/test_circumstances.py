"""Leaks that show only for some callers: where they put the arguments, and how many words they draw."""

import pytest

from foreign.elves import GENERATOR, argument, assemble, write_contract

LEAK = "ldr r2, [r5]; ldr r3, [r5, #4]; eor r2, r2, r3"
Y, X = argument("y", "out"), argument("x")


def verdict(maskc, body, *arguments, **keys):
    assemble(body)
    return maskc("verify", *write_contract(*arguments, **keys), "--json").json["verdict"]


@pytest.mark.parametrize(
    ("skips", "expected"),
    [
        ("cmp r4, r5; blo", "leak"),
        ("cmp r4, r5; bhi", "leak"),
        ("cmp sp, r5; blo", "leak"),
        ("tst r5, #4; beq", "leak"),
        ("lsls r0, r5, #28; beq", "leak"),
        ("cmp r4, r5; bne", "proved"),
        ("cmp r5, #0; bne", "proved"),
        ("orr r0, r4, r5; lsls r0, r0, #30; beq", "proved"),
        ("add r0, r5, #8; cmp r5, r0; blo", "proved"),
    ],
)
def test_an_argument_may_start_at_any_word(maskc, skips, expected):
    assert verdict(maskc, f"{skips} 1f; {LEAK}; 1: nop") == expected


@pytest.mark.parametrize(("load", "expected"), [("ldr r6, [r0]", "proved"), ("ldrb r6, [r0]", "leak")])
def test_a_byte_of_the_generator_hides_a_byte(maskc, load, expected):
    body = (
        f"ldr r0, ={GENERATOR}; {load}; CLEAR; ldr r2, [r5]; eor.w r1, r2, r6; CLEAR; mov r6, #0; mov r2, #0; CLEAR; "
        "ldr r3, [r5, #4]; eor.w r0, r1, r3; CLEAR"
    )
    assert verdict(maskc, body, random_register=GENERATOR) == expected


@pytest.mark.parametrize(("count", "holds"), [("ldr r1, [r6]; and r1, r1, #1", False), ("mov r1, #1", True)])
def test_a_fill_of_no_words_overwrites_nothing(maskc, count, holds):
    body = (
        f"ldr r2, [r5]; str r2, [sp, #8]; mov r2, #0; CLEAR; add r0, sp, #8; {count}; bl next; CLEAR; "
        "ldr r2, [r5, #4]; str r2, [sp, #8]"
    )
    arguments = Y, X, argument("p", encoding="public")
    assert (verdict(maskc, body, *arguments, random_fill="next") == "proved") == holds


@pytest.mark.parametrize(("offset", "expected"), [(2, "leak"), (4, "proved")])
def test_an_unaligned_word_has_bytes_of_two(maskc, offset, expected):
    body = (
        "ldr r0, [r6]; cmp r0, #2; blo 1f; mov r0, #1; str r0, [r4]; str r0, [r4, #4]; "
        f"ldr r0, [r4, #{offset}]; cmp r0, #1; beq 1f; {LEAK}; 1: nop"
    )
    arguments = argument("y", "out", "public", count_from="n"), X, argument("n", encoding="public", below=100)
    assert verdict(maskc, body, *arguments) == expected
