"""The library of a scheme's gadgets, with the C that gives them the interface of pqm4 and PQClean."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import jinja2

from maskc.build.driver import contents
from maskc.build.header import CORE_CHECK, interrupts_text, masks_text
from maskc.build.library import add_glue, compiled_library, pack
from maskc.build.names import check_entry
from maskc.build.options import Options
from maskc.build.sources import find_source
from maskc.gadgets.schemes.sampling import LIMIT_REACHED
from maskc.language.parameters import complete
from maskc.library_manifest import Library
from maskc.manifest import Manifest

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("maskc.schemes", "."),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
    trim_blocks=True,
)


@dataclass(frozen=True)
class Layout:
    """What follows from the parameter set and the number of shares."""

    parameters: object  # the standard's
    key_bytes: int
    # For each group of C functions: the bytes that the C itself puts on the stack, and the entries that it calls.
    frames: Sequence[tuple[int, Sequence[str]]]


@dataclass(frozen=True)
class Interface:
    kind: str  # names the command, the templates and the functions
    sources: Mapping[str, str]  # the gadget of each entry
    main: str  # the entry that has every parameter
    layout: Callable[[str, int], Layout]  # takes the scheme and the number of shares
    constants: Mapping[str, object]  # for the templates


@dataclass(frozen=True)
class Bundle:
    library: Library
    secret_key_bytes: int
    files: dict[str, bytes]


def compile_bundle(interface: Interface, options: Options) -> Bundle:
    """`options.entry` is the prefix of the functions' names."""
    usual, glue = f"crypto_{interface.kind}", f"{interface.kind}.c"
    prefix = check_entry(usual if options.entry is None else options.entry, "--prefix")
    parameters = complete(find_source(interface.sources[interface.main]).parameters, options.parameters)
    layout = interface.layout(parameters["scheme"], options.order + 1)
    sources = [
        _options_for(source, f"{prefix}_{name}_gadget", options, parameters)
        for name, source in interface.sources.items()
    ]
    with compiled_library(f"{prefix}_gadgets", sources) as (scratch, library):
        parts = dict(zip(interface.sources, library.entries.values(), strict=True))
        library = replace(library, entries=parts, archive=f"lib{prefix}.a")
        # PQClean puts one namespace before both crypto_kem_keypair and CRYPTO_BYTES.
        namespace = prefix.removesuffix(usual) if prefix.endswith(usual) else None
        values = {
            **interface.constants,
            "prefix": prefix,
            "P": prefix.upper(),
            "namespace": namespace,
            "gadgets": library.name,
            "p": layout.parameters,
            "shares": options.order + 1,
            "parameters": parameters,
            "parts": parts,
            "portable": options.backend == "c",
            "core_check": CORE_CHECK,
            "masks": textwrap.wrap(masks_text(parts[interface.main]), 96),
            "interrupts": textwrap.wrap(interrupts_text(list(parts.values()), "its outputs zeroed"), 96),
            "masked_cycles": max(part.masked_cycles or 0 for part in parts.values()),
            "key_bytes": layout.key_bytes,
            "limit_reached": LIMIT_REACHED,
            "stack_bytes": _stack_bytes(parts, layout),
        }
        templates = {"api.h": f"{interface.kind}.h", "pqm4.c": "pqm4.c", glue: glue}
        texts = {name: _TEMPLATES.get_template(f"{own}.jinja").render(values) for name, own in templates.items()}
        pack(scratch, library := add_glue(scratch, library, glue, texts))
        return Bundle(library, layout.key_bytes, contents(scratch, library.files))


def _options_for(source: str, entry: str, options: Options, parameters: dict[str, Any]) -> Options:
    declared = find_source(source).parameters
    own = {key: value for key, value in parameters.items() if key in declared}
    return replace(options, source=source, entry=check_entry(entry, "--prefix"), parameters=own)


def _stack_bytes(parts: dict[str, Manifest], layout: Layout) -> int | None:
    """Of the deepest function. Unknown for C."""
    if any(part.stack_bytes is None for part in parts.values()):
        return None
    return max(own + (parts[name].stack_bytes or 0) for own, called in layout.frames for name in called)
