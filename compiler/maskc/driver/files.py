"""Reading and writing the user's files."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from maskc.errors import MaskcError, Place

MAX_FILE_BYTES = 16 * 2**20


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


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise MaskcError(f"cannot read the file: {getattr(error, 'strerror', error)}", Place(str(path))) from error
    if len(data) > MAX_FILE_BYTES:
        raise MaskcError(f"the file is larger than the limit of {MAX_FILE_BYTES >> 20} MiB", Place(str(path)))
    return data


def read_text(path: Path) -> str:
    data = read_bytes(path)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise MaskcError("the file is not UTF-8; save it in that encoding", Place(str(path), line)) from error


def write_together(folder: Path, files: Mapping[str, bytes], what: str) -> None:
    """Writes beside the targets and then renames, so that a full disk leaves the old files whole."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".maskc-", dir=folder) as staging:
            for name, data in files.items():
                if (folder / name).is_dir():
                    raise MaskcError(f"cannot write {what}: a folder is in the way", Place(str(folder / name)))
                Path(staging, name).write_bytes(data)
            for name in files:
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise MaskcError(f"cannot write {what}: {error.strerror}", Place(str(folder))) from error
