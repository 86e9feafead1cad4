"""The AND of two Boolean sharings."""

from maskc import PINI, SNI, gadget, secand
from maskc.gadgets.types import Bits, Boolean


@gadget(name="secand.isw", claims=SNI, outputs="z", reference=lambda x, y: x & y)
def isw(x: Boolean, y: Boolean, *, bits: Bits = 32) -> Boolean:
    """x & y, for x and y that are shared independently.

    Ishai, Sahai and Wagner, "Private Circuits", CRYPTO 2003.

    Randomness: P words.
    """
    return secand(x, y, "isw")


@gadget(name="secand.pini", claims=PINI, outputs="z", reference=lambda x, y: x & y)
def pini(x: Boolean, y: Boolean, *, bits: Bits = 32) -> Boolean:
    """x & y, however x and y are shared.

    Cassiers and Standaert, "Trivially and Efficiently Composing Masked Gadgets with Probe Isolating
    Non-Interference", IEEE TIFS 2020.

    Randomness: P words.
    """
    return secand(x, y, "pini")
