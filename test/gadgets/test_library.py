"""The library against what each gadget is for, from the assembly and from the C."""

import random

import pytest

from maskc.binary.measure import measure
from support.builds import MASKS, TARGETS, Built, samples

NAMES = ["secand.isw", "secand.pini", "refresh.sni", "refresh.linear", "a2b.one_hot"]


def assert_right(built, name, kinds=MASKS):
    chance = random.Random(name)
    values = {a.name: samples(a.limit, a.count, chance) for a in built.manifest.arguments if a.direction == "in"}
    if name.startswith("secand"):
        values["y"].reverse()
        values["y"][1:2] = values["x"][1:2]
        expected = {"z": [x & y for x, y in zip(values["x"], values["y"], strict=True)]}
    else:
        expected = {"y": values["x"]}
    for masks in kinds:
        assert built.compute(values, masks) == expected, masks


@pytest.mark.parametrize("target", ["hardened", "arm-c", "host-c"])
@pytest.mark.parametrize(("name", "order"), [(name, order) for name in NAMES for order in range(8)] + [(NAMES[-1], 15)])
@pytest.mark.sampled(2)
def test_every_gadget_is_right_at_every_order(tmp_path, name, order, target):
    assert_right(TARGETS[target](tmp_path, name, order=order, parameters={"count": 33}), name)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("bits", "order"), [(1, 2), (7, 1), (12, 3)])
def test_narrow_words_without_hardening(tmp_path, name, bits, order):
    assert_right(Built(tmp_path, name, order=order, harden="none", parameters={"bits": bits, "count": 33}), name)


@pytest.mark.parametrize("bits", range(1, 33))
@pytest.mark.sampled(2)
def test_one_hot_at_every_width(tmp_path, bits):
    built = Built(tmp_path, "a2b.one_hot", order=(1, 2, 3, 4, 8)[bits % 5], parameters={"bits": bits, "count": 40})
    assert_right(built, "a2b")


@pytest.mark.parametrize("chunk", [1, 2, 3])
def test_one_hot_on_every_sharing_of_five_bits(tmp_path, chunk):
    built = Built(tmp_path, "a2b.one_hot", order=2, parameters={"bits": 5, "chunk": chunk, "count": 32**3})
    rows = [[number >> 5 * share & 31 for number in range(32**3)] for share in range(3)]
    status, outputs = built.call({"x": rows}, lambda words: random.Random(words).randbytes(4 * words))
    assert status == 0
    assert [a ^ b ^ c for a, b, c in zip(*outputs["y"], strict=True)] == [sum(x) % 32 for x in zip(*rows, strict=True)]


@pytest.mark.parametrize("name", NAMES)
def test_count_changes_the_work_and_not_the_code(tmp_path, name):
    costs = {}
    for count in (1, 2, 33, 1000, 100_000):
        built = Built(tmp_path / str(count), name, order=2, parameters={"count": count})
        costs[count] = measure(built.folder)
        if count <= 1000:
            assert_right(built, name, ["random"])
        assert costs[count].random_words == count * costs[1].random_words
    # One value needs no loop at all.
    # Larger buffers and outputs are wiped by loops, and rows that are far apart take an addition each.
    # A short loop of many turns is unrolled, up to 48 operations of 4 bytes.
    assert max(cost.code_bytes for cost in costs.values()) < costs[2].code_bytes + 300 + 48 * 4
    assert costs[100_000].code_bytes < costs[1000].code_bytes + 64
    assert costs[100_000].stack_bytes < 1024


@pytest.mark.parametrize(
    ("name", "words"),
    [("secand.isw", 6), ("secand.pini", 6), ("refresh.sni", 6), ("refresh.linear", 3), ("a2b.one_hot", 5 * 9)],
)
def test_random_words_at_four_shares(tmp_path, name, words):
    assert measure(Built(tmp_path, name, order=3).folder).random_words == words
