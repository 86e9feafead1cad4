"""Conversions of one bit at a time, and the binomial samplers.

The algorithm numbers and the names are those of Schneider, Paglialonga, Oder and Gueneysu, "Efficiently Masking
Binomial Sampling at Arbitrary Orders for Lattice-Based Crypto", PKC 2019.
"""

from collections.abc import Sequence
from typing import Annotated, Literal

from maskc import (
    PINI,
    SNI,
    Between,
    Bool,
    ModQ,
    Rng,
    Secret,
    Shares,
    Variable,
    Word,
    concat,
    domain,
    embed,
    gadget,
    loop,
    refresh,
)
from maskc.gadgets import circuits_q
from maskc.gadgets.circuits_q import Input, InputBits
from maskc.gadgets.types import Arithmetic, Bits, Boolean, Modulus, Residue

Kappa = Annotated[int, Between(1, 16)]
Coins = Annotated[Shares, Bool("kappa")]
Conversion = Literal["bitwise", "cubic", "quadratic", "sliced"]


def add_share(A: Sequence[Word], x_n: Word, q: int, rng: Rng) -> list[Word]:
    """Algorithm 7: from n - 1 shares of a bit to n shares of its XOR with x_n. An unreduced B_j would leak."""
    # Their sum reads them all, so nothing is lost if they share random words.
    with domain():
        R = [rng.residue(q) for _ in A]
        total = sum(R[1:], R[0])
    B = []
    for A_j, R_j in zip(A, R, strict=True):
        with domain():
            B.append(A_j - R_j)
    C: list[Word] = []
    for B_j in (*B, total):
        with domain():
            product = B_j * x_n
            C_j = B_j - (product + product)
            C.append(C_j if C else C_j + x_n)
    return C


@gadget(name="_b2a_bit", claims=SNI)
def b2a_bit(x: Annotated[Shares, Bool(1)], rng: Rng, *, q: int = 3329) -> Residue:
    """Algorithms 5 and 6."""
    first, *others = x
    A = [first.mod(q)]
    for x_j in others:
        A = add_share(A, x_j, q, rng)
    return refresh(Shares(A, type(ModQ(q).resolve({}))))


def bit_by_bit(x: Shares, q: int) -> Shares:
    """Algorithm 9."""
    A = Variable(embed(0, ModQ(q)))
    for j in loop(x.bits):
        A.value = A.value + A.value + b2a_bit((x >> x.bits - 1 - j).resize(1), q=q)
    return A.value


@gadget(name="b2a_q.bitwise", claims=SNI, outputs="y", reference=lambda x: x)
def b2a_q(x: Input, *, q: Modulus = 3329, bits: InputBits = None) -> Residue:
    """Boolean shares to shares mod q, one bit at a time. x need not be below q.

    Algorithms 5 to 9 of Schneider, Paglialonga, Oder and Gueneysu, PKC 2019.

    Randomness: 2P values mod q for each bit.
    """
    return bit_by_bit(x, q)


@gadget(name="b2a.bitwise", claims=SNI, outputs="y", reference=lambda x: x)
def b2a(x: Boolean, *, bits: Bits = 16) -> Arithmetic:
    """Boolean shares to arithmetic shares mod 2^bits, one bit at a time.

    Algorithms 5 to 9 of Schneider, Paglialonga, Oder and Gueneysu, PKC 2019, with q = 2^bits.

    Randomness: 2P words for each bit.
    """
    return bit_by_bit(x, 2**bits)


def convert(x: Shares, q: int, conversion: Conversion) -> Shares:
    """Converts with the variant `conversion` of b2a_q. If x may reach q, it is converted in digits that cannot."""
    digit = (q - 1).bit_length() - 1
    if conversion == "bitwise":
        return bit_by_bit(x, q)
    if x.bits > digit:
        low = convert(x.resize(digit), q, conversion)
        return low + convert((x >> digit).resize(x.bits - digit), q, conversion) * (1 << digit)
    variants = {"cubic": circuits_q.b2a_cubic, "quadratic": circuits_q.b2a_quadratic, "sliced": circuits_q.b2a_sliced}
    return variants[conversion](x, q=q, bits=x.bits)


def difference_of_weights(x: int, y: int) -> int:
    return x.bit_count() - y.bit_count()


@gadget(name="cbd.bitwise", claims=PINI, outputs="z", reference=difference_of_weights)
def cbd_bitwise(
    x: Coins, y: Coins, *, q: Modulus = 3329, kappa: Kappa = 2, conversion: Conversion = "bitwise"
) -> Residue:
    """HW(x) - HW(y) mod q, by converting each bit.

    This is a sample of the centred binomial distribution: x and y have `kappa` random bits each, and HW is the Hamming
    weight. `conversion` names the variant of b2a_q that converts the bits.

    Algorithm 10 (SecSampler1) of Schneider, Paglialonga, Oder and Gueneysu, PKC 2019.

    Randomness: that of 2 kappa conversions of one bit, which by default is 4 kappa P values mod q.
    """
    A = Variable(embed(0, ModQ(q)))
    for j in loop(kappa):
        A.value += convert((x >> j).resize(1), q, conversion)
        A.value -= convert((y >> j).resize(1), q, conversion)
    return A.value


def weight(bits: list[Secret]) -> Secret:
    """The Hamming weight. Each full adder turns three bits into a sum and a carry, with one AND."""
    digits = []
    while bits:
        carries = []
        while len(bits) > 1:
            a, b, *rest = bits
            c = rest.pop(0) if rest else 0
            carries.append(a ^ (a ^ b) & (a ^ c) if isinstance(c, Secret) else a & b)
            bits = [*rest, a ^ b ^ c]
        digits.append(bits[0])
        bits = carries
    return concat(*digits)


@gadget(name="cbd.sliced", claims=PINI, outputs="z", sliced=True, reference=difference_of_weights)
def cbd_sliced(
    x: Coins, y: Coins, *, q: Modulus = 3329, kappa: Kappa = 2, conversion: Conversion = "sliced"
) -> Residue:
    """HW(x) - HW(y) mod q, by counting bits on Boolean shares, 32 values at a time, and converting the count.

    Algorithm 15 (SecSampler2) of Schneider, Paglialonga, Oder and Gueneysu, PKC 2019. Its Algorithms 11 to 13
    compute HW(x) - HW(y) + kappa. That equals HW(x) + HW(~y), so one tree of full adders replaces all three.

    Randomness: (2 kappa - HW(2 kappa))G words for 32 values, plus that of one conversion of the count, which has as
    many bits as the number 2 kappa. The paper's counters take 2 kappa (lambda - 1)P, and its addition of kappa more.
    """
    z = weight([*Secret(x).split(1), *(~Secret(y)).split(1)])
    return convert(z.shares(), q, conversion) - kappa
