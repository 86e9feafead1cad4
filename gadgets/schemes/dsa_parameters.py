"""The parameter sets of FIPS 204."""

from typing import Literal, NamedTuple

Q, D = 8380417, 13
Scheme = Literal["ml-dsa-44", "ml-dsa-65", "ml-dsa-87"]
MOST_ATTEMPTS = 821  # Appendix C has 814, which NIST's errata correct
INVALID_SIGNATURE, INVALID_KEY = -1, -3


class Parameters(NamedTuple):
    k: int
    ell: int
    eta: int
    tau: int
    challenge_bytes: int
    gamma1: int
    gamma2: int
    omega: int

    @property
    def beta(self) -> int:
        return self.tau * self.eta

    @property
    def s_bits(self) -> int:
        return (2 * self.eta).bit_length()

    @property
    def z_bits(self) -> int:
        return self.gamma1.bit_length()

    @property
    def w1_values(self) -> int:
        return (Q - 1) // (2 * self.gamma2)

    @property
    def w1_bits(self) -> int:
        return (self.w1_values - 1).bit_length()

    @property
    def t0_start(self) -> int:
        """In sk, after rho, K, tr, s1 and s2."""
        return 128 + 32 * self.s_bits * (self.ell + self.k)

    @property
    def hints_start(self) -> int:
        """In a signature, after the challenge and z."""
        return self.challenge_bytes + 32 * self.z_bits * self.ell

    @property
    def pk_bytes(self) -> int:
        return 32 + 320 * self.k

    @property
    def t0_bytes(self) -> int:
        return 32 * D * self.k

    @property
    def sk_bytes(self) -> int:
        return self.t0_start + self.t0_bytes

    @property
    def signature_bytes(self) -> int:
        return self.hints_start + self.omega + self.k


SETS = {
    "ml-dsa-44": Parameters(4, 4, 2, 39, 32, 2**17, (Q - 1) // 88, 80),
    "ml-dsa-65": Parameters(6, 5, 4, 49, 48, 2**19, (Q - 1) // 32, 55),
    "ml-dsa-87": Parameters(8, 7, 2, 60, 64, 2**19, (Q - 1) // 32, 75),
}
