"""One library with key generation, encapsulation, decapsulation and the import of a key."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import jinja2

from maskc.build.driver import built, contents, publish
from maskc.build.header import CORE_CHECK
from maskc.build.names import check_entry
from maskc.build.options import Options
from maskc.build.overwrite import changes_to
from maskc.build.sources import find_source
from maskc.files import scratch_folder
from maskc.firmware.link import join_libraries
from maskc.gadgets.schemes.kem_parameters import SETS, Parameters
from maskc.gadgets.schemes.sampling import LIMIT_REACHED
from maskc.language.parameters import complete
from maskc.manifest import Manifest
from maskc.output import write_together

KEY_FORMAT = 1
DEFAULT_PREFIX = "crypto_kem"
_FRAME_BYTES = 256  # the saved registers and small buffers of kem.c
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("maskc.kem", "."),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
    trim_blocks=True,
)


@dataclass(frozen=True)
class Bundle:
    parts: dict[str, Manifest]  # by their folders
    files: list[str]
    secret_key_bytes: int


def build_bundle(options: Options, folder: Path) -> Bundle:
    """Each gadget gets a build folder of its own, to verify and measure. Nothing is written until all is built."""
    prefix = check_entry(DEFAULT_PREFIX if options.entry is None else options.entry, "--prefix")
    parameters = complete(find_source("ml_kem_decaps").parameters, options.parameters)
    p, shares = SETS[parameters["scheme"]], options.order + 1
    wanted = {
        **{name: replace(options, source=f"ml_kem_{name}") for name in ("keygen", "encaps", "decaps")},
        "import": replace(options, source="ml_kem_import", parameters={"scheme": parameters["scheme"]}),
        "unmask": replace(options, source="ml_kem_unmask", parameters={}),
        "hash": replace(options, source="sha3", order=0, parameters={"in_bytes": p.ek_bytes}),
    }
    key_bytes = 8 + shares * (512 * p.k + 32) + p.ek_bytes + 32
    with ExitStack() as stack:
        parts = {
            name: stack.enter_context(built(replace(own, entry=f"{prefix}_{name}_gadget")))
            for name, own in wanted.items()
        }
        manifests = {name: manifest for name, (_, manifest) in parts.items()}
        values = {
            "prefix": prefix,
            "p": p,
            "shares": shares,
            "parameters": parameters,
            "parts": manifests,
            "portable": options.backend == "c",
            "core_check": CORE_CHECK,
            "key_format": KEY_FORMAT,
            "key_bytes": key_bytes,
            "limit_reached": LIMIT_REACHED,
            "stack_bytes": _stack_bytes(manifests, p, shares),
        }
        texts = {name: _TEMPLATES.get_template(f"{name}.jinja").render(values).encode() for name in ("api.h", "kem.c")}
        scratch = stack.enter_context(scratch_folder())
        write_together(scratch, texts, "the build")
        for name, (own, manifest) in parts.items():
            publish(own, manifest.files, scratch / name)
        libraries = [scratch / name / manifest.library for name, manifest in manifests.items()]
        texts[f"lib{prefix}.a"] = join_libraries(scratch / "kem.c", libraries)
        # Without removals: a single gadget that was built in the same folder stays.
        changes = {name: data for name, data in changes_to(folder, texts).items() if name in texts}
        for name, (own, manifest) in parts.items():
            part = changes_to(folder / name, contents(own, manifest.files))
            changes |= {f"{name}/{file}": data for file, data in part.items()}
        write_together(folder, changes, "the build")
    return Bundle(manifests, list(texts), key_bytes)


def _stack_bytes(parts: dict[str, Manifest], p: Parameters, shares: int) -> int | None:
    """The deepest gadget with the buffers that kem.c allocates for it. Unknown for C."""
    seed = 32 * shares
    buffers = {
        "keygen": seed,
        "encaps": p.ek_bytes + p.ciphertext_bytes + 2 * seed,
        "decaps": p.ciphertext_bytes + seed,
        "import": p.dk_bytes,
    }
    helpers = max(parts[name].stack_bytes or 0 for name in ("hash", "unmask"))
    deepest = max(own + max(parts[name].stack_bytes or 0, helpers) for name, own in buffers.items())
    return None if parts["decaps"].stack_bytes is None else deepest + _FRAME_BYTES
