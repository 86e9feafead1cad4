"""Seeded changes to text, most of which keep it nearly right, so that they get past the parser."""

import re
from collections import defaultdict

# Edges of the widths, counts and offsets that maskc and the Cortex-M4 have.
NUMBERS = [0, 1, 2, 3, 4, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 256, 3329, 4096, 65536]
NUMBERS += [2**22 + 1, 2**30, 2**31 - 1, 2**31, 2**32, 2**63 - 1, 2**63, 2**64, -1, -2, -(2**31), -(2**63)]
NOISE = [*"\"'\\{}[]()<>,:=#%@^!?*-.x \t\r\n\0", "é", "\ufeff", "\u2028", "//", "->", "0x", "1e999"]


class Mutator:
    """`kinds` maps each kind of token to its pattern. A token is replaced by one of its own kind."""

    def __init__(self, kinds, texts, extra=()):
        self.pattern = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items()))
        self.lines = sorted({line for text in texts for line in text.splitlines() if len(line) < 300})
        known = defaultdict(set)
        for token in self.pattern.finditer("\n".join([*self.lines, *extra])):
            known[token.lastgroup].add(token[0])
        known["number"] = set(map(str, NUMBERS))
        self.known = {kind: sorted(tokens) for kind, tokens in known.items()}
        self.changes = [self.token] * 8 + [self.every_token] * 5 + [self.line] * 4 + [self.noise]

    def __call__(self, text, chance):
        while (changed := chance.choice(self.changes)(text, chance)) == text:
            pass
        return changed

    def _pick(self, text, chance):
        """A token and its replacement. Each kind is as likely as another, however rare it is."""
        found = defaultdict(list)
        for token in self.pattern.finditer(text):
            found[token.lastgroup].append(token)
        if not found:
            return None, None
        kind = chance.choice([*sorted(found), *[kind for kind in ("local", "number") if kind in found] * 2])
        position = chance.randrange(len(found[kind]))
        token = found[kind][position]
        if kind == "local" or chance.random() < 0.2:
            return token, chance.choice(found[kind][max(position - 12, 0) : position + 1])[0]
        alike = [other for other in self.known[kind] if other[:2] == token[0][:2] or kind == "number"]
        return token, chance.choice(alike if alike and chance.random() < 0.7 else self.known[kind])

    def token(self, text, chance):
        token, other = self._pick(text, chance)
        return text[: token.start()] + other + text[token.end() :] if token else text

    def every_token(self, text, chance):
        token, other = self._pick(text, chance)
        return self.pattern.sub(lambda each: other if each[0] == token[0] else each[0], text) if token else text

    def line(self, text, chance):
        lines = text.split("\n")
        here, there = chance.randrange(len(lines)), chance.randrange(len(lines))
        match chance.choice(["drop", "drop", "move", "copy", "borrow"]):
            case "drop":
                del lines[here]
            case "move":
                lines.insert(there, lines.pop(here))
            case "copy":
                lines.insert(there, lines[here])
            case "borrow":
                lines.insert(there, chance.choice(self.lines))
        return "\n".join(lines)

    def noise(self, text, chance):
        start = chance.randrange(len(text) + 1)
        return text[:start] + chance.choice(["", *NOISE]) + text[start + chance.choice([0, 1, 1, 5, len(text)]) :]
