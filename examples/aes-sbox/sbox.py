"""The S-box of AES: FIPS 197, section 5.1.1."""

from typing import Annotated

from maskc import PINI, Secret, UInt, gadget, table

Byte = Annotated[Secret, UInt(8)]


def inverses() -> list[int]:
    """In AES's field, whose other elements are all powers of 3. This runs at compile time."""
    powers = [1]
    while len(powers) < 255:
        last = powers[-1]
        powers.append(last ^ last << 1 ^ (last >> 7) * 0x11B)
    return [0] + [powers[-powers.index(x)] for x in range(1, 256)]


@gadget(claims=PINI, outputs="y")
def sbox(x: Byte) -> Byte:
    b = table(inverses())[x]
    return b ^ b.rotl(1) ^ b.rotl(2) ^ b.rotl(3) ^ b.rotl(4) ^ 0x63
