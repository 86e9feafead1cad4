"""The profile of `maskc bench`, and its price for random words."""

import re
from pathlib import Path

import pytest

from support.sources import marked_line, write_source

PURPOSES = ("work", "clears", "spills", "randomness")


@pytest.mark.parametrize(("given", "price"), [("0", 0), ("57", 57), ("24mhz", 20), ("168MHz", 140)])
def test_only_the_random_words_change_their_price(maskc, given, price):
    maskc("build", "secand.pini", "--order", 2, "-o", "out")
    usual, priced = (
        maskc("bench", "out", *words, "--json").json for words in (["--rng-cycles", 10], ["--rng-cycles", given])
    )
    assert priced == usual | {
        "cycles": usual["cycles"] + 3 * (price - 10),
        "rng_cycles": price,
        "random_cycles": 3 * price,
    }


def test_so_do_those_of_a_precomputation(maskc):
    usual, free = (maskc("bench", "a2b.debraize_fixed", "--rng-cycles", price, "--json").json for price in (10, 0))
    assert usual["precomputation_cycles"] - free["precomputation_cycles"] == 10 * 5
    assert usual["conversion_cycles"] == free["conversion_cycles"]


@pytest.mark.parametrize(
    "words", ["a2b.sliced --order 2 -p count=40 --rng-cycles 33", "ntt -p shuffle=full", "secand.isw --backend c"]
)
def test_every_cycle_is_counted_once_in_each_view(maskc, words):
    figures = maskc("bench", *words.split(), "--profile", "--json").json
    total = figures["profile"].pop("total")
    assert (total["cycles"], total["clears"]) == (figures["cycles"], figures["clear_cycles"])
    assert 0 < total["randomness"] - figures["random_cycles"] < 9 * figures["random_words"]
    for rows in figures["profile"].values():
        assert {name: sum(row[name] for row in rows) for name in total} == total
        assert all(row["cycles"] == sum(row[name] for name in PURPOSES) for row in rows)


def test_cycles_are_put_down_to_their_line_and_their_callee(maskc, tmp_path):
    source = write_source(
        tmp_path,
        """
        @gadget(claims=PINI)
        def _heavy(x: B, y: B) -> B:
            for _ in range(20):
                x = secand(x, y, "pini")  # here
            return x

        @gadget(claims=PINI)
        def f(x: B, y: B) -> B:
            return _heavy(x, y) ^ y
        """,
    )
    profile = maskc("bench", source, "--order", 2, "--profile", "--json").json["profile"]
    assert profile["lines"][0]["name"] == f"source.py:{marked_line(source)}"
    assert [row["name"] for row in profile["callees"]] == ["_heavy", "f"]
    assert profile["callees"][0]["randomness"] == profile["total"]["randomness"] > 20 * 3 * 10
    assert re.search(r"(?s)simulated cycles by source line.*by callee.*_heavy", maskc("bench", source, "--profile").out)


def test_spills_are_the_loads_and_stores_that_the_allocator_added(maskc):
    maskc("build", "a2b.sliced", "--order", 2, "-p", "count=32", "-o", "out")
    code = Path("out/a2b_sliced.S")
    marked = re.findall(r"maskc_hint\t8,.*\n(.*)", code.read_text())
    assert all(re.fullmatch(r"\t(ldr|str)\.\w\t\w+, \[sp, #\d+\]", line) for line in marked)
    before = maskc("bench", "out", "--profile", "--json").json["profile"]["total"]
    code.write_text(re.sub(r".*maskc_hint\t8,.*\n", "", code.read_text()))
    maskc("relink", "out")
    after = maskc("bench", "out", "--profile", "--json").json["profile"]["total"]
    assert before["spills"] >= len(marked) > 0
    assert after == before | {"work": before["work"] + before["spills"], "spills": 0}


def test_a_gadget_whose_count_is_small_has_no_precomputation(maskc, tmp_path):
    source = write_source(
        tmp_path,
        """
        @gadget()
        def f(x: Annotated[Array, ArrayOf(Bool(8), "count", "inout")], *, count: Annotated[int, Between(1, 9)] = 4):
            x[0] = ~x[0]
        """,
    )
    outcome = maskc("bench", source)
    assert (outcome.status, "precomputation" in outcome.out) == (0, False)


def test_the_clock_is_stated_and_a_project_can_set_it(maskc, tmp_path):
    (tmp_path / "p.toml").write_text('source = "refresh.sni"\nclock = "168 MHz"\n')
    slow, fast = maskc("bench", "p.toml", "--clock", "24mhz", "--json").json, maskc("bench", "p.toml", "--json").json
    assert (slow["clock"], fast["clock"]) == ("24mhz", "168mhz")
    assert fast["cycles"] - slow["cycles"] == fast["random_cycles"] - slow["random_cycles"] > 140 - 20
    assert "the board's random source at 24 MHz" in maskc("bench", "refresh.sni").out


@pytest.mark.parametrize(
    ("words", "error"),
    [
        ("--clock 48mhz", "unknown clock '48mhz'"),
        ("--clock 24mhz --rng-cycles 3", "not allowed with"),
        ("--clock 24mhz --board qemu-mps2-an386", "cannot be timed at a clock"),
    ],
)
def test_a_clock_that_cannot_be_counted_is_refused(maskc, words, error):
    outcome = maskc("bench", "refresh.sni", *words.split())
    assert (outcome.status, outcome.out, error in outcome.err) == (2, "", True)


def test_a_gadget_that_retries_has_a_mean_and_the_cost_of_an_attempt(maskc, tmp_path):
    source = write_source(
        tmp_path,
        """
        @gadget(claims=PINI)
        def f(x: Annotated[Array, ArrayOf(Bool(32), 24, "inout")], *, tries: int = 24, always: bool = False):
            is_done = Variable(0)
            for i in loop(tries):
                with when(is_done.value == 0):
                    for _ in loop(200):
                        x[i] = refresh(x[i])
                    is_done.value = (declassify(x[i]) & 1) * (not always)
        """,
    )
    figures = maskc("bench", source, "--json").json
    few, many = (maskc("bench", source, "-p", "always=true", "-p", f"tries={n}", "--json").json for n in (10, 20))
    each = (many["cycles"] - few["cycles"]) / 10
    assert (figures["attempt_cycles"], figures["attempt_words"]) == (pytest.approx(each, rel=0.02), 201)
    assert 1.4 * each < figures["mean_cycles"] < 2.8 * each, "every other attempt succeeds"
    assert "mean_cycles" not in few


@pytest.mark.parametrize("words", ["--rng fill", "--rng inline", "--rng chacha8", "--harden none"])
def test_the_floor_is_below_the_count_whatever_the_price(maskc, words):
    maskc("build", "secand.pini", "--order", 2, "-p", "count=8", *words.split(), "-o", "out")
    prices = ("--clock=24mhz", "--clock=168mhz", "--rng-cycles=0")
    slow, fast, free = every = [maskc("bench", "out", price, "--json").json for price in prices]
    assert 0 < free["floor_cycles"] < slow["floor_cycles"] == fast["floor_cycles"] < fast["cycles"] - 16 * 100
    assert all(own["floor_cycles"] < own["cycles"] for own in every)
    shown = rf"floor +{slow['floor_cycles']:,} .* {slow['cycles'] / slow['floor_cycles']:.2f} times"
    assert re.search(shown, maskc("bench", "out").out)


def test_compiled_c_has_no_floor(maskc):
    maskc("build", "secand.pini", "--backend", "c", "-o", "out")
    assert maskc("bench", "out", "--json").json["floor_cycles"] is None
    assert re.search(r"floor +unknown", maskc("bench", "out").out)
