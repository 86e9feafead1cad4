"""Values for the secrets of a call, which may send it along another path through what it declassifies."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from maskc.errors import MaskcError
from maskc.leak.public_inputs import Publics, as_given, public_inputs
from maskc.lengths import largest_lengths, lengths_in
from maskc.manifest import Argument, Manifest

Secrets = tuple[tuple[int, ...], ...]  # the elements of each of `secret_inputs`
Sampler = Callable[[random.Random], dict[str, list[int]]]  # the gadget's `sample`

_SAMPLES = 4  # each may take a key generation in Python
SAMPLES_OF_LENGTHS = 32  # where a tag binds the lengths, only another sample takes another path


def secret_inputs(manifest: Manifest) -> list[Argument]:
    return [argument for argument in manifest.inputs if argument.encoding != "public"]


def named_secrets(manifest: Manifest, secrets: Secrets, publics: dict[str, list[int]]) -> dict[str, list[int]]:
    """Each array has as many elements as its length among `publics` says."""
    rows = zip(secret_inputs(manifest), secrets, strict=True)
    return {a.name: list(row[: publics[a.count_from][0]] if a.count_from else row) for a, row in rows}


def first_secrets(manifest: Manifest) -> Secrets:
    return tuple(argument.given or (0,) * argument.count for argument in secret_inputs(manifest))


def typical_secrets(manifest: Manifest, seed: int) -> Secrets:
    """Random ones, but for those that are given."""
    rows = zip(secret_inputs(manifest), draw_secrets(manifest, seed, 1), strict=True)
    return tuple(argument.given or row for argument, row in rows)


def draw_secrets(manifest: Manifest, seed: int, attempt: int) -> Secrets:
    rng = np.random.default_rng([seed, attempt, 3])
    rows = (rng.integers(a.value_limit, size=a.count, dtype=np.uint64) for a in secret_inputs(manifest))
    return tuple(tuple(row.tolist()) for row in rows)


def other_secrets(
    manifest: Manifest, seed: int, sampler: Sampler | None, publics: Callable[[int], Publics]
) -> Iterator[tuple[Publics, Secrets]]:
    """Without end. Every other one keeps the given secrets, and those of a sample, since random ones may all fail."""
    chance, samples = random.Random(seed), list[dict[str, list[int]]]()
    given = {argument.name: list(argument.given) for argument in manifest.inputs if argument.given is not None}
    most = SAMPLES_OF_LENGTHS if largest_lengths(manifest) else _SAMPLES
    for attempt in count():
        values: dict[str, list[int]] = {}
        if attempt % 2 == 0:
            if sampler and len(samples) < most:
                samples.append(_fitting(manifest, sampler(chance)))
            values = (samples[attempt // 2 % len(samples)] if samples else {}) | given
        yield (
            as_given(manifest, _overlaid(public_inputs(manifest), publics(attempt // 2), values)),
            _overlaid(secret_inputs(manifest), draw_secrets(manifest, seed, attempt), values),
        )


def _fitting(manifest: Manifest, sample: dict[str, list[int]]) -> dict[str, list[int]]:
    """With its lengths, or nothing if a trace has no room for it."""
    if any(len(sample.get(argument.name, ())) > argument.count for argument in manifest.inputs):
        return {}
    try:
        return sample | {name: [length] for name, length in lengths_in(manifest, sample).items()}
    except MaskcError:
        return {}


def _overlaid(arguments: list[Argument], rows: Secrets, values: dict[str, list[int]]) -> Secrets:
    starts = (values.get(argument.name, []) for argument in arguments)
    return tuple((*start, *row[len(start) :]) for start, row in zip(starts, rows, strict=True))
