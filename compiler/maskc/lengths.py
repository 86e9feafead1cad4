"""Arrays whose length is an argument: their limits, and a manifest in which each has a count."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace

from maskc.errors import MaskcError, cited
from maskc.manifest import Argument, Manifest

Lengths = dict[str, int]  # by the name of the argument that is the length
Given = tuple[tuple[str, tuple[int, ...]], ...]  # the names and the elements of some inputs

# The entry's limits, as in capacityOf() of dialect/Mask.
_LENGTH_LIMIT, _BYTE_LIMIT = 2**28, 2**30


@dataclass(frozen=True, kw_only=True)
class _GivenArgument(Argument):
    values: tuple[int, ...]

    @property
    def given(self) -> tuple[int, ...]:
        return self.values


def largest_lengths(manifest: Manifest) -> Lengths:
    """Those that the entry accepts."""
    largest: Lengths = {}
    for array in manifest.arguments:
        if name := array.count_from:
            own = min(_LENGTH_LIMIT, _BYTE_LIMIT // array.shares // array.element_bytes) - 1
            largest[name] = min(largest.get(name, own), own)
    return largest


def lengths_near(manifest: Manifest, wanted: int) -> Lengths:
    """`wanted` for each length, or as much as its `below` allows."""
    names = largest_lengths(manifest)
    return {a.name: min(wanted, a.value_limit - 1) for a in manifest.arguments if a.name in names}


def lengths_in(manifest: Manifest, values: Mapping[str, Sequence[int]]) -> Lengths:
    """Those that the elements of some inputs give, or imply."""
    largest = largest_lengths(manifest)
    lengths = {name: values[name][0] for name in largest if name in values}
    reasons = {name: f"{cited(name)} is {length:,}" for name, length in lengths.items()}
    for array in manifest.inputs:
        if (name := array.count_from) and array.name in values:
            count = len(values[array.name])
            reasons.setdefault(name, f"{cited(array.name)}, of the same length, has {count:,}")
            if lengths.setdefault(name, count) != count:
                raise MaskcError(f"{cited(array.name)} has {count:,} elements, but {reasons[name]}")
    for argument in manifest.inputs:
        if argument.name in lengths and lengths[argument.name] > (
            most := min(largest[argument.name], argument.value_limit - 1)
        ):
            raise MaskcError(f"the length {cited(argument.name)} may be {most:,} at most, but {reasons[argument.name]}")
    return lengths


def with_count(array: Argument, count: int, *, padded: bool = False) -> Argument:
    """Public bytes have no padding, unless that is asked for."""
    size = count * array.element_bytes
    is_bare = array.encoding == "public" and array.element_bytes == 1 and not padded
    return replace(array, count=count, stride_bytes=size if is_bare else size + -size % 4)


def with_values(argument: Argument, values: tuple[int, ...] | None) -> Argument:
    """It carries them as `given`."""
    if values is None:
        return argument
    return _GivenArgument(**{field.name: getattr(argument, field.name) for field in fields(Argument)}, values=values)


def bind(manifest: Manifest, lengths: Mapping[str, int]) -> Manifest:
    """The manifest of one call, whose arguments all have a count."""
    arguments = (with_count(a, lengths[a.count_from]) if a.count_from else a for a in manifest.arguments)
    return replace(manifest, arguments=tuple(arguments))


def bind_to_rows(manifest: Manifest, rows: Mapping[str, Sequence[Sequence[int]]]) -> Manifest:
    """By the shares of a call's inputs."""
    return bind(manifest, {name: rows[name][0][0] for name in largest_lengths(manifest)})


def with_room(manifest: Manifest, room: int, given: Given = ()) -> Manifest:
    """For many calls in one layout. Each array has whole words for its longest, and no length exceeds that.

    The inputs that are `given`, and the lengths that these imply, carry their values.
    """
    values = dict(given)
    values |= {name: (length,) for name, length in lengths_in(manifest, values).items()}
    longest = {name: values[name][0] if name in values else most for name, most in lengths_near(manifest, room).items()}

    def changed(argument: Argument) -> Argument:
        if argument.count_from:
            argument = with_count(argument, longest[argument.count_from], padded=True)
        elif argument.name in longest:
            argument = replace(argument, below=longest[argument.name] + 1)
        return with_values(argument, values.get(argument.name))

    return replace(manifest, arguments=tuple(map(changed, manifest.arguments)))
