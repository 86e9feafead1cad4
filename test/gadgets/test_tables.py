"""The first-order table conversions, from the assembly and from the C."""

import random
import struct

import pytest

from maskc.binary.measure import measure
from maskc.driver.amortize import amortize
from maskc.driver.options import Options
from maskc.errors import MaskcError
from maskc.gadgets import LIBRARY
from maskc.language.types import call_with
from support.builds import MASKS, TARGETS, samples

SOUND = ["ct_fixed", "ct_improved", "debraize_fixed", "dual_lookup"]
FLAWED = ["ct_original", "debraize"]


def build(folder, variant, target="hardened", **parameters):
    return TARGETS[target](folder, f"a2b.{variant}", parameters=parameters, allow_insecure=variant in FLAWED)


def assert_right(built):
    x = built.arguments["x"]
    values = samples(x.limit, x.count, random.Random(x.limit))
    for masks in MASKS:
        assert built.compute({"x": values}, masks) == {"y": values}, masks


def words(*values):
    return lambda count: struct.pack(f"<{count}I", *values)


@pytest.mark.parametrize("target", ["hardened", "unhardened", "host-c"])
@pytest.mark.parametrize("variant", [*SOUND, "debraize"])
def test_every_sharing_of_five_bits(tmp_path, variant, target):
    built = build(tmp_path, variant, target, bits=5, chunk=2, count=1024)
    rows = [[n & 31 for n in range(1024)], [n >> 5 for n in range(1024)]]
    for seed in range(12):
        status, outputs = built.call({"x": rows}, lambda count, seed=seed: random.Random(seed).randbytes(4 * count))
        assert status == 0
        assert outputs["y"] == [[(a + r) % 32 ^ r for a, r in zip(*rows, strict=True)], rows[1]]


@pytest.mark.parametrize("variant", SOUND)
@pytest.mark.parametrize(
    ("bits", "chunk"), [(33, 1), (1, 2), (13, 3), (16, 4), (47, 5), (32, 6), (64, 7), (64, 8), (8, 8)]
)
def test_every_chunk_size(tmp_path, variant, bits, chunk):
    assert_right(build(tmp_path, variant, bits=bits, chunk=chunk, count=24))


@pytest.mark.parametrize("target", ["unhardened", "arm-c", "host-c"])
@pytest.mark.parametrize("variant", SOUND)
def test_64_bits_without_hardening(tmp_path, variant, target):
    built = build(tmp_path, variant, target, bits=64, chunk=8, count=24)
    assert (built.arguments["x"].modulus, built.arguments["x"].element_bytes) == (2**64, 8)
    assert_right(built)


@pytest.mark.parametrize(("variant", "expected"), [("ct_original", 53), ("ct_fixed", 5)])
def test_a_short_gamma_loses_a_carry(tmp_path, variant, expected):
    built = build(tmp_path, variant, bits=6, chunk=2)
    r, gamma = 1, 3
    assert built.call({"x": [[59], [5]]}, words(r, gamma)) == (0, {"y": [[expected], [5]]})


def test_ct_original_is_wrong_on_3_runs_of_32(tmp_path):
    built = build(tmp_path, "ct_original", "host-c", bits=6, chunk=2, count=4096)
    rows = [[n & 63 for n in range(4096)], [n >> 6 for n in range(4096)]]
    wrong = 0
    for masks in range(16):
        _, outputs = built.call({"x": rows}, words(masks & 3, masks >> 2))
        wrong += sum(b ^ r != (a + r) % 64 for a, r, b in zip(*rows, outputs["y"][0], strict=True))
    assert wrong == 16 * 4096 * 3 // 32


@pytest.mark.parametrize(("variant", "most"), [("debraize_fixed", 36_000), ("dual_lookup", 40_000)])
def test_cycles_for_a_polynomial(tmp_path, variant, most):
    assert measure(build(tmp_path, variant, bits=16, chunk=4, count=256).folder).cycles < most


def test_hardened_tables_have_a_word_for_each_entry(tmp_path):
    hardened, packed = (
        build(tmp_path / target, "dual_lookup", target, chunk=7).manifest.stack_bytes
        for target in ("hardened", "unhardened")
    )
    assert 128 <= packed < 4 * 128 <= hardened


def test_precomputation_is_told_apart_from_conversion(tmp_path):
    cost = amortize(Options(source="a2b.debraize_fixed"))
    assert (cost.call_random_words, cost.value_random_words) == (5, 0)
    whole = measure(build(tmp_path, "debraize_fixed", count=100).folder)
    assert whole.cycles == pytest.approx(cost.call_cycles + 100 * cost.value_cycles, rel=0.03)


def test_only_the_first_order_is_supported(tmp_path):
    with pytest.raises(MaskcError, match="works at order 1, not at order 2"):
        TARGETS["hardened"](tmp_path, "a2b.dual_lookup", order=2)


@pytest.mark.parametrize("variant", SOUND + FLAWED)
def test_declarations(variant):
    gadget = LIBRARY[f"a2b.{variant}"]
    assert (gadget.flawed is not None) == (variant in FLAWED)
    assert "uniform" in gadget.assumes
    for full, small in [
        ((64, 4, 9), (6, 2, 2)),
        ((13, 4, 1), (5, 2, 1)),
        ((8, 4, 2), (4, 2, 2)),
        ((9, 1, 2), (3, 1, 2)),
    ]:
        names = ("bits", "chunk", "count")
        assert call_with(gadget.reduced, dict(zip(names, full, strict=True))) == dict(zip(names, small, strict=True))
