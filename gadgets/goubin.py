"""Goubin's first-order conversion from Boolean to arithmetic shares."""

from maskc import SNI, Mod2k, Rng, Shares, Word, domain, gadget
from maskc.gadgets.types import Arithmetic, Bits, Boolean


def psi(masked: Word, r: Word) -> Word:
    """Affine in r over GF(2), so it can be evaluated at two shares of r."""
    return (masked ^ r) - r


@gadget(name="b2a.goubin", claims=SNI, outputs="y", orders=range(1, 2), reference=lambda x: x)
def b2a(x: Boolean, rng: Rng, *, bits: Bits = 16) -> Arithmetic:
    """Boolean shares to arithmetic shares mod 2^bits, in a number of steps that does not depend on bits.

    The Boolean-to-arithmetic algorithm of Goubin, "A Sound Method for Switching between Boolean and Arithmetic
    Masking", CHES 2001, after a refresh of x.

    Randomness: 2 values of `bits` bits. Goubin's algorithm draws only one, gamma, and reuses share 1 of x as share 1
    of y. That is probing secure if the share is uniform, but it is not NI. The refresh makes the gadget SNI, so that it
    composes.
    """
    x0, x1 = x
    with domain():
        fresh, gamma = rng.word(bits), rng.word(bits)
        masked = x0 ^ fresh
        T = psi(masked, gamma) ^ masked
    with domain():
        r = x1 ^ fresh
        gamma ^= r
    with domain():
        A = psi(masked, gamma)
    # Outside any domain: each operand depends on `masked`, the result is x - r, and no probe may see both.
    return Shares([A ^ T, r], Mod2k)
