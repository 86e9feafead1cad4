"""Which call `maskc bench` times, and how it says so."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from maskc.binary.emulator import Call, Emulator
from maskc.binary.measure import TYPICAL_LENGTH, timed_call
from maskc.build.cases import merged
from maskc.build.reference import Reference, Values
from maskc.contract import Contract
from maskc.errors import FailedCall, MaskcError, failed_call, other_failure
from maskc.lengths import Given, largest_lengths
from maskc.manifest import Manifest

_SHORTER_LENGTHS = (32, 16, 8, 4, 1)
_SAMPLES = 8
_SHOWN_BYTES, _SHOWN_NUMBERS = 32, 8


def call_to_time(emulator: Emulator, given: Given, *, has_source: bool) -> tuple[Call, Values]:
    """The first that succeeds, or else the typical one if it fails by design; and its inputs."""
    values, manifest = {name: list(row) for name, row in given}, emulator.manifest
    call, inputs = timed_call(emulator, values)
    if call.status:
        for other, length in _other_inputs(manifest, values, has_source):
            call, inputs = timed_call(emulator, other, length)
            if not call.status:
                break
        else:
            call, inputs = timed_call(emulator, values)  # the emulator keeps only the latest call's path
            _require_stated(manifest, inputs, call.status)
    return call, inputs


def _require_stated(manifest: Manifest, inputs: Values, status: int) -> None:
    """The figures of a call that ended early would pass for those of a whole one."""
    reference = None
    # A build folder is measured without its source too, and then nothing states a failure.
    with suppress(MaskcError):
        reference = None if isinstance(manifest, Contract) else Reference.of(manifest)
    stated = reference.outcome(inputs) if reference else None
    if isinstance(stated, FailedCall) and stated.returned == status:
        return
    error = other_failure(manifest.entry, status, stated) if isinstance(stated, FailedCall) else None
    error = error or failed_call(manifest.entry, status)
    publics = inputs_text(as_given(manifest, inputs))
    given = f"that call had {publics}; " if publics else ""
    error.notes.insert(0, (None, f"{given}to time a call that succeeds, give its --inputs"))
    raise error


def _other_inputs(manifest: Manifest, given: Values, has_source: bool) -> Iterator[tuple[Values, int]]:
    if largest_lengths(manifest):
        yield from ((given, length) for length in _SHORTER_LENGTHS)
    reference, rng = Reference.of(manifest) if has_source else None, random.Random(0)
    if reference and reference.sampler:
        for _ in range(_SAMPLES):
            yield merged(manifest, reference.sample(rng), given), TYPICAL_LENGTH


def as_given(manifest: Manifest, values: Values) -> dict[str, Any]:
    """The public inputs, as a file of inputs has them."""
    described: dict[str, Any] = {}
    for argument in manifest.inputs:
        if argument.encoding == "public":
            row = values[argument.name]
            is_one = argument.count == 1 and not argument.count_from
            described[argument.name] = row[0] if is_one else bytes(row).hex() if argument.element_bytes == 1 else row
    return described


def inputs_text(inputs: Mapping[str, Any]) -> str:
    def text(value: Any) -> str:
        if isinstance(value, int):
            return str(value)
        row, noun = (bytes.fromhex(value), "byte") if isinstance(value, str) else (value, "element")
        if not any(row):
            return f"{len(row):,} zero {noun}{'s' * (len(row) != 1)}" if row else "empty"
        most = _SHOWN_BYTES if isinstance(row, bytes) else _SHOWN_NUMBERS
        start = row[:most].hex() if isinstance(row, bytes) else str(row[:most])
        return start + f"... ({len(row):,} {noun}s)" * (len(row) > most)

    return ", ".join(f"{name} = {text(value)}" for name, value in inputs.items())
