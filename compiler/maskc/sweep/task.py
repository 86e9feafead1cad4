"""What a worker needs to run a point, and what identifies each of its results."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from maskc.build.installation import Installation
from maskc.build.program import Program
from maskc.build.sources import find_reference
from maskc.build.user_code import own_imports
from maskc.errors import ExitStatus, MaskcError, ParameterError, WrongResultError
from maskc.files import FileReference, read_bytes
from maskc.firmware.boards import find_board
from maskc.leakage_model import is_model_file
from maskc.programs import PassError
from maskc.sweep.point import Point

Result = dict[str, Any]  # of one stage; `cacheable` says whether it would come out the same again
Results = dict[str, Result]


def failure(error: MaskcError, stage: str = "build") -> Result:
    is_undecided = error.status == ExitStatus.UNDECIDED
    # A source that is refused is a finding of the sweep. A tool that did not work is not.
    is_refusal = stage == "build" and (error.place is not None or isinstance(error, PassError))
    return {
        "error": str(error).removeprefix("maskc: error: "),
        "status": "inapplicable" if isinstance(error, ParameterError) else "undecided" if is_undecided else "failed",
        "exit_status": int(ExitStatus.CHECK_FAILED if is_refusal else error.status),
        "is_wrong": isinstance(error, WrongResultError),
        "cacheable": is_undecided or isinstance(error, ParameterError | PassError | WrongResultError),
    }


@dataclass(frozen=True, kw_only=True)
class Task:
    point: Point
    stages: tuple[str, ...]  # those that are still to do
    installation: Installation
    files: dict[str, bytes]  # the user's, by absolute path
    source_digest: str | None  # of the traced code, which may also depend on the environment and data files
    use_cache: bool

    @classmethod
    def of(cls, point: Point, use_cache: bool) -> Task:
        options, digest = point.options, None
        with own_imports() as paths:
            if source := FileReference.parse(options.source):
                digest = Program.of(options).digest
                paths.add(source.path)
            if options.reference:
                find_reference(options.reference)
        paths.update(Path(model) for model in (options.harden, point.settings.model) if model and is_model_file(model))
        paths.update([Path(options.inputs)] if options.inputs else [])
        paths.update(find_board(options.board).users_files)
        return cls(
            point=point,
            stages=point.stages,
            installation=Installation.here(),
            files={str(path): read_bytes(path) for path in sorted(paths)},
            source_digest=digest,
            use_cache=use_cache,
        )

    def key(self, stage: str, *, with_limits: bool = False) -> str:
        """The cache's key: a digest of all that the stage's result depends on, and of nothing else."""
        settings = self.point.settings
        own = {
            "verify": (settings.property, settings.model, settings.source_only),
            "leak": (settings.traces, settings.model),
        }
        is_relevant = stage in own or settings.model == self.point.options.harden
        files = {
            path: hashlib.sha256(data).hexdigest()
            for path, data in self.files.items()
            if is_relevant or path != settings.model
        }
        limits = (float(settings.time_limit or 0), round(settings.memory_limit)) if with_limits else None
        content = [asdict(self.installation), asdict(self.point.options), files, self.source_digest]
        return hashlib.sha256(
            json.dumps([*content, stage, own.get(stage), limits], sort_keys=True).encode()
        ).hexdigest()

    def relocated(self, root: Path) -> Task:
        """Writes the files under `root`, for a worker that has other ones or none."""

        def moved(name: str | None) -> Any:
            return f"{root}{name}" if name and name.startswith("/") else name

        for name, data in self.files.items():
            Path(moved(name)).parent.mkdir(parents=True, exist_ok=True)
            Path(moved(name)).write_bytes(data)
        options, settings = self.point.options, self.point.settings
        point = replace(
            self.point,
            options=replace(
                options,
                **{key: moved(getattr(options, key)) for key in ("source", "harden", "reference", "board", "inputs")},
            ),
            settings=replace(settings, model=moved(settings.model)),
        )
        return replace(self, point=point, files={moved(name): data for name, data in self.files.items()})
