"""The AND gates that the compiler chooses: what they draw, and that the program keeps its claim."""

import pytest

from plain.test_explain import source
from support.sources import write_source

FOLD = "all_ = Variable(x[0])\nfor i in loop(3):\n    all_.value = all_.value & y[i]\nreturn all_.value.resize(8)"
WORDS = "Annotated[Array[Secret], ArrayOf(UInt(32), 3)]"


@pytest.mark.parametrize(
    ("order", "claim", "head", "body", "isw", "words"),
    [
        (2, "PINI", "(x: U, y: U) -> U", "return x & (x ^ y)", 0, 2),
        (3, "PINI", "(x: U, y: U) -> U", "return x & (x ^ y)", 0, 5),
        (2, "SNI", "(x: U, y: U) -> U", "return x | refresh(y)", 0, 3 + 2 + 3),
        (2, "SNI", "(x: U, y: U) -> U", "return ~(x & y)", 1, 3),
        (2, "SNI", "(x: U, y: U) -> U", "return x & (x ^ y)", 0, 2 + 3),
        (4, "PINI", "(x: U, y: U) -> U", "return x & y & refresh(x)", 1, 3 * 10),
        (4, "NI", f"(x: {WORDS}, y: {WORDS}) -> U", FOLD, 1, 3 * 10),
    ],
)
def test_the_cheapest_gate_that_keeps_the_claim(maskc, tmp_path, order, claim, head, body, isw, words):
    path = source(tmp_path, head, body, f"claims={claim}, sliced=False")
    decisions = maskc("build", path, "--order", order, "-o", "out", "--explain", "--json").json["explanation"]
    assert sum(decision["text"].startswith("chose an ISW gate") for decision in decisions) == isw
    assert maskc("bench", "out", "--json").json["random_words"] == words
    verdict = maskc("verify", "out", "--json").json
    assert (verdict["verdict"], verdict["binary"]["verdict"]) == ("proved", "proved")


def test_a_share_that_is_spilled_inside_a_pini_gate_is_no_origin_of_its_result(maskc, tmp_path):
    path = write_source(
        tmp_path,
        """
        S = Annotated[Secret, UInt(8)]

        @gadget(claims=SNI)
        def f(x: S, y: S, z: S) -> S:
            return ((x + y) & z) ^ (x & (y >> 1))
        """,
    )
    assert maskc("verify", path, "--order", 2, "--json").json["verdict"] == "proved"


@pytest.mark.parametrize(
    ("result", "value", "words"),
    [
        ("UInt(8)", "x + y + z + 5", 3 + 2),
        pytest.param("UInt(8)", "(t := x + y + z) + x ^ t + t", 2 * 3 + 1 + 1 + 2, marks=pytest.mark.long),
        pytest.param("Mod2k(8)", "(x + y + z) & 255", 3 + 1 + 3 + 2, marks=pytest.mark.long),
    ],
)
def test_each_further_term_of_a_sum_takes_one_gate(maskc, tmp_path, result, value, words):
    path = write_source(
        tmp_path,
        f"""
        S = Annotated[Secret, Bool(8)]

        @gadget(claims=PINI, reference=lambda x, y, z: {value})
        def f(x: S, y: S, z: S) -> Annotated[Secret, {result}]:
            return {value}
        """,
    )
    maskc("build", path, "-o", "out")
    assert maskc("bench", "out", "--json").json["random_words"] == words
    assert [maskc(command, "out").status for command in ("run", "verify")] == [0, 0]
