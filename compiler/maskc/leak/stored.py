"""Reading traces and their labels from .npy files, a chunk at a time."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from maskc.errors import MaskcError, Place, reported_at
from maskc.files import require_file
from maskc.leak.inputs import FIXED, RANDOM
from maskc.leak.side_file import LABELS, SYNCED_EVERY, SideFile, Site
from maskc.schemas import validate

_CHUNK_SAMPLES = 1 << 21
_HEADER_READERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}


class ArrayFile:
    """Only the header is parsed, so nothing is ever unpickled."""

    def __init__(self, path: Path, spare_rows: int = 0) -> None:
        """Up to `spare_rows` of the rows that the header counts may be missing."""
        self.path = path
        require_file(path)
        with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
            try:
                self.shape, self.by_columns, self.dtype = _HEADER_READERS[npy.read_magic(stream)](stream)
            except (ValueError, KeyError, TypeError, SyntaxError, TokenError, RecursionError, MemoryError) as error:
                raise self.error("this is not a .npy file; write one array with numpy.save") from error
            self._start = stream.tell()
        if self.dtype.kind not in "biuf":
            what = "pickled Python objects, which maskc never loads" if self.dtype.hasobject else str(self.dtype)
            raise self.error(f"the array must hold integers or floats, but holds {what}")
        if min(self.shape, default=0) < 0:
            raise self.error(f"no array has the shape {self.shape}")
        needed, size = math.prod(self.shape) * self.dtype.itemsize, path.stat().st_size - self._start
        if size < needed:
            rows = size * self.shape[0] // needed if self.shape and not self.by_columns else None
            if rows is None or rows < self.shape[0] - spare_rows:
                raise self.error(
                    f"the file is cut short: its shape {self.shape} takes {needed:,} bytes, but it has {size:,}"
                )
            self.shape = (rows, *self.shape[1:])

    def error(self, message: str) -> MaskcError:
        return MaskcError(message, Place(str(self.path)))

    def part(self, *index: slice) -> NDArray[Any]:
        """Mapped anew each time, so that what has been read does not stay in memory."""
        mapped = np.memmap(self.path, self.dtype, "r", self._start, self.shape, "F" if self.by_columns else "C")
        return np.array(mapped[index], self.dtype.newbyteorder("="), order="C")


class StoredTraces:
    def __init__(self, path: Path, labels: Path | None = None) -> None:
        require_file(path)
        self.path, self.side = path, SideFile.read(path.with_suffix(".json"))
        # An interrupted capture may have counted rows that never reached the disk.
        spare = SYNCED_EVERY if self.side.simulated is False and labels is None else 0
        self.array = ArrayFile(path, spare)
        if len(self.array.shape) != 2 or self.array.dtype.kind == "b":
            shape = f"{self.array.dtype} of shape {self.array.shape}"
            raise self.array.error(f"traces must be numbers of shape (traces, samples), but these are {shape}")
        self.count, self.samples = self.array.shape
        if self.side.samples is not None and len(self.side.samples) != self.samples:
            message = f"this describes {len(self.side.samples):,} samples, but the traces have {self.samples:,}"
            raise MaskcError(message, Place(str(path.with_suffix(".json"))))
        self.labels_path, self.has_named_labels = labels or _labels_beside(path), labels is not None
        self._labels = ArrayFile(self.labels_path, spare)
        if len(self._labels.shape) != 1 or abs(self._labels.shape[0] - self.count) > spare:
            raise self._labels.error(
                f"{self.count:,} traces need labels of shape ({self.count},), but these have {self._labels.shape}"
            )
        self.count = min(self.count, self._labels.shape[0])

    @property
    def is_as_recorded(self) -> bool:
        """Whether rows can be appended."""
        return (self.array.dtype.str, self._labels.dtype.str, self.array.by_columns) == ("<i2", "<u2", False)

    def site(self, sample: int) -> Site | int:
        if self.side.samples is None:
            return sample
        with reported_at(Place(str(self.path.with_suffix(".json"))), f"cannot read sample {sample} of the side file: "):
            return validate(Site, self.side.samples[sample])

    def set_sizes(self) -> tuple[int, int]:
        """How many traces are fixed, and how many random."""
        random = 0
        for rows in self._parts(_CHUNK_SAMPLES):
            labels = self._labels.part(rows)
            if len(wrong := np.flatnonzero((labels != FIXED) & (labels != RANDOM))):
                found = f"that of trace {rows.start + wrong[0]:,} is {labels[wrong[0]]}"
                raise self._labels.error(f"a label must be {FIXED} for fixed or {RANDOM} for random, but {found}")
            random += int(np.count_nonzero(labels))
        return self.count - random, random

    def chunks(self, window: range) -> Iterator[tuple[int, NDArray[Any], NDArray[np.uint16]]]:
        """The number of each chunk's first trace, these of its samples, and its labels."""
        for rows in self._parts(max(1, _CHUNK_SAMPLES // max(self.samples, 1))):
            traces = self.array.part(rows, slice(window.start, window.stop))
            yield rows.start, traces, self._labels.part(rows).astype(np.uint16)

    def _parts(self, size: int) -> Iterator[slice]:
        return (slice(start, min(start + size, self.count)) for start in range(0, self.count, size))


def _labels_beside(traces: Path) -> Path:
    if "traces" in traces.name:
        path = traces.with_name(traces.name.replace("traces", "labels"))
    elif not (path := traces.with_name(f"{traces.stem}_{LABELS}")).exists():
        path = traces.with_name(LABELS)
    if not path.exists():
        raise MaskcError(f"these traces have no labels: write {path}, or name a file with --labels", Place(str(traces)))
    return path
