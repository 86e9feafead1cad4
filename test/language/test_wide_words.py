"""Words and sharings of more than 32 bits, against Python's integers."""

import random

import pytest

from maskc.errors import MaskcError
from support.builds import TARGETS, Built, samples
from support.sources import marked_line, write_source

BIG = 0xFEDC_BA98_7654_3210


def rotl(value, amount, bits):
    return (value << amount % bits | value >> bits - amount % bits) % 2**bits


def word_cases(bits):
    """Each as an expression on the words a and b and the public p, and as its meaning."""
    big = BIG % 2**bits
    cases = {
        "a + b": lambda a, b, p: a + b,
        "a - b": lambda a, b, p: a - b,
        "a + p": lambda a, b, p: a + p,
        "p - a": lambda a, b, p: p - a,
        "-a": lambda a, b, p: -a,
        "~a": lambda a, b, p: ~a,
        "a + -1": lambda a, b, p: a - 1,
        "a + b.resize(31)": lambda a, b, p: a + b % 2**31,
        "a - b.resize(5)": lambda a, b, p: a - b % 32,
        "a.resize(5) - b": lambda a, b, p: a % 32 - b,
        "a.resize(32).resize(bits) + b.resize(32)": lambda a, b, p: a % 2**32 + b % 2**32,
        "a & b | a >> 1 ^ p": lambda a, b, p: a & b | a >> 1 ^ p,
        "a & p": lambda a, b, p: a & p,
        f"(a ^ {big}) - {big}": lambda a, b, p: (a ^ big) - big,
        "a.field(29, 7).resize(bits)": lambda a, b, p: a >> 29 & 127,
        "a.resize(9).field(35, bits)": lambda a, b, p: 0,
    }
    for n in (0, 1, 31, 32, 33, 63):
        cases[f"a << {n}"] = lambda a, b, p, n=n: a << n
        cases[f"a >> {n}"] = lambda a, b, p, n=n: a >> n
        cases[f"a.rotl({n})"] = lambda a, b, p, n=n: rotl(a, n, bits)
    return cases


def operands(bits, count):
    chance = random.Random(bits)
    edges = [0, 1, 2**31, 2**32 - 1, 2**32, 2**bits - 1]
    pairs = [(a, b) for a in edges for b in edges]
    pairs += [(chance.getrandbits(bits), chance.getrandbits(bits)) for _ in range(count - len(pairs))]
    return [a for a, _ in pairs], [b for _, b in pairs], samples(2**32, count, chance)


@pytest.mark.parametrize("target", ["hardened", "unhardened", "host-c"])
@pytest.mark.parametrize("bits", [33, 48, 64])
def test_operations_on_words(tmp_path, bits, target):
    cases = word_cases(bits)
    path = write_source(
        tmp_path,
        f"""
        bits = {bits}
        W = Annotated[Shares, Bool(bits)]
        @gadget()
        def f(x: W, y: W, p: Int) -> tuple[{"W, " * len(cases)}]:
            a, b = x[0], y[0]
            return tuple(Shares([word]) for word in [{", ".join(cases)}])
        """,
    )
    xs, ys, ps = operands(bits, 64)
    results = TARGETS[target](tmp_path / "out", path, order=0, parameters={"count": 64}).compute(
        {"x": xs, "y": ys, "p": ps}
    )
    for (text, meaning), actual in zip(cases.items(), results.values(), strict=True):
        assert actual == [meaning(*values) % 2**bits for values in zip(xs, ys, ps, strict=True)], text


@pytest.mark.parametrize("target", ["hardened", "host-c"])
@pytest.mark.parametrize("bits", [40, 63, 64])
def test_operations_on_sharings(tmp_path, bits, target):
    big = BIG % 2**bits
    path = write_source(
        tmp_path,
        f"""
        W, A = Annotated[Shares, Bool({bits})], Annotated[Shares, Mod2k({bits})]
        @gadget(outputs=("b", "k", "turns"))
        def f(x: W, y: A, p: Int) -> tuple[W, A, W]:
            kept, total = array(Bool({bits}), 3), Variable(embed({big}, Bool({bits})))
            for i in loop(3):
                kept[i] = total.value
                total.value = refresh(total.value.rotl(35) ^ x)
            b = secand(~x, x >> 33 ^ p) ^ secand(x, refresh(refresh(x << 1, "linear")), "isw") & {big}
            return b, {big} - refresh(y) + p + -3, total.value ^ kept[1]
        """,
    )
    xs, ys, ps = operands(bits, 48)
    built = TARGETS[target](tmp_path / "out", path, order=2, parameters={"count": 48})

    def turns(x):
        first = rotl(big, 35, bits) ^ x
        return rotl(rotl(first, 35, bits) ^ x, 35, bits) ^ x ^ first

    assert built.compute({"x": xs, "y": ys, "p": ps}) == {
        "b": [~x & (x >> 33 ^ p) ^ x & x << 1 & big for x, p in zip(xs, ps, strict=True)],
        "k": [(big - y + p - 3) % 2**bits for y, p in zip(ys, ps, strict=True)],
        "turns": [turns(x) for x in xs],
    }


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("x[0] * x[0]", "a product has at most 32 bits"),
        ("x[0] << p", "only by constants"),
        ("x[0].resize(8) >> x[0]", "only by constants"),
        ("x.rotl(p)", "only by constants"),
        ("x << 64", "0 to 63 bits"),
        ("x.resize(65)", "from 1 to 64"),
        ("declassify(x)", "at most 32 bits"),
        ("sharewise_parity(x, [1])", "at most 32 bits"),
    ],
)
def test_what_wide_values_lack(tmp_path, expression, message):
    path = write_source(
        tmp_path, f"@gadget()\ndef f(x: Annotated[Shares, Bool(64)], p: Int) -> None:\n    {expression}  # here"
    )
    with pytest.raises(MaskcError, match=message) as refusal:
        Built(tmp_path / "out", path)
    assert refusal.value.place.line == marked_line(path)
