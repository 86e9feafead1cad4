"""The transforms of FIPS 203 and FIPS 204, and products in their domain."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple

from maskc import (
    PINI,
    Array,
    ArrayOf,
    Int,
    ModQ,
    Public,
    Shares,
    Shuffle,
    cooley_tukey,
    gadget,
    gentleman_sande,
    loop,
    table,
    transform,
)

N = 256

Scheme = Literal["ml-kem-512", "ml-kem-768", "ml-kem-1024", "ml-dsa-44", "ml-dsa-65", "ml-dsa-87"]
Masks = Literal["none", 1, 2, 4, 8, 16, 32, 64, 128, 256, "random"]


class Ring(NamedTuple):
    q: int
    zeta: int  # of order 2 * parts
    layers: int

    @property
    def parts(self) -> int:
        """X^256 + 1 splits into this many factors X^degree - root."""
        return 1 << self.layers

    @property
    def degree(self) -> int:
        return N // self.parts

    @property
    def exponents(self) -> list[int]:
        """The numbers below `parts`, each with its bits reversed."""
        return [int(f"{number:0{self.layers}b}"[::-1], 2) for number in range(self.parts)]

    @property
    def roots(self) -> list[int]:
        return [pow(self.zeta, 2 * exponent + 1, self.q) for exponent in self.exponents]


def ring_of(scheme: str) -> Ring:
    return Ring(3329, 17, 7) if scheme.startswith("ml-kem") else Ring(8380417, 1753, 8)


_RESIDUE = ModQ(lambda scheme: ring_of(scheme).q)
Input = Annotated[Array[Shares], ArrayOf(_RESIDUE, N)]
Output = Annotated[Array[Shares], ArrayOf(_RESIDUE, N, "out")]
InPlace = Annotated[Array[Shares], ArrayOf(_RESIDUE, N, "inout")]
PublicInput = Annotated[Array[Int], ArrayOf(Public(lambda scheme: 16 if ring_of(scheme).q < 2**16 else 32), N)]


def remainders(x: list[int], scheme: str) -> list[int]:
    """The definition: x mod each factor."""
    ring, y = ring_of(scheme), []
    for root in ring.roots:
        for low in range(ring.degree):
            value = 0
            for coefficient in reversed(x[low :: ring.degree]):
                value = (value * root + coefficient) % ring.q
            y.append(value)
    return y


def interpolation(x: list[int], scheme: str) -> list[int]:
    ring, y = ring_of(scheme), [0] * N
    for part, root in enumerate(ring.roots):
        weight, step = pow(ring.parts, -1, ring.q), pow(root, -1, ring.q)
        for power in range(ring.parts):
            for low in range(ring.degree):
                y[power * ring.degree + low] += weight * x[part * ring.degree + low]
            weight = weight * step % ring.q
    return [value % ring.q for value in y]


def product_of(x: list[int], p: list[int], scheme: str) -> list[int]:
    ring, y = ring_of(scheme), [0] * N
    for start, root in zip(range(0, N, ring.degree), ring.roots, strict=True):
        for i in range(ring.degree):
            for j in range(ring.degree):
                wraps, power = divmod(i + j, ring.degree)
                y[start + power] += x[start + i] * p[start + j] * root**wraps
    return [value % ring.q for value in y]


def forward(y: Array[Shares], x: Array[Shares], scheme: str, masks: Masks, shuffle: Shuffle) -> None:
    ring = ring_of(scheme)
    exponents = table(ring.exponents)
    with transform(y, x, root=ring.zeta, shuffle=shuffle) as f:
        for layer in range(ring.layers):
            groups, span = 1 << layer, N >> layer + 1
            own = masks if layer < ring.layers - 1 else None
            for group in loop(groups):
                for j in loop(2 * span * group, 2 * span * group + span):
                    f[j], f[j + span] = cooley_tukey(f[j], f[j + span], exponents[groups + group], masks=own)


def backward(y: Array[Shares], x: Array[Shares], scheme: str, masks: Masks, shuffle: Shuffle) -> None:
    ring = ring_of(scheme)
    # The standards multiply b - a, and zeta^parts is -1.
    exponents = table([exponent + ring.parts for exponent in ring.exponents])
    with transform(y, x, root=ring.zeta, scale=pow(ring.parts, -1, ring.q), shuffle=shuffle) as f:
        for layer in reversed(range(ring.layers)):
            groups, span = 1 << layer, N >> layer + 1
            own = masks if layer > 0 else None
            for group in loop(groups):
                for j in loop(2 * span * group, 2 * span * group + span):
                    exponent = exponents[2 * groups - 1 - group]
                    f[j], f[j + span] = gentleman_sande(f[j], f[j + span], exponent, masks=own)


@gadget(claims=PINI, reference=remainders)
def ntt(
    y: Output, x: Input, *, scheme: Scheme = "ml-kem-768", masks: Masks = "none", shuffle: Shuffle = "none"
) -> None:
    """The transform of FIPS 203 (Algorithm 9) or FIPS 204 (Algorithm 41).

    `masks` and `shuffle` are the countermeasures of Ravi, Poussier, Bhasin and Chattopadhyay, SPACE 2020: random
    factors on the twiddle factors, and a random order of operations. They are hiding countermeasures, which no proof
    covers: see [Transforms](transforms.md).

    Randomness: none without those options. With them, for each share:

    - `masks` takes one byte (ML-KEM) or two (ML-DSA) for each mask of each layer but the last. `masks=random` counts as
      256 masks, and takes 2 more words in all.
    - `shuffle` takes, for each layer, 48 words for `full`, 32 or 48 for `group`, and 32 for `fine` and `fine_bitwise`.
    """
    forward(y, x, scheme, masks, shuffle)


@gadget(claims=PINI, reference=interpolation)
def intt(
    y: Output, x: Input, *, scheme: Scheme = "ml-kem-768", masks: Masks = "none", shuffle: Shuffle = "none"
) -> None:
    """The inverse transform of FIPS 203 (Algorithm 10) or FIPS 204 (Algorithm 42), with the options of `ntt`.

    Randomness: as for `ntt`.
    """
    backward(y, x, scheme, masks, shuffle)


@gadget(name="_ntt_in_place", claims=PINI)
def ntt_in_place(
    f: InPlace, *, scheme: Scheme = "ml-kem-768", masks: Masks = "none", shuffle: Shuffle = "none"
) -> None:
    """A subroutine cannot tell that two of its arguments are one array, so ntt(f, f) starts with a copy."""
    forward(f, f, scheme, masks, shuffle)


@gadget(name="_intt_in_place", claims=PINI)
def intt_in_place(
    f: InPlace, *, scheme: Scheme = "ml-kem-768", masks: Masks = "none", shuffle: Shuffle = "none"
) -> None:
    backward(f, f, scheme, masks, shuffle)


@gadget(claims=PINI, reference=product_of)
def pointwise(y: Output, x: Input, p: PublicInput, *, scheme: Scheme = "ml-kem-768") -> None:
    """The product of x and a public p in the NTT domain: FIPS 203 (Algorithm 11) or FIPS 204 (Algorithm 45).

    Randomness: none.
    """
    for i, product in products(x, 0, p, 0, scheme):
        y[i] = product


def products(
    x: Array[Any], x_start: Int | int, p: Array[Int], p_start: Int | int, scheme: str
) -> Iterator[tuple[Int, Any]]:
    """Loops over the coefficients of the product of the polynomials that start at x[x_start] and p[p_start]."""
    ring = ring_of(scheme)
    if ring.degree == 1:
        yield from ((i, x[x_start + i] * p[p_start + i]) for i in loop(N))
        return
    roots = table(ring.roots)
    for part in loop(ring.parts):
        i = 2 * part
        x0, x1, p0, p1 = x[x_start + i], x[x_start + i + 1], p[p_start + i], p[p_start + i + 1]
        yield i, x0 * p0 + x1 * p1 * roots[part]
        yield i + 1, x0 * p1 + x1 * p0
