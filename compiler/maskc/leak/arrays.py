"""Arrays of numbers in files, which are read a few rows at a time."""

from __future__ import annotations

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from maskc.errors import MaskcError, Place
from maskc.files import require_file

_HEADER_READERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}
_HEADER_READERS[3, 0] = npy.read_array_header_2_0  # it differs only in how the names of fields are encoded
_ALL = slice(None)


class StoredArray(ABC):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __init__(self, path: Path, member: str | None = None) -> None:
        """`member` is its name in a file that holds several."""
        self.path, self.member = path, member

    def __str__(self) -> str:
        return str(self.path) if self.member is None else f"{self.path}:{self.member}"

    def error(self, message: str) -> MaskcError:
        return MaskcError(message, Place(str(self)))

    def is_same(self, other: StoredArray) -> bool:
        return self.member == other.member and self.path.samefile(other.path)

    def require_numbers(self) -> None:
        if self.dtype.kind not in "biuf":
            what = "pickled Python objects, which maskc never loads" if self.dtype.hasobject else str(self.dtype)
            raise self.error(f"the array must hold integers or floats, but holds {what}")

    def part(self, rows: slice, columns: slice = _ALL) -> NDArray[Any]:
        """A copy, so that what has been read does not stay in memory."""
        part = self._rows(rows)
        return np.array(part[:, columns] if part.ndim > 1 else part, self.dtype.newbyteorder("="), order="C")

    @abstractmethod
    def _rows(self, rows: slice) -> NDArray[Any]: ...


class NpyArray(StoredArray):
    """Only the header is parsed, so nothing is ever unpickled."""

    def _read_header(self, stream: IO[bytes], size: int, spare_rows: int = 0) -> None:
        """Of a stream of `size` bytes. Up to `spare_rows` of the rows that the header counts may be missing."""
        with warnings.catch_warnings(action="ignore"):
            try:
                self.shape, self.by_columns, self.dtype = _HEADER_READERS[npy.read_magic(stream)](stream)
            except (ValueError, KeyError, TypeError, SyntaxError, TokenError, RecursionError, MemoryError) as error:
                raise self.error("this is not a .npy file; write one array with numpy.save") from error
        self._start = stream.tell()
        if min(self.shape, default=0) < 0:
            raise self.error(f"no array has the shape {self.shape}")
        needed, size = math.prod(self.shape) * self.dtype.itemsize, size - self._start
        if size < needed and not self.dtype.hasobject:
            rows = size * self.shape[0] // needed if self.shape and not self.by_columns else None
            if rows is None or rows < self.shape[0] - spare_rows:
                raise self.error(
                    f"the file is cut short: its shape {self.shape} takes {needed:,} bytes, but it has {size:,}"
                )
            self.shape = (rows, *self.shape[1:])

    def _mapped(self, file: Path | IO[bytes]) -> NDArray[Any]:
        return np.memmap(file, self.dtype, "r", self._start, self.shape, "F" if self.by_columns else "C")


class NpyFile(NpyArray):
    def __init__(self, path: Path, spare_rows: int = 0) -> None:
        super().__init__(path)
        require_file(path)
        with path.open("rb") as stream:
            self._read_header(stream, path.stat().st_size, spare_rows)

    def _rows(self, rows: slice) -> NDArray[Any]:
        return self._mapped(self.path)[rows]


class Column(StoredArray):
    """One column of an array of two axes."""

    def __init__(self, whole: StoredArray, index: int) -> None:
        super().__init__(whole.path, whole.member if whole.shape[1] == 1 else f"{whole.member}[{index}]")
        self._whole, self._index = whole, index
        self.shape, self.dtype = whole.shape[:1], whole.dtype

    def _rows(self, rows: slice) -> NDArray[Any]:
        return self._whole.part(rows, slice(self._index, self._index + 1))[:, 0]


class Stacked(StoredArray):
    """The rows of several arrays of one file, in turn."""

    def __init__(self, parts: Sequence[StoredArray]) -> None:
        super().__init__(parts[0].path, "+".join(str(part.member) for part in parts))
        self.parts = parts
        self.shape = (sum(part.shape[0] for part in parts), *parts[0].shape[1:])
        self.dtype = np.result_type(*(part.dtype for part in parts))

    def _rows(self, rows: slice) -> NDArray[Any]:
        found, first = [], 0
        for part in self.parts:
            start, stop = max(rows.start - first, 0), min(rows.stop - first, part.shape[0])
            if start < stop:
                found.append(part.part(slice(start, stop)))
            first += part.shape[0]
        return np.concatenate(found)


class PartNumbers(StoredArray):
    """For each row of a Stacked, the number of the array that it is from."""

    def __init__(self, stacked: Stacked) -> None:
        super().__init__(stacked.path, stacked.member)
        self._ends = np.cumsum([part.shape[0] for part in stacked.parts])
        self.shape, self.dtype = stacked.shape[:1], np.dtype(np.intp)

    def _rows(self, rows: slice) -> NDArray[Any]:
        return self._ends.searchsorted(np.arange(rows.start, rows.stop), side="right")
