"""From an instruction to the function of the source that it came from, inlined or not."""

from __future__ import annotations

import ast
from functools import cache
from pathlib import Path

from maskc import gadgets
from maskc.binary.lines import LineTable
from maskc.files import FileReference
from maskc.manifest import Manifest

_LIBRARY = Path(gadgets.__file__).parent


class Callees:
    def __init__(self, manifest: Manifest, lines: LineTable) -> None:
        source = FileReference.parse(manifest.source)
        folders = [*([source.path.parent] if source else []), _LIBRARY, _LIBRARY / "schemes"]
        self._lines = lines
        # The line table names files without their folders.
        self._functions = cache(lambda name: [found for folder in folders for found in _functions_in(folder / name)])

    def at(self, address: int) -> str:
        """The outermost Python function around the instruction's line, or else the function of the ELF."""
        if (place := self._lines.at(address)) and place.file.endswith(".py"):
            for name, span in self._functions(place.file):
                if place.line in span:
                    return name
        return self._lines.function_at(address) or "unknown"


def _functions_in(file: Path) -> list[tuple[str, range]]:
    try:
        tree = ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return []
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    owners = {
        member: f"{node.name}." for node in ast.walk(tree) if isinstance(node, ast.ClassDef) for member in node.body
    }
    # What the compiler adds for a gadget has the line of its decorator.
    return [
        (
            owners.get(f, "") + f.name,
            range(min([f.lineno, *(d.lineno for d in f.decorator_list)]), (f.end_lineno or 0) + 1),
        )
        for f in functions
    ]
