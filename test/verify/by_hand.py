"""Assembly that is written or edited by hand, and what the check of the binary says of it."""

from maskc.firmware.link import build_library, link_firmware
from maskc.leakage_model import resolve_model
from maskc.manifest import FIRMWARE, Argument, Manifest
from maskc.verify.binary import Origin, check_binary
from maskc.verify.limits import Limits
from maskc.verify.prover import Prover

M4 = resolve_model("m4")
UNKNOWN_ORIGIN = Origin()
# As if the compiler had written the fault, so that it is not enough to see that the code was edited.
TRUSTED = Origin(is_untouched=True, spreads_signs=False)
_MACRO = """
.macro hint kind, reg, number
9999:
.pushsection .maskc.hints,"",%progbits
.4byte 9999b
.byte \\kind, \\reg
.2byte \\number
.popsection
.endm
"""


def relink(folder, manifest):
    build_library(folder, manifest)
    link_firmware(folder, manifest, manifest.board, folder / FIRMWARE)


def check(folder, property_="probing", model=M4, origin=UNKNOWN_ORIGIN, seconds=60):
    return check_binary(folder, model, Prover(property_, Limits(seconds)), origin)


def edit(built, change):
    """Relinks a build with `change` applied to the text of its assembly."""
    code = built.folder / built.manifest.code
    changed = change(code.read_text())
    assert changed != code.read_text()
    code.write_text(changed)
    relink(built.folder, built.manifest)


def written_by_hand(folder, body, order=1, count=1, origin=UNKNOWN_ORIGIN, property_="probing", seconds=60):
    link_by_hand(folder, body, order, count)
    return check(folder, property_, origin=origin, seconds=seconds)["entry"]


def link_by_hand(folder, body, order=1, count=1, publics=0):
    """`body` has the rows of y at r0 and of x at r1, zero in r7, a word of zero at sp, and clean state.

    With `publics`, it has that many public words at r4.
    """
    shape = {"encoding": "boolean", "bits": 32, "shares": order + 1, "count": count}
    shape |= {"element_bytes": 4, "stride_bytes": 4 * count}
    arguments = (Argument(name="y", direction="out", **shape), Argument(name="x", direction="in", **shape))
    if publics:
        shape |= {"encoding": "public", "shares": 1, "count": publics, "stride_bytes": 4 * publics}
        arguments += (Argument(name="p", direction="in", **shape),)
    manifest = Manifest(entry="f", order=order, arguments=arguments)
    clear = "and.w r2, r7, r7, lsl #1; mov.w r3, #0; mov.w r12, #0; mla r7, r7, r7, r7; str r7, [sp]; ldr r7, [sp]"
    lines = f"push {{r4, r7}}; sub sp, #32; mov.w r7, #0; {'mov.w r4, r2; ' * bool(publics)}"
    lines += f"{clear}; {body}; {clear}; add sp, #32; pop {{r4, r7}}"
    lines = lines.replace("CLEAR", clear).replace("; ", "\n")
    (folder / "f.S").write_text(
        f".syntax unified\n.thumb{_MACRO}.global f\n.type f, %function\nf:\n{lines}\nmovs r0, #0\nbx lr\n"
    )
    manifest.write(folder)
    relink(folder, manifest)


def states_in(entry):
    probes = [probe for part in entry["parts"] for probe in part.get("witness", {}).get("probes", [])]
    return {meeting["state"] for meeting in [*entry["findings"], *(p["meeting"] for p in probes if "meeting" in p)]}
