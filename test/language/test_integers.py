"""A public integer means what it does in Python, or is refused."""

import operator

import pytest

from support.builds import TARGETS, Built
from support.plain_sources import outcome_of, refusal_of, write_gadget

WORDS = [0, 1, 7, 31, 32, 33, 63, 64, 255, 256, 2**31 - 1, 2**31, 2**32 - 1]
X, W, R = 0xB5, 0xFEDCBA9876543210, 3000
EVERYTHING = "(x: S, w: W, r: R, b: B, q: Q, p: Int) -> None"
HELPERS = """
@gadget()
def scale(r: R, by: Int) -> R:
    return r * by
"""


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("w ^ select(p & 1, 2**63, 1)  # here", "does not fit a public value"),
        ("Variable(2**32)  # here", "does not fit a public value"),
        ("p + 2**40  # here", "does not fit a public value"),
        ("p ^ -(2**32) - 1  # here", "does not fit a public value"),
        ("scale(r, 2**32 + 1)  # here", "does not fit a public value"),
        ("array(Public(32), 1)[0] = 2**32  # here", "does not fit a public value"),
        ("with when(2**32):  # here\n    pass", "does not fit a public value"),
        ("w & ~(1 << (p & 7))  # here", "'~(1 << (p & 7))' may be negative, but a secret of 64 bits"),
        ("w + (p + 1)  # here", "'p + 1' may be 2^32 or more, but a secret of 64 bits"),
        ("for i in loop(33):\n    w ^ 1 << i  # here", "may be 2^32 or more"),
        ("w.resize(33) - p * 2  # here", "a secret of 33 bits"),
        ("w.shares() ^ ~p  # here", "a secret of 64 bits"),
        ("w.shares()[0] + -p  # here", "a secret of 64 bits"),
        ("Secret(p - 1, UInt(64))  # here", "may be negative"),
        ("w ^ (p * p & 2**40 - 1)  # here", "may be 2^32 or more"),
        ("r * select(p & 1, -17, 17)  # here", "may be negative, but a residue"),
        ("r + ((p & 7) - 3)  # here", "a residue"),
        ("q * (p * 3)  # here", "a residue"),
        ("q[0] + -p  # here", "a residue"),
        ("embed(p - 1, ModQ(3329))  # here", "a residue"),
        ("t = array(Public(32), 2)\nfor i in loop(2):\n    r * t[0]  # here\n    t[0] = -1044", "a residue"),
        ("v = Variable(0)\nfor i in loop(p & 7):\n    v.value -= 1\nr * v.value  # here", "a residue"),
        ("x ^ (p + p) >> 25  # here", "comes from a number that may be 2^32 or more, but a secret of 8 bits"),
        ("x ^ -(p & 7) >> 28  # here", "comes from a number that may be negative"),
        ("x < p + 1  # here", "but a comparison"),
        ("x == (p & 7) - 1  # here", "but a comparison"),
        ("b[0].mulhi(p + 1)  # here", "mulhi()"),
        ("b[0].mulhi(-1)  # here", "from 0 to 2^32 - 1"),
        ("(p & 7) - 3 < 2  # here", "may be negative, but a comparison"),
        ("for i in loop(-2, 2):\n    i >= 1  # here", "may be negative, but a comparison"),
        ("~p == 0  # here", "may be negative, but a comparison"),
        ("x >> -(p & 7)  # here", "may be negative, but a shift"),
        ("x >> (p * 9 >> 29)  # here", "but a shift"),
        ("r * table(range(64))[p * 20159 >> 26]  # here", "but an index"),
        ("for i in loop(3):\n    for j in loop(3):\n        i - j < 1  # here", "may be negative, but a comparison"),
        ("array(Public(8), 1)[0] = 300  # here", "does not fit a public value of 8 bits"),
        ("for i in loop(8 - p):  # here\n    pass", "may be negative, but a loop"),
        ("array(UInt(8), 4)[-(p & 1) >> 30]  # here", "but an index"),
        ("b[0] << b[0]  # here", "amount & 31"),
    ],
)
def test_what_32_bits_would_get_wrong_is_refused(body, words, tmp_path):
    assert words in refusal_of(write_gadget(tmp_path, EVERYTHING, body, before=HELPERS)).message


def test_a_negative_argument_is_refused_where_a_residue_takes_it(tmp_path):
    helper = HELPERS.replace("r * by", "r * by  # here")
    error = refusal_of(write_gadget(tmp_path, "(r: R) -> R", "return scale(r, -1044)", before=helper))
    (place, _), (_, advice) = error.notes
    assert place.line == error.place.line + 4
    assert "% q" in advice


@pytest.mark.parametrize(
    "comparison",
    [
        *("x == -1", "x != -1", "x == 256", "256 != x", "r == -1", "r == 3329", "x < 0", "x <= -1", "x > 255"),
        *("x >= 256", "x > -1", "x >= -128", "r > 3328", "p < 0", "p == -1", "p > 2**32 - 1", "0 > x"),
    ],
)
def test_a_comparison_that_its_constant_decides_is_refused(comparison, tmp_path):
    assert "is from 0 to" in refusal_of(write_gadget(tmp_path, EVERYTHING, f"{comparison}  # here")).message


@pytest.mark.parametrize("comparison", ["x < 256", "x >= 0", "x <= 255", "x > 254", "x >= 255", "x < 1", "x <= 0"])
def test_a_comparison_at_the_edge_of_the_range_is_right(comparison, tmp_path):
    built = Built(tmp_path / "out", f"{write_gadget(tmp_path, '(x: S) -> Bit', f'return {comparison}')}:f")
    for x in 0, 1, 254, 255:
        assert built.compute({"x": [x]}) == {"out": [eval(comparison)]}


RIGHT = {
    "S": [
        "x >> p",
        "x << p",
        "x ^ 1 << (p & 63)",
        "x ^ 0xF0F0F0F0 >> p",
        "x + -(p & 15) * 3 - ~p",
        "x ^ (p + p) >> 24",
        "x ^ (~p >> 4 & 15)",
        "x ^ ((p & 7) - 1 == 2)",
    ],
    "W": ["w ^ (p + 1 & 0xFFFFFFFF)", "w + ((p & 7) - 3 + 3)", "w ^ (p & 2**40 - 1)", "w & p & ~3", "w - (p >> 1) * 2"],
    "R": ["r * ((p & 255) * 4096 + 3329 - 17)", "r + p", "r - (p * p & 0xFFFF)", "r * -1044"],
}


@pytest.mark.parametrize("target", ["hardened", "host-c"])
@pytest.mark.parametrize("kind", RIGHT)
def test_the_rest_has_pythons_value(kind, target, tmp_path):
    expressions, modulus = RIGHT[kind], {"S": 2**8, "W": 2**64, "R": 3329}[kind]
    signature = f"(x: S, w: W, r: R, p: Int) -> tuple[{', '.join([kind] * len(expressions))}]"
    built = TARGETS[target](
        tmp_path / "out", f"{write_gadget(tmp_path, signature, 'return ' + ', '.join(expressions))}:f"
    )
    for p in WORDS:
        # Python would take gigabytes for the longest shifts, and all from 300 on give the same.
        names = [{"x": X, "w": W, "r": R, "p": min(p, 300) if text == "x << p" else p} for text in expressions]
        expected = {f"out{at}": [eval(text, names[at]) % modulus] for at, text in enumerate(expressions)}
        assert outcome_of(built, x=X, w=W, r=R, p=p) == (0, expected), p


@pytest.mark.parametrize("shift", [operator.lshift, operator.rshift])
def test_sharings_words_and_public_values_shift_to_zero(shift, tmp_path):
    sign = "<<" if shift is operator.lshift else ">>"
    body = f"return b {sign} p, sharewise(lambda word: word {sign} p, b), 0x12345678 {sign} p"
    built = Built(tmp_path / "out", f"{write_gadget(tmp_path, '(b: B, p: Int) -> tuple[B, B, Int]', body)}:f")
    for p in WORDS:
        byte, word = shift(X, min(p, 64)) % 256, shift(0x12345678, min(p, 64)) % 2**32
        assert outcome_of(built, b=X, p=p) == (0, {"out0": [byte], "out1": [byte], "out2": [word]})


def test_a_word_is_shifted_by_one_that_is_shown_to_be_small(tmp_path):
    path = write_gadget(tmp_path, "(b: B) -> B", "return Shares([b[0] >> (b[0] & 3)])")
    assert outcome_of(Built(tmp_path / "out", f"{path}:f", order=0), b=0xF2) == (0, {"out": [0xF2 >> 2]})


@pytest.mark.parametrize(
    ("body", "options"),
    [
        ("require(p < 100)\nreturn r * (p + 1)", ""),
        ("return r * (p + 1)", "below=lambda: {'p': 100}"),
        ("v = Variable(1)\nfor i in loop(100):\n    with when(i < p):\n        v.value += 1\nreturn r * v.value", ""),
        ("v = Variable(r)\nfor i in loop(p):\n    with when(p - i < 1000):\n        v.value += r\nreturn v.value", ""),
        ("v = Variable(1)\nfor i in loop(p):\n    v.value += 1\nreturn r * v.value", ""),
        ("v = Variable(r)\nwith when(p > 0):\n    v.value = r * (p - 1) + r + r\nreturn v.value", ""),
    ],
)
def test_conditions_show_that_a_value_fits(body, options, tmp_path):
    built = Built(tmp_path / "out", f"{write_gadget(tmp_path, '(r: R, p: Int) -> R', body, options=options)}:f")
    for p in 0, 1, 99:
        assert outcome_of(built, r=R, p=p) == (0, {"out": [R * (p + 1) % 3329]})


@pytest.mark.parametrize("target", ["hardened", "host-c"])
@pytest.mark.parametrize(
    "bounds", ["p, p + 3", "p, 8", "(p & 7) - 2", "(p & 7) - 4, 2", "p, p + (p & 7)", "4 - p, 8 - p", "p & 3, p >> 29"]
)
def test_a_loop_counts_as_range_does(bounds, target, tmp_path):
    body = f"v = Variable(x)\nfor i in loop({bounds}):\n    v.value = v.value * 3 + i\nreturn v.value"
    built = TARGETS[target](tmp_path / "out", f"{write_gadget(tmp_path, '(x: S, p: Int) -> S', body)}:f")
    for p in [*WORDS, 2**31 - 2]:
        expected = X
        for i in eval(f"range({bounds})"):
            expected = (expected * 3 + i) % 256
        assert outcome_of(built, x=X, p=p) == (0, {"out": [expected]}), p


@pytest.mark.parametrize("bound", ["p", "p - 1"])
def test_a_bound_that_a_counter_cannot_reach_fails_the_call(bound, tmp_path):
    body = f"v = Variable(x)\nfor i in loop({bound}):\n    v.value ^= 1\nreturn v.value"
    built = Built(tmp_path / "out", f"{write_gadget(tmp_path, '(x: S, p: Int) -> S', body)}:f")
    for p in 0, 1, 2:
        assert outcome_of(built, x=0, p=p) == (0, {"out": [len(range(eval(bound))) % 2]})
    for p in 2**30 + 1, 2**31 + 5, 2**32 - 1:
        assert outcome_of(built, x=1, p=p) == (-4, {"out": [0]})


@pytest.mark.parametrize(
    "body",
    [
        "for i in loop(p - 8 * (p >> 3)):\n    v.value += 1",
        "for i in loop(8):\n    with when(i < p - (p >> 3 << 3)):\n        v.value += 1",
        "left = Variable(p)\nfor i in loop(p >> 3):\n    left.value -= 8\nfor i in loop(left.value):\n    v.value += 1",
        "at = Variable(0)\nfor i in loop(20):\n    with when(p - at.value >= 8):\n        at.value += 8\n"
        "v.value += p - at.value",
    ],
)
def test_the_tail_of_a_message_needs_no_proof_that_it_is_not_negative(body, tmp_path):
    path = write_gadget(tmp_path, "(x: S, p: Int) -> S", f"v = Variable(x)\n{body}\nreturn v.value")
    built = Built(tmp_path / "out", f"{path}:f", harden="none")
    for p in 0, 7, 8, 21, 100:
        assert outcome_of(built, x=0, p=p) == (0, {"out": [p % 8]})
