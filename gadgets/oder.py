"""The first-order binomial sampler of Oder, Schneider, Poeppelmann and Gueneysu, TCHES 2018."""

from maskc import SNI, Mod2k, ModQ, Rng, Shares, Word, domain, embed, gadget
from maskc.gadgets.binomial import Coins, Kappa, difference_of_weights
from maskc.gadgets.types import Modulus, Residue


def twice_the_product(first: Word, second: Word, w1: Word, z1: Word, r: Word) -> Word:
    """r + 2 * first * second, for the two shares of one bit. Without r, a sum of these products leaks."""
    with domain():
        w2 = (first - w1) + first
    with domain():
        z2 = second - z1
        total = (r + w1 * z1) + w1 * z2
    with domain():
        return (total + w2 * z1) + w2 * z2


@gadget(name="cbd.oder", claims=SNI, outputs="z", orders=range(1, 2), reference=difference_of_weights)
def cbd(x: Coins, y: Coins, rng: Rng, *, q: Modulus = 3329, kappa: Kappa = 2) -> Residue:
    """HW(x) - HW(y) mod q, one pair of bits at a time, from a ^ b = a + b - 2ab.

    Oder, Schneider, Poeppelmann and Gueneysu, TCHES 2018, as Algorithm 23 of Schneider, Paglialonga, Oder and
    Gueneysu, "Efficiently Masking Binomial Sampling at Arbitrary Orders for Lattice-Based Crypto", PKC 2019.

    That algorithm is corrected in two places: the loop runs to kappa, and the factor 2 applies to all four products.
    The factor goes into the operand w, so that the mask r is not doubled. For an even q, 2r is not uniform, and the
    sampler would not be SNI.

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
