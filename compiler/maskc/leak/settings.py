"""What a campaign is asked to do."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from maskc.errors import MaskcError
from maskc.lengths import Given
from maskc.limits import MAX_JOBS

DEFAULT_TRACES = 100_000
MIN_TRACES = 100
MAX_TEST_ORDER = 3
MAX_NOISE = 200  # more would not fit the 16 bits of a sample

Progress = Callable[[int, int], None]  # the traces that are done, and all


@dataclass(frozen=True, kw_only=True)
class Settings:
    traces: int | None = None  # both sets together, on each path; by default DEFAULT_TRACES, or fewer if long
    test_order: int | None = None  # by default the build's order, up to MAX_TEST_ORDER, on nearby samples
    span: int | None = None  # how far apart the factors of a product may be
    masks: bool = True
    noise: float = 0.0  # its standard deviation, in bits of distance
    seed: int = 0
    fixed: int = 0
    repeat: bool = False  # one sharing in every element of an argument
    inputs: Given = ()  # a secret among them is the fixed set's
    jobs: int | None = None  # by default, one for each core

    def __post_init__(self) -> None:
        for name, value, low, high in (
            ("number of traces", self.traces, MIN_TRACES, math.inf),
            ("test order", self.test_order, 1, MAX_TEST_ORDER),
            ("span", self.span, 0, math.inf),
            ("noise", self.noise, 0, MAX_NOISE),
            ("seed", self.seed, 0, math.inf),
            ("fixed secret", self.fixed, 0, math.inf),
            ("number of jobs", self.jobs, 1, MAX_JOBS),
        ):
            if value is not None and not low <= value <= high:
                bounds = f"at least {low}" if high == math.inf else f"from {low} to {high}"
                raise MaskcError(f"the {name} must be {bounds}, but is {value}")
