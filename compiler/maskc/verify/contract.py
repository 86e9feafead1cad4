"""The two inputs of maskc-check: the decoded ELF, and the contract that says how it is called and what it claims."""

from __future__ import annotations

from typing import Any

from maskc.binary import memory_map
from maskc.binary.hints import read_hints
from maskc.binary.image import FILL, Image, UnknownInstructionError
from maskc.manifest import Argument, Manifest
from maskc.thumb.micro_ops import Instruction, MicroOp

_RANDOM_DATA = "maskc_rng_data"  # a board's linker script may say which register gives its random words


def contract_of(image: Image, manifest: Manifest) -> dict[str, Any]:
    return {
        "entry": image.address_of(manifest.entry),
        "fill": image.address_of(FILL),
        "random_data": image.symbols.get(_RANDOM_DATA, 0),
        "shares": manifest.order + 1,
        "arguments": [_argument(argument) for argument in manifest.arguments],
        "return_address": memory_map.RETURN_ADDRESS,
        "stack_bottom": memory_map.STACK.start,
        "stack_top": memory_map.STACK.stop,
        "first_argument": memory_map.ARGUMENTS.start,
    }


def _argument(argument: Argument) -> dict[str, Any]:
    is_odd = argument.limit & (argument.limit - 1)
    return vars(argument) | {"bits": (argument.limit - 1).bit_length(), "odd_modulus": argument.limit if is_odd else 0}


def decoded(image: Image, starts: list[int]) -> dict[str, Any]:
    """Each distinct list of micro-operations stands once, and an instruction has its number."""
    numbers: dict[tuple[MicroOp, ...], int] = {}
    instructions = [
        [own.address, own.size, numbers.setdefault(own.micro_ops, len(numbers))] for own in _reachable(image, starts)
    ]
    return {
        "instructions": instructions,
        "micro_ops": [[{"type": type(op).__name__, **vars(op)} for op in micro_ops] for micro_ops in numbers],
        "constants": [{"address": s.address, "bytes": s.data.hex()} for s in image.segments if not s.writable],
        "hints": [hint._asdict() for hint in read_hints(image)],
    }


def _reachable(image: Image, starts: list[int]) -> list[Instruction]:
    """With the instruction in each branch's shadow. One that is not modelled is left out, so the checker stops."""
    found: dict[int, Instruction] = {}
    followed: set[int] = set()
    pending = [(address, True) for address in starts]
    while pending:
        address, runs = pending.pop()
        if address in followed:
            continue
        try:
            instruction = found[address] = image.instruction_at(address)
        except UnknownInstructionError:
            continue
        if runs:
            followed.add(address)
            pending += [(address + instruction.size, False), *((own, True) for own in instruction.successors)]
    return list(found.values())
