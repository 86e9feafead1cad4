"""The first-order table conversions, from the assembly and from the C."""

import random
import struct

import pytest

from maskc.binary.measure import measure
from maskc.build.bench import amortize
from maskc.build.options import Options
from maskc.errors import MaskcError
from maskc.gadgets import LIBRARY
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


def assert_right_on_every_sharing(built):
    rows = [[n & 31 for n in range(1024)], [n >> 5 for n in range(1024)]]
    for seed in range(12):
        status, outputs = built.call({"x": rows}, lambda count, seed=seed: random.Random(seed).randbytes(4 * count))
        assert status == 0
        assert outputs["y"] == [[(a + r) % 32 ^ r for a, r in zip(*rows, strict=True)], rows[1]]


def words(*values):
    return lambda count: struct.pack(f"<{count}I", *values)


@pytest.mark.parametrize("target", ["hardened", "unhardened", "host-c"])
@pytest.mark.parametrize("variant", [*SOUND, "debraize"])
@pytest.mark.sampled(2)
def test_every_sharing_of_five_bits(tmp_path, variant, target):
    assert_right_on_every_sharing(build(tmp_path, variant, target, bits=5, chunk=2, count=1024))


@pytest.mark.parametrize("target", ["hardened", "host-c"])
@pytest.mark.parametrize("variant", SOUND)
def test_compact_tables_on_every_sharing_of_five_bits(tmp_path, variant, target):
    assert_right_on_every_sharing(build(tmp_path, variant, target, bits=5, chunk=2, compact=True, count=1024))


@pytest.mark.parametrize("variant", SOUND)
@pytest.mark.parametrize(("bits", "chunk", "target"), [(3, 1, "hardened"), (33, 8, "unhardened")])
def test_compact_tables_at_other_sizes(tmp_path, variant, bits, chunk, target):
    assert_right(build(tmp_path, variant, target, bits=bits, chunk=chunk, compact=True, count=24))


@pytest.mark.parametrize(
    ("variant", "bits", "target", "saved"),
    [
        ("debraize_fixed", 16, "unhardened", 1024),
        ("dual_lookup", 16, "unhardened", 256),
        ("ct_improved", 17, "unhardened", 512),
        ("ct_improved", 33, "hardened", 1024),
    ],
)
def test_compact_halves_a_table_whose_entries_had_one_bit_too_many(tmp_path, variant, bits, target, saved):
    whole, compact = (
        build(tmp_path / str(flag), variant, target, bits=bits, chunk=8, compact=flag).manifest.stack_bytes
        for flag in (False, True)
    )
    assert whole - compact == pytest.approx(saved, abs=32)


@pytest.mark.parametrize("variant", SOUND)
@pytest.mark.parametrize(("bits", "chunk"), [(6, 2), (5, 3)])
def test_compact_tables_are_proved(maskc, variant, bits, chunk):
    outcome = maskc(
        "verify", f"a2b.{variant}", "-p", f"bits={bits}", "-p", f"chunk={chunk}", "-p", "compact=1", "--json"
    )
    assert (outcome.status, outcome.json["verdict"], outcome.json["binary"]["verdict"]) == (0, "proved", "proved")


@pytest.mark.parametrize("variant", SOUND)
def test_compact_tables_are_quiet_at_the_full_size(maskc, variant):
    assert (
        maskc("leak", f"a2b.{variant}", "-p", "compact=1", "-p", "count=2", "--traces", 2000, "--jobs", 1).status == 0
    )


@pytest.mark.parametrize(
    ("variant", "drawn"), [("ct_fixed", 2), ("ct_improved", 2), ("debraize_fixed", 4 + 1), ("dual_lookup", 3)]
)
def test_random_words_do_not_grow_with_count(tmp_path, variant, drawn):
    assert measure(build(tmp_path, variant, bits=13, compact=True, count=9).folder).random_words == drawn


@pytest.mark.parametrize("variant", SOUND + FLAWED)
def test_the_largest_tables_leave_most_of_the_ram(tmp_path, variant):
    parameters = LIBRARY[f"a2b.{variant}"].signature.parameters
    largest = {name: parameters[name].limits.most for name in ("bits", "chunk")}
    assert build(tmp_path, variant, **largest).manifest.stack_bytes < 17 * 1024
    with pytest.raises(MaskcError, match="'chunk' must be from 1 to 8"):
        build(tmp_path, variant, chunk=9)


@pytest.mark.parametrize("variant", SOUND)
@pytest.mark.parametrize(
    ("bits", "chunk"), [(33, 1), (1, 2), (13, 3), (16, 4), (47, 5), (32, 6), (64, 7), (64, 8), (8, 8)]
)
@pytest.mark.sampled(4)
def test_every_chunk_size(tmp_path, variant, bits, chunk):
    assert_right(build(tmp_path, variant, bits=bits, chunk=chunk, count=24))


@pytest.mark.parametrize("target", ["unhardened", "arm-c", "host-c"])
@pytest.mark.parametrize("variant", SOUND)
@pytest.mark.sampled(2)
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
    (cost,) = amortize(Options(source="a2b.debraize_fixed"), [None])
    assert (cost["precomputation_words"], cost["conversion_words"]) == (5, 0)
    whole = measure(build(tmp_path, "debraize_fixed", count=100).folder)
    assert whole.cycles == pytest.approx(cost["precomputation_cycles"] + 100 * cost["conversion_cycles"], rel=0.03)


def test_so_it_is_for_wide_values(tmp_path):
    (cost,) = amortize(Options(source="a2b.dual_lookup", parameters={"bits": 64, "chunk": 8}), [None])
    whole = measure(build(tmp_path, "dual_lookup", bits=64, chunk=8, count=4).folder)
    assert whole.cycles == pytest.approx(cost["precomputation_cycles"] + 4 * cost["conversion_cycles"], rel=0.03)


def test_only_the_first_order_is_supported(tmp_path):
    with pytest.raises(MaskcError, match="works at order 1, not at order 2"):
        TARGETS["hardened"](tmp_path, "a2b.dual_lookup", order=2)


@pytest.mark.parametrize("variant", SOUND + FLAWED)
def test_declarations(variant):
    gadget = LIBRARY[f"a2b.{variant}"]
    assert (gadget.flawed is not None) == (variant in FLAWED)
    assert "uniform" in gadget.assumes
