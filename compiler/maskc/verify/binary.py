"""The verdict on linked code, from its ELF, its manifest and a leakage model."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from maskc.binary.image import Image, UnknownInstructionError
from maskc.binary.lines import LineTable
from maskc.binary.linked import load
from maskc.build.driver import built
from maskc.build.options import Options
from maskc.contract import Linked
from maskc.errors import MaskcError
from maskc.firmware.boards import LAB_SEED
from maskc.leakage_model import install_model
from maskc.manifest import FILL, FIRMWARE, MODEL, Manifest
from maskc.programs import run_checker
from maskc.verify.contract import contract_of, decoded, listing_of
from maskc.verify.conversions import THEOREM
from maskc.verify.declassified import compare_declassified
from maskc.verify.limits import Limits
from maskc.verify.prover import Prover, Verdict, annotate
from maskc.verify.schema import BinaryProof
from maskc.verify.source import PATIENCE_SECONDS

_WORST_FIRST = ("leak", "undecided", "cited", "reduced", "proved")


def worst(*verdicts: str) -> str:
    return min(verdicts, key=_WORST_FIRST.index)


@dataclass(frozen=True)
class Origin:
    """What is known of where a build came from."""

    is_untouched: bool = False  # it was compiled just now, so it need not be compiled again to compare
    spreads_signs: bool = True  # a gadget of the source may have code that looks like the compiler's reductions
    narrow_widths: Sequence[int] = ()  # of the inputs of the source's built-in gadgets
    constants: Collection[int] = ()  # those that the source holds, as inputs worth trying


def check_binary(folder: Path, model: Path, prover: Prover, origin: Origin) -> Verdict:
    result = run_on(folder, model, prover, origin.narrow_widths)
    entry = result["entry"]
    _confirm_facts(entry, folder, origin)
    if entry["verdict"] == "cited":
        result["cited"] = {"theorem": THEOREM}
    parts = [result[part]["verdict"] for part in ("entry", "random_source") if part in result]
    return {"verdict": worst(*parts), "board": Manifest.read(folder).board, **result}


def check_timing(folder: Path, model: Path, limits: Limits, origin: Origin) -> Verdict:
    """Whether no branch depends on a secret, a mask or a shuffle, and no address on a secret but a table's index."""
    run: Verdict = run_on(folder, model, Prover("probing", limits), (), "only-timing")["entry"]
    run["from_source"] = [fact for fact in run["from_source"] if fact["kind"] == "declassifies"]
    _confirm_facts(run, folder, origin)
    return run


def run_on(linked: Linked, model: Path, prover: Prover, narrow_widths: Sequence[int], *options: str) -> Verdict:
    """What maskc-check says, with the instruction and the line of each address."""
    image, manifest = load(linked)
    listing = listing_of(image, manifest)
    contract: dict[str, Any] = contract_of(image, manifest) | {"narrow_widths": narrow_widths}
    with prover.folder() as scratch:
        name = install_model(model, scratch)
        (scratch / "contract").write_text(json.dumps(contract), encoding="utf-8")
        program = json.dumps(decoded(image, listing), default=vars)
        arguments = ["binary", "-", "contract", MODEL, *(f"--{option}" for option in (*options, *prover.options()))]
        result: Verdict = dict(run_checker(BinaryProof, arguments, scratch, program, str(image.path)))
    result["model"] = name
    for part, key in (("entry", "masked_cycles"), ("random_source", "masked_cycles_of_fill")):
        if part in result and contract[key] is not None:
            result[part]["masked_cycles"] = contract[key]
    if LAB_SEED in image.symbols:
        result["lab_only"] = True
    lines = LineTable(image)

    def locate(fields: Verdict) -> None:
        if address := fields.get("address"):
            fields |= {"instruction": None, "place": str(lines.at(address) or lines.function_at(address) or "")}
            try:
                fields["instruction"] = (listing.running.get(address) or image.instruction_at(address)).text
            except UnknownInstructionError as error:
                if fields is result["entry"].get("obstacle"):
                    fields["reason"] = error.message

    annotate(result, locate)
    return result


def _confirm_facts(run: Verdict, folder: Path, origin: Origin) -> None:
    """Makes `run` undecided if the facts that it could not derive may not be true of this build."""
    facts, doubt = run["from_source"], None
    if run["verdict"] == "leak" or not facts:
        return
    if origin.spreads_signs and any(fact["kind"] == "reduced" and not fact["builtin"] for fact in facts):
        doubt = "a gadget spells out a reduction, and its operands are not known to be below the modulus"
    elif origin.is_untouched or is_compilers_own(folder):
        return
    elif run["verdict"] == "undecided" or any(fact["kind"] != "declassifies" for fact in facts):
        doubt = "it differs from what the compiler writes, so nothing can be taken from the source; build it again"
    else:
        with built(Options.of(Manifest.read(folder))) as (original, _):
            found = run["edited_declassification"] = compare_declassified(folder, original, origin.constants)
        if found["verdict"] == "leak":
            doubt = f"what it declassifies at {found['place']} depends on the masks; build it again"
        doubt = found.get("reason", doubt)
    if doubt:
        run |= {"verdict": "undecided", "only_too_large": False, "reason": run.get("reason", doubt)}


def is_compilers_own(folder: Path) -> bool:
    try:
        manifest = Manifest.read(folder)
        with built(Options.of(manifest)) as (again, own):
            return checked_parts(again, [own]) == checked_parts(folder, [manifest])
    except MaskcError:
        return False


def checked_parts(build: Path, entries: Sequence[Manifest]) -> object:
    """The hints and the arguments count too, since the check reads them."""
    image = Image.read(build / FIRMWARE)
    entry_points = [image.address_of(name) for name in (*(own.entry for own in entries), FILL)]
    return image.segments, entry_points, image.hints, [own.arguments for own in entries]


def check_binary_or_smaller(
    folder: Path, model: Path, prover: Prover, origin: Origin, smaller: dict[str, Any]
) -> Verdict:
    """`smaller` are the parameters of the gadget's reduced size, if it has one.

    That size stands in only if this build has no transition outside a domain, and is the compiler's own
    output, so that its domains are those of the same source.
    """
    verdict = check_binary(folder, model, replace(prover, patience=PATIENCE_SECONDS) if smaller else prover, origin)
    if not smaller or verdict["verdict"] != "undecided" or not verdict["entry"]["only_too_large"]:
        return verdict
    if not (origin.is_untouched or is_compilers_own(folder)):
        verdict["entry"]["reason"] = (
            "it differs from what the compiler writes, so no smaller build can stand for it; build it again"
        )
        return verdict
    manifest = Manifest.read(folder)
    with built(replace(Options.of(manifest), parameters=manifest.parameters | smaller)) as (small, _):
        reduced = check_binary(small, model, prover, replace(origin, is_untouched=True))
    return reduced | {"verdict": worst(reduced["verdict"], "reduced"), "reduced_size": smaller}
