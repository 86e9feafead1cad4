"""Calling a gadget that has arrays of run-time length."""

import random
from textwrap import dedent

from maskc.lengths import bind, lengths_in
from maskc.sharing import combine, split
from support.builds import Built
from support.sources import write_source

PRELUDE = """
def Of(element, length="n", direction="in"):
    return Annotated[Array[Secret], ArrayOf(element, length, direction)]
X, Y = Of(UInt(8)), Of(UInt(8), "n", "out")
P = Annotated[Array, ArrayOf(Public(8), "n")]
"""


def source_of(folder, text):
    return write_source(folder, PRELUDE + dedent(text))


class Gadget(Built):
    def __init__(self, folder, text, **options):
        super().__init__(folder / "out", f"{source_of(folder, text)}:f", **options)
        self.chance = random.Random(0)

    def rows(self, values):
        values = {name: [row] if isinstance(row, int) else list(row) for name, row in values.items()}
        lengths = lengths_in(self.manifest, values)
        values |= {name: [length] for name, length in lengths.items()}
        return {a.name: split(a, values[a.name], self.chance.randrange) for a in bind(self.manifest, lengths).inputs}

    def fill(self, words):
        return self.chance.randbytes(4 * words)

    def __call__(self, **values):
        """The plain outputs; or the status of a failure, after which every share must be zero."""
        status, outputs = self.call(self.rows(values), self.fill)
        if status:
            assert not any(any(row) for rows in outputs.values() for row in rows)
            return status
        plain = [combine(self.arguments[name], rows) for name, rows in outputs.items()]
        return plain[0] if len(plain) == 1 else plain

    @property
    def has_checks(self):
        code = (self.folder / self.manifest.code).read_text()
        return "status = -4" in code or "f_fail" in code
