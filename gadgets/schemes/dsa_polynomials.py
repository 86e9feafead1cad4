"""The polynomials of FIPS 204, and their arithmetic in the NTT domain: section 7.6."""

from collections.abc import Iterator
from functools import reduce
from operator import add
from typing import Annotated, Any

from maskc import PINI, Array, ArrayOf, Int, ModQ, Public, Secret, array, gadget, loop
from maskc.gadgets.ntt import N
from maskc.gadgets.schemes.dsa_parameters import Q

RING = "ml-dsa-65"  # all three parameter sets have the same ring
UNROLLED = 8

Polynomial = Annotated[Array[Secret], ArrayOf(ModQ(Q), N)]
NewPolynomial = Annotated[Array[Secret], ArrayOf(ModQ(Q), N, "out")]
PublicPolynomial = Annotated[Array[Int], ArrayOf(Public(32), N)]
Vector = Annotated[Array[Secret], ArrayOf(ModQ(Q), "length")]
Row = Annotated[Array[Int], ArrayOf(Public(32), "length")]


def polynomials(count: int = 1) -> Array[Secret]:
    return array(ModQ(Q), count * N, Secret)


def protection_of(masks: object, shuffle: str) -> dict[str, Any]:
    """The parameters of a transform of a secret."""
    return {"scheme": RING, "masks": masks, "shuffle": shuffle}


def coefficients() -> Iterator[Int]:
    """A loop whose iterations take several coefficients, which then share the constants of their reductions."""
    return (start + i for start in loop(0, N, UNROLLED) for i in range(UNROLLED))


def _dot(vector: Array[Secret], row: Array[Int], i: Int) -> Secret:
    total: Secret = reduce(add, (vector[start + i] * row[start + i] for start in range(0, len(vector), N)))
    return total


@gadget(name="_dot_product", claims=PINI)
def dot_product(f: NewPolynomial, vector: Vector, row: Row, *, length: int = N) -> None:
    """One row of Algorithm 48. Of a single polynomial, it is Algorithm 45."""
    for i in coefficients():
        f[i] = _dot(vector, row, i)


@gadget(name="_response_row", claims=PINI)
def response_row(
    r_hat: NewPolynomial, z_hat: Vector, row: Row, c_hat: Polynomial, t_hat: PublicPolynomial, *, length: int = N
) -> None:
    """One row of A z - c t, which is w - c s2. So signing keeps neither w nor s2."""
    for i in coefficients():
        r_hat[i] = _dot(z_hat, row, i) - c_hat[i] * t_hat[i]
