"""The conversion by tables of sharings."""

import itertools
import random

import pytest

from maskc.binary.measure import measure
from maskc.errors import ParameterError
from maskc.gadgets.shared_tables import table_bytes
from maskc.sharing import combine
from support.builds import MASKS, TARGETS, Built, samples

NAME = "a2b.table"


def assert_right(built):
    x = built.arguments["x"]
    values = samples(x.limit, x.count, random.Random(x.limit))
    for masks in MASKS:
        assert built.compute({"x": values}, masks) == {"y": values}, masks


@pytest.mark.parametrize("target", ["hardened", "host-c"])
@pytest.mark.parametrize("order", range(5))
def test_thirteen_bits_at_every_order(tmp_path, order, target):
    assert_right(TARGETS[target](tmp_path, NAME, order=order, parameters={"bits": 13, "count": 12}))


@pytest.mark.parametrize(
    ("order", "bits", "chunk", "target"),
    [(1, 1, 2, "hardened"), (2, 32, 1, "unhardened"), (3, 32, 3, "arm-c"), (2, 17, 8, "hardened"), (7, 6, 2, "host-c")],
)
def test_other_sizes(tmp_path, order, bits, chunk, target):
    assert_right(TARGETS[target](tmp_path, NAME, order=order, parameters={"bits": bits, "chunk": chunk, "count": 9}))


@pytest.mark.parametrize(
    ("order", "bits", "chunk", "target"),
    [(1, 5, 2, "hardened"), (2, 3, 1, "hardened"), (2, 5, 2, "host-c"), (3, 3, 2, "host-c"), (4, 2, 1, "host-c")],
)
def test_every_sharing(tmp_path, order, bits, chunk, target):
    sharings = list(itertools.product(range(1 << bits), repeat=order + 1))
    parameters = {"bits": bits, "chunk": chunk, "count": len(sharings)}
    built, chance = TARGETS[target](tmp_path, NAME, order=order, parameters=parameters), random.Random(0)
    rows = [list(row) for row in zip(*sharings, strict=True)]
    status, outputs = built.call({"x": rows}, lambda words: chance.randbytes(4 * words))
    assert status == 0
    assert combine(built.arguments["y"], outputs["y"]) == [sum(shares) % (1 << bits) for shares in sharings]


@pytest.mark.parametrize("order", [1, 2, 3])
def test_it_is_proved_by_composition(maskc, order):
    outcome = maskc("verify", NAME, "--order", order, "--json")
    assert (outcome.status, outcome.json["verdict"], outcome.json["binary"]["verdict"]) == (0, "proved", "proved")
    assert (outcome.json["property"], outcome.json["source"]["method"]) == ("sni", "composition")


@pytest.mark.parametrize("order", [1, 2, 3])
def test_traces_are_quiet(maskc, order):
    assert maskc("leak", NAME, "--order", order, "-p", "bits=4", "--traces", 1000, "--jobs", 1).status == 0


@pytest.mark.parametrize(("n", "k"), [(2, 2), (3, 3), (5, 1)])
def test_random_words(tmp_path, n, k):
    digit, carry = (n - 1) * 2**k + 1, (2**k - 1) * n * (n - 1) // 2 + n
    built = Built(tmp_path, NAME, order=n - 1, parameters={"bits": 4 * k, "chunk": k})
    assert measure(built.folder).random_words == (n - 1) * (4 * digit + 3 * carry)


@pytest.mark.parametrize(("order", "largest"), [(1, 12), (3, 9)])
def test_the_largest_chunk_fits_and_the_next_is_refused(tmp_path, order, largest):
    built = Built(tmp_path, NAME, order=order, parameters={"bits": 32, "chunk": largest})
    # Each share but the last makes a table from the one before, so from order 2 on two are in use together.
    least = min(order, 2) * (order + 1) * 4 << largest
    assert least < built.manifest.stack_bytes < table_bytes(32, largest, order + 1)
    with pytest.raises(ParameterError, match=rf"128 KiB of RAM.* at most {largest} bits, or a2b\.one_hot"):
        Built(tmp_path, NAME, order=order, parameters={"bits": 32, "chunk": largest + 1})
