"""Linear maps with the regular masks that folds, mirror images and shared shifts make short."""

import random

import pytest

from support.builds import Built, samples
from support.sources import write_source


def regular_masks(bits, chance):
    """The same parities in each lane, with their outputs in order, reversed or moved."""
    lane = chance.choice([size for size in (2, 4, 8, 16, 32) if size <= bits])
    masks = []
    for start in range(0, bits, lane):
        if not start:
            patterns = [chance.choice([0xAAAAAAAA, 0x55555555, 0xCCCCCCCC, 0x33333333, 0x0F0F0F0F, 1, 2]) % 2**lane]
            patterns += [chance.getrandbits(lane) for _ in range(chance.randrange(min(lane, 4)))]
        masks += [(pattern << start) % 2**bits for pattern in patterns]
    masks = masks[:: chance.choice([1, -1])]
    return ([0] * chance.randrange(3) + masks)[:32]


@pytest.mark.parametrize("bits", [9, 16, 24, 32])
def test_regular_parities(tmp_path, bits):
    chance = random.Random(bits)
    maps = [regular_masks(bits, chance) for _ in range(24)]
    results = ", ".join(f"Annotated[Shares, Bool({len(masks)})]" for masks in maps)
    text = f"""
        @gadget()
        def f(x: Annotated[Shares, Bool({bits})]) -> tuple[{results}]:
            return tuple(sharewise_parity(x, masks) for masks in {maps})
    """
    values = [1 << bit for bit in range(bits)] + samples(2**bits, 16, chance)
    built = Built(tmp_path / "out", write_source(tmp_path, text), parameters={"count": len(values)})
    assert list(built.compute({"x": values}).values()) == [
        [sum((value & mask).bit_count() % 2 << bit for bit, mask in enumerate(masks)) for value in values]
        for masks in maps
    ]
