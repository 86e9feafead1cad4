"""Writes dialects.md and passes.md, from the records of TableGen, into the folder that is its argument."""

import json
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
LLVM = Path("/usr/lib/llvm-22")
NOTICE = "`./dev pages` writes this page from {}."

Record = dict[str, Any]


class Records:
    def __init__(self, file: str) -> None:
        command = [str(LLVM / "bin/llvm-tblgen"), "--dump-json", f"-I{LLVM}/include", "-I.", file]
        self.by_name = json.loads(subprocess.check_output(command, cwd=ROOT))

    def of(self, kind: str) -> list[Record]:
        """In the order of the source."""
        return sorted((self.by_name[name] for name in self.by_name["!instanceof"].get(kind, [])), key=place)

    def follow(self, reference: Record) -> Record:
        record: Record = self.by_name[reference["def"]]
        return record


def place(record: Record) -> tuple[str, int]:
    file, line = record["!locs"][0].split(":")
    return file, int(line)


def prose(record: Record) -> str:
    """On one line, for a table."""
    return " ".join(". ".join(filter(None, (record["summary"], record["description"]))).split())


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in [header, *rows])
    first, *rest = (f"| {line} |" for line in lines)
    return "\n".join([first, "|---" * len(header) + "|", *rest])


def names(dag: Record) -> str:
    return ", ".join(name for _, name in dag["args"])


def signature(op: Record) -> str:
    results = names(op["results"])
    return f"{names(op['arguments'])}{f' -> {results}' if results else ''}".strip()


def dialects_page() -> Iterator[str]:
    yield "# Dialects"
    yield (
        f"{NOTICE.format('`dialect/`')} The `.td` files there have the types of the operands and the syntax, and "
        "`test/dialect/` has examples. [The language](language.md#mlir-sources) says what a `.mlir` source may use."
    )
    for folder in ("Mask", "M4"):
        records = Records(f"dialect/{folder}/{folder}.td")
        (dialect,) = (record for record in records.of("Dialect") if record["name"] == folder.lower())
        name = dialect["name"]
        yield from (f"## `{name}`", f"{dialect['summary']}.", textwrap.dedent(dialect["description"]).strip())
        types = [record for record in records.of("TypeDef") if records.follow(record["dialect"]) is dialect]
        yield table(["Type", "Is"], [[f"`!{name}.{record['mnemonic']}`", prose(record)] for record in types])
        for file, ops in groupby(records.of("Op"), key=lambda op: place(op)[0]):
            yield f"### `{file}`"
            rows = [[f"`{name}.{op['opName']}`", signature(op), prose(op)] for op in ops]
            yield table(["Operation", "Operands and attributes -> results", "Does"], rows)


def passes_page() -> Iterator[str]:
    records = Records("passes/Passes.td")

    def options(record: Record) -> str:
        own = map(records.follow, record["options"])
        return "<br>".join(f"`{option['argument']}`: {option['description']}" for option in own)

    yield "# Passes"
    yield (
        f"{NOTICE.format('`passes/Passes.td`')} Each pass runs alone, as `maskc-opt --PASS=OPTION=VALUE`, and its "
        "source opens with what it requires and ensures. `passes/Pipelines.cpp` orders them, and "
        "[Architecture](architecture.md) gives the reasons."
    )
    rows = [[f"`{record['argument']}`", prose(record), options(record)] for record in records.of("Pass")]
    yield table(["Pass", "Does", "Options"], rows)


if __name__ == "__main__":
    for page, parts in (("dialects.md", dialects_page()), ("passes.md", passes_page())):
        Path(sys.argv[1], page).write_text("\n\n".join(parts) + "\n", encoding="utf-8")
