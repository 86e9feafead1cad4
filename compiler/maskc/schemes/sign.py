"""ML-DSA's entries, and the sizes that sign.c gives them."""

from __future__ import annotations

from pathlib import Path

from maskc.build.options import Options
from maskc.build.overwrite import changes_to
from maskc.gadgets.schemes.dsa_parameters import INVALID_KEY, INVALID_SIGNATURE, MOST_ATTEMPTS, SETS
from maskc.output import write_together
from maskc.schemes.bundle import Bundle, Interface, Layout, compile_bundle

KEY_FORMAT = 1
# For HashML-DSA: the last number of each function's identifier under 2.16.840.1.101.3.4.2, and its digest's bytes.
_HASHES = {
    "SHA2_256": (1, 32),
    "SHA2_384": (2, 48),
    "SHA2_512": (3, 64),
    "SHA2_224": (4, 28),
    "SHA2_512_224": (5, 28),
    "SHA2_512_256": (6, 32),
    "SHA3_224": (7, 28),
    "SHA3_256": (8, 32),
    "SHA3_384": (9, 48),
    "SHA3_512": (10, 64),
    "SHAKE_128": (11, 32),
    "SHAKE_256": (12, 64),
}
_FRAME_BYTES = 256  # the saved registers and the arguments of sign.c
_MESSAGE_BYTES = 3 * 64 + 332  # mu twice, tr, and what is hashed before the message


def _layout(scheme: str, shares: int) -> Layout:
    """A compiler may inline all that a function calls, so each is charged all their buffers."""
    p, seed = SETS[scheme], 32 + 32 * shares
    buffers = [
        (seed, ("keygen", "take", "mask")),
        (_MESSAGE_BYTES + p.signature_bytes + seed, ("sign", "hash", "take", "mask")),
        (_MESSAGE_BYTES + p.signature_bytes + p.pk_bytes, ("verify", "hash")),
        (p.sk_bytes, ("import", "take")),
        (0, ("check",)),
    ]
    key_bytes = 8 + shares * (1024 * p.ell + 32) + p.pk_bytes + 64 + p.t0_bytes
    return Layout(p, key_bytes, [(own + -own % 8 + _FRAME_BYTES, called) for own, called in buffers])


SIGN = Interface(
    kind="sign",
    sources={
        "keygen": "ml_dsa_keygen_stored",
        "sign": "ml_dsa_sign_stored",
        "verify": "ml_dsa_verify",
        "import": "ml_dsa_import",
        "check": "ml_dsa_check",
        "hash": "_hash_joined",
        "take": "_take",
        "mask": "_mask",
    },
    main="sign",
    layout=_layout,
    constants={
        "key_format": KEY_FORMAT,
        "invalid_key": INVALID_KEY,
        "invalid_signature": INVALID_SIGNATURE,
        "most_attempts": MOST_ATTEMPTS,
        "hashes": _HASHES,
    },
)


def build_sign(options: Options, folder: Path) -> Bundle:
    bundle = compile_bundle(SIGN, options)
    write_together(folder, changes_to(folder, bundle.files), "the build")
    return bundle
