"""The checkout, its manual, and what a folder holds."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def blocks_of(page, heading=None):
    """The language and the text of each block of code."""
    text = (ROOT / "docs" / page).read_text()
    section = text.split(f"\n## {heading}\n")[1].split("\n## ")[0] if heading else text
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", section)


def blocks_under(page, heading=None, language="sh"):
    blocks = [block for own, block in blocks_of(page, heading) if own == language]
    assert blocks
    return blocks
