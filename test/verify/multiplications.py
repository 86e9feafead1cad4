"""Multiplications and refreshes from papers, written share by share in the ways that a user might."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import reduce
from itertools import combinations
from operator import add, xor
from typing import Annotated, Literal

from maskc import NI, PINI, SNI, Bool, Mod2k, ModQ, Rng, Shares, Word, domain, gadget, rotate_by_share

B = Annotated[Shares, Bool("bits")]
Sums = Literal["pairs", "flat", "swapped", "halves", "backwards", "tree"]


def scope(domains: bool) -> AbstractContextManager[object]:
    return domain() if domains else nullcontext()


def masks(n: int, draw: Callable[[], Word]) -> dict[tuple[int, int], Word]:
    r = {}
    for i, j in combinations(range(n), 2):
        r[i, j] = r[j, i] = draw()
    return r


def tree(words: list[Word]) -> Word:
    return words[0] if len(words) == 1 else tree(words[: len(words) // 2]) ^ tree(words[len(words) // 2 :])


def summed(own: Word, terms: Iterable[tuple[Word, ...]], sums: Sums) -> Word:
    """`terms` has those of each other share."""
    groups = list(terms)
    if sums == "tree":
        return tree([own, *(reduce(xor, group) for group in groups)])
    words = {
        "pairs": lambda: [own, *(reduce(xor, group) for group in groups)],
        "backwards": lambda: [*(reduce(xor, group) for group in reversed(groups)), own],
        "flat": lambda: [own, *(word for group in groups for word in group)],
        "swapped": lambda: [own, *(word for group in groups for word in reversed(group))],
        "halves": lambda: [own, *(word for half in zip(*groups, strict=True) for word in half)],
    }[sums]()
    return reduce(xor, words)


def others(i: int, x: Shares) -> list[int]:
    return [j for j in range(len(x)) if j != i]


@gadget(claims=PINI, reference=lambda x, y: x & y)
def hpc2(x: B, y: B, rng: Rng, *, bits: int = 32, sums: Sums = "pairs", domains: bool = False) -> B:
    """Cassiers, Gregoire, Levi and Standaert, IEEE Transactions on Computers 2021."""
    r = masks(len(x), lambda: rng.word(bits))

    def halves(i: int, j: int) -> tuple[Word, Word]:
        with scope(domains):
            kept = ~x[i] & r[i, j]
        with scope(domains):
            blinded = y[j] ^ r[i, j]
        with scope(domains):
            return kept, x[i] & blinded

    return Shares(summed(x[i] & y[i], (halves(i, j) for j in others(i, x)), sums) for i in range(len(x)))


@gadget(claims=PINI, reference=lambda x, y: x & y)
def hpc3(
    x: B, y: B, rng: Rng, *, bits: int = 32, sums: Sums = "pairs", domains: bool = False, inverts: bool = True
) -> B:
    """Knichel and Moradi, CCS 2022. It is as right and as secure without the complement."""
    r, s = (masks(len(x), lambda: rng.word(bits)) for _ in range(2))

    def halves(i: int, j: int) -> tuple[Word, Word]:
        with scope(domains):
            kept = (~x[i] if inverts else x[i]) & r[i, j] ^ s[i, j]
        with scope(domains):
            blinded = y[j] ^ r[i, j]
        with scope(domains):
            return kept, x[i] & blinded

    return Shares(summed(x[i] & y[i], (halves(i, j) for j in others(i, x)), sums) for i in range(len(x)))


@gadget(claims=NI, reference=lambda x, y: x & y)
def dom(x: B, y: B, rng: Rng, *, bits: int = 32, sums: Sums = "pairs", domains: bool = False) -> B:
    """DOM-indep of Gross, Mangard and Korak, 2016. The domains are the stretches between its registers."""
    r, cross, z = masks(len(x), lambda: rng.word(bits)), {}, []
    for i, j in r:
        with scope(domains):
            cross[i, j] = x[i] & y[j] ^ r[i, j]
    for i in range(len(x)):
        with scope(domains):
            z.append(summed(x[i] & y[i], ((cross[i, j],) for j in others(i, x)), sums))
    return Shares(z)


@gadget(claims=SNI, reference=lambda x, y: x & y)
def isw(x: B, y: B, rng: Rng, *, bits: int = 32, sums: Sums = "pairs") -> B:
    r = {}
    for i, j in combinations(range(len(x)), 2):
        r[i, j] = rng.word(bits)
        r[j, i] = r[i, j] ^ x[i] & y[j] ^ x[j] & y[i]
    return Shares(summed(x[i] & y[i], ((r[i, j],) for j in others(i, x)), sums) for i in range(len(x)))


def ring_product(x: Shares, y: Shares, draw: Callable[[], Word]) -> list[Word]:
    r = {}
    for i, j in combinations(range(len(x)), 2):
        r[i, j] = draw()
        r[j, i] = x[i] * y[j] - r[i, j] + x[j] * y[i]
    return [reduce(add, (r[i, j] for j in others(i, x)), x[i] * y[i]) for i in range(len(x))]


Q = Annotated[Shares, ModQ("q")]
K = Annotated[Shares, Mod2k("bits")]


@gadget(claims=SNI, reference=lambda x, y: x * y)
def isw_q(x: Q, y: Q, rng: Rng, *, q: int = 3329) -> Q:
    return Shares(ring_product(x, y, lambda: rng.residue(q)), ModQ)


@gadget(claims=SNI, reference=lambda x, y: x * y)
def isw_2k(x: K, y: K, rng: Rng, *, bits: int = 16) -> K:
    return Shares(ring_product(x, y, lambda: rng.word(bits)), Mod2k)


@gadget(claims=SNI, reference=lambda x: x)
def refresh(x: B, rng: Rng, *, bits: int = 32) -> B:
    y = list(x)
    for i, j in combinations(range(len(x)), 2):
        r = rng.word(bits)
        y[i], y[j] = y[i] ^ r, y[j] ^ r
    return Shares(y)


@gadget(claims=SNI)
def rotation(x: B, by: Annotated[Shares, Mod2k(lambda bits: bits.bit_length() - 1)], *, bits: int = 32) -> B:
    return rotate_by_share(x, by)


@gadget(claims=PINI, reference=lambda x, y: x & y)
def hpc1(x: B, y: B, rng: Rng, *, bits: int = 32) -> B:
    """A refresh and a product in one leaf, for which no certificate is found."""
    r, s = (masks(len(x), lambda: rng.word(bits)) for _ in range(2))
    fresh = [summed(y[i], ((s[i, j],) for j in others(i, x)), "flat") for i in range(len(x))]
    return Shares(
        summed(x[i] & fresh[i], ((x[i] & fresh[j] ^ r[i, j],) for j in others(i, x)), "flat") for i in range(len(x))
    )
