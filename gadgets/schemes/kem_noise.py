"""The noise of FIPS 203, Algorithm 8, from the PRF to shares mod q. The message is converted in the same way."""

from functools import reduce
from operator import add, sub
from typing import Annotated

from maskc import PINI, Array, ArrayOf, Bool, Int, ModQ, Rng, Secret, Shares, Word, array, domain, gadget, loop
from maskc.gadgets.arrays import secret_bytes
from maskc.gadgets.binomial import weight
from maskc.gadgets.keccak import Sponge
from maskc.gadgets.ntt import N
from maskc.gadgets.schemes.bytes import Position, unpacked
from maskc.gadgets.schemes.kem_parameters import Q
from maskc.gadgets.schemes.kem_polynomials import NewPolynomial, Seed, polynomials

SMALL_BITS = 3
MOST_COUNTED = 4  # the proof of count_two enumerates the shares of its coins
PRF = Sponge.shake(256)

Residue = Annotated[Shares, ModQ(Q)]
Tossed = Annotated[Shares, Bool("bits")]
Coins = Annotated[Array[Secret], ArrayOf(Bool("bits"), N)]


def coin_array(bits: int) -> Array[Secret]:
    return array(Bool(bits), N, Secret)


@gadget(name="_toss", claims=PINI)
def toss(
    coins: Annotated[Array[Secret], ArrayOf(Bool("bits"), N, "out")], seed: Seed, nonce: Int, *, bits: int = 4
) -> None:
    """The bits of the PRF that each coefficient takes. Its sample is the weight of the lower half less the upper's."""
    stream = secret_bytes(N * bits // 8)
    PRF.hash(stream, [seed], nonce)
    for i, own in unpacked(stream, 0, bits):
        coins[i] = own.resize(bits)


def coins_of(seed: Array[Secret], nonce: Position, eta: int) -> Array[Secret]:
    coins = coin_array(2 * eta)
    toss(coins, seed, nonce)
    return coins


@gadget(name="_weigh", claims=PINI, sliced=True)
def weigh(
    weights: Annotated[Array[Secret], ArrayOf(Bool(SMALL_BITS), N, "out")],
    coins: Coins,
    *,
    bits: int = 4,
    added: int = 2,
) -> None:
    """The weight of the first `added` coins and of the complements of the others. For a sample, that is eta more."""
    for i in loop(N):
        weights[i] = weight((coins[i] ^ (1 << bits) - (1 << added)).split(1)).resize(SMALL_BITS)


def weights_of(coins: Array[Secret], added: int) -> Array[Secret]:
    weights = coin_array(SMALL_BITS)
    weigh(weights, coins, added=added)
    return weights


def negated_if(t: Word, bits: Word, j: int) -> Word:
    """-t if bit j is set. A product by one bit needs no reduction."""
    return t * (~bits).field(j, 1) - t * bits.field(j, 1)


def weight_of(share: Word, start: int, stop: int) -> Word:
    """The Hamming weight of some of its bits, mod q: x - x / 2 - x / 4 and so on."""
    x = share.field(start, stop - start).resize(32)
    return reduce(sub, (x >> shift for shift in range(1, stop - start)), x).resize(SMALL_BITS).mod(Q)


@gadget(name="_count_two", claims=PINI, orders=range(1, 2), other_orders="one residue masks only two shares")
def count_two(x: Tossed, y: Tossed, rng: Rng, *, bits: int = 4, added: int = 2) -> tuple[Residue, Residue]:
    """For each of x and y, the weight of its first `added` bits less that of the others.

    A bit b0 ^ b1 is b1 + s b0, where s is -1 if b1 is set, and 1 otherwise. A sum t gains s b0 as s (s t + b0). Each of
    those steps reads only one share, and permutes the values of t. So one random residue, at which t starts, masks
    them all. Two values run in step, so that their residues share random words and their domains share clears.
    """
    first, second = zip(x, y, strict=True)
    with domain():
        t = [rng.residue(Q) for _ in second]
        rest = [weight_of(b1, 0, added) - r for b1, r in zip(second, t, strict=True)]
        if added < bits:
            rest = [own - weight_of(b1, added, bits) for b1, own in zip(second, rest, strict=True)]
        # Bit j says whether s changes from the bit before. It is 1 before the first, and after the last.
        changes = [b1.resize(32) ^ b1.resize(32) << 1 for b1 in second]
        t = [negated_if(own, signs, 0) for own, signs in zip(t, changes, strict=True)]
    for j in range(bits):
        with domain():
            t = [(add if j < added else sub)(own, b0.field(j, 1)) for own, b0 in zip(t, first, strict=True)]
        with domain():
            t = [negated_if(own, signs, j + 1) for own, signs in zip(t, changes, strict=True)]
    return Shares([t[0], rest[0]]), Shares([t[1], rest[1]])


@gadget(name="_to_residues", claims=PINI, sliced=True)
def to_residues(f: NewPolynomial, small: Annotated[Array[Secret], ArrayOf(Bool(SMALL_BITS), N)], less: Int) -> None:
    for i in loop(N):
        f[i] = small[i].mod(Q) - less


def count(f: Array[Secret], coins: Array[Secret], added: int) -> None:
    """For each coefficient, the weight of its first `added` coins less that of the others."""
    if len(coins[0].shares()) == 2 and coins[0].bits <= MOST_COUNTED:
        for i in loop(N // 2):
            f[2 * i], f[2 * i + 1] = map(Secret, count_two(coins[2 * i], coins[2 * i + 1], added=added))
    else:
        to_residues(f, weights_of(coins, added), coins[0].bits - added)


@gadget(name="_sample_cbd", claims=PINI)
def sample_cbd(f: NewPolynomial, seed: Seed, nonce: Int, *, eta: int = 2) -> None:
    count(f, coins_of(seed, nonce, eta), eta)


def add_message(v: Array[Secret], m: Array[Secret]) -> None:
    """Adds Decompress_1(ByteDecode_1(m))."""
    bits, mu = coin_array(1), polynomials()
    for i, bit in unpacked(m, 0, 1):
        bits[i] = bit.resize(1)
    count(mu, bits, 1)
    for i in loop(N):
        v[i] += mu[i] * ((Q + 1) // 2)
