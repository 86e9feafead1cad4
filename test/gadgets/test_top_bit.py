"""The first-order tables that give only the top bit."""

import itertools
import random
import struct

import pytest

from maskc.binary.measure import measure
from maskc.errors import ParameterError
from support.builds import MASKS, TARGETS, Built, samples

NAMES = ["decode.debraize_fixed", "decode.dual_lookup"]
# For five bits in chunks of two: each r and then rho, or r, rho and gamma.
MASK_BITS = {"decode.debraize_fixed": (2, 2, 1, 1), "decode.dual_lookup": (2, 1, 3)}

pytestmark = pytest.mark.parametrize("name", NAMES)


@pytest.mark.parametrize("target", ["hardened", "host-c"])
def test_every_sharing_of_five_bits_under_every_table(tmp_path, name, target):
    built = TARGETS[target](tmp_path, name, parameters={"q": 32, "chunk": 2, "count": 1024})
    rows = [[n & 31 for n in range(1024)], [n >> 5 for n in range(1024)]]
    # The mask is the top bit of share 1, so it is uniform if that share is.
    expected = [[((a + r) % 32 ^ r) >> 4 for a, r in zip(*rows, strict=True)], [r >> 4 for r in rows[1]]]
    for masks in itertools.product(*(range(1 << bits) for bits in MASK_BITS[name])):
        status, outputs = built.call({"x": rows}, lambda count, masks=masks: struct.pack(f"<{count}I", *masks))
        assert (status, outputs) == (0, {"bit": expected})


@pytest.mark.parametrize("target", ["hardened", "host-c"])
def test_every_value_of_the_default_modulus(tmp_path, name, target):
    built = TARGETS[target](tmp_path, name, parameters={"count": 8192})
    for masks in MASKS:
        assert built.compute({"x": list(range(8192))}, masks) == {"bit": [0] * 4096 + [1] * 4096}, masks


@pytest.mark.parametrize(
    ("bits", "chunk", "target"),
    [(1, 4, "hardened"), (4, 4, "arm-c"), (7, 1, "hardened"), (16, 8, "unhardened"), (30, 7, "hardened")],
)
def test_other_sizes(tmp_path, name, bits, chunk, target):
    built = TARGETS[target](tmp_path, name, parameters={"q": 1 << bits, "chunk": chunk, "count": 33})
    values = samples(1 << bits, 33, random.Random(bits))
    for masks in MASKS:
        assert built.compute({"x": values}, masks) == {"bit": [x >> bits - 1 for x in values]}, masks


@pytest.mark.parametrize(("q", "chunk", "count"), [(64, 2, 2), (64, 3, 1), (32, 3, 1)])
def test_small_sizes_are_proved(maskc, name, q, chunk, count):
    outcome = maskc("verify", name, "-p", f"q={q}", "-p", f"chunk={chunk}", "-p", f"count={count}", "--json")
    assert (outcome.status, outcome.json["verdict"], outcome.json["binary"]["verdict"]) == (0, "proved", "proved")


def test_the_default_size_is_proved(maskc, name):
    outcome = maskc("verify", name, "--json")
    assert (outcome.status, outcome.json["verdict"]) == (0, "proved")


def test_traces_are_quiet(maskc, name):
    assert maskc("leak", name, "-p", "count=5", "--traces", 2000, "--jobs", 1).status == 0


def test_random_words_do_not_grow_with_count(tmp_path, name):
    drawn = {"decode.debraize_fixed": 4 + 1, "decode.dual_lookup": 3}[name]
    assert measure(Built(tmp_path, name, parameters={"count": 9}).folder).random_words == drawn


def test_another_modulus_is_refused(tmp_path, name):
    with pytest.raises(ParameterError, match=r"power of two, not 3329; decode\.sliced"):
        Built(tmp_path, name, parameters={"q": 3329})


def test_a_higher_order_is_refused(tmp_path, name):
    with pytest.raises(ParameterError, match="works at order 1, not at order 2"):
        Built(tmp_path, name, order=2)
