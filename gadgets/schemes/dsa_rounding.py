"""HighBits and the norm checks of FIPS 204, each with one conversion to Boolean shares, and no adder mod q.

Each share is scaled from mod q to mod a power of two, on its own. The sum keeps enough fractional bits that the
rounding errors of all shares stay within the gap between two values, so every answer is exact.
"""

from fractions import Fraction
from math import floor
from typing import Annotated, NamedTuple

from maskc import (
    PINI,
    Array,
    ArrayOf,
    Between,
    Bool,
    Mod2k,
    Secret,
    UInt,
    Variable,
    Word,
    concat,
    gadget,
    loop,
    select,
    sharewise,
)
from maskc.gadgets.ntt import N
from maskc.gadgets.schemes import dsa_reference
from maskc.gadgets.schemes.dsa_parameters import SETS, Parameters, Q, Scheme
from maskc.gadgets.schemes.dsa_polynomials import Polynomial

Bit = Annotated[Secret, UInt(1)]
Norm = Annotated[int, Between(1, Q // 2)]
WORD = 2**32


class Scaling(NamedTuple):
    """Takes shares of x to `bits` bits of about (factor x - lowest) 2^m / q."""

    shares: int
    factor: int
    lowest: int
    extra_bits: int  # above m; or below it, if negative

    @property
    def m(self) -> int:
        """2^m / q is just above the number of shares, each of which loses up to 1 when it is floored."""
        return Q.bit_length() + (self.shares - 1).bit_length()

    @property
    def bits(self) -> int:
        return self.m + self.extra_bits

    @property
    def multiplier(self) -> tuple[int, int]:
        """The whole part of factor 2^m / q, and 32 bits of its fraction."""
        return divmod(round(Fraction(self.factor * WORD << self.m, Q)), WORD)

    def least(self, value: int) -> int:
        """The least that the scaled shares add up to if factor x is `value`. For any smaller value, they are less."""
        whole, fraction = self.multiplier
        drift = min(Fraction(0), whole + Fraction(fraction, WORD) - Fraction(self.factor << self.m, Q)) * (Q - 1)
        return floor(Fraction(value << self.m, Q) + self.shares * drift) - (self.shares - 1)

    @property
    def offset(self) -> int:
        return -self.least(self.lowest) % (1 << self.bits)

    def of_share(self, share: Word) -> Word:
        (whole, fraction), share = self.multiplier, share.resize(32)
        if self.factor << self.m < WORD or self.bits <= 32:
            return (share * whole + share.mulhi(fraction)).resize(max(self.bits, 32))
        product = share.mulhi(whole).resize(self.bits) << 32 | share * whole
        return product + share.mulhi(fraction)

    def of(self, x: Secret) -> Secret:
        scaled = Secret((sharewise(self.of_share, x.shares(), kind=Mod2k) + self.offset).resize(self.bits))
        return to_planes(scaled, bits=self.bits) if self.shares > 1 else scaled


@gadget(name="_to_planes", claims=PINI, sliced=True)
def to_planes(x: Annotated[Secret, Mod2k("bits")], *, bits: int = 24) -> Annotated[Secret, Bool("bits")]:
    """An A2B, which has the loop that calls it sliced. A single share is faster without that."""
    return x


class Window(NamedTuple):
    """A check holds if and only if the scaled value is below `width`."""

    scaling: Scaling
    width: int

    @classmethod
    def of(cls, scaling: Scaling, values: int) -> "Window":
        return cls(scaling, scaling.least(scaling.lowest + values) - scaling.least(scaling.lowest))

    @classmethod
    def of_norm(cls, shares: int, bound: int, largest: int) -> "Window":
        """The top bits are left out if no x up to `largest` can then wrap into the window."""
        unneeded = max(0, (Q // (bound + max(bound, largest) + 2)).bit_length() - 1)
        return cls.of(Scaling(shares, 1, 1 - bound, -unneeded), 2 * bound - 1)

    @classmethod
    def of_low_bits(cls, shares: int, p: Parameters) -> "Window":
        """2 gamma2 w1_values is -1 mod q, so w1_values r is w1_values r0 - r1."""
        bound = p.gamma2 - p.beta
        return cls.of(Scaling(shares, p.w1_values, 1 - p.w1_values * bound, 0), p.w1_values * (2 * bound - 1))

    def holds_for_all(self, f: Array[Secret]) -> Secret:
        holds = Variable(Secret(1, UInt(1)))
        for i in loop(N):
            holds.value &= self.scaling.of(f[i]) < self.width
        return holds.value


def rounding_of(shares: int, p: Parameters) -> Scaling:
    """Above bit m, it gives HighBits plus a multiple of w1_values. A power of two lets that multiple overflow."""
    is_power = p.w1_values.bit_count() == 1
    return Scaling(shares, p.w1_values, -(Q // 2), p.w1_bits if is_power else (p.w1_values * shares).bit_length())


def remainder(x: Secret, divisor: int, most: int) -> Secret:
    """x mod divisor by long division, for an x up to `most`."""
    if divisor % 2 == 0:
        return concat(x[0], remainder(x[1:], divisor // 2, most // 2)) if divisor > 2 else x[0]
    for shift in reversed(range((most // divisor).bit_length())):
        step, bits = divisor << shift, ((divisor << shift) - 1).bit_length()
        difference = x.resize(bits + 1) - step
        x = select(difference[bits], x[:bits], difference[:bits])
    return x


def high_bits(w: Secret, p: Parameters) -> Secret:
    scaling = rounding_of(len(w.shares()), p)
    return remainder(scaling.of(w)[scaling.m :], p.w1_values, p.w1_values * scaling.shares)


@gadget(claims=PINI, reference=dsa_reference.high_bits)
def ml_dsa_high_bits(
    w1: Annotated[Array[Secret], ArrayOf(Bool(lambda scheme: SETS[scheme].w1_bits), N, "out")],
    w: Polynomial,
    *,
    scheme: Scheme = "ml-dsa-65",
) -> None:
    """HighBits of each coefficient, on Boolean shares. The low bits are never computed.

    NIST, FIPS 204, Algorithm 37. See [Rounding and the checks](schemes.md#rounding-and-the-checks).

    Randomness: (m + 3)T words for 32 coefficients, where m is 23 + ceil(log2 n). ML-DSA-44 takes a few gates more.
    """
    for i in loop(N):
        w1[i] = high_bits(w[i], SETS[scheme])


@gadget(
    claims=PINI,
    outputs="holds",
    reference=dsa_reference.check_norm,
    sample=dsa_reference.nearly_short,
    assumes="no coefficient's absolute value is above the parameter largest",
)
def ml_dsa_check_norm(f: Polynomial, *, bound: Norm = 2**19 - 196, largest: Norm = Q // 2) -> Bit:
    """One masked bit: whether the absolute value of every coefficient is below `bound`.

    By default that is the check of z in ML-DSA-65. Signing knows a smaller `largest`, which saves two to four bits.

    NIST, FIPS 204, Algorithm 7, line 23. See [Rounding and the checks](schemes.md#rounding-and-the-checks).

    Randomness: at most (m - 1)T + mG words for 32 coefficients, where m is 23 + ceil(log2 n), and 6G more in all.
    """
    return Window.of_norm(len(f[0].shares()), bound, largest).holds_for_all(f)


@gadget(claims=PINI, outputs="holds", reference=dsa_reference.check_low_bits, sample=dsa_reference.nearly_low)
def ml_dsa_check_low_bits(r: Polynomial, *, scheme: Scheme = "ml-dsa-65") -> Bit:
    """One masked bit: whether the absolute value of LowBits of every coefficient is below gamma2 - beta.

    NIST, FIPS 204, Algorithm 7, lines 21 and 23. See [Rounding and the checks](schemes.md#rounding-and-the-checks).

    Randomness: as for ml_dsa_check_norm.
    """
    return Window.of_low_bits(len(r[0].shares()), SETS[scheme]).holds_for_all(r)
