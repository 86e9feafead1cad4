"""The parameter sets of FIPS 203."""

from typing import Literal, NamedTuple

Q = 3329
INVALID_KEY = -3  # the status of a call whose key fails its check
Scheme = Literal["ml-kem-512", "ml-kem-768", "ml-kem-1024"]


class Parameters(NamedTuple):
    k: int
    eta1: int
    eta2: int
    du: int
    dv: int

    @property
    def ek_bytes(self) -> int:
        return 384 * self.k + 32

    @property
    def dk_bytes(self) -> int:
        return 768 * self.k + 96

    @property
    def ciphertext_bytes(self) -> int:
        return 32 * (self.du * self.k + self.dv)


SETS = {
    "ml-kem-512": Parameters(2, 3, 2, 10, 4),
    "ml-kem-768": Parameters(3, 2, 2, 10, 4),
    "ml-kem-1024": Parameters(4, 2, 2, 11, 5),
}
