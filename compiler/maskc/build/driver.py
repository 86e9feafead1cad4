"""From options to a build folder."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from maskc.build.header import header_text
from maskc.build.names import check_entry
from maskc.build.options import Options
from maskc.build.overwrite import changes_to
from maskc.build.program import Program, bounds_of
from maskc.build.sources import find_reference
from maskc.errors import CheckFailedError
from maskc.files import FileReference, scratch_folder
from maskc.firmware.boards import find_board
from maskc.firmware.link import build_library, link_firmware
from maskc.firmware.toolchain import require_cross_compiler
from maskc.leakage_model import UNHARDENED, install_model, is_model_file
from maskc.manifest import FIRMWARE, MODEL, Argument, Manifest
from maskc.output import write_together
from maskc.programs import PassError

SAVED = "saved.mlir"
_CODE, _INTERFACE = "code.txt", "interface.json"


@contextmanager
def built(options: Options) -> Iterator[tuple[Path, Manifest]]:
    """A build in a temporary folder."""
    with scratch_folder() as folder:
        yield folder, _build_in(folder, options)


def publish(scratch: Path, names: list[str], folder: Path) -> None:
    """Replaces the build that `folder` has, if any."""
    write_together(folder, changes_to(folder, contents(scratch, names)), "the build")


def contents(folder: Path, names: list[str]) -> dict[str, bytes]:
    return {name: (folder / name).read_bytes() for name in names}


def _build_in(folder: Path, options: Options) -> Manifest:
    manifest = compile_entry(folder, options, Program.of(options))
    (folder / _CODE).rename(folder / manifest.code)
    (folder / f"{manifest.entry}.h").write_text(header_text(manifest), encoding="utf-8")
    build_library(folder, manifest)
    link_firmware(folder, manifest, options.board, folder / FIRMWARE)
    manifest.write(folder)
    return manifest


def compile_entry(folder: Path, options: Options, program: Program, *, save: bool = False) -> Manifest:
    """Writes the model and the code. With `save` it also writes SAVED, the IR that mask-link takes."""
    reference = options.reference and FileReference.parse(options.reference)
    if options.reference is not None:
        find_reference(options.reference)
    require_cross_compiler()
    board, model = find_board(options.board), options.model_file
    harden = install_model(model, folder) if model else UNHARDENED
    if (leak := _check_separation(program, folder)) and not options.allow_insecure:
        leak.notes.append((None, "--allow-insecure builds it anyway, and marks the output"))
        raise leak
    program.run([*_back_end(options, program, save), f"--mask-print-interface=output={_INTERFACE}"], folder)

    interface = json.loads((folder / _INTERFACE).read_text(encoding="utf-8"))
    return Manifest(
        entry=check_entry(interface["entry"]),
        order=options.order,
        arguments=tuple(_as_declared(Argument(**argument), program) for argument in interface["arguments"]),
        backend=options.backend,
        harden=harden,
        model_source=str(model.resolve()) if model and is_model_file(options.hardening) else None,
        board=board.name,
        protocol=board.protocol,
        source=program.source.name,
        source_digest=program.digest,
        insecure=leak.message if leak else None,
        parameters=program.parameters,
        subroutines=list(program.subroutines),
        reference=str(reference.absolute()) if reference else None,
        claim=interface["claim"],
        assumes=[*program.assumptions(interface), *program.assumed_bounds()],
        checks_arguments=True,
        stack_bytes=interface.get("stack_bytes"),
        rng=options.rng,
        generator=options.generator,
        interrupts="masked" if options.latency else "allowed",
        interrupt_latency=options.latency,
        masked_cycles=_with_margin(interface["masked_cycles"], options.latency) if options.latency else None,
        array_bytes=interface.get("array_bytes"),
        residue_bias=interface.get("residue_bias"),
        hiding=interface["hiding"],
        shuffle_bias=interface.get("shuffle_bias"),
        maskc=version("maskc"),
    )


def _with_margin(cycles: int, latency: int) -> int:
    """`verify` holds edited assembly to the stated figure too, and a few more instructions should not fail it."""
    return cycles and min(cycles + cycles // 20 + 20, latency)


def _check_separation(program: Program, folder: Path) -> CheckFailedError | None:
    """The error for a source that leaks, or that uses a gadget which is known to."""
    for gadget in program.module.gadgets:
        if gadget.flawed:
            return CheckFailedError(f"{gadget.name} is insecure: {gadget.flawed}", gadget.place)
    try:
        program.run(["--mask-prepare-proof", "--mask-check-separation"], folder, once=True)
    except PassError as failure:
        # An error from an earlier pass is bad input, and comes again here.
        program.run(["--mask-prepare-proof"], folder, once=True)
        return CheckFailedError(failure.message, failure.place, failure.notes)
    return None


def _as_declared(argument: Argument, program: Program) -> Argument:
    """With what only a Python source says of it."""
    gadget = program.source.gadget
    for record in gadget.signature.records.values() if gadget else ():
        if member := dict(record.paths()).get(argument.name):
            argument = replace(argument, member=member, struct=record.kind.__name__)
    below = bounds_of(gadget, program.parameters).get(argument.name, argument.limit)
    return replace(argument, below=below) if below < argument.limit else argument


def _back_end(options: Options, program: Program, save: bool) -> list[str]:
    saving = [f"--mask-save=output={SAVED}"] * save
    if options.backend == "c":
        return [f"--mask-prepare-c=rng={options.rng}", *saving, "--mask-to-emitc", f"--mask-print-c=output={_CODE}"]
    settings = [f"rng={options.rng}", f"latency={options.latency or 0}", *[f"model={MODEL}"] * bool(options.model_file)]
    if own := options.generator:
        settings.append(f"generator={own.status},{own.data},{own.ready},{own.period}")
    name = f" stdin-name={os.fsencode(program.mlir_path).hex()}" if program.mlir_path else ""
    return [f"--mask-compile-m4={' '.join(settings)}", *saving, f"--m4-print=output={_CODE}{name}"]
