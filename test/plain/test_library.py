"""The library's gadgets that are written in the plain style."""

import hashlib
import random

import pytest

from maskc.binary.measure import measure
from support.builds import MASKS, TARGETS, Built, samples

everywhere = pytest.mark.parametrize(("order", "target"), [(o, t) for o in range(4) for t in ("hardened", "arm-c")])
SIZES = [(64, 5), (16, 70), (8, 32), (5, 33)]  # bits and count, for each order


@everywhere
@pytest.mark.parametrize("name", ["secadd.kogge_stone", "secadd.sliced", "a2b.sliced", "b2a.sliced"])
@pytest.mark.sampled(2)
def test_sums_and_conversions(tmp_path, name, order, target):
    bits, count = SIZES[order]
    built = TARGETS[target](tmp_path, name, order=order, parameters={"bits": bits, "count": count})
    xs = samples(2**bits, count, random.Random(order))
    if name.startswith("secadd"):
        ys = [1, 1, 2**bits - 1, *samples(2**bits, count - 3, random.Random(name))]
        values, expected = {"x": xs, "y": ys}, {"z": [(x + y) % 2**bits for x, y in zip(xs, ys, strict=True)]}
    else:
        values, expected = {"x": xs}, {"y": xs}
    for masks in MASKS:
        assert built.compute(values, masks) == expected, masks


@everywhere
@pytest.mark.sampled(2)
def test_the_permutation_squeezes_as_shake_does(tmp_path, order, target):
    """The second block depends on the 32 bytes of the state that the first does not show."""
    built, message = TARGETS[target](tmp_path, "keccak_f1600", order=order), random.Random(order).randbytes(166)
    state, output = [*message, 0x1F, 0x80, *bytes(32)], []
    for _ in range(2):
        state = built.compute({"state": state})["state"]
        output += state[:168]
    assert bytes(output) == hashlib.shake_128(message).digest(2 * 168)
    assert order != 1 or measure(built.folder).random_words == 51


@pytest.mark.parametrize(
    ("strength", "length", "order", "target"),
    [
        (256, 1, 3, "hardened"),
        (256, 135, 1, "hardened"),
        (256, 136, 2, "arm-c"),
        (256, 137, 0, "hardened"),
        (224, 142, 1, "arm-c"),
        (384, 208, 0, "arm-c"),
        (512, 71, 2, "hardened"),
        (512, 147, 3, "arm-c"),
    ],
)
@pytest.mark.sampled(2)
def test_sha3_round_the_borders_of_a_block(tmp_path, strength, length, order, target):
    built = TARGETS[target](tmp_path, "sha3", order=order, parameters={"strength": strength, "in_bytes": length})
    message = random.Random(length).randbytes(length)
    assert built.compute({"message": list(message)}) == {
        "digest": list(hashlib.new(f"sha3_{strength}", message).digest())
    }


@pytest.mark.parametrize(
    ("strength", "length", "wanted", "order", "target"),
    [
        (128, 167, 169, 1, "hardened"),
        (128, 168, 168, 0, "hardened"),
        (128, 169, 167, 3, "arm-c"),
        (128, 34, 338, 0, "arm-c"),
        (256, 135, 1, 3, "hardened"),
        (256, 136, 272, 1, "arm-c"),
        (256, 273, 135, 2, "hardened"),
        (256, 2, 137, 2, "arm-c"),
    ],
)
@pytest.mark.sampled(2)
def test_shake_round_the_borders_of_a_block(tmp_path, strength, length, wanted, order, target):
    parameters = {"strength": strength, "in_bytes": length, "out_bytes": wanted}
    built = TARGETS[target](tmp_path, "shake", order=order, parameters=parameters)
    message = random.Random(length).randbytes(length)
    assert built.compute({"message": list(message)}) == {
        "digest": list(hashlib.new(f"shake_{strength}", message).digest(wanted))
    }


@pytest.mark.parametrize("name", ["secadd.kogge_stone", "secadd.sliced", "a2b.sliced", "b2a.sliced", "keccak_f1600"])
def test_source_and_binary_are_secure(maskc, name):
    size = [] if name == "keccak_f1600" else ["-p", "bits=8", "-p", "count=32"]
    verdict = maskc("verify", name, "--order", 2, *size, "--json").json
    assert verdict["verdict"] == "proved"
    assert verdict["binary"]["verdict"] in ("proved", verdict["verdict"])


def test_a_sliced_sum_has_one_gate_for_each_carry(tmp_path):
    built = Built(tmp_path, "secadd.sliced", order=1, parameters={"bits": 16, "count": 64})
    assert measure(built.folder).random_words == 2 * 15
