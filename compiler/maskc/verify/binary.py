"""The verdict on linked code, from its ELF, its manifest and a leakage model."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from maskc.binary.hints import read_hints
from maskc.binary.image import FILL, Image, UnknownInstructionError
from maskc.binary.lines import LineTable
from maskc.build.driver import built
from maskc.build.options import Options
from maskc.errors import MaskcError
from maskc.leakage_model import install_model
from maskc.manifest import FIRMWARE, MODEL, Manifest
from maskc.programs import run_checker
from maskc.verify.contract import contract_of, decoded
from maskc.verify.conversions import THEOREM
from maskc.verify.limits import Limits
from maskc.verify.prover import Verdict, annotate, prover_folder, prover_options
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


UNKNOWN_ORIGIN = Origin()


def check_binary(
    folder: Path,
    model: Path,
    property_: str,
    limits: Limits,
    cache: Path | None,
    patience: float | None = None,
    origin: Origin = UNKNOWN_ORIGIN,
) -> Verdict:
    result = _run_checker(folder, model, prover_options(property_, limits, patience, cache), cache, origin)
    entry = result["entry"]
    if entry["verdict"] != "leak" and (doubt := _doubt(entry["from_source"], folder, origin)):
        entry |= {"verdict": "undecided", "only_too_large": False, "reason": entry.get("reason", doubt)}
    if entry["verdict"] == "cited":
        result["cited"] = {"theorem": THEOREM}
    parts = [result[part]["verdict"] for part in ("entry", "random_source") if part in result]
    return {"verdict": worst(*parts), "board": Manifest.read(folder).board, **result}


def check_timing(folder: Path, model: Path, limits: Limits, origin: Origin) -> Verdict:
    """Whether no branch depends on a secret, a mask or a shuffle, and no address on a secret but a table's index."""
    options = ["only-timing", *prover_options("probing", limits, None, None)]
    run: Verdict = _run_checker(folder, model, options, None, UNKNOWN_ORIGIN)["entry"]
    run["from_source"] = [fact for fact in run["from_source"] if fact["kind"] == "declassifies"]
    if run["verdict"] != "leak" and (doubt := _doubt(run["from_source"], folder, origin)):
        run |= {"verdict": "undecided", "reason": run.get("reason", doubt)}
    return run


def _run_checker(folder: Path, model: Path, options: list[str], cache: Path | None, origin: Origin) -> Verdict:
    manifest, image = Manifest.read(folder), Image.read(folder / FIRMWARE)
    contract: dict[str, Any] = contract_of(image, manifest) | {"narrow_widths": origin.narrow_widths}
    with prover_folder(cache) as scratch:
        install_model(model, scratch)
        (scratch / "contract").write_text(json.dumps(contract), encoding="utf-8")
        program = json.dumps(decoded(image, [contract["entry"], contract["fill"]]), default=vars)
        arguments = ["binary", "-", "contract", MODEL, *(f"--{option}" for option in options)]
        result: Verdict = dict(run_checker(BinaryProof, arguments, scratch, program, str(folder)))
    lines = LineTable(image)

    def locate(fields: Verdict) -> None:
        if address := fields.get("address"):
            fields |= {"instruction": None, "place": str(lines.at(address) or lines.function_at(address) or "")}
            try:
                fields["instruction"] = image.instruction_at(address).text
            except UnknownInstructionError as error:
                if fields is result["entry"].get("obstacle"):
                    fields["reason"] = error.message

    annotate(result, locate)
    return result


def _doubt(facts: list[dict[str, Any]], folder: Path, origin: Origin) -> str | None:
    """Why the facts that the check took from the source may not be true of this build."""
    if origin.spreads_signs and any(fact["kind"] == "reduced" and not fact["builtin"] for fact in facts):
        return "a gadget spells out a reduction, and its operands are not known to be below the modulus"
    if facts and not (origin.is_untouched or is_compilers_own(folder)):
        return "it differs from what the compiler writes, so nothing can be taken from the source; build it again"
    return None


def is_compilers_own(folder: Path) -> bool:
    """The hints and the arguments count too, since the check reads them."""

    def essence(build: Path) -> object:
        image, manifest = Image.read(build / FIRMWARE), Manifest.read(build)
        entry_points = [image.address_of(name) for name in (manifest.entry, FILL)]
        return image.segments, entry_points, read_hints(image), manifest.arguments

    try:
        manifest = Manifest.read(folder)
        with built(Options.of(manifest)) as (again, _):
            return essence(again) == essence(folder)
    except MaskcError:
        return False


def check_binary_or_smaller(
    folder: Path,
    model: Path,
    property_: str,
    limits: Limits,
    cache: Path | None,
    smaller: dict[str, Any],
    origin: Origin = UNKNOWN_ORIGIN,
) -> Verdict:
    """`smaller` are the parameters of the gadget's reduced size, if it has one.

    That size stands in only if nothing in this build meets outside a domain, and this build is the compiler's own
    output, so that its domains are those of the same source.
    """
    verdict = check_binary(folder, model, property_, limits, cache, PATIENCE_SECONDS if smaller else None, origin)
    if not smaller or verdict["verdict"] != "undecided" or not verdict["entry"]["only_too_large"]:
        return verdict
    if not (origin.is_untouched or is_compilers_own(folder)):
        verdict["entry"]["reason"] = (
            "it differs from what the compiler writes, so no smaller build can stand for it; build it again"
        )
        return verdict
    manifest = Manifest.read(folder)
    with built(replace(Options.of(manifest), parameters=manifest.parameters | smaller)) as (small, _):
        reduced = check_binary(small, model, property_, limits, cache, origin=replace(origin, is_untouched=True))
    return reduced | {"verdict": worst(reduced["verdict"], "reduced"), "reduced_size": smaller}
