"""The C that fits a harness to one gadget. It implements runtime/harness/gadget.h."""

from __future__ import annotations

import hashlib

from maskc.firmware.protocol import DIRECTIONS
from maskc.manifest import Manifest

_IDENTITY_BYTES = 8


def identity_of(library: bytes, manifest: Manifest) -> bytes:
    """Tells a host whether a board runs this code, with arguments of these sizes."""
    layout = ",".join(
        f"{argument.direction} {argument.count_from or argument.size_bytes}" for argument in manifest.arguments
    )
    return hashlib.sha256(library + layout.encode()).digest()[:_IDENTITY_BYTES]


def glue(manifest: Manifest) -> str:
    """For a harness that finds room for the arguments at run time."""
    return _call(manifest) + f"struct maskc_argument maskc_arguments[{max(len(manifest.arguments), 1)}];\n"


def glue_with_buffers(manifest: Manifest, library: bytes) -> str:
    """An array of run-time length has none, and is placed in the free RAM."""
    buffers, rows, placed = [], [], []
    positions = {argument.name: index for index, argument in enumerate(manifest.arguments)}
    for index, argument in enumerate(manifest.arguments):
        if argument.count_from:
            rows.append(f"{{0, 0, {DIRECTIONS[argument.direction]}}}")
            length = f"maskc_buffer_{positions[argument.count_from]}[0]"
            layout = f"{length}, {argument.element_bytes}, {argument.shares}"
            placed.append(f"maskc_place(&maskc_arguments[{index}], {layout}, &used)")
            continue
        buffers.append(f"uint32_t maskc_buffer_{index}[{argument.size_bytes // 4}];\n")
        rows.append(f"{{(uint8_t *)maskc_buffer_{index}, {argument.size_bytes}, {DIRECTIONS[argument.direction]}}}")
    placing = f"uint32_t used = 0; return {' && '.join(placed)};" if placed else "return true;"
    return (
        f"{_call(manifest)}{''.join(buffers)}"
        f"struct maskc_argument maskc_arguments[] = {{{', '.join(rows) or '{0}'}}};\n"
        f"const uint8_t maskc_identity[] = {{{', '.join(map(str, identity_of(library, manifest)))}}};\n"
        f"bool maskc_place_arguments(void) {{ {placing} }}\n"
    )


def _call(manifest: Manifest) -> str:
    """The assembler name keeps the entry apart from every name of C."""
    count = len(manifest.arguments)
    parameters = ", ".join(["void *"] * count) or "void"
    arguments = ", ".join(f"maskc_arguments[{index}].bytes" for index in range(count))
    return (
        '#include "gadget.h"\n'
        f'int maskc_gadget({parameters}) __asm__("{manifest.entry}");\n'
        f"const uint32_t maskc_argument_count = {count};\n"
        f"int maskc_call_gadget(void) {{ return maskc_gadget({arguments}); }}\n"
    )
