"""The majority function of SHA-2, on words whose shares are arithmetic."""

from typing import Annotated

from maskc import PINI, Bool, Mod2k, Shares, gadget, secand
from maskc.gadgets.one_hot import a2b

Sum = Annotated[Shares, Mod2k("bits")]
Bits = Annotated[Shares, Bool("bits")]


@gadget(claims=PINI, outputs="m", reference=lambda a, b, c: (a & b) | (a & c) | (b & c))
def majority(a: Sum, b: Sum, c: Sum, *, bits: int = 32) -> Bits:
    x, y, z = a2b(a), a2b(b), a2b(c)
    return secand(x ^ y, y ^ z) ^ y
