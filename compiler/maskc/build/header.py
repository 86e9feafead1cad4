"""ENTRY.h: how to call a gadget, and what it does and does not guarantee."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from maskc.build.names import parameter_names
from maskc.build.structs import pointer_to, struct_declarations
from maskc.leakage_model import UNHARDENED
from maskc.lengths import largest_lengths
from maskc.manifest import Argument, Manifest

_CONTRACT = (
    "Each argument points to one row for each share. Boolean shares XOR to the value, and arithmetic shares add up to "
    "it. The bits above a Boolean share or a share mod 2^k are ignored, and are zero in each share that is written. A "
    "share of any other modulus must be below it.",
    "Each argument must be aligned to {alignment}. Arguments must not overlap, but for two inputs of which one is "
    "public. A call that breaks either rule returns -5, with nothing touched.",
    "Returns 0 on success, and -4 if an index would leave its array or a loop's bound is 2^30 or more. If "
    "maskc_rng_fill fails, or a require() of the source, returns that status, even if it is -4 or -5. After any of "
    "these failures, every output that is not kept is zero.",
)
_LENGTHS = (
    "Where an argument gives the length, the rows follow each other, each padded to whole words. Public bytes of such "
    "a length need no alignment and no padding. An empty array overlaps nothing, and may be NULL. A length above its "
    "_MAX, or an array that would pass the end of the address space, returns -5 with nothing touched."
)
_INSECURE = (
    "INSECURE: maskc refused this source, and it was built with --allow-insecure. Do not use it to protect a secret. "
    "manifest.json gives the reason."
)
_HIDING = (
    "It uses {}. That only hides: it makes an attack on one trace harder, and gives no probing security. It assumes "
    "that the time of a load or a store does not depend on its address."
)
_MASKS = {
    "fill": "Every mask is a word from maskc_rng_fill.",
    "chacha8": "Masks come from ChaCha8, which each call seeds with 16 words from maskc_rng_fill. No probing proof "
    "covers that generator. A call that needs about 2^32 masks or more fails with 1.",
    "inline": "It reads masks from the generator at {generator.data:#x} itself, and returns 1 after an error or too "
    "long a wait. maskc_rng_fill must start that generator, and test it when asked for no words, as the board's does. "
    "No DMA transfer or NMI may read the generator during the call.",
}
# A linker would take the library for any core, and the call would fault. A host may still read the header's sizes.
CORE_CHECK = """\
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M' && !defined(__ARM_FEATURE_DSP)
#error "maskc wrote this for a Cortex-M with the DSP extension, such as the M4; for another core, use --backend c"
#endif

"""


def _guarantee(manifest: Manifest) -> str:
    if manifest.backend == "c":
        return (
            "This is portable C. It carries NO GUARANTEE about transitions: the C compiler chooses the registers and "
            "the spills, so two shares may overwrite each other, or stay behind on the stack. No proof covers the "
            "binary, and only the C compiler knows the size of the stack. The source does not branch on a secret or "
            "divide, but a compiler may add a branch, a multiplier may finish early, and a cache may reveal the index "
            "of a table. Each argument must be an array of its type, in the target's byte order."
        )
    if manifest.harden == UNHARDENED:
        return "NOT HARDENED: shares overwrite each other in registers and latches, which can halve the order."
    return (
        f"Hardened against the transitions of the leakage model '{manifest.harden}', which nobody has measured. "
        "It assumes that r4 to r11 hold no share when the call starts."
    )


def interrupts_text(manifests: Sequence[Manifest], refusal: str = "nothing touched") -> str:
    """For functions that were built with the same options."""
    if manifests[0].interrupts == "allowed":
        text = "It does not mask interrupts, and assumes that no interrupt is taken during the call."
    else:
        cycles = max(own.masked_cycles or 0 for own in manifests)
        text = (
            f"Interrupts are masked while a secret is in the core, for at most {cycles} simulated cycles at a time. "
            "PRIMASK is as the caller had it on return, and in maskc_rng_fill, which must protect its own words. "
            f"An unprivileged caller cannot mask them, and gets -6 with {refusal}. An NMI or a fault can still "
            "store two shares one after the other, and DMA can read them."
        )
    r9 = " r9 is used like any other register, so an interrupt handler cannot rely on it as its static base."
    return text + r9 * (manifests[0].backend == "m4")


def masks_text(manifest: Manifest) -> str:
    return _MASKS[manifest.rng].format(generator=manifest.generator)


def _assumptions(manifest: Manifest) -> list[str]:
    """One line each, however long, so that a search finds it."""
    lines = [f"  - {' '.join(sentence.split()).removesuffix('.')}." for sentence in manifest.assumes]
    return ["\n".join(["It assumes, and does not check, that:", *lines])] if lines else []


def _in_comment(line: str) -> str:
    """The user's words must not end the comment, seem to start another, or form a trigraph."""
    printable = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)
    return " * " + re.sub(r"\*(?=/)|/(?=\*)|\?(?=\?)", r"\g<0> ", printable)


def _describe(name: str, argument: Argument, names: Mapping[str, str]) -> str:
    values = {
        "boolean": f"Boolean shares of {argument.bits} bits",
        "arithmetic": f"arithmetic shares mod {argument.modulus}",
        "public": "public values",
    }[argument.encoding]
    layout = f"{argument.shares} x {argument.count}, rows {argument.stride_bytes} bytes apart"
    if argument.count_from:
        layout = f"{argument.shares} x *{names[argument.count_from]}"
    return f"  {name} ({argument.direction}{', kept' if argument.kept else ''}): {values}; {layout}"


def _stride_at_run_time(argument: Argument) -> str:
    spare = 0 if argument.encoding == "public" else max(4 // argument.element_bytes - 1, 0)
    return f"(((length) + {spare}) / {spare + 1} * {spare + 1})" if spare else "(length)"


def _arguments(manifest: Manifest) -> dict[str, Argument]:
    """By their names in C."""
    return dict(zip(parameter_names([a.name for a in manifest.arguments]), manifest.arguments, strict=True))


def _paragraphs(manifest: Manifest, alike: Sequence[Manifest]) -> list[str]:
    """`alike` are the entries that treat interrupts as this one does. One bound is stated for them all."""
    arguments = _arguments(manifest)
    contract = [text.format(alignment="its type" if manifest.backend == "c" else "4 bytes") for text in _CONTRACT]
    names, largest = {argument.name: name for name, argument in arguments.items()}, largest_lengths(manifest)
    contract[2:2] = [_LENGTHS] * bool(largest)
    hiding = [_HIDING.format(" and ".join(manifest.hiding))] if manifest.hiding else []
    prose = (*contract, _guarantee(manifest), masks_text(manifest), interrupts_text(alike), *hiding)
    return [
        f"{manifest.entry}, masked at order {manifest.order}. Written by maskc.",
        *([textwrap.fill(_INSECURE, 96)] if manifest.insecure else []),
        "\n".join(_describe(*pair, names) for pair in arguments.items()),
        *_assumptions(manifest),
        *(textwrap.fill(text, 96) for text in prose),
    ]


def _comment(paragraphs: Iterable[str]) -> str:
    lines = (_in_comment(line).rstrip() for line in "\n\n".join(paragraphs).split("\n"))
    return "\n".join(["/*", *lines, " */"])


def _declarations(manifest: Manifest) -> str:
    entry, prefix, arguments = manifest.entry, manifest.entry.upper(), _arguments(manifest)
    names, largest = {argument.name: name for name, argument in arguments.items()}, largest_lengths(manifest)
    sizes: dict[str, int | str] = {"SHARES": manifest.order + 1}
    if manifest.insecure:
        sizes["INSECURE"] = 1
    if manifest.stack_bytes is not None:
        sizes["STACK_BYTES"] = manifest.stack_bytes
    if manifest.masked_cycles is not None:
        sizes["MASKED_CYCLES"] = manifest.masked_cycles
    for name, argument in arguments.items():
        if argument.count_from:
            sizes[f"{name}_STRIDE(length)"] = _stride_at_run_time(argument)
            continue
        sizes |= {f"{name}_COUNT": argument.count, f"{name}_STRIDE": argument.stride_bytes // argument.element_bytes}
    sizes |= {f"{names[name]}_MAX": length for name, length in largest.items()}
    defines = "\n".join(f"#define {prefix}_{name} {value}" for name, value in sizes.items())
    parameters = ", ".join(pointer_to(argument, name) for name, argument in arguments.items())
    return f"""\
/* Share i of element j of argument a is a[i * {prefix}_a_STRIDE + j]. */
{defines}

int {entry}({parameters});{struct_declarations(entry, arguments)}"""


def _file(name: str, backend: str, comment: str, declarations: str) -> str:
    return f"""\
{comment}
#ifndef MASKC_{name}_H
#define MASKC_{name}_H

#include <stddef.h>
#include <stdint.h>

{CORE_CHECK * (backend == "m4")}#ifdef __cplusplus
extern "C" {{
#endif

{declarations}

/* The source of random words, which the firmware supplies. Returns 0 on success. */
int maskc_rng_fill(uint32_t *words, size_t count);

#ifdef __cplusplus
}}
#endif

#endif
"""


def header_text(manifest: Manifest) -> str:
    return _file(manifest.entry, manifest.backend, _comment(_paragraphs(manifest, [manifest])), _declarations(manifest))


def library_header_text(name: str, entries: Sequence[Manifest]) -> str:
    """What holds for every entry is said once, at the top."""
    own = [_paragraphs(one, [other for other in entries if other.interrupts == one.interrupts]) for one in entries]
    # An indented paragraph describes arguments.
    common = [text for text in own[0][1:] if all(text in others for others in own) and not text.startswith(" ")]
    parts = []
    for manifest, (_, *paragraphs) in zip(entries, own, strict=True):
        title = f"{manifest.entry}, masked at order {manifest.order}."
        parts.append(
            f"{_comment([title, *(text for text in paragraphs if text not in common)])}\n{_declarations(manifest)}"
        )
    opening = f"{name}, a library. Written by maskc. This comment holds for each of its functions."
    return _file(name, entries[0].backend, _comment([opening, *common]), "\n\n".join(parts))
