"""Running a build in QEMU and comparing its results with what it should compute."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from maskc.build.driver import built
from maskc.build.options import Options
from maskc.build.reference import Reference, Values
from maskc.errors import WrongResultError, failed_call
from maskc.firmware.protocol import Masks, Reply, Request
from maskc.firmware.qemu import boot
from maskc.manifest import Manifest
from maskc.sharing import combine, split

# The serial port is slow, so large arguments get fewer calls.
_MOST_CALLS, _FEWEST_CALLS, _BYTES = 64, 4, 64 * 1024


@dataclass(frozen=True)
class RunSummary:
    calls: int
    values: int
    against: str


def check(folder: Path, manifest: Manifest) -> RunSummary:
    """Raises WrongResultError at the first wrong result."""
    reference = Reference.of(manifest)
    cases = list(_cases(manifest, reference, random.Random(0)))
    inputs, requests = [values for values, _ in cases], [request for _, request in cases]
    if reference:
        expected, against = [reference(values) for values in inputs], "the reference function"
    else:
        expected, against = _from_other_backend(manifest, inputs), "the other back end (there is no reference function)"
    for given, wanted, reply in zip(inputs, expected, boot(folder, manifest, requests), strict=True):
        compare(manifest, given, unmask(manifest, reply), wanted, against)
    return RunSummary(len(cases), sum(len(row) for wanted in expected for row in wanted.values()), against)


def _request(manifest: Manifest, values: Values, masks: Masks, rng: random.Random) -> Request:
    draws: dict[str, Callable[[int], int]] = {"random": rng.randrange, "zeros": lambda _: 0, "ones": lambda n: n - 1}
    rows = {argument.name: split(argument, values[argument.name], draws[masks]) for argument in manifest.inputs}
    return Request(rows, masks, rng.getrandbits(32))


def _cases(manifest: Manifest, reference: Reference | None, rng: random.Random) -> Iterator[tuple[Values, Request]]:
    """Random and boundary values; every fourth call has masks of all zeros, and the next one of all ones."""
    size = sum(argument.size_bytes for argument in manifest.arguments)

    def value(limit: int) -> int:
        edges = (0, 1, limit // 2 - 1, limit // 2, limit - 1)
        return rng.choice(edges) % limit if rng.random() < 0.25 else rng.randrange(limit)

    kinds: tuple[Masks, ...] = ("random", "random", "zeros", "ones")
    for call in range(max(_FEWEST_CALLS, min(_MOST_CALLS, _BYTES // size))):
        values = {a.name: [value(a.value_limit) for _ in range(a.count)] for a in manifest.inputs}
        if reference and rng.random() < 0.5:
            values |= reference.sample(rng)
        yield values, _request(manifest, values, kinds[call % len(kinds)], rng)


def _from_other_backend(manifest: Manifest, inputs: list[Values]) -> list[Values]:
    options = replace(Options.of(manifest), backend="c" if manifest.backend == "m4" else "m4", harden=None)
    rng = random.Random(1)
    with built(options) as (folder, other):
        replies = boot(folder, other, [_request(other, values, "random", rng) for values in inputs])
    return [unmask(other, reply) for reply in replies]


def unmask(manifest: Manifest, reply: Reply) -> Values:
    if reply.status != 0:
        raise failed_call(manifest.entry, reply.status)
    for argument in manifest.outputs:
        if (largest := max(map(max, reply.outputs[argument.name]))) >= argument.limit:
            raise WrongResultError(f"a share of '{argument.name}' is {largest}, which is not below {argument.limit}")
    return {argument.name: combine(argument, reply.outputs[argument.name]) for argument in manifest.outputs}


def compare(manifest: Manifest, inputs: Values, actual: Values, expected: Values, against: str) -> None:
    for name, row in actual.items():
        for index, (got, wanted) in enumerate(zip(row, expected[name], strict=True)):
            if got != wanted:
                given = [
                    f"{key}[{index}] = {values[index]:#x}" for key, values in inputs.items() if len(values) == len(row)
                ]
                raise WrongResultError(
                    f"{manifest.entry} gives {name}[{index}] = {got:#x}, but {against} gives {wanted:#x}"
                    + (f", for {', '.join(given)}" if given else "")
                )
