import random

import pytest

from maskc.manifest import Argument
from maskc.sharing import combine, pack, split, unpack


def argument(*, shares=2, count=1, element_bytes=2, **sharing):
    return Argument(
        name="x",
        direction="in",
        encoding="arithmetic" if "modulus" in sharing else "boolean",
        shares=shares,
        count=count,
        element_bytes=element_bytes,
        stride_bytes=(count * element_bytes + 3) // 4 * 4,
        **sharing,
    )


def test_shares_under_the_largest_masks():
    assert split(argument(bits=4), [0b0110], lambda limit: limit - 1) == [[0b1001], [0b1111]]
    assert split(argument(modulus=3329, shares=3), [3328], lambda limit: limit - 1) == [[1], [3328], [3328]]


@pytest.mark.parametrize("shares", [1, 2, 16])
@pytest.mark.parametrize("sharing", [{"bits": 1}, {"bits": 64}, {"modulus": 3329}, {"modulus": 2**64}])
def test_combine_undoes_split(shares, sharing):
    x = argument(shares=shares, count=3, element_bytes=8, **sharing)
    values = [0, x.limit // 2, x.limit - 1]
    assert combine(x, split(x, values, random.Random(1).randrange)) == values


def test_combine_keeps_stray_bits():
    assert combine(argument(bits=4), [[0x11], [0x02]]) == [0x13]


@pytest.mark.parametrize(
    ("element_bytes", "rows", "data"),
    [
        (1, [[1, 2, 3], [4, 5, 6]], "01020300 04050600"),
        (2, [[0x0102], [0x0304]], "02010000 04030000"),
        (4, [[0x01020304], [5]], "04030201 05000000"),
        (8, [[0x0102030405060708], [9]], "0807060504030201 0900000000000000"),
    ],
)
def test_rows_are_little_endian_and_padded(element_bytes, rows, data):
    x = argument(bits=8 * element_bytes, count=len(rows[0]), element_bytes=element_bytes)
    assert pack(x, rows) == bytes.fromhex(data)
    assert unpack(x, bytes.fromhex(data)) == rows


@pytest.mark.parametrize(
    "misuse",
    [
        lambda x: split(x, [1, 2], lambda _: 0),
        lambda x: split(x, [16], lambda _: 0),
        lambda x: pack(x, [[1]]),
        lambda x: unpack(x, bytes(4)),
    ],
)
def test_wrong_shapes_name_the_argument(misuse):
    with pytest.raises(ValueError, match="'x'"):
        misuse(argument(bits=4))
