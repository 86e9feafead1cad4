"""Sums of Boolean sharings, and the conversions that the compiler builds from them."""

from typing import Annotated

from maskc import PINI, Between, Bool, Mod2k, Secret, Shares, Variable, gadget, isolate, loop, secand

Bits = Annotated[int, Between(1, 64)]
Boolean = Annotated[Secret, Bool("bits")]
Arithmetic = Annotated[Secret, Mod2k("bits")]


@gadget(name="secadd.kogge_stone", claims=PINI, outputs="z", sliced=False, reference=lambda x, y: x + y)
def kogge_stone(x: Boolean, y: Boolean, *, bits: Bits = 32) -> Boolean:
    """x + y mod 2^bits on Boolean shares, one value at a time, by the compiler's parallel-prefix adder.

    Coron, Grossschaedl, Tibouchi and Vadnala, "Conversion from Arithmetic to Boolean Masking with Logarithmic
    Complexity", FSE 2015, with PINI gates. Here one gate holds both ANDs of a level. Above 16 bits, Kogge and Stone's
    network is too wide for that, and Han and Carlson's or Sklansky's takes its place.

    Randomness: A G words, with k = `bits` in A. The paper takes (3L - 1)P, with its refreshes.
    """
    return x + y


@gadget(name="secadd.sliced", claims=PINI, outputs="z", sliced=True, reference=lambda x, y: x + y)
def ripple(x: Boolean, y: Boolean, *, bits: Bits = 32) -> Boolean:
    """x + y mod 2^bits on Boolean shares, 32 values at a time, with one AND for each bit.

    Bronchain and Cassiers, "Bitslicing Arithmetic/Boolean Masking Conversions for Fun and Profit", TCHES 2022.

    Randomness: (bits - 1)G words for 32 values.
    """
    return x + y


@gadget(name="a2b.sliced", claims=PINI, outputs="y", sliced=True, reference=lambda x: x)
def a2b(x: Arithmetic, *, bits: Bits = 16) -> Boolean:
    """Arithmetic shares mod 2^bits to Boolean shares, 32 values at a time, by adding the shares in a tree.

    Bronchain and Cassiers, "Bitslicing Arithmetic/Boolean Masking Conversions for Fun and Profit", TCHES 2022.

    Randomness: (bits - 1)T words for 32 values.
    """
    return x


def ripple_add(x: Shares, y: Shares) -> Shares:
    """Goubin's recursion. Each iteration makes one more bit of the carries right."""
    a, w = x ^ y, secand(x, y)
    u = Variable(w << 1)
    for _ in loop(x.bits - 2):
        u.value = (secand(u.value, a) ^ w) << 1
    return a ^ u.value


def sum_of_shares(x: Shares, first: int, end: int) -> Shares:
    if end - first == 1:
        return isolate(x, first)
    middle = (first + end) // 2
    return ripple_add(sum_of_shares(x, first, middle), sum_of_shares(x, middle, end))


@gadget(name="a2b.circuit", claims=PINI, outputs="y", reference=lambda x: x)
def a2b_circuit(x: Annotated[Shares, Mod2k("bits")], *, bits: Bits = 16) -> Annotated[Shares, Bool("bits")]:
    """Arithmetic shares mod 2^bits to Boolean shares, by converting each half of the shares and adding the halves.

    Coron, Grossschaedl and Vadnala, "Secure Conversion between Boolean and Arithmetic Masking of Any Order", CHES 2014,
    with PINI gates.

    Randomness: max(bits - 1, 1)T words, with P in place of G. The paper also masks each half before it is added, which
    PINI gates do not need.
    """
    return sum_of_shares(x, 0, len(x))


@gadget(name="b2a.sliced", claims=PINI, outputs="y", sliced=True, reference=lambda x: x)
def b2a(x: Boolean, *, bits: Bits = 16) -> Arithmetic:
    """Boolean shares to arithmetic shares mod 2^bits, 32 values at a time.

    All output shares but one are drawn at random. The last is x minus their sum, computed on Boolean shares.

    Bronchain and Cassiers, "Bitslicing Arithmetic/Boolean Masking Conversions for Fun and Profit", TCHES 2022.

    Randomness: (bits - 1)(T(n - 1) + G) + bits (n - 1 + P) words for 32 values.
    """
    return x
