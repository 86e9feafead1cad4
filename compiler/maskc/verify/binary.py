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
from maskc.verify.declassified import compare_builds
from maskc.verify.limits import Limits
from maskc.verify.prover import Prover, Verdict, annotate
from maskc.verify.schema import BinaryProof

_WORST_FIRST = ("leak", "undecided", "hiding", "proved")
_TESTS = {"declassifies": "edited_declassification", "converts": "edited_conversion"}


def worst(*verdicts: str) -> str:
    return min(verdicts, key=_WORST_FIRST.index)


@dataclass(frozen=True)
class Origin:
    """What is known of where a build came from."""

    is_untouched: bool = False  # it was compiled just now, so it need not be compiled again to compare
    narrow_widths: Sequence[int] = ()  # of the inputs of the source's built-in gadgets
    assumed_moduli: Collection[int] = ()  # those that the source takes a converted value to be below
    constants: Collection[int] = ()  # those that the source holds, as inputs worth trying


def check_binary(folder: Path, model: Path, prover: Prover, origin: Origin) -> Verdict:
    result = run_on(folder, model, prover, origin.narrow_widths)
    entry = result["entry"]
    _confirm_facts(entry, folder, origin)
    parts = [result[part]["verdict"] for part in ("entry", "random_source") if part in result]
    return {"verdict": worst(*parts), "board": Manifest.read(folder).board, **result}


def check_timing(folder: Path, model: Path, limits: Limits, origin: Origin) -> Verdict:
    """Whether no branch depends on a secret, a mask or a shuffle, and no address on a secret but a table's index."""
    run: Verdict = run_on(folder, model, Prover("probing", limits), (), "only-timing")["entry"]
    _confirm_facts(run, folder, origin)
    return run


def run_on(linked: Linked, model: Path, prover: Prover, narrow_widths: Sequence[int], *options: str) -> Verdict:
    """What maskc-check says, with the instruction and the line of each address."""
    image, manifest = load(linked)
    size = sum(len(segment.data) for segment in image.segments if not segment.writable)
    listing, prover = listing_of(image, manifest), replace(prover, limits=prover.limits.for_code(size))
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
    """Makes `run` undecided unless what it assumes is what the source assumes. For edited code, that is tested."""
    facts, doubt = run["from_source"], None
    if run["verdict"] in ("leak", "undecided") or not facts:
        return
    moduli = {fact["modulus"] for fact in facts if fact["kind"] == "converts"}
    if unknown := moduli.difference(origin.assumed_moduli):
        doubt = f"it converts a value that is not known to be below {min(unknown)}"
    elif not (origin.is_untouched or is_compilers_own(folder)):
        with built(Options.of(Manifest.read(folder))) as (original, _):
            found = compare_builds(folder, original, origin.constants, with_results=bool(moduli))
        run |= {_TESTS[fact["kind"]]: found for fact in facts}
        if found["verdict"] == "leak":
            doubt = f"what it declassifies at {found['place']} depends on the masks; build it again"
        doubt = found.get("reason", doubt)
    if doubt:
        run |= {"verdict": "undecided", "reason": run.get("reason", doubt)}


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
