"""A source at one order with its parameters: what every pipeline of maskc-opt starts from."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from maskc.build.families import composes, fastest_first, variants
from maskc.build.names import check_entry, identifier
from maskc.build.options import Options
from maskc.build.sources import Source, find_source
from maskc.build.user_code import running_user_code
from maskc.errors import MaskcError, Note, Place
from maskc.gadgets import FAMILIES, LIBRARY
from maskc.language.gadget import Gadget, Module, OrderError
from maskc.language.parameters import complete
from maskc.language.types import call_with
from maskc.manifest import Manifest
from maskc.programs import run_passes


@dataclass(frozen=True)
class Program:
    source: Source
    order: int
    parameters: dict[str, Any]
    entry: str | None
    module: Module
    subroutines: Sequence[str] = ()

    @classmethod
    def of(cls, options: Options) -> Program:
        if options.source in FAMILIES:
            return cls._of_family(options)
        try:
            program = cls._traced(find_source(options.source), options.order, options.parameters, options.entry)
        except OrderError as error:
            family = options.source.partition(".")[0]
            others = [gadget.name for gadget in variants(family) if options.order in gadget.orders and composes(gadget)]
            error.message += f"; use {' or '.join(others)}" if others and options.source in LIBRARY else ""
            raise
        return replace(program, subroutines=options.subroutines)

    @classmethod
    def of_build(cls, manifest: Manifest, folder: str) -> Program:
        """Refuses a source that no longer gives the code that was built."""
        program = cls.of(Options.of(manifest))
        if program.digest != manifest.source_digest:
            message = f"{manifest.source}, or maskc itself, has changed since this was built; build it again"
            raise MaskcError(message, Place(folder))
        return program

    @classmethod
    def _of_family(cls, options: Options) -> Program:
        """If no variant can honour the parameters, the last one says why."""
        *better, last = fastest_first(options.source, options.order, options.parameters)
        for gadget in better:
            with suppress(MaskcError):
                return cls.of(replace(options, source=gadget.name))
        return cls.of(replace(options, source=last.name))

    @classmethod
    def _traced(cls, source: Source, order: int, given: Mapping[str, Any], entry: str | None) -> Program:
        parameters = complete(source.parameters, given)
        return cls(source, order, parameters, entry, source.to_mlir(order, parameters))

    def with_parameters(self, changes: Mapping[str, Any]) -> Program:
        changed = self._traced(self.source, self.order, {**self.parameters, **changes}, self.entry)
        return replace(changed, subroutines=self.subroutines)

    def run(self, passes: Sequence[str], folder: Path, *, once: bool = False) -> list[Note]:
        """Runs `passes` on the checked source with its entry.

        `once` leaves out the entry's repetition by `count`, unless that can change the code for one value.
        """
        source = self.source
        wrap = [f"count={self.parameters['count'] if source.adds_count else 1}", f"once={int(once)}"]
        if self.entry is not None:
            wrap.append(f"name={check_entry(self.entry)}")
        elif source.gadget:
            wrap.append(f"name={check_entry(identifier(source.gadget.name))}")
        if not source.gadget and source.file and source.file.function:
            wrap.append(f"function={source.file.function}")
        if self.subroutines:
            wrap.append(f"subroutines={','.join(map(identifier, self.subroutines))}")
        front = [f"--mask-set-order=order={self.order}", "--mask-check-source", f"--mask-wrap-entry={' '.join(wrap)}"]
        return run_passes(self.module.text, [*front, self._check_ranges(), *passes], folder, self.mlir_path)

    def _check_ranges(self) -> str:
        if not (gadget := self.source.gadget):
            return "--mask-check-ranges"
        bounds = bounds_of(gadget, self.parameters)
        below = ",".join(str(min(bounds.get(name, 0), 2**32)) for name in gadget.signature.inputs)
        return f"--mask-check-ranges=python=1 below={below or 0}"

    def assumptions(self, interface: Mapping[str, Any]) -> list[str]:
        """Each `assumes`, and what the compiler found. Nothing checks these, and a verdict rests on them."""
        declared = [
            gadget.assumes if gadget is self.source.gadget else f"in each call of {gadget.name}, {gadget.assumes}"
            for gadget in self.module.gadgets
            if gadget.assumes
        ]
        return list(dict.fromkeys([*declared, *interface["assumptions"]]))

    def assumed_bounds(self) -> list[str]:
        """Each `below` as a sentence, with its number."""
        bounds = bounds_of(self.source.gadget, self.parameters)
        sentences = [f"{name} is below {bound}" for name, bound in bounds.items()]
        for callee, parameters in self.module.instances[1:]:
            bounds = bounds_of(callee, parameters)
            sentences += [f"in a call of {callee.name}, {name} is below {bound}" for name, bound in bounds.items()]
        return list(dict.fromkeys(sentences))

    @property
    def mlir_path(self) -> str | None:
        """The user's file, if the module's text is that file."""
        return str(self.source.file.path) if self.source.file and not self.source.gadget else None

    @property
    def digest(self) -> str:
        """Changes with the code, but not with a Python source's comments, line numbers or file name."""
        return hashlib.sha256(self.module.code.encode()).hexdigest()


def bounds_of(gadget: Gadget[Any] | None, parameters: Mapping[str, Any]) -> Mapping[str, int]:
    """What the gadget assumes some inputs to be below."""
    if not gadget or not gadget.below:
        return {}
    with running_user_code(gadget.place):
        bounds = call_with(gadget.below, parameters)
    if not isinstance(bounds, Mapping) or not all(
        name in gadget.signature.inputs and isinstance(bound, int) and bound > 0 for name, bound in bounds.items()
    ):
        raise MaskcError(f"a gadget's below must return a dict of inputs and bounds, not {bounds!r}", gadget.place)
    return bounds
