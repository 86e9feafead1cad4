"""Sums of products of halfwords in users' sources, against Python's integers. MASKC_SEEDS widens the search."""

import os
import random
import re

import pytest

from support.builds import TARGETS, Built
from support.emulation import Emulator
from support.overflow import refuse_overflows
from support.sources import write_source
from verify.by_hand import check, edit

LENGTH = 48
MODULI = [257, 3329, 12289, 32749, 65521, 2**13, 2**16]


def source_of(folder, q, body, outputs=1):
    """The refresh needs shares that the checker knows to be in range."""
    return write_source(
        folder,
        f"""
        Row = lambda *rest: Annotated[Array[Secret], ArrayOf(ModQ({q}), *rest)]
        Numbers = Annotated[Array[Int], ArrayOf(Public(16), {LENGTH})]
        @gadget(claims=PINI)
        def f(y: Row({outputs}, "out"), x: Row({LENGTH}), p: Numbers) -> None:
            {body}
            y[0] = refresh(y[0])
        """,
    )


def dot_product(folder, q, mask=0xFFFF, start=0):
    factor = "p[i]" if mask == 0xFFFF else f"(p[i] & {mask})"
    lines = [
        "total = Variable(x[0])",
        f"for i in loop({start}, {LENGTH}): total.value += x[i] * {factor}",
        "y[0] = total.value",
    ]
    return source_of(folder, q, "\n            ".join(lines))


def is_composed(built):
    """Without the ranges, so small a program would still be proved, but as one circuit with no place."""
    entry = check(built.folder, "pini")["entry"]
    return entry["verdict"] == "proved" and all(part["place"]["address"] for part in entry["parts"])


def assert_right(built, q, reference, chance):
    """With the extreme masks, each share is as large as it can be."""
    refuse_overflows(built)
    xs = [q - 1] * LENGTH, [q // 2] * LENGTH, [chance.randrange(q) for _ in range(LENGTH)]
    ps = *([own] * LENGTH for own in (0, 0x7FFF, 0x8000, 0xFFFF)), [chance.randrange(2**16) for _ in range(LENGTH)]
    for x in xs:
        for p in ps:
            for masks in "zeros", "random":
                assert built.compute({"x": x, "p": p}, masks) == {"y": [own % q for own in reference(x, p)]}


@pytest.mark.parametrize(
    ("q", "mask", "start", "instruction"),
    [(3329, 0xFFFF, 0, "smlad"), (3329, 0xFFF, 1, "smlad"), (2**16, 0xFFFF, 0, "smlald")],
)
def test_a_dot_product_takes_two_products_at_once(tmp_path, q, mask, start, instruction):
    built = Built(tmp_path / "out", dot_product(tmp_path, q, mask, start), order=1)
    assert f"\t{instruction}\t" in (built.folder / "f.S").read_text()
    assert_right(
        built, q, lambda x, p: [x[0] + sum(x[i] * (p[i] & mask) for i in range(start, LENGTH))], random.Random(q)
    )
    assert is_composed(built)


def test_an_overflow_would_be_seen(tmp_path):
    built = Built(tmp_path / "out", dot_product(tmp_path, 2**16), order=0)
    edit(built, lambda text: re.sub(r"smlald\t(\w+), \w+, (.*)", r"smlad\t\1, \2, \1", text))
    built.emulator = Emulator(built.folder)
    with pytest.raises(AssertionError, match="Q is set"):
        refuse_overflows(built).compute({"x": [2**15] * LENGTH, "p": [2**15] * LENGTH})


def test_the_checker_follows_the_signs_of_halves(tmp_path):
    """A negative factor would leave a share that is not below q."""
    built = Built(tmp_path / "out", dot_product(tmp_path, 3329, 0xFFF), order=1)
    edit(built, lambda text: text.replace("#0xf000f000", "#0x70007000"))
    assert not is_composed(built)


@pytest.mark.parametrize("seed", range(int(os.environ.get("MASKC_SEEDS", "4"))))
def test_random_sums(tmp_path, seed):
    chance = random.Random(seed)
    q, step, mask = MODULI[seed % len(MODULI)], chance.choice([2, 2, 3, 4]), chance.choice([0xFFF, 0x7FFF, 0xFFFF])

    def term():
        a, b = (2 * chance.randrange(12) + (chance.random() < 0.1) for _ in range(2))
        x = [f"x[{step} * i + {a + half}]" for half in chance.sample([0, 1], 2)]
        p = [f"p[{b + half}]" if mask == 0xFFFF else f"(p[{b + half}] & {mask})" for half in (0, 1)]
        both = f"{x[0]} * {p[0]} + {x[1]} * {p[1]}"
        others = [f"({both}) * {p[0]}", f"{x[0]} * {p[0]} - {x[1]} * {p[1]}", f"{x[0]} * 77 + {x[1]} * {p[1]}", x[0]]
        return chance.choice([both] * 12 + others)

    sums = [" + ".join(term() for _ in range(chance.choice([1, 3, 5, 12]))) for _ in range(2)]
    source = source_of(tmp_path, q, f"for i in loop(4): y[2 * i], y[2 * i + 1] = {', '.join(sums)}", outputs=8)
    target = chance.choice(["hardened", "hardened", "strict", "unhardened"])
    built = TARGETS[target](tmp_path / "out", source, order=1)
    assert_right(built, q, lambda x, p: [eval(own, {"x": x, "p": p, "i": i}) for i in range(4) for own in sums], chance)
    if target != "unhardened":
        assert is_composed(built)
