"""Carry-less products. A polynomial is a list of 32-bit words, lowest first: all secret, or all public."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import combinations
from operator import xor
from typing import Annotated, Any

from maskc.language.arrays import array
from maskc.language.binary_polynomials import added, exponents_in, is_zero, karatsuba_factors, karatsuba_product
from maskc.language.control import domain
from maskc.language.gadget import SNI, gadget
from maskc.language.locations import refusal
from maskc.language.operations import refresh, sharewise
from maskc.language.public import Int, public_node
from maskc.language.secret import Secret, concat
from maskc.language.shares import Shares
from maskc.language.trace import Node, active
from maskc.language.types import REGISTER_BITS, Bool, Public, UInt
from maskc.language.words import Rng, Word

Words = Sequence[Any]

_ALL = 2**REGISTER_BITS - 1
_HALF_BITS = REGISTER_BITS // 2
_COMBS = [0x11111111 << start for start in range(4)]


def clmul(x: Secret, y: Secret | Int | int) -> Secret:
    """The product of polynomials over GF(2), of up to 32 bits each. It is as wide as both together."""
    x, y = (y, x) if isinstance(x, Int | int) and isinstance(y, Secret) else (x, y)
    x, y = Secret(x), y if isinstance(y, Int | int) else Secret(y)
    if isinstance(y, int) and y < 0:
        raise refusal(f"{y} is no polynomial; write its bits")
    other = max(y.bit_length(), 1) if isinstance(y, int) else REGISTER_BITS if isinstance(y, Int) else y.bits
    if max(x.bits, other) > REGISTER_BITS:
        raise refusal(f"clmul() takes up to {REGISTER_BITS} bits, not {max(x.bits, other)}; take the value in parts")
    bits, word = x.bits + other, x.resize(REGISTER_BITS)
    if isinstance(y, int):
        parts = times_constant([word], y, 2)
    else:
        parts = product([word], [y if isinstance(y, Int) else y.resize(REGISTER_BITS)], bits)
    return concat(*(Secret(part, UInt(REGISTER_BITS)) for part in parts)).resize(bits)


def shifted(words: Words, amount: int, length: int) -> list[Any]:
    """`length` words of the polynomial times x^`amount`, which may be negative."""
    skipped, bits = divmod(amount, REGISTER_BITS)

    def moved(index: int, left: int) -> Any:
        word = words[index] if index in range(len(words)) and left > -REGISTER_BITS else 0
        if is_zero(word) or not left:
            return word
        return word >> -left if left < 0 else word << left if isinstance(word, Secret) else word << left & _ALL

    indices = range(-skipped, length - skipped)
    return added([moved(i, bits) for i in indices], [moved(i - 1, bits - REGISTER_BITS) for i in indices])


def times_constant(words: Words, constant: int, length: int, dropped: int = 0) -> list[Any]:
    """`length` words of the product, from bit `dropped` on."""
    return reduce(added, (shifted(words, i - dropped, length) for i in exponents_in(constant)), [0] * length)


def squared(words: Words) -> list[Any]:
    """A zero goes after each bit."""

    def spread(half: Any) -> Any:
        for distance, kept in ((8, 0x00FF00FF), (4, 0x0F0F0F0F), (2, 0x33333333), (1, 0x55555555)):
            half = (half ^ half << distance) & kept
        return half

    return [spread(half) for word in words for half in (word & 0xFFFF, word >> _HALF_BITS)]


def product(x: Words, y: Words, bits: int) -> list[Any]:
    """Of two polynomials of one length. It has at most `bits` bits. If only one is secret, that is x."""
    if isinstance(y[0], Secret):
        y = [refresh(word) for word in y]  # the gadget is SNI, so it needs independent operands
    if len(x) == 1:
        return _word_product(x[0], y[0], has_high=bits > REGISTER_BITS)
    lefts, rights = in_array(karatsuba_factors(x)), in_array(karatsuba_factors(y))
    products = array(lefts.type.element, 2 * len(lefts))

    def step(counter: Node) -> list[Node]:
        i = Int(counter)
        products[2 * i], products[2 * i + 1] = _word_product(lefts[i], rights[i], has_high=True)
        return []

    active().repeat([public_node(bound) for bound in (0, len(lefts), 1)], [], step)
    pairs = ([products[2 * i], products[2 * i + 1]] for i in range(len(lefts)))
    return karatsuba_product(pairs, len(x))


def in_array(words: Words) -> Any:
    held: Any = array(UInt(REGISTER_BITS), len(words)) if isinstance(words[0], Secret) else array(Public(), len(words))
    for index, word in enumerate(words):
        held[index] = word
    return held


def _word_product(x: Any, y: Any, *, has_high: bool) -> list[Any]:
    if isinstance(y, Secret):
        operands = x.shares(), y.shares()
        return [Secret(part) for part in (_long_product(*operands) if has_high else [_short_product(*operands)])]
    if isinstance(x, Secret):
        halves = (_low, _high)[: 1 + has_high]
        return [Secret(sharewise(lambda share, half=half: half(share, y), x.shares())) for half in halves]
    if not has_high:
        return [_low(x, y)]
    # An Int has no mulhi(), so the top word comes from halves.
    crossed = _low(x & 0xFFFF, y >> _HALF_BITS) ^ _low(x >> _HALF_BITS, y & 0xFFFF)
    return [_low(x, y), _low(x >> _HALF_BITS, y >> _HALF_BITS) ^ crossed >> _HALF_BITS]


# Integer products of every fourth bit. A column sums at most 8 ones, so its carries stay in the three bits above it.


def _columns(x: Any, y: Any) -> list[list[tuple[Any, Any]]]:
    """For each comb, the pairs of factors whose product has its bits there."""
    lefts, rights = ([word & comb for comb in _COMBS] for word in (x, y))
    return [[(lefts[i], rights[(start - i) % 4]) for i in range(4)] for start in range(4)]


def _low(x: Any, y: Any) -> Any:
    """Two products can be added before they are XORed: only the top column can reach 16."""
    columns = zip(_columns(x, y), _COMBS, strict=True)
    return reduce(xor, ((a * b + c * d ^ e * f + g * h) & comb for ((a, b), (c, d), (e, f), (g, h)), comb in columns))


def _high(x: Word, y: Word | Int) -> Any:
    columns = zip(_columns(x, y), _COMBS, strict=True)
    return reduce(xor, (reduce(xor, (a.mulhi(b) for a, b in pairs)) & comb for pairs, comb in columns))


def _masked_product(x: Shares, y: Shares, rng: Rng, halves: Sequence[Any]) -> list[Shares]:
    """Domain-oriented masking (Gross, Mangard and Korak, 2016), with a carry-less product for each AND."""
    lefts, rights, sums = list(x), list(y), []
    for left, right in zip(lefts, rights, strict=True):
        with domain():
            sums.append([half(left, right) for half in halves])
    for pair in combinations(range(len(x)), 2):
        masks = [rng.word() for _ in halves]
        for i, j in (pair, pair[::-1]):
            with domain():
                terms = [half(lefts[i], rights[j]) ^ mask for half, mask in zip(halves, masks, strict=True)]
            sums[i] = added(sums[i], terms)
    return [Shares(words) for words in zip(*sums, strict=True)]


_Word = Annotated[Shares, Bool(REGISTER_BITS)]


@gadget(name="_clmul_short", claims=SNI)
def _short_product(x: _Word, y: _Word, rng: Rng) -> _Word:
    return _masked_product(x, y, rng, [_low])[0]


@gadget(name="_clmul", claims=SNI)
def _long_product(x: _Word, y: _Word, rng: Rng) -> tuple[_Word, _Word]:
    low, high = _masked_product(x, y, rng, [_low, _high])
    return low, high
