"""The library's transforms against the standards."""

import random
from itertools import product

import pytest

from maskc.binary.measure import measure
from maskc.build.reference import Reference
from support.builds import TARGETS, Built, BuiltForHost
from support.overflow import refuse_overflows
from transform.standards import DSA, KEM, MASKS, SHUFFLES, expected, hard_inputs, modulus


def assert_right(built, name, scheme):
    if not isinstance(built, BuiltForHost):
        refuse_overflows(built)
    for seed, x in enumerate(hard_inputs(modulus(scheme), 256, random.Random(name))):
        for words in ("random", "ones", "zeros")[: 3 if seed == 0 else 1]:
            assert built.compute({"x": x}, words, seed) == {"y": expected(name, scheme, x)}, (seed, words)


@pytest.mark.parametrize(
    ("name", "scheme", "masks", "shuffle"), list(product(["ntt", "intt"], [KEM, DSA], MASKS, SHUFFLES))
)
@pytest.mark.sampled(10)
def test_every_combination_at_order_0(tmp_path, name, scheme, masks, shuffle):
    built = Built(tmp_path, name, order=0, parameters={"scheme": scheme, "masks": masks, "shuffle": shuffle})
    assert_right(built, name, scheme)


# The five lengths have no common factor but 2, so each value of one meets most values of the others.
COVERING = [
    (("ntt", "intt")[n % 2], (KEM, DSA)[n // 2 % 2], MASKS[n % 11], SHUFFLES[n % 5], 1 + n % 3) for n in range(30)
]


@pytest.mark.parametrize(("name", "scheme", "masks", "shuffle", "order"), COVERING)
@pytest.mark.sampled(4)
def test_masked_transforms_are_right_and_proved(maskc, tmp_path, name, scheme, masks, shuffle, order):
    built = Built(
        tmp_path / "out", name, order=order, parameters={"scheme": scheme, "masks": masks, "shuffle": shuffle}
    )
    assert_right(built, name, scheme)
    outcome = maskc("verify", built.folder, "--json")
    assert (outcome.status, outcome.json["verdict"], outcome.json["binary"]["verdict"]) == (0, "proved", "proved")


@pytest.mark.parametrize(("number", "row"), list(enumerate(COVERING[:20])))
@pytest.mark.sampled(2)
def test_the_other_targets(tmp_path, number, row):
    name, scheme, masks, shuffle, order = row
    target = TARGETS[("host-c", "arm-c", "unhardened", "strict")[number // 5]]
    built = target(tmp_path, name, order=order - 1, parameters={"scheme": scheme, "masks": masks, "shuffle": shuffle})
    assert_right(built, name, scheme)


@pytest.mark.parametrize("scheme", ["ml-kem-512", "ml-kem-1024", "ml-dsa-44", "ml-dsa-87"])
@pytest.mark.parametrize("name", ["ntt", "intt", "pointwise"])
def test_each_scheme_and_its_declared_reference(tmp_path, name, scheme):
    built, chance = Built(tmp_path, name, order=1, parameters={"scheme": scheme}), random.Random(scheme)
    values = {key: [chance.randrange(modulus(scheme)) for _ in range(256)] for key in built.arguments if key != "y"}
    assert built.compute(values) == Reference.of(built.manifest)(values) == {"y": expected(name, scheme, **values)}


@pytest.mark.parametrize("scheme", [KEM, DSA])
@pytest.mark.parametrize(("order", "target"), [(0, "hardened"), (1, "host-c"), (2, "hardened"), (3, "strict")])
def test_pointwise_products(maskc, tmp_path, scheme, order, target):
    built, q = (
        TARGETS[target](tmp_path / "out", "pointwise", order=order, parameters={"scheme": scheme}),
        modulus(scheme),
    )
    largest = [built.arguments["p"].limit - 1] * 256
    for x, p in zip(
        hard_inputs(q, 256, random.Random(1)), [largest, *hard_inputs(q, 256, random.Random(2))], strict=False
    ):
        for words in "random", "ones":
            assert built.compute({"x": x, "p": p}, words) == {"y": expected("pointwise", scheme, x, p)}
    if order > 1:
        assert maskc("verify", built.folder).status == 0


@pytest.mark.parametrize(
    ("scheme", "masks", "shuffle", "words"),
    [
        (KEM, "none", "none", 0),
        (KEM, 1, "none", 2),
        (KEM, 256, "none", 6 * 64),
        (DSA, "random", "none", 7 * 128 + 2),
        (KEM, "none", "full", 7 * 48),
        (KEM, "none", "group", 4 * 48 + 3 * 32),
        (DSA, 2, "fine", 7 + 8 * 32),
    ],
)
def test_each_share_draws_its_own_words(tmp_path, scheme, masks, shuffle, words):
    Built(tmp_path, "ntt", order=2, parameters={"scheme": scheme, "masks": masks, "shuffle": shuffle})
    assert measure(tmp_path).random_words == 3 * words


@pytest.mark.parametrize("target", ["hardened", "host-c"])
def test_a_failure_of_the_random_source_wipes_the_output(tmp_path, target):
    built = TARGETS[target](tmp_path, "ntt", order=1, parameters={"masks": 4, "shuffle": "full"})
    for good_calls in (0, 5, 12):
        answers = iter([True] * good_calls)
        rows = built.share({"x": list(range(256))}, random.Random(0).randrange)
        status, outputs = built.call(
            rows, lambda words, answers=answers: b"Z" * 4 * words if next(answers, 0) else None
        )
        assert (status, outputs["y"]) == (1, [[0] * 256] * 2)


@pytest.mark.parametrize("setting", ["masks=3", "masks=512", "shuffle=coarse", "scheme=saber"])
def test_other_settings_are_refused(maskc, setting):
    outcome = maskc("build", "ntt", "-p", setting, "-o", "out")
    assert outcome.status == 2
    assert setting.split("=")[1] in outcome.err
