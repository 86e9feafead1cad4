"""Reading the user's files, and folders for temporary ones."""

from __future__ import annotations

import io
import json
import re
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path
from typing import Any

import tomli

from maskc.errors import MaskcError, Place
from maskc.limits import MAX_NUMBER_BITS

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


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="maskc-") as name:
        yield Path(name).resolve()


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
    """Python is read as Python reads it, and all else as UTF-8, UTF-16 or UTF-32. Every line ends in "\\n"."""
    try:
        if path.suffix.lower() == ".py":
            return decode_source(data)
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except (UnicodeError, SyntaxError, LookupError) as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise MaskcError("the file is not UTF-8; save it in that encoding", Place(str(path), line)) from error


def parse_toml(text: str, path: Path, what: str) -> dict[str, Any]:
    fields: dict[str, Any] = _parse(tomli.loads, text, path, what)
    return fields


def parse_json(text: str, path: Path, what: str) -> Any:
    return _parse(json.loads, text, path, what)


def _parse(loads: Callable[[str], Any], text: str, path: Path, what: str) -> Any:
    try:
        _check_limits(data := loads(text))
    except (tomli.TOMLDecodeError, json.JSONDecodeError) as error:
        raise MaskcError(f"cannot read {what}: {error.msg}", Place(str(path), error.lineno, error.colno)) from error
    except RecursionError as error:
        message = f"cannot read {what}: it is nested deeper than the limit of {MAX_DATA_DEPTH}"
        raise MaskcError(message, Place(str(path))) from error
    except ValueError as error:
        message = f"cannot read {what}: a number is longer than the limit of {MAX_NUMBER_BITS:,} bits"
        raise MaskcError(message, Place(str(path))) from error
    return data


def _check_limits(data: object, depth: int = 0) -> None:
    """Raises what the parsers raise at their own, much higher limits, so that an error message can print any value."""
    if depth > MAX_DATA_DEPTH:
        raise RecursionError
    if isinstance(data, int) and data.bit_length() > MAX_NUMBER_BITS:
        raise ValueError
    for item in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        _check_limits(item, depth + 1)
