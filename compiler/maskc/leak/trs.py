"""The samples and the parameters of a .trs file, the trace set of Riscure's Inspector."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import trsfile
from numpy.typing import NDArray
from trsfile import Header

from maskc.errors import MaskcError, Place
from maskc.leak.arrays import StoredArray

SAMPLES = "samples"
_RAW_DATA = "LEGACY_DATA"  # trsfile's name for the data of a trace, where no header divides it into parameters
_SET_INDEX, _FIRST_SET = "TVLA:SET_INDEX", "TVLA:SET0"
_TYPES = {"BYTE": "u1", "BOOL": "?", "SHORT": "<i2", "INT": "<i4", "LONG": "<i8", "FLOAT": "<f4", "DOUBLE": "<f8"}


class _Field(StoredArray):
    """The same bytes of each trace. They are mapped, since trsfile takes a Python call for each trace."""

    def __init__(self, path: Path, name: str, dtype: str, shape: tuple[int, int], start: int, stride: int) -> None:
        super().__init__(path, name)
        self.dtype, self.shape, self._start, self._stride = np.dtype(dtype).newbyteorder("<"), shape, start, stride

    def _rows(self, rows: slice) -> NDArray[Any]:
        file = np.memmap(self.path, np.uint8, "r")
        return np.ndarray(self.shape, self.dtype, file, self._start, (self._stride, self.dtype.itemsize))[rows]


class _Exchanged(_Field):
    """The numbers of sets of which the first is the random one."""

    def _rows(self, rows: slice) -> NDArray[Any]:
        numbers = super()._rows(rows)
        return np.where(np.isin(numbers, (0, 1)), numbers == 0, numbers)


def arrays_of_trs(path: Path) -> dict[str, StoredArray]:
    headers = _headers_of(path)
    count, samples, coding = (
        headers[key] for key in (Header.NUMBER_TRACES, Header.NUMBER_SAMPLES, Header.SAMPLE_CODING)
    )
    title, data = headers.get(Header.TITLE_SPACE, 0), headers.get(Header.LENGTH_DATA, 0)
    if min(count, samples, title, data) < 0:
        raise _unreadable(path, "its header has a negative size")
    # A trace is its title, its data and its samples. trsfile has checked that the traces end where the file does.
    stride = title + data + samples * coding.size
    start = path.stat().st_size - count * stride + title
    arrays: dict[str, StoredArray] = {}
    definitions = headers.get(Header.TRACE_PARAMETER_DEFINITIONS) or {}
    if data and not definitions:
        arrays[_RAW_DATA] = _Field(path, _RAW_DATA, "u1", (count, data), start, stride)
    for name, own in definitions.items():
        if not 0 <= own.offset <= own.offset + own.length * own.param_type.byte_size <= data:
            raise _unreadable(path, f"its parameter {name!r} lies outside the data of a trace")
        if dtype := _TYPES.get(own.param_type.name):
            kind = _Exchanged if name == _SET_INDEX and _is_random_first(headers) else _Field
            arrays[name] = kind(path, name, dtype, (count, own.length), start + own.offset, stride)
    return arrays | {SAMPLES: _Field(path, SAMPLES, coding.format, (count, samples), start + data, stride)}


def _is_random_first(headers: dict[Any, Any]) -> bool:
    first = (headers.get(Header.TRACE_SET_PARAMETERS) or {}).get(_FIRST_SET)
    return first is not None and str(first.value).strip().lower().startswith("random")


def _headers_of(path: Path) -> dict[Any, Any]:
    try:
        with trsfile.open(path, "r", ignore_unknown_tags=True) as traces:
            return dict(traces.get_headers())
    except Exception as error:  # it parses without checks, so damage raises anything
        reason = "its header is damaged, or it is no trace set"
        if "unexpected length" in str(error):
            reason = "its size is not that of the traces which its header counts, as after an interrupted capture"
        raise _unreadable(path, reason) from error


def _unreadable(path: Path, reason: str) -> MaskcError:
    return MaskcError(f"cannot read this .trs file: {reason}", Place(str(path)))
