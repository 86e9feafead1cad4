"""The first-order binomial sampler."""

import itertools
import random

import pytest

from maskc.binary.measure import measure
from maskc.errors import MaskcError
from maskc.sharing import combine
from support.builds import MASKS, TARGETS, Built, samples

NAME = "cbd.oder"


def differences(xs, ys, q):
    return [(f"{x:b}".count("1") - f"{y:b}".count("1")) % q for x, y in zip(xs, ys, strict=True)]


@pytest.mark.parametrize("target", ["hardened", "host-c"])
@pytest.mark.parametrize("q", [3, 4, 3329])
def test_every_sharing_of_two_bits(tmp_path, q, target):
    built, chance = TARGETS[target](tmp_path, NAME, parameters={"q": q, "count": 256}), random.Random(q)
    x0, x1, y0, y1 = map(list, zip(*itertools.product(range(4), repeat=4), strict=True))
    status, outputs = built.call({"x": [x0, x1], "y": [y0, y1]}, lambda words: chance.randbytes(4 * words))
    assert status == 0
    assert max(map(max, outputs["z"])) < q
    assert combine(built.arguments["z"], outputs["z"]) == differences(
        map(int.__xor__, x0, x1), map(int.__xor__, y0, y1), q
    )


@pytest.mark.parametrize("target", ["hardened", "host-c"])
@pytest.mark.parametrize(("q", "kappa"), [(3, 16), (3329, 3), (12289, 8), (8380417, 4), (2**13, 5), (2**31 - 1, 1)])
@pytest.mark.sampled(2)
def test_other_parameters(tmp_path, q, kappa, target):
    built = TARGETS[target](tmp_path, NAME, parameters={"q": q, "kappa": kappa, "count": 64})
    pairs = itertools.product(samples(1 << kappa, 8, random.Random(q)), repeat=2)
    x, y = map(list, zip(*pairs, strict=True))
    for masks in MASKS:
        assert built.compute({"x": x, "y": y}, masks) == {"z": differences(x, y, q)}, masks


@pytest.mark.parametrize(
    ("q", "kappa"), [(4, 2), (6, 1), (3329, 2), (12289, 8), (8380417, 4), (2**13, 5), (2**31 - 1, 1)]
)
def test_it_is_proved_sni_for_odd_and_even_moduli(maskc, q, kappa):
    outcome = maskc("verify", NAME, "-p", f"q={q}", "-p", f"kappa={kappa}", "--json")
    assert (outcome.status, outcome.json["verdict"], outcome.json["binary"]["verdict"]) == (0, "proved", "proved")
    assert outcome.json["property"] == "sni"


@pytest.mark.parametrize("q", [3329, 2**13])
def test_traces_are_quiet(maskc, q):
    assert maskc("leak", NAME, "-p", f"q={q}", "-p", "count=2", "--traces", 2000, "--jobs", 1).status == 0


@pytest.mark.parametrize(("q", "words_for_three"), [(2**13, 3), (3329, 4), (2**31 - 1, 9)])
def test_three_random_values_for_each_bit(tmp_path, q, words_for_three):
    """Mod 3329, two of them share their two words."""
    built = Built(tmp_path, NAME, parameters={"q": q, "kappa": 5})
    assert measure(built.folder).random_words == 5 * words_for_three


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": 2}, "works at order 1, not at order 2"),
        ({"parameters": {"q": 2}}, "from 3 to 2,147,483,647"),
        ({"parameters": {"kappa": 17}}, "from 1 to 16"),
    ],
)
def test_refusals(tmp_path, options, message):
    with pytest.raises(MaskcError, match=message):
        Built(tmp_path, NAME, **options)
