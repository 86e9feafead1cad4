"""One build of a sweep, and what is asked of it."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass

from maskc.binary.price import Price
from maskc.build.options import Options
from maskc.verify.limits import Limits
from maskc.verify.verdict import Question


@dataclass(frozen=True, kw_only=True)
class Settings:
    price: Price | None = None
    leak: bool = False
    traces: int | None = None  # implies `leak`
    property: str | None = None
    model: str | None = None
    source_only: bool = False
    time_limit: float | None = None
    memory_limit: float = Limits.mebibytes

    def question(self) -> Question:
        limits = Limits.of(self.time_limit, self.memory_limit)
        return Question(property=self.property, model=self.model, source_only=self.source_only, limits=limits)


@dataclass(frozen=True, kw_only=True)
class Point:
    options: Options  # with the parameters' checked values, unless there is a refusal
    settings: Settings
    given: tuple[str, ...]  # the parameters that were not left to their defaults
    refusal: str | None = None  # why it does not apply

    @property
    def key(self) -> str:
        return json.dumps([asdict(self.options), asdict(self.settings)], sort_keys=True, default=str)

    @property
    def stages(self) -> tuple[str, ...]:
        return ("build", "run", "verify", *["leak"] * (self.settings.leak or self.settings.traces is not None))
