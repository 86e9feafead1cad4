"""ENTRY.h: how to call a gadget, and what it does and does not guarantee."""

from __future__ import annotations

import textwrap

from maskc.driver.models import UNHARDENED
from maskc.driver.names import parameter_names
from maskc.manifest import Argument, Manifest

_CONTRACT = (
    "Each argument points to one row for each share, and must be aligned to 4 bytes. Arguments must not overlap. "
    "Boolean shares XOR to the value, and their unused high bits must be zero. Arithmetic shares are below the modulus "
    "and add up to the value.",
    "Returns 0 on success. If maskc_rng_fill fails, or a require() of the source, returns that status, with every "
    "output zeroed that is not kept.",
)


_INSECURE = (
    "INSECURE: maskc refused this source, and it was built with --allow-insecure. Do not use it to protect a secret. "
    "manifest.json gives the reason."
)


def _guarantee(manifest: Manifest) -> str:
    if manifest.backend == "c":
        return (
            "This is portable C. It carries NO GUARANTEE about transitions: the C compiler chooses the registers and "
            "the spills, so two shares may overwrite each other, or stay behind on the stack. No proof covers the "
            "binary, and only the C compiler knows the size of the stack. The source does not branch on a secret or "
            "divide, but a compiler may add a branch, a multiplier may finish early, and a cache may reveal the index "
            "of a table. Each argument must be an array of its type, in the target's byte order and alignment."
        )
    if manifest.harden == UNHARDENED:
        return "NOT HARDENED: shares overwrite each other in registers and latches, which can halve the order."
    return (
        f"Hardened against the transitions of the leakage model '{manifest.harden}', which nobody has measured. "
        "It assumes that no interrupt is taken during the call, and that r4 to r11 hold no share when it starts."
    )


def _hiding(manifest: Manifest) -> list[str]:
    text = (
        f"It uses {' and '.join(manifest.hiding)}. That only hides: it makes an attack on one trace harder, and gives "
        "no probing security. It assumes that the time of a load or a store does not depend on its address."
    )
    return [text] if manifest.hiding else []


def _describe(name: str, argument: Argument) -> str:
    values = {
        "boolean": f"Boolean shares of {argument.bits} bits",
        "arithmetic": f"arithmetic shares mod {argument.modulus}",
        "public": "public values",
    }[argument.encoding]
    layout = f"{argument.shares} x {argument.count}, rows {argument.stride_bytes} bytes apart"
    return f"  {name} ({argument.direction}{', kept' if argument.kept else ''}): {values}; {layout}"


def header_text(manifest: Manifest) -> str:
    entry, prefix = manifest.entry, manifest.entry.upper()
    arguments = dict(zip(parameter_names([a.name for a in manifest.arguments]), manifest.arguments, strict=True))
    paragraphs = [
        f"{entry}, masked at order {manifest.order}. Written by maskc.",
        *([textwrap.fill(_INSECURE, 96)] if manifest.insecure else []),
        "\n".join(_describe(*pair) for pair in arguments.items()),
        *(textwrap.fill(text, 96) for text in (*_CONTRACT, _guarantee(manifest), *_hiding(manifest))),
    ]
    comment = "\n".join(f" * {line}".rstrip() for line in "\n\n".join(paragraphs).splitlines())
    sizes = {"SHARES": manifest.order + 1}
    if manifest.insecure:
        sizes["INSECURE"] = 1
    if manifest.stack_bytes is not None:
        sizes["STACK_BYTES"] = manifest.stack_bytes
    for name, argument in arguments.items():
        sizes |= {f"{name}_COUNT": argument.count, f"{name}_STRIDE": argument.stride_bytes // argument.element_bytes}
    defines = "\n".join(f"#define {prefix}_{name} {value}" for name, value in sizes.items())
    parameters = ", ".join(
        f"{'const ' * (a.direction == 'in')}uint{8 * a.element_bytes}_t *{name}" for name, a in arguments.items()
    )
    return f"""\
/*
{comment}
 */
#ifndef MASKC_{entry}_H
#define MASKC_{entry}_H

#include <stddef.h>
#include <stdint.h>

/* Share i of element j of argument a is a[i * {prefix}_a_STRIDE + j]. */
{defines}

#ifdef __cplusplus
extern "C" {{
#endif

int {entry}({parameters});

/* The only source of masks, which the firmware supplies. Returns 0 on success. */
int maskc_rng_fill(uint32_t *words, size_t count);

#ifdef __cplusplus
}}
#endif

#endif
"""
