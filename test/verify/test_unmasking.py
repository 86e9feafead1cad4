"""`declassify` and `recombine`, and the widths of the shares that reach a gate."""

import json
import re
from dataclasses import replace

import pytest

from support.builds import Built
from support.sources import marked_line, write_source
from verify.by_hand import TRUSTED, check, edit, written_by_hand
from verify.circuits import optimise


def declassifying(folder, type_="Bool(8)"):
    text = f"""
        T = Annotated[Secret, {type_}]
        @gadget(claims=PINI)
        def f(x: T, y: T) -> Int:
            return declassify(x {"^" if "Bool" in type_ else "+"} y)  # here
    """
    return write_source(folder, text)


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("type_", ["Bool(1)", "Bool(32)", "Mod2k(13)", "ModQ(3329)", "ModQ(8380417)"])
def test_declassify_is_proved_and_listed(maskc, tmp_path, type_, order):
    source = declassifying(tmp_path, type_)
    outcome = maskc("verify", source, "--order", order)
    assert (outcome.status, "binary, in the model 'm4': PINI, proved" in outcome.out) == (0, True)
    assert re.search(rf"from the source: source.py:{marked_line(source)}:\d+: the value that is declass", outcome.out)


@pytest.mark.parametrize(("old", "new"), [("\tmov.w\tr0, #0\n", "\tmov.w\tr0, #0\n\tnop\n"), ("6, 0, 0", "6, 0, 1")])
def test_an_edit_has_what_is_declassified_tested(maskc, tmp_path, old, new):
    edit(Built(tmp_path / "out", declassifying(tmp_path)), lambda text: text.replace(old, new, 1))
    binary = maskc("verify", "out", "--json").json["binary"]
    assert (binary["verdict"], binary["entry"]["edited_declassification"]["verdict"]) == ("proved", "tested")


@pytest.mark.parametrize(
    ("second", "status"), [("x[1].mod(3329) - r", 0), ("-r", 1), ("x[1].mod(3329) - r - r * x[1]", 1)]
)
def test_the_masks_of_a_narrow_conversion_are_proved_to_cancel(maskc, tmp_path, second, status):
    text = f"""
        @gadget(claims=PINI)
        def _convert(x: Annotated[Shares, Bool(1)], rng: Rng) -> Q:
            r = rng.residue(3329)
            with domain():
                t = r * ~x[1] - r * x[1]
            t += x[0]
            with domain():
                t = t * ~x[1] - t * x[1]
            return Shares([t, {second}])
        @gadget(claims=PINI)
        def f(x: Annotated[Shares, Bool(1)]) -> Int:
            return declassify(_convert(x))
    """
    outcome = maskc("verify", write_source(tmp_path, text), "--source-only", "--json")
    assert (outcome.status, "the masks cancel in each gadget" in outcome.out) == (status, status == 0)


def leaf(flags, body):
    return f"hint 1, {flags}, 4; {body}; hint 2, 0, 0; nop"


def with_randoms(words, body):
    """They lie at sp + 4 and on. r6 points to x and r5 to y."""
    wipe = "; ".join(f"str r7, [sp, #{4 + 4 * word}]" for word in range(words))
    fill = f"add r0, sp, #4; mov r1, #{words}; bl maskc_rng_fill; CLEAR; cmp r0, #0; bne 9f"
    return f"mov r4, lr; mov r5, r0; mov r6, r1; {wipe}; {fill}; mov r1, #0; {body}; 9: CLEAR; {wipe}; mov lr, r4"


def loaded(*shares):
    return "; ".join(f"ldr r{8 + share}, [r6, #{4 * share}]; CLEAR" for share in shares)


def refreshed(*pairs):
    steps = (
        f"ldr r2, [sp, #{4 + 4 * word}]; eor r{8 + share}, r{8 + share}, r2; CLEAR"
        for word, pair in enumerate(pairs)
        for share in pair
    )
    return "; ".join([loaded(0, 1, 2), *steps])


FORGET = "mov r8, #0; mov r9, #0; mov r10, #0"
EVERY_PAIR = refreshed((0, 1), (0, 2), (1, 2))
SUM = "eor r8, r8, r9; eor r8, r8, r10"


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        (f"{EVERY_PAIR}; {SUM}", "proved"),
        (f"{refreshed()}; {SUM}", "leak"),
        (f"{EVERY_PAIR}; {SUM}; CLEAR; ldr r2, [r6]; ldr r3, [r6, #4]; CLEAR", "leak"),
        (f"{EVERY_PAIR}; eor r8, r8, r9", "undecided"),
        (f"{EVERY_PAIR}; eor r8, r8, r9; and r8, r8, r10", "undecided"),
    ],
)
def test_what_is_declassified_must_be_the_secret_and_no_more(tmp_path, body, verdict):
    code = with_randoms(3, leaf(1, f"{body}; hint 5, 8, 0; CLEAR; {FORGET}"))
    assert written_by_hand(tmp_path, code, order=2, origin=TRUSTED, property_="pini")["verdict"] == verdict


def test_a_hint_cannot_declassify_outside_a_gadget(tmp_path):
    entry = written_by_hand(tmp_path, "ldr r2, [r1]; hint 5, 2, 0; cbz r2, 1f; nop; 1:", origin=TRUSTED)
    assert entry["verdict"] == "undecided"


def test_a_build_does_not_refuse_what_is_recombined(maskc, tmp_path):
    text = """
        @gadget(claims=SNI)
        def _by_hand(x: Annotated[Shares, Mod2k(2)], rng: Rng) -> Annotated[Shares, Mod2k(2)]:
            r = rng.word(2)
            return Shares([x[0] + r, x[1] - r], Mod2k)
        @gadget(claims=PINI)
        def f(x: Annotated[Secret, Bool(2)]) -> Annotated[Secret, Mod2k(2)]:
            return _by_hand(x.shares(Mod2k))
    """
    assert maskc("build", write_source(tmp_path, text), "-o", "out").status == 0
    assert maskc("verify", "out", "--json").json["verdict"] == "proved"


def prepared(order):
    front = [f"--mask-set-order=order={order}", "--mask-check-source", "--mask-wrap-entry", "--mask-prepare-proof"]
    source = (
        "func.func @f(%x: !mask.bool<1>) -> !mask.mod2k<1> {\n%y = mask.convert %x : !mask.bool<1> -> !mask.mod2k<1>"
    )
    return optimise(source + "\nreturn %y : !mask.mod2k<1> }", *front)


def prove(text):
    return json.loads(optimise(text, "--mask-prove=property=pini", "-o", "/dev/null"))


def test_the_small_conversion_composes():
    assert [prove(prepared(2))[key] for key in ("verdict", "method")] == ["proved", "composition"]


@pytest.mark.parametrize(("draws", "verdict"), [([0], "leak"), ([1], "leak"), ([0, 1], "leak"), ([2, 3, 4], "proved")])
def test_a_conversion_that_lacks_a_random_word_does_not_compose(draws, verdict):
    """Without an adder, the fresh shares do the work of the refresh, as only the whole can show."""
    number = iter(range(100))
    text = re.sub(
        "mask.random", lambda match: "mask.word.constant 0" if next(number) in draws else match[0], prepared(2)
    )
    assert [prove(text)[key] for key in ("verdict", "method")] == [verdict, "whole"]


def converted(fresh):
    """B2A of one word at order 2, with XOR for the sum. r11 and r0 get the fresh shares 1 and 2."""
    masked = f"{loaded(0, 1, 2)}; eor r9, r9, r11; CLEAR; eor r10, r10, r0; CLEAR"
    refresh = EVERY_PAIR.removeprefix(f"{loaded(0, 1, 2)}; ")
    recombine = leaf(3, f"{refresh}; {SUM}; hint 3, 8, 0; CLEAR; mov r9, #0; mov r10, #0")
    stores = "; ".join(
        f"str r7, [r5, #{4 * i}]; str {reg}, [r5, #{4 * i}]; CLEAR" for i, reg in enumerate(["r8", "r11", "r0"])
    )
    return with_randoms(5, f"{fresh}; CLEAR; {masked}; {recombine}; {stores}; {FORGET}; mov r11, #0; mov r0, #0")


FRESH = "ldr r11, [sp, #16]; hint 3, 11, 1; {between}; ldr r0, [sp, #20]; hint 3, 0, 2; nop"


@pytest.mark.parametrize(
    ("fresh", "verdict"),
    [
        (leaf(1, FRESH.format(between="CLEAR")), "proved"),
        (leaf(1, FRESH.format(between="nop")), "leak"),
        ("mov r11, #0", "leak"),
    ],
)
def test_the_fresh_shares_must_be_there_and_stay_apart(tmp_path, fresh, verdict):
    entry = written_by_hand(tmp_path, converted(fresh), order=2, origin=TRUSTED, property_="pini")
    assert entry["verdict"] == verdict


def test_no_width_is_taken_from_the_source(tmp_path):
    text = """
        T = Annotated[Secret, ModQ(3329)]
        @gadget(claims=PINI)
        def f(x: T, y: T) -> Int:
            return declassify(x + y < y)
    """
    folder = Built(tmp_path / "out", write_source(tmp_path, text), order=2).folder
    entry = check(folder, "pini", origin=TRUSTED)["entry"]
    assert (entry["verdict"], {fact["kind"] for fact in entry["from_source"]}) == ("proved", {"declassifies"})


def test_a_random_word_that_is_too_narrow_is_a_leak(tmp_path):
    built = Built(tmp_path, "secand.pini", parameters={"bits": 13})
    edit(built, lambda text: re.sub(r"(ldr\S*\t(\w+), \[sp, #8\]\n(?s:.*?)ubfx\t\2, \2, #0), #13", r"\1, #12", text))
    assert check(tmp_path, "pini", origin=replace(TRUSTED, narrow_widths=[13]))["verdict"] == "leak"
