"""The S-box of FIPS 197 on plain integers: the power 254 in its field, then the affine map bit by bit."""


def multiply(a: int, b: int) -> int:
    product = 0
    for bit in reversed(range(8)):
        product = product << 1 ^ (0x11B if product & 0x80 else 0) ^ (a if b >> bit & 1 else 0)
    return product


def sbox(x: int) -> int:
    b = 1
    for _ in range(254):
        b = multiply(b, x)
    return sum(sum(b >> (i + j) % 8 & 1 for j in (0, 4, 5, 6, 7)) % 2 << i for i in range(8)) ^ 0x63
