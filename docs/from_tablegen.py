"""Writes dialects.md and passes.md, from the records of TableGen, into the folder that is its argument."""

import json
import re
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

EXAMPLE = r"\(\* example (\S+) (@\w+) \*\)"
CASE_ENDS = r"\n\n|// -----\n|//--- .*\n"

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
    return ", ".join(name for _, name in dag["args"] if name not in ("arg_attrs", "res_attrs"))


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


def example(directive: re.Match[str]) -> str:
    """The paragraph of a lit test that defines a function, after the type aliases that it uses."""
    file, function = directive.groups()
    text = (ROOT / "test/passes" / file).read_text(encoding="utf-8")
    (definition,) = re.finditer(rf"(?m)^ *\w+\.func [\w ]*{function}\b", text)
    before = re.split(CASE_ENDS, text[: definition.start()])[-1]
    case = before + re.split(CASE_ENDS, text[definition.start() :])[0]
    aliases = dict(re.findall(r"(?m)^(!\w+) = (.*)", text[: definition.start() - len(before)]))
    used: list[str] = []
    for name, meaning in reversed(aliases.items()):
        if re.search(rf"{name}\b(?!\.)", " ".join([case, *used])) and f"{name} = " not in case:
            used.insert(0, f"{name} = {meaning}")
    code = "\n".join([*used, case.strip()])
    return f"\nFrom [`{file}`](../test/passes/{file}):\n\n```mlir\n{code}\n```"


def passes_page() -> Iterator[str]:
    records = Records("passes/Passes.td")
    yield "# Passes"
    yield (
        f"{NOTICE.format('`passes/Passes.td`')} Each pass runs alone, as `maskc-opt --PASS=OPTION=VALUE`. "
        "`passes/Pipelines.cpp` orders them, and [Architecture](architecture.md) gives the reasons. "
        "[Dialects](dialects.md) defines the terms."
    )
    yield (
        "Each example is a case of the pass's test. The code is the input. Comments such as `// CHECK:` are "
        "[FileCheck](https://llvm.org/docs/CommandGuide/FileCheck.html) patterns for the output, and those such as "
        "`// expected-error` give the pass's messages."
    )
    for record in records.of("Pass"):
        yield f"## `{record['argument']}`"
        yield f"{record['summary']}."
        yield re.sub(EXAMPLE, example, textwrap.dedent(record["description"]).strip())
        if options := list(map(records.follow, record["options"])):
            yield table(["Option", "Meaning"], [[f"`{own['argument']}`", own["description"]] for own in options])


if __name__ == "__main__":
    for page, parts in (("dialects.md", dialects_page()), ("passes.md", passes_page())):
        Path(sys.argv[1], page).write_text("\n\n".join(parts) + "\n", encoding="utf-8")
