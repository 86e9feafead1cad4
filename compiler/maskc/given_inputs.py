"""The file of `--inputs`: the values of some of a gadget's arguments, as JSON."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from maskc.errors import MaskcError, Place, cited, reported_at, unknown
from maskc.files import parse_json, read_text
from maskc.lengths import Given, lengths_in
from maskc.manifest import Argument, Manifest


def read_inputs(path: str | Path | None, manifest: Manifest) -> Given:
    if path is None:
        return ()
    fields = parse_json(read_text(Path(path)), Path(path), "the inputs")
    with reported_at(Place(str(path))):
        if not isinstance(fields, dict):
            raise MaskcError('the inputs must be an object of names and values, such as {"n": 16}')
        arguments = {argument.name: argument for argument in manifest.inputs}
        for name in fields.keys() - arguments.keys():
            if any(argument.name == name for argument in manifest.outputs):
                raise MaskcError(f"{cited(name)} is an output, so it takes no value")
            raise unknown("input", name, arguments)
        values = {name: _elements(arguments[name], value) for name, value in fields.items()}
        lengths_in(manifest, values)
    return tuple(values.items())


def _elements(argument: Argument, value: object) -> tuple[int, ...]:
    name = cited(argument.name)
    if isinstance(value, str):
        value = list(_bytes(argument, value))
    elements: list[Any] = value if isinstance(value, list) else [value]
    for element in elements:
        if type(element) is not int:
            raise MaskcError(f"{name} takes an integer, a list of integers or hex for bytes, but has {cited(element)}")
        if not 0 <= element < argument.value_limit:
            raise MaskcError(
                f"the values of {name} must be from 0 to {argument.value_limit - 1:,}, but one is {element:,}"
            )
    if not isinstance(value, list) and (argument.count_from or argument.count > 1):
        raise MaskcError(
            f"{name} is an array, so it takes a list{' or hex' * (argument.element_bytes == 1)}, not one number"
        )
    if not argument.count_from and len(elements) != argument.count:
        raise MaskcError(
            f"{name} has {argument.count:,} element{'s' * (argument.count > 1)}, but is given {len(elements):,}"
        )
    return tuple(elements)


def _bytes(argument: Argument, text: str) -> bytes:
    if argument.element_bytes != 1:
        advice = "write a number, or a list of numbers"
        raise MaskcError(f"hex is for bytes, and the elements of {cited(argument.name)} are wider; {advice}")
    try:
        return bytes.fromhex(re.sub(r"\A\s*0[xX]", "", text))
    except ValueError:
        raise MaskcError(
            f"{cited(argument.name)} must have two hex digits for each byte, but is {cited(text)}"
        ) from None
