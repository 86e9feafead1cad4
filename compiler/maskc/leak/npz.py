"""The arrays of a .npz file, as numpy.savez and numpy.savez_compressed write it."""

from __future__ import annotations

import math
import shutil
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from lzma import LZMAError
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray

from maskc.errors import MaskcError, Place
from maskc.leak.arrays import NpyArray, StoredArray

_SUFFIX = ".npy"
_DAMAGE = (BadZipFile, zlib.error, LZMAError, EOFError, OSError, RuntimeError, ValueError)


def arrays_of_npz(path: Path) -> dict[str, StoredArray]:
    with _reading(str(path)), ZipFile(path) as archive:
        # An archiver on macOS adds a hidden file for each real one.
        members = [own for own in archive.infolist() if own.filename.endswith(_SUFFIX) and "/._" not in own.filename]
        arrays = [_Member(path, archive, own) for own in members]
    return {str(array.member): array for array in arrays}


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        reason = "it is cut short, or numpy.savez did not write it" if "not a zip" in str(error) else str(error)
        raise MaskcError(f"cannot read this .npz file: {reason or 'it is cut short'}", Place(name)) from error


class _Member(NpyArray):
    """It may be compressed, so it is read as a stream. That also checks its CRC."""

    def __init__(self, path: Path, archive: ZipFile, entry: ZipInfo) -> None:
        super().__init__(path, entry.filename.removesuffix(_SUFFIX))
        self._entry, self._files = entry, ExitStack()
        weakref.finalize(self, self._files.close)
        with archive.open(entry) as stream:
            self._read_header(stream, entry.file_size)

    @cached_property
    def _stream(self) -> IO[bytes]:
        return self._files.enter_context(self._files.enter_context(ZipFile(self.path)).open(self._entry))

    @cached_property
    def _unpacked(self) -> IO[bytes]:
        copy = self._files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(self._stream, copy)
        copy.flush()
        return copy

    def _rows(self, rows: slice) -> NDArray[Any]:
        with _reading(str(self)):
            if self.by_columns:  # as a transposed array is saved: each row is spread over the whole stream
                return self._mapped(self._unpacked)[rows]
            row_bytes, count = math.prod(self.shape[1:]) * self.dtype.itemsize, rows.stop - rows.start
            if (start := self._start + rows.start * row_bytes) < self._stream.tell():
                self._stream.seek(0)
            self._stream.read(start - self._stream.tell())  # a seek would turn the CRC off
            return np.frombuffer(self._stream.read(count * row_bytes), self.dtype).reshape(count, *self.shape[1:])
