"""Goubin's first-order conversion to arithmetic shares."""

import random

import pytest

from maskc.binary.measure import measure
from maskc.errors import ParameterError
from support.builds import MASKS, TARGETS, Built, samples

NAME = "b2a.goubin"


@pytest.mark.parametrize("target", ["hardened", "host-c"])
def test_every_sharing_of_four_bits(tmp_path, target):
    built, chance = TARGETS[target](tmp_path, NAME, parameters={"bits": 4, "count": 4096}), random.Random(0)
    rows = [[n & 15 for n in range(4096)], [n >> 4 & 15 for n in range(4096)]]
    status, outputs = built.call({"x": rows}, lambda words: chance.randbytes(4 * words))
    assert status == 0
    assert [(a + r) % 16 for a, r in zip(*outputs["y"], strict=True)] == [a ^ b for a, b in zip(*rows, strict=True)]


@pytest.mark.parametrize("target", ["hardened", "host-c"])
@pytest.mark.parametrize("bits", [1, 13, 32])
def test_other_widths(tmp_path, bits, target):
    built = TARGETS[target](tmp_path, NAME, parameters={"bits": bits, "count": 33})
    values = samples(1 << bits, 33, random.Random(bits))
    for masks in MASKS:
        assert built.compute({"x": values}, masks) == {"y": values}, masks


@pytest.mark.parametrize("bits", [4, 16, 32])
def test_it_is_sni(maskc, bits):
    outcome = maskc("verify", NAME, "-p", f"bits={bits}", "--json")
    assert (outcome.status, outcome.json["verdict"], outcome.json["binary"]["verdict"]) == (0, "proved", "proved")
    assert outcome.json["property"] == "sni"


@pytest.mark.parametrize("bits", [13, 32])
def test_traces_are_quiet(maskc, bits):
    assert maskc("leak", NAME, "-p", f"bits={bits}", "-p", "count=3", "--traces", 2000, "--jobs", 1).status == 0


def test_random_words(tmp_path):
    assert measure(Built(tmp_path, NAME, parameters={"bits": 32, "count": 5}).folder).random_words == 5 * 2


def test_a_higher_order_is_refused(tmp_path):
    with pytest.raises(ParameterError, match="works at order 1, not at order 2"):
        Built(tmp_path, NAME, order=2)
