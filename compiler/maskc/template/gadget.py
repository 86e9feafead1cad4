"""The function to mask. This file is a program: maskc runs it."""

from typing import Annotated

from maskc import PINI, Secret, UInt, gadget, select

Byte = Annotated[Secret, UInt(8)]


def reference(x: int, y: int) -> int:
    """What `maskc run` compares the masked code with."""
    return min(x + y, 255)


@gadget(claims=PINI, outputs="total", reference=reference)
def saturating_sum(x: Byte, y: Byte) -> Byte:
    total = x + y
    return select(total < x, 255, total)
