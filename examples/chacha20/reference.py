"""The block function of RFC 8439 on plain integers."""

import struct


def quarter_round(s: list[int], a: int, b: int, c: int, d: int) -> None:
    for x, y, z, amount in (a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7):
        s[x] = (s[x] + s[y]) % 2**32
        s[z] ^= s[x]
        s[z] = (s[z] << amount | s[z] >> 32 - amount) % 2**32


def chacha20(key: list[int], counter: int, nonce: list[int]) -> list[int]:
    start = [*struct.unpack("<12I", b"expand 32-byte k" + bytes(key)), counter, *nonce]
    state = list(start)
    for slope in [0, 1] * 10:  # columns, then diagonals
        for column in range(4):
            quarter_round(state, *(4 * row + (column + slope * row) % 4 for row in range(4)))
    return list(struct.pack("<16I", *((a + b) % 2**32 for a, b in zip(start, state, strict=True))))
