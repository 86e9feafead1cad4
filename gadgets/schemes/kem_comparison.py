"""Whether a polynomial, with its noise and the message added, compresses to its part of the ciphertext.

The values that compress to one number are an interval mod q. Each share is subtracted from its part of that interval's
middle, and scaled to a power of two. That leaves about 15 bits, which are converted to Boolean shares. The noise and
the message have such shares already, so they are subtracted there, and are never converted to shares mod q.
"""

from fractions import Fraction
from itertools import count
from typing import Annotated, NamedTuple

from maskc import (
    PINI,
    Array,
    ArrayOf,
    Bool,
    Int,
    Mod2k,
    Public,
    Secret,
    Shares,
    UInt,
    Variable,
    array,
    concat,
    gadget,
    loop,
    sharewise,
)
from maskc.gadgets.ntt import N
from maskc.gadgets.schemes.bytes import unpacked
from maskc.gadgets.schemes.kem_noise import SMALL_BITS, Coins, coin_array
from maskc.gadgets.schemes.kem_parameters import Q
from maskc.gadgets.schemes.kem_polynomials import Polynomial

ETA = 2  # eta2, in all three parameter sets
LANES = 32
SCALE = 2**32  # what q becomes, before the low bits are dropped
STEP, STEP_BITS = 5, 14  # 2^14 / q is 4.92


class Window(NamedTuple):
    """A scaled distance has `bits` bits. Less the scaled noise, it is below `width` if and only if it is a match."""

    shares: int
    d: int
    has_message: bool
    bits: int
    width: int

    @classmethod
    def of(cls, shares: int, d: int, has_message: bool) -> "Window":
        """The one with the fewest bits. Each trailing zero of its width saves a gate."""
        windows = (cls(shares, d, has_message, bits, 0) for bits in count(STEP_BITS + has_message))
        window = next(filter(cls.exact_widths, windows))
        return window._replace(width=max(window.exact_widths(), key=lambda width: width & -width))

    def exact_widths(self) -> list[int]:
        """An interval has q >> d values, or one more. So any match is half a unit nearer than any mismatch."""
        ideal = ((Q >> self.d) + Fraction(1, 2)) * self.unit
        # How far the errors spread: from flooring the shares, from STEP, and from rounding the two factors.
        errors = self.shares - 1 + self.drift + Fraction(5 * Q * self.shares << self.bits, SCALE)
        slack = self.unit / 2 - errors
        return [width for width in range(int(ideal - slack), int(ideal + slack) + 1) if abs(width - ideal) < slack]

    @property
    def unit(self) -> Fraction:
        return Fraction(1 << self.bits, Q)

    @property
    def halves(self) -> int:
        """The most that the noise is, in half units. A bit of the message is q / 2, and one half more."""
        return 4 * ETA + self.has_message

    @property
    def most_noise(self) -> int:
        return self.halves * STEP << self.bits >> STEP_BITS + 1

    @property
    def drift(self) -> Fraction:
        return self.most_noise - self.halves * self.unit / 2

    def offset(self, c: Int) -> Int:
        """What each share is subtracted from, so that the interval of c lies in the middle of the window."""
        # The first value of that interval, plus that of the next. Each is q more, so as to be positive.
        first = c * Q + ((Q + 1 << self.d) - Q // 2 - 1)
        ends = (first >> self.d) + (first + Q >> self.d)
        middle = (self.width + self.shares - 1 + self.drift) / 2 + (ETA - Fraction(1, 2)) * self.unit
        factor = round(Fraction(SCALE, 2 * Q * self.shares))
        return ends * factor + round(middle * (SCALE >> self.bits) / self.shares) & SCALE - 1

    def distance(self, x: Shares, offset: Int) -> Secret:
        factor = round(Fraction(SCALE, Q))
        scaled = sharewise(
            lambda own: (offset - own.resize(32) * factor).field(32 - self.bits, self.bits), x, kind=Mod2k
        )
        return Secret(Secret(scaled).shares(Bool))

    def holds(self, distance: Secret, added: Secret) -> Secret:
        """The noise is small, so it is subtracted from the low bits alone. The others must be zero."""
        low = (self.width + self.most_noise - 1).bit_length()
        high = distance[low:]
        # Up to 4, a product by STEP has no carry.
        weight = added[:SMALL_BITS].resize(low)
        noise = (weight ^ weight << 2) << self.bits - STEP_BITS
        if self.has_message:
            high ^= added[-1].resize(high.bits) << high.bits - 1
            bit = added[-1].resize(low)
            noise += (bit ^ bit << 2) << self.bits - STEP_BITS - 1
        return (high == 0) & (distance[:low] - noise < self.width)


def with_message(weights: Array[Secret], m: Array[Secret]) -> Array[Secret]:
    both = coin_array(SMALL_BITS + 1)
    for i, bit in unpacked(m, 0, 1):
        both[i] = concat(weights[i], bit[0])
    return both


@gadget(name="_find_mismatches", claims=PINI, sliced=True)
def find_mismatches(
    found: Annotated[Array[Secret], ArrayOf(Bool(8), LANES, "inout")],
    f: Polynomial,
    added: Coins,
    c: Annotated[Array[Int], ArrayOf(Public(8), lambda d: 32 * d)],
    *,
    d: int = 4,
    bits: int = SMALL_BITS,
) -> None:
    """Sets a byte of `found` to 1 unless c is ByteEncode_d(Compress_d(f + e + mu)).

    `added` holds e + ETA, and in a fourth bit, if it has one, the message of mu.
    """
    window, offsets = Window.of(len(f[0].shares()), d, bits > SMALL_BITS), array(Public(32), N)
    for i, number in unpacked(c, 0, d):
        offsets[i] = window.offset(number)
    for strip in loop(N // LANES):
        for lane in loop(LANES):
            i = strip * LANES + lane
            matches = window.holds(window.distance(f[i].shares(), offsets[i]), added[i])
            found[lane] = (~(~found[lane][0] & matches)).resize(8)


def is_clean(found: Array[Secret]) -> Secret:
    """One secret bit: whether there was no mismatch."""
    clean = Variable(Secret(-1, UInt(32)))
    for i in loop(LANES // 4):
        clean.value &= ~found.packed(32)[i]
    half = clean.value & clean.value >> 16
    return (half & half >> 8)[0]
