"""New Boolean shares of the same secret."""

from maskc import NI, SNI, gadget, refresh
from maskc.gadgets.types import Bits, Boolean


@gadget(name="refresh.sni", claims=SNI, outputs="y", reference=lambda x: x)
def sni(x: Boolean, *, bits: Bits = 32) -> Boolean:
    """New shares of x, with a random word for each pair of shares.

    Barthe et al., "Strong Non-Interference and Type-Directed Higher-Order Masking", CCS 2016.

    Randomness: P words.
    """
    return refresh(x, "sni")


@gadget(name="refresh.linear", claims=NI, outputs="y", reference=lambda x: x)
def linear(x: Boolean, *, bits: Bits = 32) -> Boolean:
    """New shares of x, with a random word for each share but the first. Not SNI from order 2 on.

    Rivain and Prouff, "Provably Secure Higher-Order Masking of AES", CHES 2010.

    Randomness: n - 1 words.
    """
    return refresh(x, "linear")
