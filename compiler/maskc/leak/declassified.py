"""Which instructions compute a value that the source declassifies.

A hint names the register only once the value is complete, but it shows from the moment that the shares
are added up: a sum mod q is the value or q more. So the whole domain that computes it counts.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from maskc.binary.hints import HintKind, read_hints
from maskc.binary.image import Image
from maskc.leak.engine import FILL
from maskc.thumb.decode import SP, Decoder, Instruction

Holder = int | tuple[int | None]  # a register, or the offset of a stack slot


def revealing_instructions(image: Image, decoder: Decoder, path: NDArray[np.uint32]) -> set[int]:
    hints = read_hints(image)
    domains = sorted(
        ((at, number) for at, kind, _, number in hints if kind == HintKind.DOMAIN), key=lambda hint: hint[0]
    )
    clears = {at for at, kind, _, _ in hints if kind == HintKind.CLEAR}
    fill = image.address_of(FILL)
    found: set[int] = set()
    for address, kind, register, _ in hints:
        # The first turn of a loop may get the value another way than the later ones.
        for step in np.flatnonzero(path == address)[:2] if kind == HintKind.DECLASSIFIED else ():
            earlier = (decoder.at(at) for at in map(int, path[:step][::-1]) if at != fill)
            found |= _sources(register, earlier, domains, clears)
    return found


def _sources(
    register: int, earlier: Iterable[Instruction], domains: list[tuple[int, int]], clears: set[int]
) -> set[int]:
    """Follows the value backwards, through copies and spills, until it leaves its domain."""
    wanted: set[Holder] = {register}
    found: set[int] = set()
    own = 0
    for instruction in earlier:
        if not wanted:
            break
        slot = (instruction.immediate,) if instruction.base == SP and instruction.index is None else None
        written: set[Holder] = {slot} if slot and instruction.kind == "store" else {*instruction.results}
        if wanted.isdisjoint(written):
            continue
        wanted -= written
        operands = {instruction.first, instruction.second, instruction.third, instruction.data}
        registers = {operand for operand in operands if operand is not None}
        if instruction.kind == "constant" or instruction.address in clears:
            continue
        position = bisect_right(domains, instruction.address, key=lambda hint: hint[0])
        domain = domains[position - 1][1] if position else 0
        if slot or (instruction.operation == "mov" and not instruction.shift):
            wanted |= {slot} if slot and instruction.kind == "load" else registers
            if own and domain == own:
                found.add(instruction.address)
        elif not found or domain == own:
            own = domain
            found.add(instruction.address)
            wanted |= registers if domain else set()
    return found
