"""The instructions that have no flexible second operand: products, bit fields, reversals, saturation and lanes.

Each function gives None for a name that is not its own. The sticky flag Q is not modelled.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import reduce

from maskc.thumb.micro_ops import GE, Compute
from maskc.thumb.terms import Long, Term, choice, constant, long_sum, packed, saturated, signed_product, total

_HALF = 2**31  # rounds a high word


def computation(name: str, registers: list[int], numbers: list[int], last: Term) -> Compute | None:
    """`last` is the last register, after its shift."""
    return (
        _product(name, registers)
        or _on_one_word(name, registers, numbers, last)
        or _on_two_words(name, registers, last)
    )


def _half(word: Term, which: str) -> Term:
    return word.field(16 * (which == "t"), 16, is_signed=True)


def _lanes(word: Term, width: int, is_signed: bool) -> list[Term]:
    return [word.field(start, width, is_signed=is_signed) for start in range(0, 32, width)]


def _product(name: str, registers: list[int]) -> Compute | None:
    if not re.match(r"mul|ml[as]|[su]m[lmu]|umaal|usad|[su]div", name):
        return None
    results = 2 if re.match(r"[su]m(ull|lal|lsl|aal)", name) else 1
    first, second, *summands = registers[results:] + (registers[:2] if results == 2 and "mull" not in name else [])
    operands = [Term(register) for register in (first, second, *summands)]
    if is_division := name.endswith("div"):
        values: tuple[Term, ...] = ()
    else:
        values = _long_product(name, *operands) if results == 2 else (_short_product(name, *operands),)
    third, fourth = (*summands, None, None)[:2]
    return Compute(
        "multiply",
        tuple(registers[:results]),
        tuple(value.tree for value in values),
        first,
        second,
        third,
        fourth,
        is_unsigned_product=name in ("umull", "umlal"),
        is_signed_product=name in ("smull", "smlal"),
        is_rounded_product=name == "smmulr",
        is_variable_time=is_division,
    )


def _dual_products(name: str, a: Term, b: Term) -> tuple[Term, Term]:
    low, high = "tb" if name.endswith("x") else "bt"
    return _half(a, "b") * _half(b, low), _half(a, "t") * _half(b, high)


def _short_product(name: str, a: Term, b: Term, summand: Term | None = None) -> Term:
    if name.startswith("smm"):
        start = constant(_HALF * name.endswith("r")), summand or constant(0)
        if name.startswith("smmls"):  # x - y is ~(~x + y)
            return ~long_sum((~start[0], ~start[1]), signed_product(a, b))[1]
        return long_sum(start, signed_product(a, b))[1]
    if name.startswith("usad"):
        differences = (x - y for x, y in zip(_lanes(a, 8, False), _lanes(b, 8, False), strict=True))
        product = total((own ^ own.sign) - own.sign for own in differences)
    elif name.startswith(("smulw", "smlaw")):
        low, high = signed_product(a, _half(b, name[-1]))
        product = (low >> 16) | (high << 16)
    elif name.endswith(("d", "dx")):
        low, high = _dual_products(name, a, b)
        product = low + high if "ad" in name else low - high
    else:
        product = _half(a, name[-2]) * _half(b, name[-1]) if name.startswith("sm") else a * b
    return product if summand is None else summand - product if name == "mls" else summand + product


def _long_product(name: str, a: Term, b: Term, *summands: Term) -> Long:
    terms: list[Long]
    if name.startswith("u"):
        terms = [(a * b, a.mulhi(b))]
    elif name in ("smull", "smlal"):
        terms = [signed_product(a, b)]
    elif name.endswith(("d", "dx")):
        low, high = _dual_products(name, a, b)
        terms = [(own, own.sign) for own in ([low, high] if name.startswith("smlal") else [low - high])]
    else:
        terms = [(product := _half(a, name[-2]) * _half(b, name[-1]), product.sign)]
    if name == "umaal":
        terms += [(summand, constant(0)) for summand in summands]
    elif summands:
        terms.append((summands[0], summands[1]))
    return reduce(long_sum, terms)


def _leading_zeros(word: Term) -> Term:
    """One for each shift that leaves zero."""
    return total([((word - 1) & ~word) >> 31, *(((word >> amount) - 1) >> 31 for amount in range(1, 32))])


def _swapped(word: Term, *widths: int) -> Term:
    """For each width, neighbouring groups of so many bits change places."""
    for width in widths:
        lower = (2**32 - 1) // (2**width + 1)
        word = ((word & lower) << width) | ((word >> width) & lower)
    return word


_REVERSALS: dict[str, Callable[[Term], Term]] = {
    "clz": _leading_zeros,
    "rev": lambda word: _swapped(word, 8).rotl(16),
    "rev16": lambda word: _swapped(word, 8),
    "revsh": lambda word: _half(_swapped(word, 8), "b"),
    "rbit": lambda word: _swapped(word, 1, 2, 4, 8).rotl(16),
}


def _on_one_word(name: str, registers: list[int], numbers: list[int], last: Term) -> Compute | None:
    result, is_signed, old = (registers[0],), name.startswith("s"), None
    if name in _REVERSALS:
        return Compute("move", result, (_REVERSALS[name](last).tree,), second=registers[-1])
    if name in ("ubfx", "sbfx"):
        value = last.field(numbers[0], numbers[1], is_signed=is_signed) if sum(numbers) <= 32 else None
    elif name in ("uxtb", "uxth", "sxtb", "sxth"):
        value = last.field(0, 8 if name.endswith("b") else 16, is_signed=is_signed)
    elif name in ("uxtb16", "sxtb16"):
        value = packed(_lanes(last, 8, is_signed)[::2])
    elif name in ("ssat", "usat"):
        value = saturated(last, numbers[0], is_signed=is_signed)
    elif name in ("ssat16", "usat16"):
        value = packed([saturated(lane, numbers[0], is_signed=is_signed) for lane in _lanes(last, 16, True)])
    elif name in ("bfi", "bfc"):
        place = (2 ** numbers[1] - 1) << numbers[0]
        value = Term(registers[0]) & ~place
        if name == "bfi":
            value, old = value | ((last << numbers[0]) & place), registers[0]
    else:
        return None
    return Compute("extract", result, (value.tree,), first=registers[-1], second=old) if value else None


def _saturated_sum(a: Term, b: Term, *, subtracts: bool = False) -> Term:
    result = a - b if subtracts else a + b
    overflows = ((a ^ result) & ((a ^ b) if subtracts else (b ^ result))).sign
    return choice(overflows, a.sign ^ (2**31 - 1), result)


def _on_two_words(name: str, registers: list[int], b: Term) -> Compute | None:
    if len(registers) != 3:
        return None
    a, is_signed = Term(registers[1]), name.startswith("s")
    if parallel := re.fullmatch(r"(s|u|q|uq|sh|uh)(add|sub|asx|sax)(8|16|)", name):
        prefix, operation, width = parallel.groups()
        if width or "x" in operation:
            values = _parallel(prefix, operation, int(width or 16), a, b)
        else:
            values = [_saturated_sum(a, b, subtracts=operation == "sub")]
    elif name in ("qdadd", "qdsub"):
        values = [_saturated_sum(a, _saturated_sum(b, b), subtracts=name == "qdsub")]
    elif name in ("uxtab", "uxtah", "sxtab", "sxtah"):
        values = [a + b.field(0, 8 if name.endswith("b") else 16, is_signed=is_signed)]
    elif name in ("uxtab16", "sxtab16"):
        values = [packed([x + y for x, y in zip((a, a >> 16), _lanes(b, 8, is_signed)[::2], strict=True)])]
    elif name in ("pkhbt", "pkhtb"):
        low, high = (a, b) if name == "pkhbt" else (b, a)
        values = [(low & 0xFFFF) | (high & 0xFFFF_0000)]
    elif name == "sel":
        values = [choice(Term(GE), a, b)]
    else:
        return None
    return Compute(
        "alu",
        (registers[0], GE)[: len(values)],
        tuple(value.tree for value in values),
        first=registers[1],
        second=registers[2],
        third=GE if name == "sel" else None,
        shifted=None if isinstance(b.tree, int) else b.tree,
    )


def _parallel(prefix: str, operation: str, width: int, a: Term, b: Term) -> list[Term]:
    """The result, and then GE if it sets that."""
    is_signed = not prefix.startswith("u")
    others = _lanes(b, width, is_signed)[:: -1 if "x" in operation else 1]
    adds = {"asx": [False, True], "sax": [True, False]}.get(operation, [operation == "add"] * len(others))
    exact = [x + y if own else x - y for x, y, own in zip(_lanes(a, width, is_signed), others, adds, strict=True)]
    if prefix.endswith("q"):
        return [packed([saturated(lane, width, is_signed=is_signed) for lane in exact])]
    if prefix.endswith("h"):
        return [packed([lane >> 1 for lane in exact])]
    margins = [lane - 2**width if own and not is_signed else lane for lane, own in zip(exact, adds, strict=True)]
    return [packed(exact), packed([~margin.sign for margin in margins])]
