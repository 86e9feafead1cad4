"""One-hot functions, decoding and comparison, against FIPS 203's rounding in exact fractions."""

import random
from fractions import Fraction
from math import floor

import pytest

from maskc.binary.measure import measure
from maskc.errors import ParameterError
from support.builds import MASKS, TARGETS, Built, samples

DECODERS = ["decode.one_hot", "decode.sliced"]
COMPARISONS = ["compare.one_hot", "compare.sliced"]
# The modulus and the compressed bits of u and of v.
SCHEMES = {
    "ml-kem-512": ((3329, 10), (3329, 4)),
    "ml-kem-768": ((3329, 10), (3329, 4)),
    "ml-kem-1024": ((3329, 11), (3329, 5)),
    "saber": ((8192, 10), (1024, 4)),
}


def rounded(x, q, d):
    return floor(Fraction(x * 2**d, q) + Fraction(1, 2)) % 2**d


def compressed(x, q, d):
    return rounded(x, q, d) if q % 2 else (x + 4) % q >> q.bit_length() - 1 - d


def decoded(x, q):
    return rounded(x, q, 1) if q % 2 else x >> q.bit_length() - 2


@pytest.mark.parametrize("name", DECODERS)
@pytest.mark.parametrize("order", [0, 1, 2, 3, 4])
def test_decode_is_right_for_every_input_under_many_sharings(tmp_path, name, order):
    built = TARGETS["host-c"](tmp_path, name, order=order, parameters={"count": 3329})
    wanted = {"bit": [decoded(x, 3329) for x in range(3329)]}
    for masks, seed in [("zeros", 0), ("ones", 0), *(("random", seed) for seed in range(10))]:
        assert built.compute({"x": list(range(3329))}, masks, seed) == wanted


@pytest.mark.parametrize("name", DECODERS)
@pytest.mark.parametrize(("order", "q"), [(1, 3329), (2, 12289), (3, 8380417), (4, 2**13), (1, 8380417), (4, 3329)])
def test_decode_at_its_borders_with_the_worst_rounding(tmp_path, name, order, q):
    """The floors lose most where each share's fraction is nearly one, and least where all are zero."""
    borders = [(edge * q // 4 + step) % q for edge in range(4) for step in (-1, 0, 1, 2)]
    fractions = [0, q - 1, *(-pow(2, -bits, q) % q for bits in range(10, 33) if q % 2)]
    cases = [(x, mask) for x in borders for mask in fractions]
    rows = [[(x - order * mask) % q for x, mask in cases], *[[mask for _, mask in cases]] * order]
    built = Built(tmp_path, name, order=order, parameters={"q": q, "count": len(cases)})
    _, outputs = built.call({"x": rows}, lambda words: random.Random(words).randbytes(4 * words))
    assert [sum(shares) % 2 for shares in zip(*outputs["bit"], strict=True)] == [decoded(x, q) for x, _ in cases]


def ciphertext(built, scheme, pick):
    values = {}
    for name, (q, d) in zip("uv", SCHEMES[scheme], strict=True):
        values[name] = [pick(q, index) for index in range(built.arguments[name].count)]
        values[f"c{name}"] = [compressed(x, q, d) for x in values[name]]
    return values


CASES = [
    (scheme, 1 + (number + side) % 4, target)
    for number, scheme in enumerate(SCHEMES)
    for side, target in enumerate(["hardened", "host-c"])
]


@pytest.mark.parametrize("name", COMPARISONS)
@pytest.mark.parametrize(("scheme", "order", "target"), CASES)
@pytest.mark.sampled(4)
def test_compare_accepts_a_ciphertext_and_no_other(tmp_path, name, scheme, order, target):
    built, chance = TARGETS[target](tmp_path, name, order=order, parameters={"scheme": scheme}), random.Random(order)
    values = ciphertext(built, scheme, lambda q, _: chance.randrange(q))
    assert [built.compute(values, masks) for masks in MASKS] == [{"equal": [1]}] * 3
    for key, index in ("cu", 0), ("cv", -1):
        changed = values | {key: list(values[key])}
        changed[key][index] ^= 1
        assert built.compute(changed) == {"equal": [0]}


@pytest.mark.parametrize("name", COMPARISONS)
@pytest.mark.parametrize(("scheme", "order"), [("ml-kem-768", 1), ("ml-kem-1024", 3), ("saber", 2)])
@pytest.mark.sampled(2)
def test_compare_accepts_every_value_of_every_interval(tmp_path, name, scheme, order):
    built = TARGETS["host-c"](tmp_path, name, order=order, parameters={"scheme": scheme})
    for start in range(0, 3329, 256):
        values = ciphertext(built, scheme, lambda q, index, start=start: (start * (q // 3329 + 1) + index) % q)
        assert built.compute(values, seed=start) == {"equal": [1]}


@pytest.mark.parametrize("name", COMPARISONS)
@pytest.mark.parametrize("scheme", ["ml-kem-512", "saber"])
def test_compare_rejects_one_step_in_any_coefficient(tmp_path, name, scheme):
    """Each coefficient stands at an end of its interval, wrapping ones included, and steps out of it."""
    built, chance = TARGETS["host-c"](tmp_path, name, parameters={"scheme": scheme}), random.Random(scheme)
    values, steps = {}, {}
    for key, (q, d) in zip("uv", SCHEMES[scheme], strict=True):
        ends = [
            (x, step) for x in range(q) for step in (1, -1) if compressed((x + step) % q, q, d) != compressed(x, q, d)
        ]
        chosen = [ends[0], ends[-1], *chance.choices(ends, k=built.arguments[key].count - 2)]
        values[key], steps[key] = [x for x, _ in chosen], [(step, q) for _, step in chosen]
        values[f"c{key}"] = [compressed(x, q, d) for x in values[key]]
    rows = built.share(values, chance.randrange)
    words = chance.randbytes(4096)

    def equal():
        return sum(row[0] for row in built.call(rows, lambda count: words[: 4 * count])[1]["equal"]) % 2

    assert equal() == 1
    for key in "uv":
        for index, (step, q) in enumerate(steps[key]):
            share = rows[key][1][index]
            rows[key][1][index] = (share + step) % q
            assert equal() == 0, (key, index)
            rows[key][1][index] = share


@pytest.mark.parametrize(
    ("order", "k", "target"), [(1, 5, "hardened"), (2, 1, "host-c"), (3, 4, "hardened"), (4, 3, "host-c")]
)
def test_apply_gives_every_entry(tmp_path, order, k, target):
    table = [random.Random(k + index).getrandbits(7 * k - 3) for index in range(2**k)]
    built = TARGETS[target](tmp_path, "apply.one_hot", order=order, parameters={"table": table, "count": 2**k})
    for masks in MASKS:
        assert built.compute({"x": list(range(2**k))}, masks) == {"y": table}


@pytest.mark.parametrize(("order", "chunk"), [(1, "4,1,3,4,4"), (3, [3, 2, 1, 3, 2, 5])])
def test_mixed_chunk_sizes(tmp_path, order, chunk):
    built = Built(tmp_path, "a2b.one_hot", order=order, parameters={"chunk": chunk, "count": 64})
    x = samples(2**16, 64, random.Random(order))
    assert built.compute({"x": x}) == {"y": x}
    assert measure(built.folder).random_words == 64 * len(built.manifest.parameters["chunk"]) * order**2


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("apply.one_hot", 4),
        ("decode.one_hot", 4 * 4),  # 14 bits in chunks of 3, 3, 3 and 5
        ("decode.sliced", 13 * 3),
        ("compare.one_hot", (768 * 7 + 256 * 5) * 4),
        ("compare.sliced", 24 * (22 * 3 + 10 * 2) + 8 * (16 * 3 + 4 * 2) + 12 * 2),
    ],
)
def test_random_words_at_three_shares(tmp_path, name, words):
    assert measure(Built(tmp_path, name, order=2, harden="none").folder).random_words == words


@pytest.mark.parametrize(
    ("name", "order", "parameters", "message"),
    [
        ("a2b.one_hot", 4, {"chunk": "3,3,5,5"}, "at most 2 bits, not 5; leave chunk out"),
        ("a2b.one_hot", 1, {"chunk": "4,4"}, "8 bits together, not 16; give one size"),
        ("apply.one_hot", 1, {"table": list(range(64))}, "but has 64; for up to 256, index a table"),
        ("decode.sliced", 1, {"q": 3330}, "odd or a power of two, not 3330; convert with a2b_q"),
        ("decode.one_hot", 3, {"q": 2**31 - 1}, "the limit is 32; convert with a2b_q"),
        ("decode.one_hot", 16, {}, "orders 0 to 15, not at order 16; use decode.sliced"),
        ("b2a.goubin", 2, {}, "at order 1, not at order 2; use b2a.bitwise or b2a.sliced"),
    ],
)
def test_a_refusal_names_the_limit_and_an_alternative(tmp_path, name, order, parameters, message):
    with pytest.raises(ParameterError, match=message):
        Built(tmp_path, name, order=order, parameters=parameters)
