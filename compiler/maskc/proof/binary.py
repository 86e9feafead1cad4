"""The verdict on linked code, from its ELF, its manifest and a leakage model."""

from __future__ import annotations

import json
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from maskc.binary.decode import Decoder, UnknownInstructionError
from maskc.binary.image import Image
from maskc.binary.lines import LineTable
from maskc.driver.build import built
from maskc.driver.optimizer import PassError, run_passes
from maskc.driver.options import Options
from maskc.errors import MaskcError, Place
from maskc.manifest import FIRMWARE, MODEL, Manifest
from maskc.proof.firmware import describe_firmware
from maskc.proof.verify import PATIENCE_SECONDS, Limits, Verdict, prover_folder, prover_options

_WORST_FIRST = ("leak", "undecided", "reduced", "proved")


def worst(*verdicts: str) -> str:
    return min(verdicts, key=_WORST_FIRST.index)


def check_binary(
    folder: Path, model: Path, property_: str, limits: Limits, cache: Path | None, patience: float | None = None
) -> Verdict:
    manifest, image = Manifest.read(folder), Image.read(folder / FIRMWARE)
    decoder, lines = Decoder(image), LineTable(image)

    def locate(fields: dict[str, Any]) -> dict[str, Any]:
        if address := fields.get("address"):
            place = lines.at(address)
            fields |= {"instruction": None, "place": str(place or lines.function_at(address) or "")}
            with suppress(UnknownInstructionError):
                fields["instruction"] = decoder.at(address).text
        return fields

    with prover_folder(cache) as scratch:
        (scratch / "firmware").write_text(json.dumps(describe_firmware(image, manifest)), encoding="utf-8")
        shutil.copyfile(model, scratch / MODEL)
        options = prover_options(property_, limits, patience, cache)
        try:
            run_passes("", [f"--binary-check=firmware=firmware model={MODEL} {options}"], scratch, None)
        except PassError as error:
            place = error.place and Place(str(model), error.place.line, error.place.column)
            raise MaskcError(error.message, place or Place(str(folder))) from error
        result: Verdict = json.loads((scratch / "verdict").read_text(encoding="utf-8"), object_hook=locate)
    if (obstacle := result["entry"].get("obstacle")) and obstacle.get("instruction", "") is None:
        try:
            decoder.at(obstacle["address"])
        except UnknownInstructionError as error:
            obstacle["reason"] = error.message
    parts = [result[part]["verdict"] for part in ("entry", "random_source") if part in result]
    return {"verdict": worst(*parts), "board": manifest.board, **result}


def check_binary_or_smaller(
    folder: Path, model: Path, property_: str, limits: Limits, cache: Path | None, smaller: dict[str, Any]
) -> Verdict:
    """`smaller` are the parameters of the gadget's reduced size, if it has one.

    That size stands in only if nothing in this build meets outside a domain, and this build is the compiler's own
    output, so that its domains are those of the same source.
    """
    verdict = check_binary(folder, model, property_, limits, cache, PATIENCE_SECONDS if smaller else None)
    if not smaller or verdict["verdict"] != "undecided" or not verdict["entry"]["only_too_large"]:
        return verdict
    manifest = Manifest.read(folder)
    options = Options.of(manifest)
    with built(options) as (again, _):
        if Image.read(again / FIRMWARE).segments != Image.read(folder / FIRMWARE).segments:
            verdict["entry"]["reason"] = (
                "it differs from what the compiler writes, so no smaller build can stand for it"
            )
            return verdict
    with built(replace(options, parameters=manifest.parameters | smaller)) as (small, _):
        reduced = check_binary(small, model, property_, limits, cache)
    return reduced | {"verdict": worst(reduced["verdict"], "reduced"), "reduced_size": smaller}
