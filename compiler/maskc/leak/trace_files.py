"""Finding the traces and their labels, in .npy, .npz and .trs files. docs/lab.md gives the rules."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from pathlib import Path
from zipfile import is_zipfile

from numpy.lib.format import MAGIC_PREFIX

from maskc.errors import MaskcError, Place, unknown
from maskc.files import require_file
from maskc.leak.arrays import Column, NpyFile, PartNumbers, Stacked, StoredArray
from maskc.leak.npz import arrays_of_npz
from maskc.leak.side_file import LABELS

# Of a name in lower case, without anything but its letters and digits.
_SAMPLES = "(power)?(traces?|waves?|samples|tracearray)"
_TRACES = re.compile(f"{_SAMPLES}|power")
_LABELS = re.compile("labels?|groups?|sets?|class(es)?|(tvla)?setindex")
_SETS = [re.compile(f"({_SAMPLES})?({name})({_SAMPLES})?") for name in ("fix|fixed", "rnd|rand|random")]
_MOST_LISTED = 12


class TraceFile:
    """`given` is a path, which may end in `:NAME` to choose one array of a .npz or .trs file."""

    def __init__(self, given: Path) -> None:
        self.path, self._chosen = given, None
        # Unlike Path's, this test takes a name that no file can have.
        if not os.path.exists(given) and (parts := re.fullmatch(r"(?is)(.*?\.(?:npz|trs)):(.+)", str(given))):  # noqa: PTH110
            self.path, self._chosen = Path(parts[1]), parts[2]
        require_file(self.path)
        self._arrays = _arrays_of(self.path)

    def traces(self, spare_rows: int = 0) -> StoredArray:
        array = self._given(spare_rows) or self._find_traces()
        array.require_numbers()
        return array

    def labels(self, count: int, spare_rows: int = 0) -> StoredArray:
        """Those that this file holds for `count` traces of another."""
        if not (array := self._given(spare_rows) or self._find_labels(count)):
            raise self._not_found("the labels", "--labels")
        return _as_labels(array)

    def labels_of(self, traces: StoredArray, spare_rows: int = 0) -> StoredArray:
        """Those of this file's own traces: in the file, or else beside it."""
        if isinstance(traces, Stacked):
            return PartNumbers(traces)
        if self._arrays is not None:
            name = str(traces.member)
            own = (self._arrays.get(own) for own in (name.replace("traces", "labels"), f"{name}_labels") if own != name)
            if array := next(filter(None, own), None) or self._find_labels(traces.shape[0]):
                return _as_labels(array)
        if (beside := self._path_beside()).exists():
            return _as_labels(NpyFile(beside, spare_rows))
        if len(self._arrays or ()) > 1:
            raise self._not_found("the labels", "--labels")
        message = f"these traces have no labels: write {beside}, or name a file with --labels"
        raise MaskcError(message, Place(str(self.path)))

    def _given(self, spare_rows: int) -> StoredArray | None:
        if self._arrays is None:
            if self._chosen is not None:
                raise MaskcError("numpy.save wrote this file, so its one array has no name", Place(str(self.path)))
            return NpyFile(self.path, spare_rows)
        if self._chosen is None or self._chosen in self._arrays:
            return self._arrays.get(self._chosen or "")
        indexed = re.fullmatch(r"(.*)\[(\d{1,9})\]", self._chosen)
        if not indexed or not (whole := self._arrays.get(indexed[1])):
            raise unknown("array", indexed[1] if indexed else self._chosen, self._arrays, Place(str(self.path)))
        if len(whole.shape) != 2 or int(indexed[2]) >= whole.shape[1]:
            raise whole.error(f"an array of shape {whole.shape} has no column {indexed[2]}")
        return Column(whole, int(indexed[2]))

    def _find_traces(self) -> StoredArray:
        if array := self._named(_TRACES):
            return array
        fixed, random = map(self._named, _SETS)
        if fixed and random:
            fixed.require_numbers()
            random.require_numbers()
            if len(fixed.shape) != 2 or fixed.shape[1:] != random.shape[1:]:
                shapes = f"{fixed.shape} and {random.shape}"
                message = f"both sets must be of shape (traces, samples), with the same samples, but they are {shapes}"
                raise MaskcError(message, Place(str(self.path)))
            return Stacked([fixed, random])
        if array := self._only(lambda _: True) or self._only(lambda own: len(own.shape) == 2 and own.shape[1] > 1):
            return array
        raise self._not_found("the traces", "--from")

    def _find_labels(self, count: int) -> StoredArray | None:
        return self._named(_LABELS) or self._only(lambda own: own.shape in ((count,), (count, 1)))

    def _named(self, names: re.Pattern[str]) -> StoredArray | None:
        return self._only(lambda own: bool(names.fullmatch(re.sub("[^a-z0-9]", "", str(own.member).lower()))))

    def _only(self, fits: Callable[[StoredArray], bool]) -> StoredArray | None:
        found = list(filter(fits, (self._arrays or {}).values()))
        return found[0] if len(found) == 1 else None

    def _path_beside(self) -> Path:
        name = self.path.name if self._arrays is None else f"{self.path.stem}.npy"
        if "traces" in name:
            return self.path.with_name(name.replace("traces", "labels"))
        own = self.path.with_name(f"{self.path.stem}_{LABELS}")
        return own if own.exists() else self.path.with_name(LABELS)

    def _not_found(self, what: str, option: str) -> MaskcError:
        if not self._arrays:
            return MaskcError("this file holds no array", Place(str(self.path)))
        listed = [f"{name!r} {array.shape}" for name, array in self._arrays.items()]
        listed[_MOST_LISTED:] = ["others"] * (len(listed) > _MOST_LISTED)
        message = f"cannot tell which of {', '.join(listed)} holds {what}; name it, as in {option} {self.path}:NAME"
        return MaskcError(message, Place(str(self.path)))


def _arrays_of(path: Path) -> dict[str, StoredArray] | None:
    """None for a file of one array. The content decides where it can, since NumPy's own `load` ignores the suffix."""
    with path.open("rb") as stream:
        start = stream.read(len(MAGIC_PREFIX))
    if start == MAGIC_PREFIX:
        return None
    if path.suffix.lower() == ".npz" or (start.startswith(b"PK") and is_zipfile(path)):
        return arrays_of_npz(path)
    if path.suffix.lower() == ".trs":
        from maskc.leak.trs import arrays_of_trs

        return arrays_of_trs(path)
    if path.suffix.lower() != ".npy":
        raise MaskcError("this is not a .npy file, nor a .npz or .trs file", Place(str(path)))
    return None


def _as_labels(array: StoredArray) -> StoredArray:
    array.require_numbers()
    return Column(array, 0) if array.shape[1:] == (1,) else array
