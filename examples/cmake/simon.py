"""A round of the cipher Simon64."""

from typing import Annotated

from rotations import ROTATIONS

from maskc import PINI, Secret, UInt, gadget

Half = Annotated[Secret, UInt(32)]


def reference(x: int, y: int, key: int) -> int:
    a, b, c = ((x << amount | x >> 32 - amount) % 2**32 for amount in ROTATIONS)
    return y ^ a & b ^ c ^ key


@gadget(claims=PINI, outputs="left", reference=reference)
def simon(x: Half, y: Half, key: Half) -> Half:
    a, b, c = (x.rotl(amount) for amount in ROTATIONS)
    return y ^ a & b ^ c ^ key
