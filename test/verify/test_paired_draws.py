"""Two random residues as the digits of one: their values, their words, and both proofs."""

import random
import re

import pytest

from maskc.binary.measure import measure
from support.builds import TARGETS, Built
from support.sources import write_source
from verify.by_hand import TRUSTED, check, edit

IN_PLACE = """
    @gadget(claims=SNI)
    def f(x: Annotated[Array[Secret], ArrayOf(ModQ({q}), 6, "inout")]) -> None:
        for i in loop(6):
            x[i] = refresh(x[i])
"""


@pytest.mark.parametrize(("q", "words", "target"), [(3329, 2, "hardened"), (46337, 3, "hardened"), (3, 2, "host-c")])
def test_a_pair_is_the_digits_of_a_wide_number(tmp_path, q, words, target):
    built = TARGETS[target](tmp_path, "refresh_q", parameters={"q": q, "count": 200})
    chance = random.Random(q)
    edges = [0, q - 1, q, q * q - q - 1, q * q - 1, q * q, 2 ** (32 * words) - 1]
    numbers = edges + [chance.getrandbits(32 * words) for _ in range(100 - len(edges))]
    stream = iter(b"".join(number.to_bytes(4 * words, "little") for number in numbers))
    _, outputs = built.call({"x": [[0] * 200] * 2}, lambda count: bytes(next(stream) for _ in range(4 * count)))
    assert outputs["y"][0] == [digit for number in numbers for digit in divmod(number % q**2, q)]


@pytest.mark.parametrize(("q", "order", "words"), [(3329, 1, 6), (3, 2, 18), (12289, 3, 54), (46349, 1, 12)])
def test_the_refresh_of_an_array_stays_sni_and_pini(maskc, tmp_path, q, order, words):
    built = Built(tmp_path / "out", write_source(tmp_path, IN_PLACE.format(q=q)), order=order)
    assert measure(built.folder).random_words == words
    for property_ in ("sni", "pini"):
        verdict = maskc("verify", built.folder, "--property", property_, "--json").json
        assert (verdict["source"]["method"], verdict["binary"]["verdict"]) == ("composition", "proved")


def with_one_digit_twice(text):
    """The remainder becomes a copy of the quotient."""
    return re.sub(r"(\tlsr\S*\t(\w+), \w+, #1\n(?:.*\n){0,8}?)\tmls\t(\w+), .*", r"\1\tmov.w\t\3, \2", text, count=1)


NEAR_MISSES = {
    "a reciprocal that is rounded down": lambda text: text.replace("#0x5f6f", "#0x5f6e"),
    "one that is too large": lambda text: text.replace("#0x5f6f", "#0x5f70"),
    "another shift": lambda text: re.sub(r"(\tlsr\S*\t\w+, \w+), #1\n", r"\1, #2\n", text),
    "another base": lambda text: text.replace("#3329", "#3331"),
    "one digit twice": with_one_digit_twice,
}


def test_what_is_not_both_digits_is_not_proved(tmp_path):
    built = Built(tmp_path, "refresh_q", parameters={"count": 2})
    assert check(built.folder, "sni", origin=TRUSTED)["verdict"] == "proved"
    clean = (built.folder / built.manifest.code).read_text()
    for name, change in NEAR_MISSES.items():
        assert change(clean) != clean, name
        edit(built, lambda _, change=change: change(clean))
        assert check(built.folder, "sni", origin=TRUSTED, seconds=0.2)["verdict"] != "proved", name


def test_two_lanes_may_not_have_one_fresh_share(tmp_path):
    built = Built(tmp_path, "b2a_q.sliced", parameters={"bits": 3, "count": 32})
    assert check(built.folder, "pini", origin=TRUSTED)["verdict"] == "proved"
    edit(built, with_one_digit_twice)
    assert check(built.folder, "pini", origin=TRUSTED, seconds=1)["entry"]["obstacle"]["reason"].endswith(
        "a secret less all its fresh shares"
    )


@pytest.mark.parametrize(("first", "method", "verdict"), [(0, "composition", "proved"), (1, "whole", "leak")])
def test_dependent_inputs_of_an_sni_gadget_must_need_the_same_indices(maskc, tmp_path, first, method, verdict):
    text = f"""
        @gadget(claims=SNI)
        def _both(x: B, y: B, rng: Rng) -> tuple[B, B]:
            with domain():
                r, s = rng.word(8), rng.word(8)
                a, b = x[0] ^ r, y[{first}] ^ s
            return Shares([a, x[1] ^ r]), Shares([b, y[{1 - first}] ^ s])
        @gadget(claims=SNI)
        def f(x: B) -> tuple[B, B]:
            return _both(x, ~x)
    """
    source = maskc("verify", write_source(tmp_path, text), "--source-only", "--json").json["source"]
    assert (source["method"], source["verdict"]) == (method, verdict)
