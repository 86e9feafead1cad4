"""Stored traces with their labels and their side file, read a chunk at a time."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskc.errors import MaskcError, Place, reported_at
from maskc.leak.arrays import NpyFile
from maskc.leak.inputs import FIXED, RANDOM
from maskc.leak.side_file import SYNCED_EVERY, SideFile, Site
from maskc.leak.trace_files import TraceFile
from maskc.schemas import validate

_CHUNK_SAMPLES = 1 << 21


class StoredTraces:
    def __init__(self, path: Path, labels: Path | None = None) -> None:
        """Either path may name one array of its file, as `TraceFile` says."""
        file = TraceFile(path)
        self.path, self._side_path = path, file.path.with_suffix(".json")
        self.side = SideFile.read(self._side_path)
        # An interrupted capture may have counted rows that never reached the disk.
        spare = SYNCED_EVERY if self.side.simulated is False and labels is None else 0
        self.array = file.traces(spare)
        if len(self.array.shape) != 2 or self.array.dtype.kind == "b":
            shape = f"{self.array.dtype} of shape {self.array.shape}"
            raise self.array.error(f"traces must be numbers of shape (traces, samples), but these are {shape}")
        self.count, self.samples = self.array.shape
        if self.side.samples is not None and len(self.side.samples) != self.samples:
            message = f"this describes {len(self.side.samples):,} samples, but the traces have {self.samples:,}"
            raise MaskcError(message, Place(str(self._side_path)))
        self.has_named_labels = labels is not None
        self.labels = TraceFile(labels).labels(self.count) if labels else file.labels_of(self.array, spare)
        if len(self.labels.shape) != 1 or abs(self.labels.shape[0] - self.count) > spare:
            raise self.labels.error(
                f"{self.count:,} traces need labels of shape ({self.count},), but these have {self.labels.shape}"
            )
        self.count = min(self.count, self.labels.shape[0])

    @property
    def is_as_recorded(self) -> bool:
        """Whether rows can be appended."""
        if not isinstance(self.array, NpyFile) or not isinstance(self.labels, NpyFile):
            return False
        return (self.array.dtype.str, self.labels.dtype.str, self.array.by_columns) == ("<i2", "<u2", False)

    def labels_like_ours(self, other: Path) -> Path | None:
        """If the user named our labels among the arrays of our own file, the array of that name in `other`."""
        own, path = self.array.path, TraceFile(other).path
        is_inside = self.has_named_labels and self.labels.member and self.labels.path.samefile(own)
        is_alike = path.suffix.lower() == own.suffix.lower() and not path.samefile(own)
        return Path(f"{path}:{self.labels.member}") if is_inside and is_alike else None

    def site(self, sample: int) -> Site | int:
        if self.side.samples is None:
            return sample
        with reported_at(Place(str(self._side_path)), f"cannot read sample {sample} of the side file: "):
            return validate(Site, self.side.samples[sample])

    def set_sizes(self) -> tuple[int, int]:
        """How many traces are fixed, and how many random."""
        random = 0
        for rows in self._parts(_CHUNK_SAMPLES):
            labels = self.labels.part(rows)
            if len(wrong := np.flatnonzero((labels != FIXED) & (labels != RANDOM))):
                found = f"that of trace {rows.start + wrong[0]:,} is {labels[wrong[0]]}"
                raise self.labels.error(f"a label must be {FIXED} for fixed or {RANDOM} for random, but {found}")
            random += int(np.count_nonzero(labels))
        return self.count - random, random

    def chunks(self, window: range) -> Iterator[tuple[int, NDArray[Any], NDArray[np.uint16]]]:
        """The number of each chunk's first trace, these of its samples, and its labels."""
        for rows in self._parts(max(1, _CHUNK_SAMPLES // max(self.samples, 1))):
            traces = self.array.part(rows, slice(window.start, window.stop))
            yield rows.start, traces, self.labels.part(rows).astype(np.uint16)

    def _parts(self, size: int) -> Iterator[slice]:
        return (slice(start, min(start + size, self.count)) for start in range(0, self.count, size))
