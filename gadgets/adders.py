"""Sums of Boolean sharings, and the conversions that the compiler builds from them."""

from typing import Annotated

from maskc import PINI, Between, Bool, Mod2k, Secret, gadget

Bits = Annotated[int, Between(1, 64)]
Boolean = Annotated[Secret, Bool("bits")]
Arithmetic = Annotated[Secret, Mod2k("bits")]


@gadget(name="secadd.kogge_stone", claims=PINI, outputs="z", sliced=False, reference=lambda x, y: x + y)
def kogge_stone(x: Boolean, y: Boolean, *, bits: Bits = 32) -> Boolean:
    """x + y mod 2^bits on Boolean shares, one value at a time, with two ANDs for each doubling of bits.

    Coron, Grossschaedl, Tibouchi and Vadnala, "Conversion from Arithmetic to Boolean Masking with Logarithmic
    Complexity", FSE 2015, with PINI gates.
    """
    return x + y


@gadget(name="secadd.sliced", claims=PINI, outputs="z", sliced=True, reference=lambda x, y: x + y)
def ripple(x: Boolean, y: Boolean, *, bits: Bits = 32) -> Boolean:
    """x + y mod 2^bits on Boolean shares, 32 values at a time, with one AND for each bit.

    Bronchain and Cassiers, "Bitslicing Arithmetic/Boolean Masking Conversions for Fun and Profit", TCHES 2022.
    """
    return x + y


@gadget(name="a2b.sliced", claims=PINI, outputs="y", sliced=True, reference=lambda x: x)
def a2b(x: Arithmetic, *, bits: Bits = 16) -> Boolean:
    """Arithmetic shares mod 2^bits to Boolean shares, 32 values at a time, by adding the shares in a tree.

    Bronchain and Cassiers, "Bitslicing Arithmetic/Boolean Masking Conversions for Fun and Profit", TCHES 2022.
    """
    return x


@gadget(name="b2a.sliced", claims=PINI, outputs="y", sliced=True, reference=lambda x: x)
def b2a(x: Boolean, *, bits: Bits = 16) -> Arithmetic:
    """Boolean shares to arithmetic shares mod 2^bits, 32 values at a time: all but one are random.

    Bronchain and Cassiers, "Bitslicing Arithmetic/Boolean Masking Conversions for Fun and Profit", TCHES 2022.
    """
    return x
