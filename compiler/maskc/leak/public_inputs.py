"""Values for the public inputs of a call: the seed's, and others that may send the call along another path."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from maskc.lengths import Given, lengths_near, with_room
from maskc.manifest import Argument, Manifest

Publics = tuple[tuple[int, ...], ...]  # the elements of each of `public_inputs`

FIRST_LENGTH = 35  # a few blocks and a tail
_NEARLY_FULL = 63  # a last block that has no room for padding
_LONGEST = 520  # that the search for other paths tries
_SMALL = 16
_RANDOM_DRAWS = 3
_SHORT = 8  # of a longer argument, an element is changed only if its value was compared
_WORD = 2**32


def for_traces(manifest: Manifest, given: Given = ()) -> Manifest:
    """With one layout for the calls of every length that is tried."""
    return with_room(manifest, _LONGEST, given)


def named(manifest: Manifest, publics: Publics) -> dict[str, list[int]]:
    """Each array has as many elements as its length says."""
    arguments = public_inputs(manifest)
    values = {argument.name: list(row) for argument, row in zip(arguments, publics, strict=True)}
    return values | {a.name: values[a.name][: values[a.count_from][0]] for a in arguments if a.count_from}


def as_given(manifest: Manifest, publics: Publics) -> Publics:
    """With the values that the user has set."""
    return tuple(row if a.given is None else a.given for a, row in zip(public_inputs(manifest), publics, strict=True))


def public_inputs(manifest: Manifest) -> list[Argument]:
    return [argument for argument in manifest.inputs if argument.encoding == "public"]


def draw_publics(manifest: Manifest, seed: int, attempt: int = 0, below: int = 2**64) -> Publics:
    def draw(argument: Argument) -> tuple[int, ...]:
        if not attempt and argument.name in (first := lengths_near(manifest, FIRST_LENGTH)):
            return (first[argument.name],)
        rng = np.random.default_rng([seed, manifest.arguments.index(argument), 1, *[attempt] * bool(attempt)])
        return tuple(rng.integers(min(argument.value_limit, below), size=argument.count, dtype=np.uint64).tolist())

    return as_given(manifest, tuple(map(draw, public_inputs(manifest))))


def first_guesses(manifest: Manifest, seed: int) -> Iterator[Publics]:
    """The seed's own draw, then small values and boundaries, then more draws."""
    yield draw_publics(manifest, seed)
    for value in (2, 1, 0, 2**64):
        yield as_given(manifest, tuple((min(value, a.value_limit - 1),) * a.count for a in public_inputs(manifest)))
    if lengths := lengths_near(manifest, _NEARLY_FULL):
        drawn = zip(public_inputs(manifest), draw_publics(manifest, seed), strict=True)
        yield as_given(manifest, tuple((lengths[a.name],) if a.name in lengths else row for a, row in drawn))
    for attempt in range(1, _RANDOM_DRAWS + 1):
        yield draw_publics(manifest, seed, attempt)
        yield draw_publics(manifest, seed, attempt, below=_SMALL)


def mutations(arguments: list[Argument], rows: Publics, found: int, wanted: int) -> Iterator[Publics]:
    """The code compared `found` with `wanted`. Supposes that `found` is a field of an input, or close to one."""
    for position, (argument, values) in enumerate(zip(arguments, rows, strict=True)):
        for changed in (
            _changed(values, found, wanted, argument.value_limit) if values and argument.given is None else ()
        ):
            yield (*rows[:position], changed, *rows[position + 1 :])


def _changed(values: tuple[int, ...], found: int, wanted: int, limit: int) -> Iterator[tuple[int, ...]]:
    goals = [(wanted + step) % _WORD for step in (0, 1, -1)]
    matches = [index for index, value in enumerate(values) if value == found][:_SHORT]
    for index in dict.fromkeys([*matches, *range(min(len(values), _SHORT)), len(values) - 1]):
        for goal in goals:
            for value in dict.fromkeys(_guesses(values[index], found, goal, all_fields=goal == wanted)):
                if value < limit:
                    yield (*values[:index], value, *values[index + 1 :])
    yield from ((goal,) * len(values) for goal in goals if goal < limit)


def _guesses(value: int, found: int, goal: int, all_fields: bool) -> Iterator[int]:
    yield from (value ^ found ^ goal, goal, (value + goal - found) % _WORD, (value + found - goal) % _WORD)
    width = max(found.bit_length(), goal.bit_length(), 1)
    for start in range(1, max(value.bit_length(), 32)) if all_fields else ():
        if value >> start & (1 << width) - 1 == found:
            yield value ^ (found ^ goal) << start
        if found == value << start & _WORD - 1:
            yield goal >> start
    # `tst` wants the bits of its mask all clear, or any of them set.
    yield from (value & ~goal, value | goal)
