"""The annotations that many gadgets have in common."""

from typing import Annotated

from maskc import Between, Bool, Mod2k, ModQ, Shares

Bits = Annotated[int, Between(1, 32)]
Boolean = Annotated[Shares, Bool("bits")]
Arithmetic = Annotated[Shares, Mod2k("bits")]


def bits_below(q: int) -> int:
    """The width of a number that is below q."""
    return (q - 1).bit_length()


Modulus = Annotated[int, Between(3, 2**31 - 1)]
Residue = Annotated[Shares, ModQ("q")]
BooleanResidue = Annotated[Shares, Bool(bits_below)]
