"""Simulated traces as .npy files, with a side file that says what each sample is."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskc.errors import MaskcError, Place
from maskc.leak.columns import Columns
from maskc.leak.recorder import Recorder
from maskc.leak.settings import Settings
from maskc.leak.side_file import CONTROL, SIDE_FILE, TRACES, SideFile
from maskc.leak.simulator import Simulator, Site


def site_json(site: Site) -> dict[str, Any]:
    source = {"file": site.place and site.place.file, "line": site.place and site.place.line}
    return {key: getattr(site, key) for key in ("step", "address", "state", "instruction", "function")} | source


def require_no_capture(folder: Path) -> None:
    """An export may replace an export, but not a capture, which took hours on a board."""
    for own in (folder, folder / CONTROL):
        if (own / TRACES).exists() and not SideFile.read(own / SIDE_FILE).simulated:
            message = "this folder has traces that maskc did not simulate, which an export would overwrite"
            raise MaskcError(message, Place(str(own)))


@dataclass(frozen=True)
class Destination:
    folder: Path
    uncovered: list[str]  # the code that the exported path does not run


class Export:
    """Holds every sample that varies. Chunks are appended, so that no file is ever in memory."""

    def __init__(
        self, to: Destination, simulator: Simulator, settings: Settings, columns: Columns, traces: int, scale: int
    ) -> None:
        SideFile(
            simulated=True,
            **simulator.manifest.identity,
            **{name: getattr(settings, name) for name in ("masks", "noise", "seed", "fixed", "repeat")},
            uncovered=to.uncovered or None,
            model=simulator.model.name,
            traces=traces,
            scale=scale,
            samples=[site_json(simulator.site(sample)) for sample in columns.varying.tolist()],
        ).write(to.folder)
        self._recorder, self._columns = Recorder(to.folder, len(columns.varying)), columns.test_of

    def add(self, tested: NDArray[np.int16], labels: NDArray[np.uint16]) -> None:
        self._recorder.add(tested.take(self._columns, axis=1), labels)
