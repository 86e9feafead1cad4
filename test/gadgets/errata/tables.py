"""Algorithms 7 and 8 of "Analysis and Comparison of Table-based Arithmetic to Boolean Masking" (TCHES 2021).

With three chunks of two bits, and with one of the mistakes that the errata warn of. There is no domain but the one that
a flaw adds, so each value is a probe of its own.
"""

from typing import Annotated, Literal

from maskc import Bool, Mod2k, Rng, Shares, Table, domain, embed, gadget
from maskc.gadgets.tables import concatenated

K, N = 2, 3
Flaw = Literal["none", "spare_bits", "rho_first", "kept_tables", "index_over_entry", "carry_over_carry", "r_over_entry"]


def overwrite(old, new):
    with domain():
        return (old ^ new) ^ old


@gadget(reference=lambda x: x)
def debraize_fixed(
    x: Annotated[Shares, Mod2k(K * N)], rng: Rng, *, flaw: Flaw = "none"
) -> Annotated[Shares, Bool(K * N)]:
    """With the LSB trick."""
    A, R = x
    rs = [embed(1, Bool(K))[0] if flaw == "kept_tables" else rng.word(K) for _ in range(N)]
    beta = rho = rng.word(1)
    repeated, digits = concatenated(rs, K * N), []
    A = A.resize(K * N + 3 * (flaw == "spare_bits")) - repeated
    for i, r in enumerate(rs):
        T = Table(K, 2 << K)
        for index in range(len(T)):
            entry = (r.resize(K + 1) + (rho ^ index >> K) + index % 2**K) ^ concatenated([r, rho], K + 1)
            T[index] = entry.field(1, K)
        R_l = R.field(K * i, K)
        with domain():
            A += R_l
        a, A = A.resize(K), A.field(K, max(A.bits - K, 1))
        stored = T[concatenated([a, beta], K + 1)]
        lsb = a.resize(1) ^ (beta ^ rho) if flaw == "rho_first" else (a.resize(1) ^ beta) ^ rho
        if flaw in ("index_over_entry", "r_over_entry"):
            stored = overwrite(a if flaw == "index_over_entry" else r, stored)
        carry = stored.field(K - 1, 1)
        beta = overwrite(beta, carry) if flaw == "carry_over_carry" else carry
        digits.append(concatenated([lsb, stored], K) ^ R_l)
    return Shares([concatenated(digits, K * N) ^ repeated, R])
