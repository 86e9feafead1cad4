"""The library of ML-KEM's gadgets, with the C that gives them the interface of pqm4 and PQClean."""

from __future__ import annotations

import textwrap
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jinja2

from maskc.build.driver import contents
from maskc.build.header import CORE_CHECK, interrupts_text, masks_text
from maskc.build.library import add_glue, compiled_library, pack
from maskc.build.names import check_entry
from maskc.build.options import Options
from maskc.build.overwrite import changes_to
from maskc.build.sources import find_source
from maskc.errors import MaskcError
from maskc.gadgets.schemes.kem_parameters import INVALID_KEY, SETS, Parameters
from maskc.gadgets.schemes.sampling import LIMIT_REACHED
from maskc.language.parameters import complete
from maskc.library_manifest import Library
from maskc.manifest import Manifest
from maskc.output import write_together

KEY_FORMAT = 1
DEFAULT_PREFIX = "crypto_kem"
_GLUE = "kem.c"
_SOURCES = {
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
}
_FRAME_BYTES = 256  # the saved registers and small buffers of kem.c
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("maskc.kem", "."),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
    trim_blocks=True,
)


@dataclass(frozen=True)
class Bundle:
    library: Library
    secret_key_bytes: int


def build_bundle(options: Options, folder: Path) -> Bundle:
    """Nothing is written until all is built."""
    prefix = check_entry(DEFAULT_PREFIX if options.entry is None else options.entry, "--prefix")
    parameters = complete(find_source("ml_kem_decaps").parameters, options.parameters)
    p, shares = SETS[parameters["scheme"]], options.order + 1
    key_bytes = 8 + shares * (512 * p.k + 32) + p.ek_bytes + 32
    sources = [_options_for(name, prefix, options, parameters) for name in _SOURCES]
    with compiled_library(f"{prefix}_gadgets", sources) as (scratch, library):
        parts = dict(zip(_SOURCES, library.entries.values(), strict=True))
        library = replace(library, entries=parts, archive=f"lib{prefix}.a")
        values = {
            "prefix": prefix,
            "size_prefixes": _size_prefixes(prefix),
            "gadgets": library.name,
            "p": p,
            "shares": shares,
            "parameters": parameters,
            "parts": parts,
            "portable": options.backend == "c",
            "core_check": CORE_CHECK,
            "masks": textwrap.wrap(masks_text(parts["decaps"]), 96),
            "interrupts": textwrap.wrap(interrupts_text(list(parts.values()), "its outputs zeroed"), 96),
            "masked_cycles": max(part.masked_cycles or 0 for part in parts.values()),
            "key_format": KEY_FORMAT,
            "key_bytes": key_bytes,
            "limit_reached": LIMIT_REACHED,
            "invalid_key": INVALID_KEY,
            "stack_bytes": _stack_bytes(parts, p, shares),
        }
        texts = {name: _TEMPLATES.get_template(f"{name}.jinja").render(values) for name in ("api.h", "pqm4.c", _GLUE)}
        pack(scratch, library := add_glue(scratch, library, _GLUE, texts))
        _publish(contents(scratch, library.files), folder)
    return Bundle(library, key_bytes)


def _options_for(name: str, prefix: str, options: Options, parameters: dict[str, Any]) -> Options:
    declared = find_source(_SOURCES[name]).parameters
    own = {key: value for key, value in parameters.items() if key in declared}
    return replace(
        options, source=_SOURCES[name], entry=check_entry(f"{prefix}_{name}_gadget", "--prefix"), parameters=own
    )


def _size_prefixes(prefix: str) -> list[str]:
    """PQClean puts one namespace before both crypto_kem_keypair and CRYPTO_BYTES."""
    namespaced = [f"{prefix.removesuffix(DEFAULT_PREFIX)}CRYPTO"] * prefix.endswith(DEFAULT_PREFIX)
    return namespaced + [prefix.upper()] * (prefix != DEFAULT_PREFIX)


def _stack_bytes(parts: dict[str, Manifest], p: Parameters, shares: int) -> int | None:
    """The deepest function, with the buffers that kem.c allocates for it. Unknown for C."""
    seed = 32 * shares
    functions = [
        (seed + 64, ("keygen", "hash", "take", "mask")),
        (p.ek_bytes + p.ciphertext_bytes + 2 * seed + 32, ("encaps", "check_ek", "take", "mask", "unmask")),
        (p.ciphertext_bytes + seed, ("decaps", "unmask")),
        (p.dk_bytes, ("import", "check", "take")),
    ]
    deepest = max(buffers + (parts[name].stack_bytes or 0) for buffers, called in functions for name in called)
    return None if parts["decaps"].stack_bytes is None else deepest + _FRAME_BYTES


def _publish(files: dict[str, bytes], folder: Path) -> None:
    """An earlier version wrote a build folder for each gadget, which DIR/NAME would go on to mean."""
    changes, earlier = changes_to(folder, files), []
    for name in _SOURCES:
        with suppress(MaskcError):
            if Manifest.read(folder / name).entry.endswith(f"_{name}_gadget"):
                changes |= {f"{name}/{file}": None for file in changes_to(folder / name, {})}
                earlier.append(folder / name)
    write_together(folder, changes, "the build")
    for part in earlier:
        with suppress(OSError):  # it has files of the user's
            part.rmdir()
