"""Between a C caller's unmasked byte strings and the gadgets. Those of run-time length need no alignment."""

from collections.abc import Sequence
from typing import Annotated

from maskc import PINI, Array, ArrayOf, Bool, FailedCall, Int, Public, Secret, UInt, gadget, loop, refresh, require
from maskc.gadgets.arrays import publish

SEED, WRONG_LENGTH = 32, -4
Destination = Annotated[Array[Int], ArrayOf(Public(8), "n", "out")]


@gadget(name="_take", claims=PINI, reference=lambda source: source)
def take(copy: Destination, source: Annotated[Array[Int], ArrayOf(Public(8), "n")], n: Int) -> None:
    """Copies an unmasked secret, so that no C has to read it."""
    for i in loop(n):
        copy[i] = source[i]


@gadget(name="_mask", claims=PINI, reference=lambda plain: plain)
def mask(
    seed: Annotated[Array[Secret], ArrayOf(Bool(8), SEED, "out")],
    plain: Annotated[Array[Int], ArrayOf(Public(8), SEED)],
) -> None:
    """Fresh shares of a seed."""
    for i in loop(SEED // 4):
        seed.packed(32)[i] = refresh(Secret(plain.packed(32)[i], UInt(32)))


def _unmasked(key: Sequence[int], n: int) -> Sequence[int]:
    if n != SEED:
        raise FailedCall(WRONG_LENGTH)
    return key


@gadget(name="_unmask", claims=PINI, reference=_unmasked, sample=lambda: {"n": SEED})
def unmask(plain: Destination, n: Int, key: Annotated[Array[Secret], ArrayOf(Bool(8), SEED)]) -> None:
    """Declassifies a shared key, straight into the caller's buffer."""
    require(n == SEED, WRONG_LENGTH)
    publish(plain[:SEED], key)
