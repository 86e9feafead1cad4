"""Reads and evaluates IronMask's input, as its manual gives the format, and asks IronMask where it is installed."""

import re
import subprocess
from dataclasses import dataclass

# A number is always a coefficient, so it is followed by a name. 0 and 1 are names only over GF(2).
_TERM = r"(?:(-?\d+) ([a-z]\w*|[01])|([a-z]\w*))"
_LINE = re.compile(rf"([a-z]\w*) = {_TERM}(?: ([+*]) {_TERM})?")


@dataclass
class Exported:
    shares: int
    inputs: list
    randoms: list
    outputs: list
    modulus: int
    lines: list

    @classmethod
    def read(cls, text):
        head, body = text.strip().split("\n\n")
        fields = {key: words for key, *words in map(str.split, head.splitlines())}
        assert {"#SHARES", "#IN", "#RANDOMS", "#OUT"} == fields.keys() - {"#CAR"}
        assert fields["#IN"] in (["a"], ["a", "b"])
        assert fields["#RANDOMS"]
        assert all(len(name) == 1 for name in fields["#OUT"])
        lines = [_LINE.fullmatch(line) for line in body.splitlines()]
        assert all(lines), body
        (shares,), (modulus,) = fields["#SHARES"], fields.get("#CAR", [2])
        return cls(int(shares), fields["#IN"], fields["#RANDOMS"], fields["#OUT"], int(modulus), lines)

    def evaluate(self, secrets, chance):
        """The secrets of the outputs, under random masks."""
        q = self.modulus
        values = {name: chance.randrange(q) for name in self.randoms} | ({"0": 0, "1": 1} if q == 2 else {})
        for name, secret in zip(self.inputs, secrets, strict=True):
            masks = [chance.randrange(q) for _ in range(self.shares - 1)]
            values |= {f"{name}{i}": share for i, share in enumerate([*masks, (secret - sum(masks)) % q])}

        def term(coefficient, scaled, plain):
            return values[plain] if plain else int(coefficient) * values[scaled]

        for line in self.lines:
            name, *parts = line.groups()
            assert name not in values
            value, operator = term(*parts[:3]), parts[3]
            if operator:
                value = value + term(*parts[4:]) if operator == "+" else value * term(*parts[4:])
            values[name] = value % q
        return [sum(values[f"{name}{i}"] for i in range(self.shares)) % q for name in self.outputs]


def ironmask_verdict(path, order, property_):
    command = ["ironmask", "-t", str(order), property_.upper(), path]
    said = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=True).stdout
    assert "Unsupported" not in said
    return "leak" if "Gadget is not" in said else "proved" if f"is {order}-{property_.upper()}.\n" in said else said
