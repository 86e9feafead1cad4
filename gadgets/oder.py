"""The first-order binomial sampler of Oder, Schneider, Poeppelmann and Gueneysu, TCHES 2018."""

from typing import Annotated

from maskc import SNI, Between, Bool, Mod2k, ModQ, Rng, Shares, Word, domain, embed, gadget

Coins = Annotated[Shares, Bool("kappa")]


def twice_the_product(first: Word, second: Word, w1: Word, z1: Word, r: Word) -> Word:
    """r + 2 * first * second, for the two shares of one bit. Without r, a sum of these products leaks."""
    with domain():
        w2 = (first - w1) + first
    with domain():
        z2 = second - z1
        total = (r + w1 * z1) + w1 * z2
    with domain():
        return (total + w2 * z1) + w2 * z2


@gadget(
    name="cbd.oder",
    claims=SNI,
    outputs="z",
    orders=range(1, 2),
    reference=lambda x, y: x.bit_count() - y.bit_count(),
)
def cbd(
    x: Coins,
    y: Coins,
    rng: Rng,
    *,
    q: Annotated[int, Between(3, 2**31 - 1)] = 3329,
    kappa: Annotated[int, Between(1, 16)] = 2,
) -> Annotated[Shares, ModQ("q")]:
    """HW(x) - HW(y) mod q, one pair of bits at a time, from a ^ b = a + b - 2ab.

    Oder, Schneider, Poeppelmann and Gueneysu, TCHES 2018, as Algorithm 23 of Schneider, Paglialonga, Oder and
    Gueneysu, "Efficiently Masking Binomial Sampling at Arbitrary Orders for Lattice-Based Crypto", PKC 2019. It has two
    corrections: the loop runs to kappa, and the factor 2 covers all four products. That factor is taken into w, so r
    is not doubled: 2r is not uniform if q is even, and the sampler would then not be SNI.

    Randomness: 3 * kappa values mod q.
    """
    (x1, x2), (y1, y2), (A1, A2) = x, y, embed(0, ModQ(q))
    for j in range(kappa):
        x1_j, x2_j, y1_j, y2_j = (share.field(j, 1) for share in (x1, x2, y1, y2))
        with domain():
            w1, z1, r = (rng.residue(q) for _ in range(3))
        product = twice_the_product(x1_j, x2_j, w1, z1, r)
        with domain():
            A1 = ((A1 + x1_j) - y1_j) - product
        product = twice_the_product(y1_j, y2_j, w1, z1, r)
        with domain():
            A2 = ((A2 + x2_j) - y2_j) + product
    return Shares([A1, A2], ModQ if A1.is_residue else Mod2k)
