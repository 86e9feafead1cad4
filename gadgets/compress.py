"""Decoding a message bit, and comparing a ciphertext, from arithmetic shares.

Both follow section 5.3 of D'Anvers, "One-Hot Conversion", EUROCRYPT 2023: each share is scaled from mod q to mod a
power of two, on its own. It keeps enough fractional bits that the shares' rounding errors cannot change the result.
"""

from functools import partial
from itertools import count
from random import Random
from typing import Annotated, Literal, NamedTuple

from maskc import (
    PINI,
    SNI,
    Array,
    ArrayOf,
    Bool,
    Int,
    Mod2k,
    ModQ,
    ParameterError,
    Public,
    Secret,
    Shares,
    UInt,
    Variable,
    Word,
    embed,
    gadget,
    loop,
    sharewise,
)
from maskc.gadgets.one_hot import ORDERS, WIDTH, keep_if
from maskc.gadgets.types import Modulus, Residue

Bit = Annotated[Shares, Bool(1)]


def scaled(share: Word, q: int, bits: int) -> Word:
    """floor(share * 2^bits / q), exactly. The fraction is rounded up, by less than 1 / q^2."""
    whole, rest = divmod(1 << bits, q)
    share = share.resize(32)
    if q * q <= 2**32:
        return (share * whole + share.mulhi(-(-(rest << 32) // q))).resize(bits)
    high, low = divmod(-(-(rest << 64) // q), 2**32)
    carry = ((share * high).resize(33) + share.mulhi(low)).field(32, 1)
    return (share * whole + share.mulhi(high) + carry).resize(bits)


def fixed_point(x: Shares, d: int) -> Shares:
    """Shares mod 2^(d + f), whose top d bits are Compress_d(x), for an odd modulus."""
    q, n = x.type.modulus, len(x)
    # The exact value is at least 2^(f-1) / q from a rounding boundary. Flooring n shares lowers it by less than n.
    slack = (n - 1) // 2
    f = next(f for f in count(1) if slack * q < 1 << f - 1 >= (n - 1 - slack) * q)
    if d + f > 32:
        raise ParameterError(
            f"with {n} shares mod {q}, this needs {d + f} bits, and the limit is 32; convert with a2b_q and compare"
        )
    return sharewise(partial(scaled, q=q, bits=d + f), x, kind=Mod2k) + (1 << f - 1) + slack


def with_bit_on_top(x: Shares, q: int) -> Shares:
    if q % 2 == 0 and q & (q - 1):
        raise ParameterError(f"q must be odd or a power of two, not {q}; convert with a2b_q and compare")
    return fixed_point(x, 1) if q % 2 else x


def compress(x: int, q: int, d: int) -> int:
    """FIPS 203, equation 4.7."""
    return ((x << d) + q // 2) // q % (1 << d)


decoder = partial(gadget, outputs="bit", reference=lambda x, q: compress(x, q, 1) if q % 2 else 2 * x // q)


@decoder(name="decode.one_hot", claims=SNI, orders=ORDERS)
def decode_one_hot(x: Residue, *, q: Modulus = 3329) -> Bit:
    """Compress_1(x) for an odd q, or the top bit of x for a power of two, through a one-hot register.

    Compress_1 is the rounding of FIPS 203 that decodes a message bit. For an odd q, each share is first scaled to a
    power of two, so that the result is the top bit of the scaled value.

    Algorithm 3 of D'Anvers, "One-Hot Conversion", EUROCRYPT 2023. Its equation 27 gives floor(2x / q), whereas this
    gadget rounds to the nearest integer.

    Randomness: R words for each chunk of the scaled value.
    """
    D = with_bit_on_top(x, q)
    top = 1 << D.bits - 1
    return keep_if(embed(1, Bool(WIDTH)), D, top, top).resize(1)


@decoder(name="decode.sliced", claims=PINI, sliced=True)
def decode_sliced(x: Residue, *, q: Modulus = 3329) -> Bit:
    """Compress_1(x) for an odd q, or the top bit of x for a power of two, 32 values at a time.

    The shares are scaled as in decode.one_hot. The top bit of their sum then comes from the adders of a2b.sliced.

    Randomness: (k - 1)T words for 32 values, where the scaled value has k bits.
    """
    return Secret(with_bit_on_top(x, q))[-1].shares()


class Part(NamedTuple):
    """One of the two parts of a ciphertext: `length` coefficients mod q, compressed to d bits."""

    length: int
    q: int
    d: int

    def compressed(self, x: int) -> int:
        return compress(x, self.q, self.d) if self.q % 2 else (x + SABER_H1) % self.q * 2**self.d // self.q

    def distance(self, x: Shares, c: Int) -> Shares:
        """Arithmetic shares whose top d bits are zero if and only if x compresses to c."""
        D = fixed_point(x, self.d) if self.q % 2 else x + SABER_H1
        return D - (c << D.bits - self.d)


SABER_H1 = 4  # what Saber's reference code adds to both parts before it truncates them
SCHEMES = {
    "ml-kem-512": (Part(512, 3329, 10), Part(256, 3329, 4)),
    "ml-kem-768": (Part(768, 3329, 10), Part(256, 3329, 4)),
    "ml-kem-1024": (Part(1024, 3329, 11), Part(256, 3329, 5)),
    "saber": (Part(768, 2**13, 10), Part(256, 2**10, 4)),
}
Scheme = Literal["ml-kem-512", "ml-kem-768", "ml-kem-1024", "saber"]


def length_of_u(scheme: str) -> int:
    return SCHEMES[scheme][0].length


U = Annotated[Array[Shares], ArrayOf(ModQ(lambda scheme: SCHEMES[scheme][0].q), length_of_u)]
V = Annotated[Array[Shares], ArrayOf(ModQ(lambda scheme: SCHEMES[scheme][1].q), 256)]
CU = Annotated[Array[Int], ArrayOf(Public(16), length_of_u)]
CV = Annotated[Array[Int], ArrayOf(Public(16), 256)]


def all_equal(u: list[int], v: list[int], cu: list[int], cv: list[int], scheme: str) -> bool:
    return [[part.compressed(x) for x in xs] for part, xs in zip(SCHEMES[scheme], (u, v), strict=True)] == [cu, cv]


def nearly_equal(chance: Random, scheme: str) -> dict[str, list[int]]:
    """A matching ciphertext. About half of the time, a coefficient is off by one."""
    values = {}
    for name, part in zip("uv", SCHEMES[scheme], strict=True):
        values[name] = [chance.randrange(part.q) for _ in range(part.length)]
        values[f"c{name}"] = [part.compressed(x) for x in values[name]]
        if chance.random() < 0.3:
            values[f"c{name}"][chance.randrange(part.length)] ^= 1
    return values


comparison = partial(
    gadget,
    outputs="equal",
    reference=all_equal,
    sample=nearly_equal,
    assumes="cu and cv have no more bits than the scheme's compressed coefficients",
    below=lambda scheme: {"cu": 2 ** SCHEMES[scheme][0].d, "cv": 2 ** SCHEMES[scheme][1].d},
)


@comparison(name="compare.one_hot", claims=SNI, orders=ORDERS)
def compare_one_hot(u: U, v: V, cu: CU, cv: CV, *, scheme: Scheme = "ml-kem-768") -> Bit:
    """One masked bit: whether u and v compress to cu and cv everywhere, through a one-hot register.

    This is the comparison in a decapsulation: u and v are the masked re-encryption, and cu and cv the coefficients of
    the public ciphertext.

    Algorithm 3 and section 5.3 of D'Anvers, "One-Hot Conversion", EUROCRYPT 2023. For Saber it rounds as that scheme's
    reference code does, and not as the paper's equation 21.

    Randomness: R words for each chunk of each scaled coefficient.
    """
    register = Variable(embed(1, Bool(WIDTH)))
    for part, x, c in zip(SCHEMES[scheme], (u, v), (cu, cv), strict=True):
        for i in loop(part.length):
            D = part.distance(x[i], c[i])
            register.value = keep_if(register.value, D, 0, -1 << D.bits - part.d)
    return register.value.resize(1)


@comparison(name="compare.sliced", claims=PINI, sliced=True)
def compare_sliced(u: U, v: V, cu: CU, cv: CV, *, scheme: Scheme = "ml-kem-768") -> Bit:
    """One masked bit: whether u and v compress to cu and cv everywhere, 32 coefficients at a time.

    Each coefficient is scaled as in compare.one_hot, and the ciphertext's is subtracted. The difference is converted as
    in a2b.sliced, and ANDs test that its top bits are zero in every coefficient.

    Randomness: (k - 1)T + dG words for 32 coefficients that are scaled to k bits and compressed to d bits, and
    12G more in all.
    """
    equal = Variable(Secret(1, UInt(1)))
    for part, x, c in zip(SCHEMES[scheme], (u, v), (cu, cv), strict=True):
        for i in loop(part.length):
            equal.value &= Secret(part.distance(x[i], c[i]))[-part.d :] == 0
    return equal.value.shares()
