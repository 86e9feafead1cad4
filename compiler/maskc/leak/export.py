"""Simulated traces as .npy files, with a side file that says what each sample is."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import write_array_header_1_0
from numpy.typing import NDArray

from maskc.leak.columns import Columns
from maskc.leak.inputs import FIXED, RANDOM
from maskc.leak.settings import Settings
from maskc.leak.simulator import Simulator, Site

TRACES, LABELS, SIDE_FILE = FILES = "traces.npy", "labels.npy", "traces.json"


def site_json(site: Site) -> dict[str, Any]:
    source = {"file": site.place and site.place.file, "line": site.place and site.place.line}
    return {key: getattr(site, key) for key in ("step", "address", "state", "instruction", "function")} | source


class Export:
    """Holds every sample that varies. Chunks are appended, so that no file is ever in memory."""

    def __init__(
        self, folder: Path, simulator: Simulator, settings: Settings, columns: Columns, traces: int, scale: int
    ) -> None:
        self._folder, self._columns = folder, columns.test_of
        for name, kind, shape in ((TRACES, "<i2", (traces, len(columns.varying))), (LABELS, "<u2", (traces,))):
            with (folder / name).open("wb") as stream:
                write_array_header_1_0(stream, {"descr": kind, "fortran_order": False, "shape": shape})
        side = {
            "simulated": True,
            "entry": simulator.manifest.entry,
            "order": simulator.manifest.order,
            "model": simulator.model.name,
            **{name: value for name, value in asdict(settings).items() if name not in ("jobs", "test_order")},
            "traces": traces,
            "scale": scale,
            "labels": {"fixed": FIXED, "random": RANDOM},
            "samples": [site_json(simulator.site(sample)) for sample in columns.varying.tolist()],
        }
        (folder / SIDE_FILE).write_text(json.dumps(side) + "\n", encoding="utf-8")

    def add(self, tested: NDArray[np.int16], labels: NDArray[np.uint16]) -> None:
        for name, rows in ((TRACES, tested.take(self._columns, axis=1)), (LABELS, labels)):
            with (self._folder / name).open("ab") as stream:
                stream.write(rows.tobytes())
