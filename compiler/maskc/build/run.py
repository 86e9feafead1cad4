"""Running a build in QEMU and comparing its results with what it should compute."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import cycle
from pathlib import Path
from typing import Literal

from maskc.build.cases import input_values
from maskc.build.driver import built
from maskc.build.options import Options
from maskc.build.reference import Reference, Values
from maskc.errors import FailedCall, WrongResultError, failed_call, other_failure
from maskc.firmware.protocol import Masks, Reply, Request
from maskc.firmware.qemu import boot
from maskc.lengths import Given, Lengths, bind, largest_lengths, lengths_in
from maskc.manifest import DEFAULT_RNG, Manifest
from maskc.sharing import combine, split

_MASKS: tuple[Masks, ...] = ("random", "random", "zeros", "ones")


@dataclass(frozen=True)
class RunSummary:
    calls: int
    values: int
    against: str
    failures: int = 0  # the calls that failed as the reference function states
    lengths: dict[str, list[int]] = field(default_factory=dict)  # all that were tried


def check(folder: Path, manifest: Manifest, given: Given = ()) -> RunSummary:
    """Raises WrongResultError at the first wrong result."""
    reference, rng = Reference.of(manifest), random.Random(0)
    inputs, requests = [], []
    for values, masks in zip(input_values(manifest, reference, {n: list(row) for n, row in given}, rng), cycle(_MASKS)):
        inputs.append(values)
        requests.append(_request(manifest, values, masks, rng))
    expected: Sequence[Values | FailedCall]
    if reference:
        expected, against = [reference.outcome(values) for values in inputs], "the reference function"
    else:
        expected, against = _from_other_backend(manifest, inputs), "the other back end (there is no reference function)"
    for values, wanted, reply in zip(inputs, expected, boot(folder, manifest, requests), strict=True):
        with _noting(lengths_in(manifest, values)):
            if isinstance(wanted, FailedCall):
                _require_failure(manifest, reply, wanted)
            else:
                compare(manifest, values, unmask(manifest, reply), wanted, against)
    results = [wanted for wanted in expected if not isinstance(wanted, FailedCall)]
    lengths = {name: sorted({values[name][0] for values in inputs}) for name in largest_lengths(manifest)}
    count = sum(len(row) for wanted in results for row in wanted.values())
    return RunSummary(len(inputs), count, against, len(inputs) - len(results), lengths)


@contextmanager
def _noting(lengths: Lengths) -> Iterator[None]:
    try:
        yield
    except WrongResultError as error:
        error.notes[:0] = [(None, f"in that call, {name} is {length}") for name, length in lengths.items()]
        raise


def _require_failure(manifest: Manifest, reply: Reply, stated: FailedCall) -> None:
    if (status := reply.status) != stated.returned:
        raise other_failure(manifest.entry, status, stated)
    for argument in manifest.outputs:
        if not argument.kept and any(map(any, reply.outputs[argument.name])):
            raise WrongResultError(f"'{manifest.entry}' returned {status}, but did not zero '{argument.name}'")


def _request(manifest: Manifest, values: Values, masks: Masks, rng: random.Random) -> Request:
    draws: dict[str, Callable[[int], int]] = {"random": rng.randrange, "zeros": lambda _: 0, "ones": lambda n: n - 1}
    arguments = bind(manifest, lengths_in(manifest, values)).inputs
    rows = {argument.name: split(argument, values[argument.name], draws[masks]) for argument in arguments}
    return Request(rows, masks, rng.getrandbits(32))


def _from_other_backend(manifest: Manifest, inputs: list[Values]) -> list[Values]:
    backend: Literal["m4", "c"] = "c" if manifest.backend == "m4" else "m4"
    options = replace(
        Options.of(manifest), backend=backend, harden=None, rng=DEFAULT_RNG, interrupts=None, interrupt_latency=None
    )
    rng = random.Random(1)
    with built(options) as (folder, other):
        replies = boot(folder, other, [_request(other, values, "random", rng) for values in inputs])
    return [unmask(other, reply) for reply in replies]


def unmask(manifest: Manifest, reply: Reply) -> Values:
    if reply.status != 0:
        raise failed_call(manifest.entry, reply.status)
    for argument in manifest.outputs:
        if (largest := max(max(row, default=0) for row in reply.outputs[argument.name])) >= argument.limit:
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
