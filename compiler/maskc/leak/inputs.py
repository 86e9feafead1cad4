"""The shared arguments of many calls at once."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from maskc.errors import MaskcError
from maskc.leak.public_inputs import Publics, draw_publics, named
from maskc.leak.secret_inputs import Secrets, secret_inputs
from maskc.leak.settings import Settings
from maskc.lengths import with_count, with_values
from maskc.manifest import Argument, Manifest

FIXED, RANDOM = 0, 1  # the labels of the two sets


def draw_inputs(
    manifest: Manifest,
    settings: Settings,
    labels: NDArray[np.uint16],
    rng: np.random.Generator,
    publics: Publics | None = None,
) -> NDArray[np.uint8]:
    """For each label a row with every argument as it lies in memory. Outputs start as zeros.

    All rows have the same public inputs, by default the seed's.
    """
    values = named(manifest, draw_publics(manifest, settings.seed) if publics is None else publics)
    parts = [np.zeros((len(labels), 0), np.uint8)]
    for room in manifest.arguments:
        argument = with_count(room, values[room.count_from][0], padded=True) if room.count_from else room
        size = argument.element_bytes
        rows = np.zeros((len(labels), argument.shares, argument.stride_bytes // size), f"<u{size}")
        if argument.direction != "out" and argument.encoding == "public":
            rows[..., : argument.count] = np.array(values[argument.name], np.uint64)
        elif argument.direction != "out":
            rows[..., : argument.count] = _share(argument, settings, labels, rng)
        parts.append(rows.view(np.uint8).reshape(len(labels), argument.size_bytes))
        parts.append(np.zeros((len(labels), room.size_bytes - argument.size_bytes), np.uint8))
    return np.hstack(parts)


def one_call(
    manifest: Manifest, publics: Publics | None, secrets: Secrets = (), *, seed: int = 0, masks: bool = True
) -> NDArray[np.uint8]:
    """The inputs with which a path is recorded. Without `secrets`, those are the given ones, or else zeros."""
    values = {argument.name: row for argument, row in zip(secret_inputs(manifest), secrets, strict=bool(secrets))}
    manifest = replace(manifest, arguments=tuple(with_values(a, values.get(a.name)) for a in manifest.arguments))
    labels, rng = np.array([FIXED], np.uint16), np.random.default_rng(seed)
    return draw_inputs(manifest, Settings(masks=masks), labels, rng, publics)


def _share(
    argument: Argument, settings: Settings, labels: NDArray[np.uint16], rng: np.random.Generator
) -> NDArray[np.uint64]:
    if argument.given is None and settings.fixed >= argument.value_limit:
        raise MaskcError(f"the fixed secret must be below {argument.value_limit}, as '{argument.name}' is")
    if settings.repeat and len(set(argument.given or ())) > 1:
        raise MaskcError(
            f"--repeat puts one sharing in every element, but the inputs give '{argument.name}' several values"
        )
    count = 1 if settings.repeat else argument.count
    shares = rng.integers(argument.limit, size=(len(labels), argument.shares, count), dtype=np.uint64)
    if argument.below:
        shares[:, 0] = rng.integers(argument.below, size=(len(labels), count), dtype=np.uint64)
    shares[labels == FIXED, 0] = np.array(argument.given[:count], np.uint64) if argument.given else settings.fixed
    if not settings.masks:
        shares[:, 1:] = 0
    first, modulus = shares[:, 0], np.uint64(argument.limit % 2**64)
    for mask in shares.swapaxes(0, 1)[1:]:
        if argument.encoding == "arithmetic":
            first += np.where(first < mask, modulus, np.uint64(0)) - mask
        else:
            first ^= mask
    return shares
