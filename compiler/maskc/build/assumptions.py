"""What a program needs of its inputs and cannot check, in sentences for the verdict, the header and the manifest."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from maskc.build.program import Program
from maskc.language.gadget import Gadget


def assumptions_of(program: Program, interface: Mapping[str, Any]) -> list[str]:
    """Each `assumes`, and what the compiler found. A verdict rests on these."""
    declared = [_about(gadget, gadget.assumes, program) for gadget in program.module.gadgets if gadget.assumes]
    return list(dict.fromkeys([*declared, *interface["assumptions"]]))


def bounds_of(program: Program) -> list[str]:
    """Each `below`, with its number."""
    sentences = [f"{name} is below {bound}" for name, bound in program.bounds().items()]
    for gadget, parameters in program.module.instances[1:]:
        callee = replace(program, source=replace(program.source, gadget=gadget), parameters=parameters)
        sentences += [f"in a call of {gadget.name}, {name} is below {bound}" for name, bound in callee.bounds().items()]
    return list(dict.fromkeys(sentences))


def _about(gadget: Gadget[Any], sentence: str, program: Program) -> str:
    return sentence if gadget is program.source.gadget else f"in each call of {gadget.name}, {sentence}"
