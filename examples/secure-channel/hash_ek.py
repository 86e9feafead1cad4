"""H(ek) of FIPS 203, which a decapsulation takes with the key."""

import hashlib
from typing import Annotated

from maskc import PINI, Array, ArrayOf, Int, Public, gadget, unmasked
from maskc.gadgets.keccak import sha3

Hash = Annotated[Array[Int], ArrayOf(Public(8), 32, "out")]
Key = Annotated[Array[Int], ArrayOf(Public(8), 1184)]


@gadget(claims=PINI, reference=lambda ek: hashlib.sha3_256(bytes(ek)).digest())
def hash_ek(h: Hash, ek: Key) -> None:
    unmasked(sha3)(h, ek, strength=256)
