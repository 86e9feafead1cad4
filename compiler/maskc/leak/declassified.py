"""Which instructions compute a value that the source declassifies.

A hint names the register only once the value is complete, but it shows from the moment that the shares
are added up: a sum mod q is the value or q more. So the whole domain that computes it counts. So do the
freshly masked words that it adds up, which may already have followed each other.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from maskc.binary.image import Image
from maskc.manifest import FILL
from maskc.thumb.micro_ops import SP, Access, Compute, Instruction

Holder = int | tuple[int]  # a register, or the offset of a stack slot


def declassified_registers(image: Image) -> list[tuple[int, int]]:
    """The address of each instruction that declassifies, and its register."""
    return [(address, register) for address, kind, register, _ in image.hints if kind == "declassified"]


def revealing_instructions(image: Image, path: NDArray[np.uint32]) -> tuple[set[int], set[int]]:
    """Those that add the shares up, and those that give these shares."""
    hints = image.hints
    domains = sorted(((at, number) for at, kind, _, number in hints if kind == "domain"), key=lambda hint: hint[0])
    clears = {at for at, kind, _, _ in hints if kind == "clear"}
    fill = image.symbols.get(FILL)
    found, last_shares = set[int](), set[int]()
    for address, register in declassified_registers(image):
        # The first iteration of a loop may get the value another way than the later ones.
        for step in np.flatnonzero(path == address)[:2]:
            earlier = (image.instruction_at(at) for at in map(int, path[:step][::-1]) if at != fill)
            sums, shares = _sources(register, earlier, domains, clears)
            found, last_shares = found | sums, last_shares | shares
    return found, last_shares


def _sources(
    register: int, earlier: Iterable[Instruction], domains: list[tuple[int, int]], clears: set[int]
) -> tuple[set[int], set[int]]:
    """Follows the value backwards, through copies and spills, until it leaves its domain."""
    wanted: set[Holder] = {register}
    found, shares = set[int](), set[int]()
    own = 0
    for instruction in earlier:
        if not wanted:
            break
        op = instruction.main
        if isinstance(op, Compute):
            written, read, is_copy = set[Holder](op.results), set[Holder](op.reads), op.values == (op.second,)
        elif isinstance(op, Access) and op.register is not None and not op.is_multiple:
            is_copy = op.base == SP and op.index is None
            written, read = {op.register}, {(op.offset,)} if is_copy else set()
            written, read = (written, read) if op.kind == "load" else (read, written)
        else:
            continue
        if wanted.isdisjoint(written):
            continue
        wanted -= written
        if op.kind == "constant" or instruction.address in clears:
            continue
        position = bisect_right(domains, instruction.address, key=lambda hint: hint[0])
        domain = domains[position - 1][1] if position else 0
        if is_copy:
            wanted |= read
            if own and domain == own:
                found.add(instruction.address)
        elif not found or domain == own:
            own = domain
            found.add(instruction.address)
            wanted |= read if domain else set()
        elif domain and isinstance(op, Compute):
            shares.add(instruction.address)
    return found, shares
