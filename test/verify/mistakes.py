"""Seeded mistakes that an engineer might make in a gadget or in its assembly, and a brute force for the first."""

import re
from itertools import count

import numpy as np

HEAD = """\
from typing import Annotated
from maskc import *

B, A = Annotated[Shares, Bool("bits")], Annotated[Shares, Mod2k("bits")]
In, Out = (Annotated[Array[Shares], ArrayOf(Bool("bits"), 2, way)] for way in ("in", "out"))

@gadget(claims={claim})
"""
GADGETS = [
    """\
def f(a: B, b: B, rng: Rng, *, bits: int = 2) -> B:
    r = rng.word(bits)
    t = (r ^ (a[0] & b[1])) ^ (a[1] & b[0])
    s = rng.word(bits)
    return Shares([((a[0] & b[0]) ^ r) ^ s, ((a[1] & b[1]) ^ t) ^ s])
""",
    """\
def f(a: A, b: A, rng: Rng, *, bits: int = 2) -> A:
    r = rng.word(bits)
    s = rng.word(bits)
    return Shares([((a[0] - r) + a[1]) + ((b[0] - s) + b[1]), r + s], Mod2k)
""",
    """\
def f(a: B, rng: Rng, *, bits: int = 2) -> A:
    r = rng.word(bits)
    t = ((a[0] ^ r) - r) ^ a[0]
    u = a[1] ^ r
    return Shares([((a[0] ^ u) - u) ^ t, a[1]], Mod2k)
""",
    """\
def f(out: Out, x: In, rng: Rng, *, bits: int = 2) -> None:
    r = rng.word(bits)
    s = rng.word(bits)
    a, b = x[0], x[1]
    out[0] = Shares([(a[0] ^ r) ^ a[1], r])
    out[1] = Shares([(b[0] ^ s) ^ b[1], s])
""",
    """\
def f(a: B, b: B, *, bits: int = 2) -> Int:
    return declassify(a ^ b)
""",
]
MISTAKES = {
    "a narrowed mask": (r"rng\.word\(bits\)", "rng.word(min(bits - (bits < 4), 16)).resize(bits)"),
    "a reused or shared mask": (r"s = rng\.word\(bits\)", "s = r"),
    "a dropped mask": (r" [-^] [rs]\)", ")"),
    "a declassified share": (r"declassify\(a \^ b\)", "declassify(isolate(a, 0) ^ b)"),
    "a shifted index": (r"(?<=\b[ab])\[([01])\]", lambda found: f"[{1 - int(found[1])}]"),
}


def _at_random(pattern, replacement, text, chance):
    found = chance.choice(list(re.finditer(pattern, text)))
    new = replacement(found) if callable(replacement) else found.expand(replacement)
    return text[: found.start()] + new + text[found.end() :]


def mistaken_gadget(mistake, chance):
    pattern, replacement = MISTAKES[mistake]
    return _at_random(pattern, replacement, chance.choice([g for g in GADGETS if re.search(pattern, g)]), chance)


def _other_register(found):
    return f"{found[1]}r{(int(found[2][1:]) + 1) % 7}"


EDITS = {
    "a flag-setting form": (r"\t(eor|and|orr|add|sub|lsr|lsl)\.w\t(?!.*@)", r"\t\1s.w\t"),
    "a 16-bit form": (r"\t(eor|and|add|sub|lsr|lsl|mov)\.w\t(?=r[0-7],)", r"\t\1s\t"),
    "flags cleared by tst": (r"\t(add|sub|lsr|lsl)\.w\t(r.*)\n", r"\t\1s\t\2\n\ttst\tr7, r7\n"),
    "reordered accesses": (r"(\t(?:ldr|str).*@ clear.*\n)((?:\t(?!ldr|str|b).*\n)*)(\t(?:ldr|str).*\n)", r"\2\3\1"),
    "another register": (r"(\t(?:eor|and|lsr|lsl)\S*\t\w+, )(r\d+)", _other_register),
    "a dropped clear": (r"\t.*@ clear.*\n", ""),
}


def mistaken_assembly(edit, text, chance):
    """The same slip in several places, since one alone seldom touches both shares."""
    pattern, replacement = EDITS[edit]
    for _ in range(chance.choice([1, 4, 16])):
        if re.search(pattern, text):
            text = _at_random(pattern, replacement, text, chance)
    return text


class BruteForce:
    """Runs a gadget's own Python on every value of two-bit secrets and masks, at order 1."""

    SIZE, AXES = 4, 8

    def __init__(self, gadget):
        self.axes, self.probes, self.opened = count(), [], 0
        force = self

        class Word:
            def __init__(self, values):
                self.values = values % force.SIZE
                force.probes.append(self.values)

            def resize(self, _bits):
                return self

        for name in "xor", "and", "add", "sub":
            setattr(Word, f"__{name}__", lambda x, y, n=name: Word(getattr(x.values, f"__{n}__")(y.values)))

        class Shares(list):
            def __init__(self, words, _kind=None):
                super().__init__(words)

            def __xor__(self, other):
                return Shares(x ^ y for x, y in zip(self, other, strict=True))

        class Row(dict):
            """A narrow store shows its whole word."""

            def __setitem__(self, index, shares):
                super().__setitem__(index, shares)
                for share in 0, 1:
                    force.probes.append(sum(own[share].values * force.SIZE**at for at, own in self.items()))

        class Rng:
            @staticmethod
            def word(bits):
                return Word(force.every_value() % 2**bits)

        def sharing(secret):
            mask = self.every_value()
            return Shares([Word(secret - mask if "a: A" in gadget else secret ^ mask), Word(mask)])

        def declassify(shares):
            self.opened = shares[0].values ^ shares[1].values

        def isolate(shares, _share):
            return Shares([shares[0], Word(0 * shares[0].values)])

        secrets = self.every_value(), self.every_value()
        a, b = map(sharing, secrets)
        given = {"a": a, "b": b, "x": [a, b], "out": Row(), "rng": Rng}
        scope = {"Shares": Shares, "declassify": declassify, "isolate": isolate}
        exec(gadget, scope := scope | dict.fromkeys(["A", "B", "In", "Out", "Rng", "Int", "Mod2k"]))
        code = scope["f"].__code__
        scope["f"](*(given[name] for name in code.co_varnames[: code.co_argcount]))

    def every_value(self):
        axis = next(self.axes)
        return np.arange(self.SIZE).reshape([self.SIZE if own == axis else 1 for own in range(self.AXES)])

    def leaks(self):
        """Whether a probe tells apart two secrets that can give the same declassified value."""
        for probe in self.probes:
            whole = np.zeros([self.SIZE] * 2 + [1] * (self.AXES - 2), int)
            seen, opened, _ = (own.reshape(self.SIZE**2, -1) for own in np.broadcast_arrays(probe, self.opened, whole))
            for value in np.unique(opened):
                rows = [row[known == value] for row, known in zip(seen, opened, strict=True) if value in known]
                if len({tuple(np.bincount(row, minlength=16) / len(row)) for row in rows}) > 1:
                    return True
        return False
