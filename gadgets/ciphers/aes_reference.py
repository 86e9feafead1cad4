"""AES on plain integers, as FIPS 197 reads."""

from collections.abc import Sequence


def xtime(b: int) -> int:
    return b << 1 ^ (b >> 7) * 0x11B


def _sbox() -> tuple[int, ...]:
    """Section 5.1.1. Every byte but 0 is a power of 3."""
    powers = [1]
    while len(powers) < 255:
        powers.append(powers[-1] ^ xtime(powers[-1]))
    inverses = [0, *(powers[-powers.index(x)] for x in range(1, 256))]
    products = [b ^ b << 1 ^ b << 2 ^ b << 3 ^ b << 4 for b in inverses]
    return tuple(b & 0xFF ^ b >> 8 ^ 0x63 for b in products)


SBOX = _sbox()
RCON = (0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80, 0x1B, 0x36)


def rounds_of(key_bits: int) -> int:
    return key_bits // 32 + 6


def key_expansion(key: Sequence[int]) -> list[int]:
    """Algorithm 2, as bytes."""
    w, length = list(key), len(key) // 4
    for i in range(length, 4 * rounds_of(8 * len(key)) + 4):
        temp = w[-4:]
        if i % length == 0:
            temp = [SBOX[temp[1]] ^ RCON[i // length - 1], SBOX[temp[2]], SBOX[temp[3]], SBOX[temp[0]]]
        elif length > 6 and i % length == 4:
            temp = [SBOX[b] for b in temp]
        w += [w[4 * (i - length) + r] ^ temp[r] for r in range(4)]
    return w


def cipher(block: Sequence[int], w: Sequence[int]) -> list[int]:
    """Algorithm 1."""
    s = [b ^ k for b, k in zip(block, w[:16], strict=True)]
    for start in range(16, len(w), 16):
        s = [SBOX[s[(i + 4 * (i % 4)) % 16]] for i in range(16)]
        if start + 16 < len(w):
            columns = [s[c : c + 4] for c in range(0, 16, 4)]
            s = [xtime(a[r] ^ a[r - 3]) ^ a[r - 3] ^ a[r - 2] ^ a[r - 1] for a in columns for r in range(4)]
        s = [b ^ k for b, k in zip(s, w[start : start + 16], strict=True)]
    return s


def _places(size: int, block: int) -> list[list[tuple[int, int]]]:
    """For each bit of each byte of the round keys, the byte and the bit that hold it in the planes."""
    return [[(i // 16 * 32 + 4 * bit + i % 4, i % 16 // 4 * 2 + block) for bit in range(8)] for i in range(size)]


def expand(key: Sequence[int]) -> list[int]:
    """The round keys in the layout of `aes_expand`."""
    w = key_expansion(key)
    planes = [0] * 2 * len(w)
    for byte, places in zip(w, _places(len(w), 0), strict=True):
        for bit, (index, position) in enumerate(places):
            planes[index] |= (byte >> bit & 1) * 3 << position
    return planes


def encrypt(round_keys: Sequence[int], x: Sequence[int]) -> list[int]:
    """Each block, with round keys in the layout of `aes_expand`."""
    keys = [
        [
            sum((round_keys[index] >> position & 1) << bit for bit, (index, position) in enumerate(places))
            for places in _places(len(round_keys) // 2, block)
        ]
        for block in range(2)
    ]
    return [byte for i in range(len(x) // 16) for byte in cipher(x[16 * i : 16 * i + 16], keys[i % 2])]
