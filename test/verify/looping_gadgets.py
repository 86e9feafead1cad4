"""Gadgets that handle shares one by one under public control flow, and gadgets that overwrite their inputs."""

from itertools import combinations
from typing import Annotated

from maskc import (
    NI,
    PINI,
    PROBING,
    SNI,
    Array,
    ArrayOf,
    Bool,
    Int,
    ModQ,
    Rng,
    Secret,
    Shares,
    UInt,
    Variable,
    declassify,
    gadget,
    loop,
    otherwise,
    refresh,
    require,
    secand,
    when,
)

W = Annotated[Shares, Bool(32)]
In, Out, InOut = (Annotated[Array[Shares], ArrayOf(Bool(32), "length", way)] for way in ("in", "out", "inout"))
Residues = Annotated[Array[Shares], ArrayOf(ModQ(3329), "length", "inout")]
Open = Annotated[Array[Shares], ArrayOf(Bool(32), "n", "inout")]
Bytes = Annotated[Array[Secret], ArrayOf(UInt(8), "length", "inout")]


def refreshed(a, rng):
    c = list(a)
    for i, j in combinations(range(len(c)), 2):
        r = rng.word(32)
        c[i], c[j] = c[i] ^ r, c[j] ^ r
    return Shares(c)


def isw(a, b, rng, *, misordered=False):
    c = [a[i] & b[i] for i in range(len(a))]
    for i, j in combinations(range(len(a)), 2):
        r = rng.word(32)
        c[i] ^= r
        c[j] ^= ((a[i] & b[j]) ^ (a[j] & b[i])) ^ r if misordered else (r ^ (a[i] & b[j])) ^ (a[j] & b[i])
    return Shares(c)


def unrefreshed(a, b):
    """The first-order AND of Biryukov, Dinu, Le Corre and Udovenko, CARDIS 2017: probing secure, and no more."""
    return Shares([(a[i] & b[0]) ^ (a[i] | ~b[1]) for i in range(2)])


@gadget(claims=SNI)
def product(a: W, b: W, rng: Rng) -> W:
    return isw(a, b, rng)


@gadget(claims=PROBING)
def weak_product(a: W, b: W) -> W:
    return unrefreshed(a, b)


@gadget(claims=SNI)
def refresh_part(x: Open, n: Int, rng: Rng) -> None:
    for i in loop(n):
        x[i] = refreshed(x[i], rng)


# Sound.


@gadget(claims=NI)
def called_in_a_loop(z: Out, x: In, y: In, n: Int, *, length: int = 32) -> None:
    for i in loop(n):
        z[i] = product(x[i], y[i])


@gadget(claims=PINI)
def called_in_a_branch(x: InOut, k: W, p: Int, *, length: int = 32) -> None:
    with when(p & 1):
        x[p >> 8] = product(x[0], refresh(k))


@gadget(claims=PROBING)
def weak_called_in_a_loop(z: Out, x: In, y: In, n: Int, *, length: int = 32) -> None:
    for i in loop(n):
        z[i] = weak_product(x[i], y[i])


@gadget(claims=PROBING)
def weak_each(z: Out, x: In, y: In, *, length: int = 32) -> None:
    for i in loop(length):
        z[i] = unrefreshed(x[i], y[i])


@gadget(claims=SNI)
def isw_each(z: Out, x: In, y: In, rng: Rng, *, length: int = 32) -> None:
    for i in loop(length):
        z[i] = isw(x[i], y[i], rng)


@gadget(claims=NI)
def isw_first(x: InOut, y: In, n: Int, rng: Rng, *, length: int = 32) -> None:
    require(n <= length)
    for i in loop(n):
        x[i] = isw(x[i], y[i], rng)


@gadget(claims=PROBING)
def isw_chosen(z: Out, x: In, y: In, n: Int, p: Int, rng: Rng, *, length: int = 32) -> None:
    for i in loop(n):
        with when((p >> (i & 31)) & 1):
            z[i] = isw(x[i], y[i], rng)


@gadget(claims=PINI)
def product_of_all(x: In, n: Int, rng: Rng, *, length: int = 32) -> W:
    total = Variable(x[0])
    for i in loop(1, n):
        total.value = isw(total.value, refreshed(x[i], rng), rng)
    return total.value


@gadget(claims=PINI)
def triangle(x: InOut, n: Int, rng: Rng, *, length: int = 32) -> None:
    require(n <= length)
    for i in loop(n):
        for j in loop(i):
            x[j] = isw(x[j], refreshed(x[i], rng), rng)


@gadget(claims=SNI)
def either_way(a: W, b: W, p: Int, rng: Rng, *, length: int = 32) -> W:
    c = Variable(a)
    with when(p < 5):
        c.value = isw(a, b, rng)
    with otherwise():
        c.value = refreshed(b, rng)
    return c.value


@gadget(claims=SNI)
def required(a: W, b: W, p: Int, rng: Rng, *, length: int = 32) -> W:
    require(p != 3)
    return isw(a, b, rng)


@gadget(claims=SNI)
def words_across_a_branch(a: W, b: W, p: Int, rng: Rng, *, length: int = 32) -> W:
    c = [Variable(share) for share in a]
    for i, j in combinations(range(len(c)), 2):
        r = rng.word(32)
        c[i].value ^= r
        with when(p & 1):
            c[i].value ^= b[i] if j == i + 1 else 0
        c[j].value ^= r
    return Shares(share.value for share in c)


@gadget(claims=PINI)
def words_round_a_loop(x: In, n: Int, rng: Rng, *, length: int = 32) -> W:
    total = [Variable(share) for share in x[0]]
    for i in loop(1, n):
        for share, term in zip(total, refreshed(x[i], rng), strict=True):
            share.value ^= term
    return Shares(share.value for share in total)


@gadget(claims=PINI)
def words_into_a_loop(x: InOut, k: W, n: Int, *, length: int = 32) -> None:
    rotated = [share.rotl(5) for share in k]
    for i in loop(n):
        x[i] = Shares(x[i][j] ^ share for j, share in enumerate(rotated))


@gadget(claims=PINI)
def stored_at_an_index(x: InOut, p: Int, q: Int, rng: Rng, *, length: int = 32) -> None:
    r, shares = rng.word(32), len(x[0])
    x[p] = Shares(x[q][j] ^ r if j < 2 else x[q][j] for j in range(shares))


@gadget(claims=SNI)
def refresh_each(x: InOut, rng: Rng, *, length: int = 32) -> None:
    for i in loop(length):
        x[i] = refreshed(x[i], rng)


@gadget(claims=SNI)
def refresh_residues(x: Residues, *, length: int = 32) -> None:
    for i in loop(length):
        x[length - 1 - i] = refresh(x[length - 1 - i] * 17)


@gadget(claims=SNI)
def refresh_in_pieces(x: InOut, k: W, p: Int, *, length: int = 32) -> None:
    x[0] = refresh(x[0])
    x[1] = refresh(x[1] ^ k)
    for i in loop(1, length // 2):
        for j in loop(2):
            x[2 * i + j] ^= k
            with when(p & 1):
                x[2 * i + j] = refresh(x[2 * i + j])
            with otherwise():
                x[2 * i + j] = refresh(k)
    x[p & 7] ^= x[3]


@gadget(claims=SNI)
def plain_in_place(x: Bytes, *, length: int = 32) -> None:
    for i in loop(length):
        x[i] &= x[i] >> 1


@gadget(claims=PINI)
def refreshed_before(x: InOut, y: In, *, length: int = 32) -> None:
    for i in loop(length):
        x[i] = refresh(x[i])
    for i in loop(length // 2):
        x[i] = secand(x[i], y[i], "isw")


@gadget(claims=PINI)
def until_declassified(x: InOut, rng: Rng, *, length: int = 32) -> None:
    done = Variable(0)
    for _ in loop(100 * length):
        with when(done.value == 0):
            for i in loop(length):
                x[i] = isw(x[i].rotl(3), refreshed(~x[length - 1 - i], rng), rng)
            done.value = declassify(x[0].resize(1))


@gadget(claims=SNI)
def refresh_any_length(x: Open, n: Int, rng: Rng, *, length: int = 32) -> None:
    for i in loop(n):
        x[i] = refreshed(x[i], rng)


@gadget(claims=SNI)
def refresh_halves(x: InOut, *, length: int = 32) -> None:
    refresh_part(x[: length // 2], length // 2)
    refresh_part(x[length // 2 :], length // 2)


# Not sound.


@gadget(claims=SNI)
def skips_the_first_of_any(x: Open, n: Int, rng: Rng, *, length: int = 32) -> None:
    for i in loop(1, n):
        x[i] = refreshed(x[i], rng)


@gadget(claims=SNI)
def skips_the_last(x: InOut, rng: Rng, *, length: int = 32) -> None:
    for i in loop(length - 1):
        x[i] = refreshed(x[i], rng)


@gadget(claims=SNI)
def skips_one(x: InOut, *, length: int = 32) -> None:
    for i in loop(length):
        with when(i != length // 2):
            x[i] = refresh(x[i])


@gadget(claims=SNI)
def skips_the_odd(x: InOut, *, length: int = 32) -> None:
    for i in loop(0, length, 2):
        x[i] = refresh(x[i])


@gadget(claims=SNI)
def may_stop_short(x: InOut, n: Int, rng: Rng, *, length: int = 32) -> None:
    for i in loop(n):
        x[i] = refreshed(x[i], rng)


@gadget(claims=SNI)
def spoils_one_again(x: InOut, k: W, p: Int, *, length: int = 32) -> None:
    for i in loop(length):
        x[i] = refresh(x[i])
    x[p] = k


@gadget(claims=SNI)
def spoils_the_one_before(x: InOut, k: W, *, length: int = 32) -> None:
    for i in loop(length):
        x[i] = refresh(x[i])
        with when(i > 0):
            x[i - 1] = k


@gadget(claims=SNI)
def copies_ahead(x: InOut, *, length: int = 32) -> None:
    for i in loop(length - 1):
        x[i] = x[i + 1]
    x[length - 1] = refresh(x[length - 1])


@gadget(claims=PINI)
def isw_is_not_pini(z: Out, x: In, y: In, n: Int, rng: Rng, *, length: int = 32) -> None:
    for i in loop(n):
        z[i] = isw(x[i], y[i], rng)


@gadget(claims=NI)
def weak_is_not_ni(z: Out, x: In, y: In, n: Int, *, length: int = 32) -> None:
    for i in loop(n):
        z[i] = weak_product(x[i], y[i])


@gadget(claims=PROBING)
def weak_on_its_own_output(x: InOut, n: Int, *, length: int = 32) -> None:
    for i in loop(1, n):
        x[i] = weak_product(x[i], x[i - 1]) ^ x[i - 1]
        x[i] = weak_product(x[i], x[i - 1])


@gadget(claims=PROBING)
def indices_may_agree(x: In, p: Int, q: Int, rng: Rng, *, length: int = 32) -> W:
    return isw(x[p], x[q], rng)


@gadget(claims=SNI)
def one_mask_for_all(x: InOut, rng: Rng, *, length: int = 32) -> None:
    r = rng.word(32)
    for i in loop(length):
        x[i] = Shares(share ^ r if j < 2 else share for j, share in enumerate(x[i]))


@gadget(claims=PROBING)
def misordered_once(z: Out, x: In, y: In, n: Int, rng: Rng, *, length: int = 32, when_: str = "first") -> None:
    for i in loop(n):
        with when(i == {"first": 0, "middle": length // 2, "last": length - 1}[when_]):
            z[i] = isw(x[i], y[i], rng, misordered=True)
        with otherwise():
            z[i] = isw(x[i], y[i], rng)


@gadget(claims=PROBING)
def misordered_after_declassifying(z: Out, x: In, y: In, rng: Rng, *, length: int = 32) -> None:
    for i in loop(length):
        with when(declassify(x[0].resize(1))):
            z[i] = isw(x[i], y[i], rng, misordered=True)


@gadget(claims=PINI)
def declassifies_a_mask(x: InOut, n: Int, rng: Rng, *, length: int = 32) -> Int:
    for i in loop(n):
        x[i] = Shares(share ^ rng.word(32) if j == 0 else share for j, share in enumerate(x[i]))
    return declassify(x[0])
