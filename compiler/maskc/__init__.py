"""maskc, a masking compiler. The names here are its gadget language: see docs/language.md."""

from maskc.errors import FailedCall, ParameterError
from maskc.language.arrays import Array, Packed, PublicWords, array
from maskc.language.branches import otherwise, require, select, when
from maskc.language.carryless import clmul
from maskc.language.control import Variable, domain, loop
from maskc.language.fields import GF, FieldElement
from maskc.language.gadget import NI, PINI, PROBING, SNI, Claim, Gadget, gadget
from maskc.language.operations import (
    declassify,
    embed,
    isolate,
    refresh,
    rotate_by_share,
    secand,
    secmul,
    sharewise,
    sharewise_parity,
)
from maskc.language.parameters import Between
from maskc.language.public import Int
from maskc.language.secret import Secret, concat
from maskc.language.shares import Shares
from maskc.language.signed import Signed, SignedInt, SInt, signed
from maskc.language.tables import Table, table
from maskc.language.transforms import Coefficient, Shuffle, cooley_tukey, gentleman_sande, transform
from maskc.language.types import ArrayOf, Bool, Mod2k, ModQ, Public, UInt
from maskc.language.uniform import OneShare, UniformState, toffoli
from maskc.language.unmasked import unmasked
from maskc.language.words import Rng, Word, xor

__all__ = [
    "GF",
    "NI",
    "PINI",
    "PROBING",
    "SNI",
    "Array",
    "ArrayOf",
    "Between",
    "Bool",
    "Claim",
    "Coefficient",
    "FailedCall",
    "FieldElement",
    "Gadget",
    "Int",
    "Mod2k",
    "ModQ",
    "OneShare",
    "Packed",
    "ParameterError",
    "Public",
    "PublicWords",
    "Rng",
    "SInt",
    "Secret",
    "Shares",
    "Shuffle",
    "Signed",
    "SignedInt",
    "Table",
    "UInt",
    "UniformState",
    "Variable",
    "Word",
    "array",
    "clmul",
    "concat",
    "cooley_tukey",
    "declassify",
    "domain",
    "embed",
    "gadget",
    "gentleman_sande",
    "isolate",
    "loop",
    "otherwise",
    "refresh",
    "require",
    "rotate_by_share",
    "secand",
    "secmul",
    "select",
    "sharewise",
    "sharewise_parity",
    "signed",
    "table",
    "toffoli",
    "transform",
    "unmasked",
    "when",
    "xor",
]
