"""The instructions of a recorded path, which lacks those that an IT block skipped."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from maskc.binary.image import Image
from maskc.binary.linked import RandomSource
from maskc.thumb.micro_ops import Instruction


def instructions_along(image: Image, path: NDArray[np.uint32], source: RandomSource) -> dict[int, Instruction]:
    """By address, with the whole of each IT block, and without the random function."""
    found: dict[int, Instruction] = {}
    for address in np.unique(path).tolist():
        if address not in found and address != source.function:
            found[address] = image.instruction_at(address)
            found |= {own.address: own for own in image.block_of(found[address])}
    return found


def with_skipped(image: Image, path: NDArray[np.uint32], instructions: dict[int, Instruction]) -> NDArray[np.uint32]:
    """A block takes the same time whichever way it goes, so all calls have the path with the whole of it."""
    blocks = {at: [own.address for own in block] for at, it in instructions.items() if (block := image.block_of(it))}
    if not blocks:
        return path
    outside = path[~np.isin(path, [address for block in blocks.values() for address in block])]
    steps = np.flatnonzero(np.isin(outside, list(blocks)))
    inserted = [blocks[address] for address in outside[steps].tolist()]
    return np.insert(outside, np.repeat(steps + 1, list(map(len, inserted))), np.concatenate(inserted))
