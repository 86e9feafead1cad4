"""Arithmetic mod q in the binary: the list of idioms on its own, and what is matched against it."""

import re

import numpy as np
import pytest

from support.builds import Built
from support.sources import write_source
from verify.by_hand import TRUSTED, check, edit

MODULI = [3, 3329, 8380417, 2**31 - 1]


@pytest.mark.parametrize("bits", [4, 6, 8])
def test_the_idioms_on_every_value_of_a_small_word(bits):
    word, x = 2**bits, np.arange(2**bits)
    for q in range(3, word // 2):
        d = np.arange(-q, q)
        held = d % word
        assert ((held + (held >> (bits - 1)) * q) % word == d % q).all()
        f = np.arange(q)[:, None]
        product = (f * x - q * (x * (word * f // q) // word)) % word
        assert ((product == f * x % q) | (product == f * x % q + q)).all()


@pytest.mark.parametrize("q", [3, 5, 11, 13, 29])
def test_the_bias_of_a_wide_draw_of_small_words(q):
    bits, words = 6, 3
    grid = np.indices([2**bits] * words)
    drawn = sum(pow(2, bits * i, q) * grid[i] % q for i in range(words)) % q
    distance = np.abs(np.bincount(drawn.ravel()) / drawn.size - 1 / q).sum() / 2
    assert distance <= 2.0 ** (q.bit_length() - bits * words)


def gadget(folder, type_, claim, body):
    text = f"T = Annotated[Secret, {type_}]\n@gadget(claims={claim})\ndef f(x: T, y: T) -> T: return {body}"
    return write_source(folder, text)


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("q", MODULI)
def test_a_refresh_is_proved(maskc, tmp_path, q, order):
    source = gadget(tmp_path, f"ModQ({q})", "SNI", "refresh(x + y)")
    binary = maskc("verify", source, "--order", order, "--json").json["binary"]
    assert binary["verdict"] == "proved"
    assert binary["entry"]["from_source"] == []


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("type_", [*(f"ModQ({q})" for q in MODULI), "Mod2k(13)", "Mod2k(32)"])
def test_a_product_is_proved(maskc, tmp_path, type_, order):
    verdict = maskc("verify", gadget(tmp_path, type_, "PINI", "x * y"), "--order", order, "--json").json
    assert verdict["binary"]["verdict"] == "proved"


def nth(pattern, replacement, number=0):
    def change(text):
        match = list(re.finditer(pattern, text))[number]
        return text[: match.start()] + match.expand(replacement) + text[match.end() :]

    return change


def one_word_twice(text):
    loads = list(re.finditer(r"\tldr\S*\t\w+, (\[sp, #[1-9]\d*\])\n", text.partition("a gadget begins")[2]))
    return text.replace(loads[1][0], loads[1][0].replace(loads[1][1], loads[0][1]))


NEAR_MISSES = {
    **{f"sign {n}": nth(r"asr #31", "asr #30", n) for n in range(5)},
    **{f"subtrahend {n}": nth(r"(subw\t.*)#3329", r"\1#3327", n) for n in range(4)},
    "modulus": nth(r"(movw\t.*)#3329", r"\1#3331"),
    "quotient": nth(r"#0xafb7", "#0xafb8"),
    "weight": nth(r"#1353", "#1354"),
    # Shoup's product is right for this weight, but the draw is not on the list.
    "another weight": lambda text: nth(r"#1353", "#1")(nth(r"#0x680b", "#19")(nth(r"#0xb054", "#0xafb7")(text))),
    "one word twice": one_word_twice,
}


# These change what is drawn. No sample shows a leak, so all that counts is that no proof is claimed.
NOT_REFUTED = ("modulus", "weight", "another weight", "one word twice")


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_a_near_miss_is_not_matched(tmp_path, name):
    built = Built(tmp_path / "out", gadget(tmp_path, "ModQ(3329)", "SNI", "refresh(x)"))
    assert check(built.folder, "sni", origin=TRUSTED)["verdict"] == "proved"
    edit(built, NEAR_MISSES[name])
    assert check(built.folder, "sni", origin=TRUSTED, seconds=0.5)["verdict"] == (
        "undecided" if name in NOT_REFUTED else "leak"
    )


def test_a_word_of_a_draw_may_serve_nothing_else(tmp_path):
    def keeps_a_word(text):
        before, begin, leaf = text.partition("a gadget begins\n")
        word = re.search(r"\tldr\S*\t\w+, (\[sp, #[1-9]\d*\])\n", leaf)[1]
        use = f"\tmov.w\tlr, #0\n\tldr.w\tlr, {word}\n\teor.w\t\\1, \\1, lr\n\\g<0>"
        return before + begin + re.sub(r"\tmaskc_hint\t3, (\d+), 0", use.replace("\\1", "r\\1"), leaf, count=1)

    built = Built(tmp_path / "out", gadget(tmp_path, "ModQ(3329)", "SNI", "refresh(x)"))
    edit(built, keeps_a_word)
    assert check(built.folder, "sni", origin=TRUSTED, seconds=0.5)["verdict"] == "undecided"


def test_a_missing_clear_mod_q_is_a_leak_even_in_an_edited_build(tmp_path):
    built = Built(tmp_path / "out", gadget(tmp_path, "ModQ(3329)", "SNI", "x * y"))
    edit(built, lambda text: re.sub(r"\tmla.*@ clear\n", "", text))
    assert check(built.folder, "sni", seconds=20)["verdict"] == "leak"


def test_a_gadget_by_hand_may_rely_on_the_modulus(maskc, tmp_path):
    text = """
        @gadget(claims=SNI)
        def f(x: Q, rng: Rng) -> Q:
            r = rng.residue(3329)
            return Shares([x[0] + r, x[1] - r])
    """
    source = write_source(tmp_path, text)
    assert maskc("verify", source, "--json").json["binary"]["verdict"] == "proved"
    folder = Built(tmp_path / "out", source).folder
    assert (
        check(
            folder,
            "sni",
        )["verdict"]
        == "proved"
    )
