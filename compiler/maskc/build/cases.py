"""The inputs on which `maskc run` calls a gadget."""

from __future__ import annotations

import random
from collections.abc import Iterator

from maskc.build.reference import Reference, Values
from maskc.errors import MaskcError
from maskc.lengths import Lengths, bind, largest_lengths, lengths_in, lengths_near
from maskc.manifest import Manifest

# The serial port is slow, so large arguments get fewer calls.
_MOST_CALLS, _FEWEST_CALLS, _BYTES = 64, 4, 64 * 1024
# The edges of words and of the usual blocks. The first few have one of each kind.
_LENGTHS = (0, 1, 35, 64, 3, 16, 7, 2, 17, 4, 15, 8, 5, 32, 9, 31, 63, 65, 129, 136, 169, 259)


def input_values(
    manifest: Manifest, reference: Reference | None, given: Values, rng: random.Random
) -> Iterator[Values]:
    """Random and boundary values, and half the time the gadget's own sample."""
    size = 0
    for call in range(_MOST_CALLS):
        lengths = _lengths(manifest, call, rng) | lengths_in(manifest, given)
        size += sum(argument.size_bytes for argument in bind(manifest, lengths).arguments)
        if call >= _FEWEST_CALLS and size > _BYTES:
            return
        values, chosen = _drawn(manifest, lengths, rng), given
        # A sample has lengths of its own, and must not keep the first ones from being tried.
        if reference and rng.random() < 0.5 and (not lengths or call >= _FEWEST_CALLS - 1):
            chosen = merged(manifest, reference.sample(rng), given)
            if (own := lengths | lengths_in(manifest, chosen)) != lengths:
                values = _drawn(manifest, own, rng)
        yield values | chosen


def merged(manifest: Manifest, sample: Values, given: Values) -> Values:
    """A sample whose lengths are not the given ones is dropped."""
    try:
        lengths_in(manifest, sample | given)
    except MaskcError:
        return given
    return sample | given


def _lengths(manifest: Manifest, call: int, rng: random.Random) -> Lengths:
    """At first all are alike, and then each is drawn for itself."""
    if call < len(_LENGTHS):
        return lengths_near(manifest, _LENGTHS[call])
    return {name: lengths_near(manifest, rng.choice(_LENGTHS))[name] for name in largest_lengths(manifest)}


def _drawn(manifest: Manifest, lengths: Lengths, rng: random.Random) -> Values:
    def value(limit: int) -> int:
        edges = (0, 1, limit // 2 - 1, limit // 2, limit - 1)
        return rng.choice(edges) % limit if rng.random() < 0.25 else rng.randrange(limit)

    values = {a.name: [value(a.value_limit) for _ in range(a.count)] for a in bind(manifest, lengths).inputs}
    return values | {name: [length] for name, length in lengths.items()}
