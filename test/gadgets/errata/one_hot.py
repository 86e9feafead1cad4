"""Parts of "One-Hot Conversion" (D'Anvers, EUROCRYPT 2023), at the sizes of the errata."""

from typing import Annotated

from maskc import SNI, Bool, Mod2k, Rng, Shares, embed, gadget, rotate_by_share, sharewise, sharewise_parity
from maskc.gadgets.one_hot import keep_if

Register = Annotated[Shares, Bool("w")]
Bit = Annotated[Shares, Bool(1)]
Mod4 = Annotated[Shares, Mod2k(2)]


@gadget(claims=SNI)
def secure_rotate(R: Register, D: Annotated[Shares, Mod2k(lambda w: w.bit_length() - 1)], *, w: int = 2) -> Register:
    return rotate_by_share(R, D)


@gadget(claims=SNI, reference=lambda a, b: int((a, b) == (1, 2)))
def to_one_bit(a: Mod4, b: Mod4) -> Bit:
    return keep_if(keep_if(embed(1, Bool(32)), a, 1, 3), b, 2, 3).resize(1)


@gadget(claims=SNI, reference=lambda R0, R1: R0 & R1)
def combine(R0: Bit, R1: Bit) -> Bit:
    return sharewise_parity(rotate_by_share(R0.resize(2), sharewise(lambda share: share, R1, kind=Mod2k)), [0b10])


@gadget(claims=SNI, reference=lambda D: D)
def four_positions(D: Mod4, rng: Rng, *, u_bits: int = 4) -> Annotated[Shares, Bool(2)]:
    """Algorithms 1 and 2 for q = w = 4."""
    R = list(embed(1, Bool(4)))
    for D_i in D:
        R = [share.rotl(D_i) for share in R]
        for j in range(1, len(R)):
            U = rng.word(u_bits)
            R[0], R[j] = R[0] ^ U, R[j] ^ U
    return sharewise_parity(Shares(R), [0b1010, 0b1100])
