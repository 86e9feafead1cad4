"""Masked products in GF(2^n): several ways to multiply two words, in several ways to mask that."""

from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from typing import Annotated

from maskc import NI, Bool, Rng, Shares, gadget, table

POLYNOMIALS = {4: 0x13, 8: 0x11B, 16: 0x1002B, 32: 0x1_0000_008D, 64: 0x1_0000_0000_0000_001B}


@dataclass(frozen=True)
class Field:
    """`lanes` elements of GF(2^`degree`) in a word, each `pitch` bits after the last."""

    degree: int
    lanes: int
    pitch: int

    @property
    def bits(self):
        return self.pitch * (self.lanes - 1) + self.degree

    def each(self, value):
        return sum(value << self.pitch * lane for lane in range(self.lanes))

    @property
    def full(self):
        return self.each(2**self.degree - 1)

    @property
    def tail(self):
        return POLYNOMIALS[self.degree] - 2**self.degree

    def plain(self, x, y):
        """By long division, on integers."""
        total, n = 0, self.degree
        for start in range(0, self.bits, self.pitch):
            a, b, product = x >> start & 2**n - 1, y >> start & 2**n - 1, 0
            for i in range(n):
                product ^= (a << i) * (b >> i & 1)
            while product >> n:
                product ^= POLYNOMIALS[n] << product.bit_length() - 1 - n
            total |= product << start
        return total


def xor(*words):
    """Also for the words of a small circuit."""
    return reduce(lambda a, b: a ^ b, words)


def by_masks(f, a, b, spread=lambda f, bit: bit * (2**f.degree - 1)):
    z = a & spread(f, b & f.each(1))
    for i in range(1, f.degree):
        a = (a << 1 & f.full - f.each(1)) ^ (spread(f, a >> f.degree - 1 & f.each(1)) & f.each(f.tail))
        z = z ^ (a & spread(f, b >> i & f.each(1)))
    return z


def by_differences(f, a, b):
    return by_masks(f, a, b, lambda f, bit: (bit << f.degree) - bit if f.lanes > 1 else 0 - bit)


def swapped(f, a, b):
    return by_masks(f, b, a)


def by_horner(f, a, b):
    """In a whole register, where the bit that leaves the field cancels. The result is not cut."""
    a, b = a.resize(32), b.resize(32)
    z = a * (b >> f.degree - 1)
    for i in reversed(range(f.degree - 1)):
        z = z << 1 ^ (z >> f.degree - 1) * POLYNOMIALS[f.degree] ^ a * (b >> i & 1)
    return z


def by_holes(f, a, b):
    """Integer products of every third bit, whose carries fall into the holes."""
    thirds, n = [0x49249249 << i & 0xFFFFFFFF for i in range(3)], f.degree
    left, right = ([word.resize(32) & third for third in thirds] for word in (a, b))
    sums = [xor(*(left[i] * right[(k - i) % 3] for i in range(3))) & thirds[k] for k in range(3)]
    z = sums[0] | sums[1] | sums[2]
    for _ in range(2):
        z = xor(z & 2**n - 1, *(z >> n << i for i in range(n) if f.tail >> i & 1))
    return z


def by_logarithms(f, a, b):
    size, powers = 2**f.degree, [1]
    while len(powers) < size - 1:
        powers.append(f.plain(powers[-1], 3))
    logarithms = table([2 * size - 1] + [powers.index(value) for value in range(1, size)])
    index = logarithms[a].resize(f.degree + 2) + logarithms[b].resize(f.degree + 2)
    return table(2 * powers + [0] * (2 * size + 2))[index].resize(f.degree)


def isw(x, y, draw, times, one):
    n, r = len(x), {}
    for i, j in combinations(range(n), 2):
        r[i, j] = draw()
        r[j, i] = xor(r[i, j], times(x[i], y[j]), times(x[j], y[i]))
    return [xor(times(x[i], y[i]), *(r[i, j] for j in range(n) if j != i)) for i in range(n)]


def _pairwise(x, y, draw, times, cross, words=1):
    n = len(x)
    r = {frozenset(pair): [draw() for _ in range(words)] for pair in combinations(range(n), 2)}
    return [
        xor(times(x[i], y[i]), *(cross(x[i], y[j], *r[frozenset((i, j))]) for j in range(n) if j != i))
        for i in range(n)
    ]


def dom(x, y, draw, times, one):
    return _pairwise(x, y, draw, times, lambda a, b, r: times(a, b) ^ r)


def pini(x, y, draw, times, one):
    return _pairwise(x, y, draw, times, lambda a, b, r: times(a ^ one, r) ^ times(a, b ^ r))


def hpc3(x, y, draw, times, one):
    return _pairwise(x, y, draw, times, lambda a, b, r, s: times(a, b ^ r) ^ (times(a ^ one, r) ^ s), words=2)


def hpc1(x, y, draw, times, one):
    y = list(y)
    for i, j in combinations(range(len(y)), 2):
        r = draw()
        y[i], y[j] = y[i] ^ r, y[j] ^ r
    return dom(x, y, draw, times, one)


CLAIMS = {"isw": "sni", "dom": "sni", "pini": "pini", "hpc3": "pini", "hpc1": "pini"}
MISTAKES = ["reused", "dropped", "narrowed", "no_one"]

Element = Annotated[Shares, Bool(lambda degree, lanes, gap: Field(degree, lanes, degree + gap).bits)]


@gadget(claims=NI, reference=lambda x, y, degree, lanes, gap: Field(degree, lanes, degree + gap).plain(x, y))
def product(
    x: Element,
    y: Element,
    rng: Rng,
    *,
    scheme: str = "isw",
    way: str = "by_masks",
    degree: int = 8,
    lanes: int = 1,
    gap: int = 0,
    mistake: str = "",
) -> Element:
    f, drawn = Field(degree, lanes, degree + gap), []

    def draw():
        r = rng.word(f.bits) & f.full
        if len(drawn) == (mistake == "reused"):
            r = {"reused": drawn and drawn[0], "dropped": r & 0, "narrowed": r & f.full >> 1}.get(mistake, r)
        drawn.append(r)
        return r

    def times(a, b):
        return globals()[way](f, a & f.full, b & f.full) if gap else globals()[way](f, a, b)

    z = globals()[scheme](x, y, draw, times, 0 if mistake == "no_one" else f.each(1))
    return Shares(word.resize(f.bits) for word in z)
