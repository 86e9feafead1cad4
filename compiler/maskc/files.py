"""Reading the user's files."""

from __future__ import annotations

import ast
import io
import json
import re
import stat
import tokenize
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli

from maskc.errors import MaskcError, Place
from maskc.language.parameters import MAX_NUMBER_BITS
from maskc.output import write_together as write_together  # released under this name

MAX_FILE_BYTES = 16 * 2**20
MAX_DATA_DEPTH = 32


@dataclass(frozen=True)
class FileReference:
    """`file.py`, `file.mlir`, or either with `:function`."""

    path: Path
    function: str | None = None

    @classmethod
    def parse(cls, text: str) -> FileReference | None:
        found = re.fullmatch(r"(?is)(.*\.(?:py|mlir))(?::([\w.$]+))?", text)
        return cls(Path(found[1]), found[2]) if found else None

    def absolute(self) -> FileReference:
        return FileReference(self.path.resolve(), self.function)

    def __str__(self) -> str:
        return f"{self.path}:{self.function}" if self.function else str(self.path)


def require_file(path: Path) -> None:
    """A pipe or a device might never answer, and could not be read a second time."""
    try:
        mode = path.stat().st_mode
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from error
    if not stat.S_ISREG(mode):
        what = "a folder" if stat.S_ISDIR(mode) else "a pipe or a device"
        raise MaskcError(f"cannot read the file: it is {what}", Place(str(path)))


def read_bytes(path: Path) -> bytes:
    require_file(path)
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise _unreadable(path, error) from error
    if len(data) > MAX_FILE_BYTES:
        raise MaskcError(f"the file is larger than the limit of {MAX_FILE_BYTES >> 20} MiB", Place(str(path)))
    return data


def _unreadable(path: Path, error: Exception) -> MaskcError:
    return MaskcError(f"cannot read the file: {getattr(error, 'strerror', error)}", Place(str(path)))


def read_text(path: Path) -> str:
    return decoded(read_bytes(path), path)


def decoded(data: bytes, path: Path) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark. Every line ends in a newline alone.

    A Python file may also name its encoding, and have any bytes in its comments, as Python allows.
    """
    encoding: str = json.detect_encoding(data)
    try:
        if encoding == "utf-8" and path.suffix.lower() == ".py":
            with suppress(SyntaxError):
                encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
            data = _with_clean_comments(data) if encoding == "utf-8" else data
        return io.StringIO(data.decode(encoding), newline=None).read()
    except (UnicodeError, LookupError) as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise MaskcError("the file is not UTF-8; save it in that encoding", Place(str(path), line)) from error


def _with_clean_comments(source: bytes) -> bytes:
    if (clean := source.decode(errors="replace").encode()) != source:
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            ast.parse(source)
            return clean
    return source


def parse_toml(text: str, path: Path, what: str) -> dict[str, Any]:
    fields: dict[str, Any] = _parse(tomli.loads, text, path, what)
    return fields


def parse_json(text: str, path: Path, what: str) -> Any:
    return _parse(json.loads, text, path, what)


def _parse(loads: Callable[[str], Any], text: str, path: Path, what: str) -> Any:
    try:
        _require_modest(data := loads(text))
    except (tomli.TOMLDecodeError, json.JSONDecodeError) as error:
        raise MaskcError(f"cannot read {what}: {error.msg}", Place(str(path), error.lineno, error.colno)) from error
    except RecursionError as error:
        message = f"cannot read {what}: it is nested deeper than the limit of {MAX_DATA_DEPTH}"
        raise MaskcError(message, Place(str(path))) from error
    except ValueError as error:
        message = f"cannot read {what}: a number is longer than the limit of {MAX_NUMBER_BITS:,} bits"
        raise MaskcError(message, Place(str(path))) from error
    return data


def _require_modest(data: object, depth: int = 0) -> None:
    """Raises what the parsers raise at their own, much higher limits. Whatever passes can be printed."""
    if depth > MAX_DATA_DEPTH:
        raise RecursionError
    if isinstance(data, int) and data.bit_length() > MAX_NUMBER_BITS:
        raise ValueError
    for item in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        _require_modest(item, depth + 1)
