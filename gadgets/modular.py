"""Products and refreshes of arithmetic shares."""

from maskc import SNI, gadget, refresh, secmul
from maskc.gadgets.types import Modulus, Residue


@gadget(name="secmul", claims=SNI, outputs="z", reference=lambda x, y: x * y)
def product(x: Residue, y: Residue, *, q: Modulus = 3329) -> Residue:
    """x * y mod q, for x and y that are shared independently.

    Algorithm 22 of Schneider, Paglialonga, Oder and Gueneysu, PKC 2019.

    Randomness: P values mod q.
    """
    return secmul(x, y)


@gadget(claims=SNI, outputs="y", reference=lambda x: x)
def refresh_q(x: Residue, *, q: Modulus = 3329) -> Residue:
    """New shares of x mod q.

    Algorithm 8 of Schneider, Paglialonga, Oder and Gueneysu, PKC 2019.

    Randomness: P values mod q.
    """
    return refresh(x)
