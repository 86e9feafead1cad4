"""Values to shares and back, and shares to the bytes of an argument and back."""

from __future__ import annotations

import random
import struct
from collections.abc import Callable, Sequence
from functools import reduce
from operator import xor

from maskc.manifest import Argument

Rows = list[list[int]]  # one row of elements for each share

_ELEMENT_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}


def split(argument: Argument, values: Sequence[int], draw: Callable[[int], int]) -> Rows:
    """Shares of `values`. Every row but the first holds masks, each from `draw(limit)` and below that limit."""
    limit = argument.limit
    if len(values) != argument.count:
        raise ValueError(f"'{argument.name}' takes {argument.count} values, but got {len(values)}")
    if not all(0 <= value < limit for value in values):
        raise ValueError(f"the values of '{argument.name}' must lie in [0, {limit})")
    rows = [list(values)]
    for _ in range(1, argument.shares):
        masks = [draw(limit) for _ in values]
        if argument.encoding == "arithmetic":
            rows[0] = [(value - mask) % limit for value, mask in zip(rows[0], masks, strict=True)]
        else:
            rows[0] = list(map(xor, rows[0], masks))
        rows.append(masks)
    return rows


def combine(argument: Argument, rows: Rows) -> list[int]:
    """The values that `rows` share. Stray high bits of Boolean shares are kept, so that they show."""
    sharings = zip(*rows, strict=True)
    if argument.encoding == "arithmetic":
        limit = argument.limit
        return [sum(shares) % limit for shares in sharings]
    return [reduce(xor, shares) for shares in sharings]


def pack(argument: Argument, rows: Rows) -> bytes:
    """The argument as it lies in memory, with zeros for padding."""
    if len(rows) != argument.shares or any(len(row) != argument.count for row in rows):
        raise ValueError(f"'{argument.name}' takes {argument.shares} rows of {argument.count} elements")
    layout = _row_layout(argument)
    return b"".join(layout.pack(*row) for row in rows)


def unpack(argument: Argument, data: bytes) -> Rows:
    if len(data) != argument.size_bytes:
        raise ValueError(f"'{argument.name}' takes {argument.size_bytes} bytes, but got {len(data)}")
    layout = _row_layout(argument)
    return [list(layout.unpack_from(data, share * layout.size)) for share in range(argument.shares)]


def junk(argument: Argument, seed: int) -> bytes:
    """What an output holds before a call, so that a share which is never written shows.

    Equal rows would cancel. These are random, and no element of them is a sharing of zero, the likeliest result.
    """
    data = bytearray(random.Random(f"{argument.name} {seed}").randbytes(argument.size_bytes))
    for index, value in enumerate(combine(argument, unpack(argument, bytes(data)))):
        data[index * argument.element_bytes] ^= value % argument.limit == 0
    return bytes(data)


def _row_layout(argument: Argument) -> struct.Struct:
    padding = argument.stride_bytes - argument.count * argument.element_bytes
    return struct.Struct(f"<{argument.count}{_ELEMENT_CODES[argument.element_bytes]}{padding}x")
