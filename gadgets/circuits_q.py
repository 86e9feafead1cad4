"""Sums mod q of Boolean sharings, and the conversions that are made of them.

The algorithm numbers are those of Schneider, Paglialonga, Oder and Gueneysu, "Efficiently Masking Binomial Sampling at
Arbitrary Orders for Lattice-Based Crypto", PKC 2019.
"""

from functools import partial
from typing import Annotated

from maskc import (
    PINI,
    SNI,
    Between,
    Bool,
    ModQ,
    ParameterError,
    Secret,
    Shares,
    Variable,
    array,
    embed,
    gadget,
    isolate,
    loop,
    refresh,
    secand,
    sharewise_parity,
)
from maskc.gadgets.types import BooleanResidue, Modulus, Residue, bits_below

InputBits = Annotated[int | None, Between(1, 31)]


def input_bits(q: int, bits: int | None) -> int:
    if bits and bits > bits_below(q):
        raise ParameterError(f"a value below {q} has at most {bits_below(q)} bits, not {bits}; leave bits out for that")
    return bits or bits_below(q)


Input = Annotated[Shares, Bool(input_bits)]

adder = partial(
    gadget,
    outputs="z",
    reference=lambda x, y, q: (x + y) % q,
    assumes="x and y are below q",
    below=lambda q: {"x": q, "y": q},
)
a2b_gadget = partial(gadget, outputs="y", reference=lambda x: x)
b2a_gadget = partial(a2b_gadget, assumes="x is below q", below=lambda q: {"x": q})


def sec_add(x: Shares, y: Shares) -> Shares:
    """Algorithm 17, for x and y that are shared independently."""
    p, g = x ^ y, secand(x, y, "isw")
    W = max(0, (x.bits - 2).bit_length() - 1)
    for j in range(W):
        g ^= secand(g << 2**j, p, "isw")
        p = secand(p, refresh(p << 2**j), "isw")
    g ^= secand(g << 2**W, p, "isw")
    return x ^ y ^ g << 1


def sec_add_mod(x: Shares, y: Shares, q: int) -> Shares:
    """Algorithm 16, on one bit more than x has. It tests the sign of s' = s - q, where the paper prints s."""
    k = x.bits + 1
    s = sec_add(x.resize(k), y.resize(k))
    less_q = sec_add(s, embed(2**k - q, Bool(k)))
    b = (less_q >> k - 1).resize(1)
    z = secand(s, sharewise_parity(refresh(b), [1] * k), "isw")
    z ^= secand(less_q, ~sharewise_parity(refresh(b), [1] * k), "isw")
    return z.resize(x.bits)


@adder(name="secadd_q.kogge_stone", claims=SNI)
def add_kogge_stone(x: BooleanResidue, y: BooleanResidue, *, q: Modulus = 3329) -> BooleanResidue:
    """x + y mod q on Boolean shares that are independent, one value at a time.

    Algorithms 16 and 17 of Schneider, Paglialonga, Oder and Gueneysu, PKC 2019.

    Randomness: (6L + 2)P words, where k in L is one more than the number of bits of q - 1.
    """
    return sec_add_mod(x, y, q)


@adder(name="secadd_q.sliced", claims=PINI, sliced=True)
def add_sliced(x: BooleanResidue, y: BooleanResidue, *, q: Modulus = 3329) -> BooleanResidue:
    """x + y mod q on Boolean shares, 32 values at a time.

    Bronchain and Cassiers, TCHES 2022: add x and y, subtract q, and add q again if the result is negative.

    Randomness: fewer than 3k G words for 32 values, where q - 1 has k bits. Each of the three adders takes one AND for
    each bit.
    """
    k = x.bits
    difference = Secret(x).resize(k + 1) + Secret(y).resize(k + 1) - q
    return (difference[:k] + (difference[k].parities([1] * k) & q)).shares()


@a2b_gadget(name="a2b_q.cubic", claims=SNI)
def a2b_cubic(x: Residue, *, q: Modulus = 3329) -> BooleanResidue:
    """Shares mod q to Boolean shares, by adding one share after the other.

    Algorithm 2 of Schneider, Paglialonga, Oder and Gueneysu, PKC 2019.

    Randomness: (6L + 3)(n - 1)P + P words. The paper has one more addition, of the first share to zero.
    """
    # One copy of the adder serves all shares. At order 15, a copy for each would be 3 MB of code.
    terms = array(Bool(bits_below(q)), len(x))
    for j in range(len(x)):
        terms[j] = isolate(x, j)
    y = Variable(refresh(terms[0]))
    for k in loop(1, len(x)):
        y.value = sec_add_mod(y.value, refresh(terms[k]), q)
    return y.value


@a2b_gadget(name="a2b_q.quadratic", claims=PINI, sliced=False)
def a2b_quadratic(x: Residue, *, q: Modulus = 3329) -> BooleanResidue:
    """Shares mod q to Boolean shares, by converting each half of the shares and adding the halves.

    Algorithm 3 of Schneider, Paglialonga, Oder and Gueneysu, PKC 2019, with PINI gates.

    Randomness: at most 2A T words, where k in A is one more than the number of bits of q - 1. The paper takes
    (6L + 4)T. An addition mod q has two adders, since q is subtracted from single shares, which takes no gate.
    """
    return Secret(x).integer().shares()


@a2b_gadget(name="a2b_q.sliced", claims=PINI, sliced=True)
def a2b_sliced(x: Residue, *, q: Modulus = 3329) -> BooleanResidue:
    """Shares mod q to Boolean shares, 32 values at a time.

    Bronchain and Cassiers, TCHES 2022.

    Randomness: fewer than 2k T words for 32 values, where q - 1 has k bits.
    """
    return Secret(x).integer().shares()


@b2a_gadget(name="b2a_q.cubic", claims=PINI, sliced=False)
def b2a_cubic(x: Input, *, q: Modulus = 3329, bits: InputBits = None) -> Residue:
    """Boolean shares to shares mod q, by subtracting random shares one after the other.

    All output shares but one are drawn at random. They are subtracted from x on Boolean shares, and the masked
    difference is recombined into the last share.

    Algorithms 1 and 2 of Schneider, Paglialonga, Oder and Gueneysu, PKC 2019, with PINI gates. The proof requires them
    from the random shares up to the recombination.

    Randomness: n - 1 values mod q, and at most 2A(n - 1)G + P words. That is fewer than in the paper: PINI gates need
    no refresh, no share is added to zero, and the last refresh takes P words where its FullRefreshXOR takes 2P.
    """
    return from_boolean(x, q, serial=True)


@b2a_gadget(name="b2a_q.quadratic", claims=PINI, sliced=False)
def b2a_quadratic(x: Input, *, q: Modulus = 3329, bits: InputBits = None) -> Residue:
    """Boolean shares to shares mod q, by subtracting random shares that are summed in a tree.

    As b2a_q.cubic, but the random shares are converted and summed as in a2b_q.quadratic.

    Algorithms 1 and 3 of Schneider, Paglialonga, Oder and Gueneysu, PKC 2019, with PINI gates.

    Randomness: n - 1 values mod q, and at most 2A(T(n - 1) + G) + P words. That is fewer than the paper's for the
    reasons given under a2b_q.quadratic, and since only the n - 1 random shares are converted.
    """
    return from_boolean(x, q)


@b2a_gadget(name="b2a_q.sliced", claims=PINI, sliced=True)
def b2a_sliced(x: Input, *, q: Modulus = 3329, bits: InputBits = None) -> Residue:
    """Boolean shares to shares mod q, 32 values at a time.

    Bronchain and Cassiers, TCHES 2022.

    Randomness: for 32 values, fewer than 2k(T(n - 1) + G) + kP words, where q - 1 has k bits; and n - 1 values mod q
    for each value.
    """
    return from_boolean(x, q)


def from_boolean(x: Shares, q: int, *, serial: bool = False) -> Shares:
    return Secret(x).mod(q, reduced=True, serial=serial).shares(type(ModQ(q).resolve({})))
