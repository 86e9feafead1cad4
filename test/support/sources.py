"""Writing a user's gadget file."""

import textwrap

PRELUDE = """\
from typing import Annotated, Literal
from maskc import *
B = Annotated[Shares, Bool(8)]
K = Annotated[Shares, Mod2k(8)]
Q = Annotated[Shares, ModQ(3329)]
"""


def write_source(folder, text, name="source.py"):
    path = folder / name
    path.write_text(PRELUDE + textwrap.dedent(text).lstrip("\n"))
    return path


def marked_line(path):
    """The number of the line that ends in `# here`."""
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1) if line.endswith("# here"))
