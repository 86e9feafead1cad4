"""`maskc verify` on code whose path and indices depend on what it declassifies."""

import re

import pytest

from maskc.build.relink import relink
from support.sources import write_source

ATTEMPTS = """
Words = Annotated[Array, ArrayOf(Bool(32), 4, "inout")]

@gadget(claims=PINI)
def attempt(x: Words) -> None:
    for i in loop(4):
        x[i] = secand(x[i], x[i + 1 & 3])

@gadget(claims=PINI)
def f(x: Words) -> None:
    done = Variable(0)
    for number in loop(821):
        with when(done.value == 0):
            attempt(x)
            attempt(x)
            with when(number == 700):
                x[0] = x[0].rotl(13)
            done.value = declassify(x[0].resize(1))
    require(done.value)
"""

COMPACTION = """
W = Bool(32)

@gadget(claims=PINI)
def f(y: Annotated[Array, ArrayOf(W, 64, "out")], x: Annotated[Array, ArrayOf(W, 96)]) -> None:
    kept, count = array(W, 128), Variable(0)
    for i in loop(0, 96, 6):
        flags = declassify(x[i])
        for j in range(6):
            kept[count.value & 127] = x[i + j].rotl(13)
            count.value += flags >> j & 1
    for i in loop(64):
        y[i] = kept[i]
"""


def verdict_after(maskc, tmp_path, source, edit):
    maskc("build", f"{write_source(tmp_path, source)}:f", "-o", "built")
    assembly = tmp_path / "built/f.S"
    edited = edit(assembly.read_text())
    assert edited != assembly.read_text()
    assembly.write_text(edited)
    relink(tmp_path / "built")
    return maskc("verify", "built", "--time-limit", 1)


@pytest.mark.parametrize(("source", "order"), [(ATTEMPTS, 2), (COMPACTION, 1)], ids=["attempts", "compaction"])
def test_it_is_proved_in_little_time(maskc, tmp_path, source, order):
    outcome = maskc("verify", f"{write_source(tmp_path, source)}:f", "--order", order, "--time-limit", 3, "--json")
    assert (outcome.status, outcome.json["binary"]["verdict"]) == (0, "proved")
    assert len(outcome.json["source"]["declassified"]) == 1


def first_two_rotations(text):
    """Those of the two shares of one word."""
    return list(re.finditer(r"\t(?:ror|mov)\.w\t(\w+), \w+, (?:ror )?#19\n", text))[:2]


def test_a_fault_in_one_late_attempt_is_not_proved(maskc, tmp_path):
    def without_clears(text):
        first, second = first_two_rotations(text)
        return (
            text[: first.end()]
            + re.sub(r".*@ clear\n", "", text[first.end() : second.start()])
            + text[second.start() :]
        )

    outcome = verdict_after(maskc, tmp_path, ATTEMPTS, without_clears)
    assert outcome.status in (1, 3)
    assert "meet" in outcome.out


def test_a_share_that_a_scattered_store_may_put_in_the_other_row_is_not_proved(maskc, tmp_path):
    def one_row_further(text):
        store = re.compile(r"\tstr\.w\t\w+, \[r\d+, #(\d+)\]").search(text, first_two_rotations(text)[0].end())
        return f"{text[: store.start(1)]}{int(store[1]) + 4 * 128}{text[store.end(1) :]}"

    outcome = verdict_after(maskc, tmp_path, COMPACTION, one_row_further)
    assert outcome.status in (1, 3)
    assert "meet" in outcome.out


def test_an_unmasked_call_may_take_one_array_twice(maskc, tmp_path):
    source = """
    @gadget(claims=PINI)
    def turn(y: Annotated[Array, ArrayOf(Bool(8), 4, "inout")], x: Annotated[Array, ArrayOf(Bool(8), 4)]) -> None:
        for i in loop(4):
            y[i] ^= x[3 - i]

    @gadget(claims=PINI)
    def remask(x: B, rng: Rng) -> B:
        r = rng.word(8)
        return Shares([x[0] ^ r, x[1] ^ r])

    @gadget(claims=PINI)
    def f(p: Annotated[Array, ArrayOf(Public(8), 4, "inout")], x: B) -> B:
        unmasked(turn)(p, p)
        return secand(remask(x), x)
    """
    outcome = maskc("verify", f"{write_source(tmp_path, source)}:f", "--source-only", "--json")
    assert (outcome.status, outcome.json["source"]["method"]) == (0, "composition")
