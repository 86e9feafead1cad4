"""Writing traces and their labels as .npy files that are whole after every step."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.format import write_array_header_1_0
from numpy.typing import NDArray

from maskc.leak.side_file import LABELS, TRACES


class Recorder:
    """Rows are appended first, and counted in a header afterwards, so that a process may be killed at any time.

    At worst the labels' header then counts more rows than the traces' does.
    """

    def __init__(self, folder: Path, samples: int, kept: int = 0) -> None:
        """`kept` rows of the files that are there stay."""
        self.count = kept
        self._arrays = (folder / LABELS, np.dtype("<u2"), ()), (folder / TRACES, np.dtype("<i2"), (samples,))
        if not kept:
            folder.mkdir(parents=True, exist_ok=True)
            for path, kind, row in self._arrays:
                with path.open("wb") as stream:
                    _write_header(stream, kind, (0, *row))
        self._start = {path: _data_start(path) for path, *_ in self._arrays}

    def add(self, traces: NDArray[np.int16], labels: NDArray[np.uint16]) -> None:
        for (path, kind, row), rows in zip(self._arrays, (labels, traces), strict=True):
            with path.open("r+b") as stream:
                stream.seek(self._start[path] + self.count * kind.itemsize * int(np.prod(row)))
                stream.write(rows.astype(kind, copy=False).tobytes())
                stream.truncate()
                stream.seek(0)
                # NumPy pads a header so that its first length can grow in place.
                _write_header(stream, kind, (self.count + len(rows), *row))
        self.count += len(labels)

    def sync(self) -> None:
        """Against a loss of power."""
        for path, *_ in self._arrays:
            with path.open("rb") as stream:
                os.fsync(stream.fileno())


def _write_header(stream: BinaryIO, kind: np.dtype[Any], shape: tuple[int, ...]) -> None:
    write_array_header_1_0(stream, {"descr": kind.str, "fortran_order": False, "shape": shape})


def _data_start(path: Path) -> int:
    with path.open("rb") as stream:
        return 10 + int.from_bytes(stream.read(10)[8:], "little")
