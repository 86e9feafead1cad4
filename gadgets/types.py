"""The annotations that gadgets on values of `bits` bits have in common."""

from typing import Annotated

from maskc import Between, Bool, Mod2k, Shares

Bits = Annotated[int, Between(1, 32)]
Boolean = Annotated[Shares, Bool("bits")]
Arithmetic = Annotated[Shares, Mod2k("bits")]
