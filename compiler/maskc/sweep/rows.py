"""A point with its results: one row of a sweep's report."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from maskc.binary.price import DEFAULT_CLOCK, Price, flat
from maskc.build.bench import with_rng_cycles
from maskc.errors import ExitStatus
from maskc.manifest import DEFAULT_RNG
from maskc.sweep.grid import shortened
from maskc.sweep.point import Point
from maskc.sweep.task import Results
from maskc.verify.report import why_undecided
from maskc.verify.verdict import status_of

Status = Literal["failed", "undecided", "inapplicable", "passed"]
WORST_FIRST: tuple[Status, ...] = ("failed", "undecided", "inapplicable", "passed")

_STATUS: dict[ExitStatus, Status] = {ExitStatus.CHECK_FAILED: "failed", ExitStatus.UNDECIDED: "undecided"}
_NOT_TIMED = "its board's random source cannot be timed at a clock; give --rng-cycles instead"
# A failed check comes first: it is a verdict, even if another point crashed.
_BY_SEVERITY = (
    ExitStatus.CHECK_FAILED,
    ExitStatus.CRASHED,
    ExitStatus.BAD_INPUT,
    ExitStatus.UNDECIDED,
    ExitStatus.FINE,
)


def setting_text(name: str, value: object) -> str:
    """As `-p` takes it."""
    if isinstance(value, list | tuple):
        return f"{name}=[{','.join(map(str, value))}]"
    return f"{name}={'auto' if value is None else str(value).lower() if isinstance(value, bool) else value}"


@dataclass(frozen=True)
class Row:
    point: Point
    results: Results
    status: Status
    reason: str | None
    cached: bool

    @classmethod
    def of(cls, point: Point, results: Results, *, cached: bool) -> Row:
        results = _with_short_paths(results)
        if point.refusal:
            return cls(point, results, "inapplicable", point.refusal, cached)
        if findings := list(_findings(results)):
            return cls(point, results, *min(findings, key=lambda finding: WORST_FIRST.index(finding[0])), cached)
        if isinstance(point.settings.price, str) and not results["build"]["clocks"]:
            return cls(point, {}, "inapplicable", _NOT_TIMED, cached)
        return cls(point, results, "passed", None, cached)

    @property
    def exit_status(self) -> ExitStatus:
        if self.status != "failed":
            return ExitStatus.UNDECIDED if self.status == "undecided" else ExitStatus.FINE
        errors = {stage: result for stage, result in self.results.items() if result.get("status") == "failed"}
        others = {stage: result for stage, result in self.results.items() if stage not in errors}
        if any(status == "failed" for status, _ in _findings(others)):
            return ExitStatus.CHECK_FAILED
        return min((ExitStatus(error["exit_status"]) for error in errors.values()), key=_BY_SEVERITY.index)

    @property
    def source(self) -> str:
        return shortened(self.point.options.source)

    @property
    def order(self) -> int:
        return self.point.options.order

    @property
    def harden(self) -> str:
        return shortened(self.point.options.hardening)

    @property
    def settings(self) -> list[str]:
        """The parameters that were given, and any source of masks but the default."""
        options = self.point.options
        given = [setting_text(name, options.parameters[name]) for name in self.point.given]
        return given + [f"(rng {options.rng})"] * (options.rng != DEFAULT_RNG)

    @property
    def name(self) -> str:
        return " ".join([self.source, *self.settings])

    @property
    def manifest(self) -> dict[str, Any]:
        return dict(self.results.get("build", {}).get("manifest", {}))

    @property
    def figures(self) -> dict[str, Any]:
        return self.figures_at(self.point.settings.price)

    def figures_at(self, price: Price | None) -> dict[str, Any]:
        """Where no driver can be timed, a clock stands for its period."""
        build, price = self.results.get("build", {}), DEFAULT_CLOCK if price is None else price
        if price in build.get("clocks", {}):
            return dict(build["clocks"][price])
        return with_rng_cycles(build["figures"], flat(price)) if "figures" in build else {}

    @property
    def price(self) -> Price:
        """The one that its figures have."""
        price: Price = self.figures["clock"] or self.figures["rng_cycles"]
        return price

    @property
    def lengths(self) -> dict[str, int]:
        """Of the arrays of run-time length, in the call that was timed."""
        names = [own["count_from"] for own in self.manifest.get("arguments", []) if own.get("count_from")]
        return {name: self.figures["public_inputs"][name] for name in names}

    @property
    def lengths_text(self) -> str:
        return " ".join(f"{name}={length}" for name, length in self.lengths.items())

    def data(self, stage: str) -> dict[str, Any]:
        return dict(self.results.get(stage, {}).get("data", {}))

    def text(self, stage: str) -> str | None:
        result = self.results.get(stage, {})
        return result.get("text") or result.get("error")

    @property
    def result(self) -> str | None:
        """Of the run in QEMU."""
        if "run" not in self.results:
            return None
        if against := self.data("run").get("against"):
            return "right" if "no reference" not in against else "no reference; back ends agree"
        return "wrong" if self.results["run"].get("is_wrong") else "not run"

    @property
    def property_name(self) -> str | None:
        """What the verdict is about."""
        name = self.data("verify").get("property")
        return name and (name if name == "probing" else name.upper())

    @property
    def verdict(self) -> str | None:
        verify = self.data("verify")
        is_partial = verify.get("verdict") == "proved" and not verify["binary"]
        return verify["verdict"] + " (source only)" * is_partial if verify else None

    def to_json(self) -> dict[str, Any]:
        options = self.point.options
        return {
            "source": self.source,
            "order": self.order,
            "parameters": json.loads(json.dumps(options.parameters, default=str), parse_constant=str),
            "backend": options.backend,
            "harden": self.harden,
            "rng": options.rng,
            "status": self.status,
            "reason": self.reason,
            "result": self.result,
            "property": self.data("verify").get("property"),
            "verdict": self.verdict,
            **self.figures,
            "lengths": self.lengths,
            **{stage: self.data(stage) or None for stage in ("run", "verify", "leak")},
            "cached": self.cached,
        }


def exit_status(rows: Sequence[Row]) -> ExitStatus:
    return min((row.exit_status for row in rows), key=_BY_SEVERITY.index)


def _findings(results: Mapping[str, Any]) -> Iterator[tuple[Status, str]]:
    for stage in ("build", "run", "verify", "leak"):
        result = results.get(stage, {})
        if "error" in result:
            # Only a build can be inapplicable: after that, a check that could not be made decides nothing.
            yield (
                "undecided" if result["status"] == "inapplicable" and stage != "build" else result["status"],
                result["error"],
            )
        elif "text" in result and (status := _STATUS.get(status_of(result["data"]["verdict"]))):
            headline = result["text"].splitlines()[0]
            headline = headline.partition(": ")[2] if stage == "verify" else headline
            yield status, f"{headline}: {_obstacle(stage, result['data'])}" if status == "undecided" else headline
    if insecure := results.get("build", {}).get("manifest", {}).get("insecure"):
        yield "failed", insecure


def _obstacle(stage: str, data: dict[str, Any]) -> str:
    if stage == "verify":
        return why_undecided(data)
    return "; ".join(data["doubts"]) or "the test does not see the secret with the masks off either"


def _with_short_paths(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: item if key == "plot" else _with_short_paths(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_with_short_paths, value))
    return shortened(value) if isinstance(value, str) and "/" in value else value
