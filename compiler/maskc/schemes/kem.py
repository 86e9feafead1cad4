"""ML-KEM's entries, and the sizes that kem.c gives them."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from maskc.build.options import Options
from maskc.build.overwrite import changes_to
from maskc.errors import MaskcError
from maskc.gadgets.schemes.kem_parameters import INVALID_KEY, SETS
from maskc.manifest import Manifest
from maskc.output import write_together
from maskc.schemes.bundle import Bundle, Interface, Layout, compile_bundle

KEY_FORMAT = 1
_FRAME_BYTES = 256  # the saved registers and small buffers of kem.c


def _layout(scheme: str, shares: int) -> Layout:
    p, seed = SETS[scheme], 32 * shares
    buffers = [
        (seed + 64, ("keygen", "hash", "take", "mask")),
        (p.ek_bytes + p.ciphertext_bytes + 2 * seed + 32, ("encaps", "check_ek", "take", "mask", "unmask")),
        (p.ciphertext_bytes + seed, ("decaps", "unmask")),
        (p.dk_bytes, ("import", "check", "take")),
    ]
    key_bytes = 8 + shares * (512 * p.k + 32) + p.ek_bytes + 32
    return Layout(p, key_bytes, [(own + _FRAME_BYTES, called) for own, called in buffers])


KEM = Interface(
    kind="kem",
    sources={
        "keygen": "ml_kem_keygen",
        "encaps": "ml_kem_encaps",
        "decaps": "ml_kem_decaps",
        "import": "ml_kem_import",
        "check": "ml_kem_check",
        "check_ek": "_check_ek",
        "hash": "_hash_ek",
        "take": "_take",
        "mask": "_mask",
        "unmask": "_unmask",
    },
    main="decaps",
    layout=_layout,
    constants={"key_format": KEY_FORMAT, "invalid_key": INVALID_KEY},
)


def build_kem(options: Options, folder: Path) -> Bundle:
    """An earlier version wrote a build folder for each gadget, which DIR/NAME would go on to mean."""
    bundle = compile_bundle(KEM, options)
    changes, earlier = changes_to(folder, bundle.files), []
    for name in KEM.sources:
        with suppress(MaskcError):
            if Manifest.read(folder / name).entry.endswith(f"_{name}_gadget"):
                changes |= {f"{name}/{file}": None for file in changes_to(folder / name, {})}
                earlier.append(folder / name)
    write_together(folder, changes, "the build")
    for part in earlier:
        with suppress(OSError):  # it has files of the user's
            part.rmdir()
    return bundle
