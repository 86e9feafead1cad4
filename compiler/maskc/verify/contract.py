"""A linked program as the binary checker reads it."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from maskc.binary.hints import read_hints
from maskc.binary.image import Image
from maskc.manifest import Argument, Manifest
from maskc.thumb.decode import PC, Decoder, Instruction, UnknownInstructionError

_RANDOM_DATA = "maskc_rng_data"  # a board's linker script may say which register gives its random words


def describe_firmware(image: Image, manifest: Manifest) -> dict[str, Any]:
    entry, fill = image.address_of(manifest.entry), image.address_of("maskc_rng_fill")
    return {
        "entry": entry,
        "fill": fill,
        "random_data": image.symbols.get(_RANDOM_DATA, 0),
        "shares": manifest.order + 1,
        "arguments": [_argument(argument) for argument in manifest.arguments],
        "instructions": [asdict(instruction) for instruction in _reachable(Decoder(image), [entry, fill])],
        "constants": [{"address": s.address, "bytes": s.data.hex()} for s in image.segments if not s.writable],
        "hints": [hint._asdict() for hint in read_hints(image)],
    }


def _argument(argument: Argument) -> dict[str, Any]:
    is_odd = argument.limit & (argument.limit - 1)
    return asdict(argument) | {
        "bits": (argument.limit - 1).bit_length(),
        "odd_modulus": argument.limit if is_odd else 0,
    }


def _reachable(decoder: Decoder, starts: list[int]) -> list[Instruction]:
    """With the instruction in each branch's shadow. One that cannot be decoded is left out, so the checker stops."""
    found: dict[int, Instruction] = {}
    followed: set[int] = set()
    pending = [(address, True) for address in starts]
    while pending:
        address, runs = pending.pop()
        if address in followed:
            continue
        try:
            instruction = found[address] = decoder.at(address)
        except UnknownInstructionError:
            continue
        if runs:
            followed.add(address)
            leaves = PC in (*instruction.results, *instruction.register_list) or instruction.operation in ("b", "bx")
            pending.append((address + instruction.size, not leaves or instruction.condition is not None))
            if instruction.kind is None and instruction.immediate is not None:
                pending.append((instruction.immediate, True))
    return list(found.values())
