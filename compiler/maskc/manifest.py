"""manifest.json: what a build folder holds, and how to call its gadget."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from maskc.errors import MaskcError, Place, cited, reported_at
from maskc.files import parse_json, read_text
from maskc.generator_registers import GeneratorRegisters
from maskc.limits import MAX_ELEMENTS, MAX_LATENCY, MAX_ORDER
from maskc.schemas import Parsed, require_format, validate

FORMAT = 2  # format 1 lacks `assumes`, `checks_arguments`, `rng` and the fields on interrupts, and gets their defaults
MANIFEST = "manifest.json"
LIBRARY_MANIFEST = "library.json"
FIRMWARE = "firmware.elf"
FILL = "maskc_rng_fill"
DEFAULT_RNG = "fill"
INLINE, CHACHA8 = "inline", "chacha8"
RNGS = (DEFAULT_RNG, INLINE, CHACHA8)  # the sources of masks
CHACHA8_SEED, CHACHA8_FILL = "maskc_chacha8_seed", "maskc_chacha8_fill"  # in such code, if it draws any
FIRMWARE_HEX = "firmware.hex"  # for ChipWhisperer's programmer
STACK_SYMBOL = "maskc_stack_bytes"  # in the firmware: what is reserved for the stack
Protocol = Literal["maskc", "simpleserial"]
OWN_PROTOCOL: Protocol = "maskc"
SIMPLESERIAL: Protocol = "simpleserial"
MODEL = "model.toml"  # the leakage model that the code was hardened for

MAX_ARGUMENTS = 64
_MAX_STACK_BYTES = 2**28


@dataclass(frozen=True, kw_only=True)
class Argument(Parsed):
    """One pointer argument: `shares` rows of `stride_bytes`, each with `count` little-endian elements.

    One with `count_from` has neither number until lengths.py binds its length.
    """

    name: str
    direction: Literal["in", "out", "inout"]
    encoding: Literal["boolean", "arithmetic", "public"]
    bits: int | None = None  # Boolean and public arguments
    modulus: int | None = None  # arithmetic arguments
    below: int | None = None  # an input's values are assumed to be below this
    kept: bool | None = None  # an inout argument that a failure does not zero
    shares: int
    count: int = 0
    count_from: str | None = None  # the argument that is its length
    member: str | None = None  # as the source writes it, if it is the field of a context: "ctx.state"
    struct: str | None = None  # the class of that context
    element_bytes: int
    stride_bytes: int = 0

    @property
    def given(self) -> tuple[int, ...] | None:
        """The values that the user has set."""
        return None

    @property
    def limit(self) -> int:
        """Every element of every row is below this."""
        return self.modulus or 1 << (self.bits or 8 * self.element_bytes)

    @property
    def value_limit(self) -> int:
        """Every value that a caller may give is below this."""
        return self.below or self.limit

    @property
    def size_bytes(self) -> int:
        return self.shares * self.stride_bytes


@dataclass(frozen=True, kw_only=True)
class Manifest(Parsed):
    entry: str
    order: int
    arguments: Annotated[tuple[Argument, ...], Parsed]  # in call order
    backend: Literal["m4", "c"] = "m4"
    harden: str = "none"  # the model's name
    model_source: str | None = None  # the user's file, unless maskc ships the model
    board: str = "stm32f4-discovery"  # a shipped one, or the absolute path of the user's
    protocol: str = OWN_PROTOCOL  # what the firmware speaks
    source: str = ""
    source_digest: str = ""
    insecure: str | None = None  # why the source would have been refused without --allow-insecure
    parameters: dict[str, Any] = field(default_factory=dict)
    subroutines: list[str] = field(default_factory=list)  # not inlined, since other entries of its library call them
    reference: str | None = None  # `file.py:function`, where the source itself declares none
    claim: str | None = None
    assumes: list[str] = field(default_factory=list)  # what the code needs of its inputs, and does not check
    checks_arguments: bool = False  # it refuses misplaced arguments, and ignores the bits above a share
    stack_bytes: int | None = None  # without maskc_rng_fill's own; unknown for C
    rng: str = DEFAULT_RNG
    generator: GeneratorRegisters | None = None  # the one that INLINE code reads
    interrupts: Literal["masked", "allowed"] = "allowed"
    interrupt_latency: int | None = None  # the bound on `masked_cycles` that it was built for
    masked_cycles: int | None = None  # simulated: the longest that interrupts stay masked, outside maskc_rng_fill
    array_bytes: int | None = None  # for C, the part of the stack that is known
    residue_bias: str | None = None  # the most that a random value mod q differs from uniform, if any is drawn
    hiding: list[str] = field(default_factory=list)  # the countermeasures that no verdict covers
    shuffle_bias: str | None = None  # the most that a draw for a permutation differs from uniform
    maskc: str = ""

    @property
    def title(self) -> str:
        how = "C" if self.backend == "c" else f"harden {self.harden}"
        how += f", rng {self.rng}" * (self.rng != DEFAULT_RNG)
        return f"{self.entry} at order {self.order} ({how}{', INSECURE' if self.insecure else ''})"

    @property
    def identity(self) -> dict[str, Any]:
        """What a report says of the build that it is about."""
        return {key: getattr(self, key) for key in ("entry", "order", "backend", "harden", "parameters")}

    @property
    def inputs(self) -> list[Argument]:
        return [argument for argument in self.arguments if argument.direction != "out"]

    @property
    def outputs(self) -> list[Argument]:
        """An inout argument is both an input and an output."""
        return [argument for argument in self.arguments if argument.direction != "in"]

    @property
    def library(self) -> str:
        return f"lib{self.entry}.a"

    @property
    def code(self) -> str:
        return f"{self.entry}.c" if self.backend == "c" else f"{self.entry}.S"

    @property
    def firmware(self) -> list[str]:
        return [FIRMWARE, FIRMWARE_HEX] if self.protocol == SIMPLESERIAL else [FIRMWARE]

    @property
    def files(self) -> list[str]:
        """The names of what the build wrote."""
        model = [] if self.harden == "none" else [MODEL]
        return [f"{self.entry}.h", self.code, self.library, *self.firmware, *model, MANIFEST]

    def relative_to(self, folder: Path) -> Manifest:
        """With the user's files named from `folder`, which is how `read` takes them."""
        return self._with_paths(lambda path: f"./{os.path.relpath(path, folder.resolve())}".replace("./../", "../", 1))

    def _with_paths(self, change: Callable[[str], str]) -> Manifest:
        """A slash tells a user's file from what maskc ships."""
        names = {key: getattr(self, key) for key in ("source", "reference", "model_source", "board")}
        changed: dict[str, Any] = {key: change(name) for key, name in names.items() if name and "/" in name}
        return replace(self, **changed)

    def to_json(self) -> dict[str, Any]:
        fields = asdict(self)
        fields["arguments"] = [
            {k: v for k, v in a.items() if v is not None and not (a["count_from"] and k in ("count", "stride_bytes"))}
            for a in fields["arguments"]
        ]
        if not self.subroutines:
            del fields["subroutines"]
        if not self.generator:
            del fields["generator"]
        return {"format": FORMAT, **fields}

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(json.dumps(self.to_json(), indent=2) + "\n", encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        if not (path := folder / MANIFEST).exists():
            if (folder / LIBRARY_MANIFEST).exists():
                advice = f"'maskc build {folder / 'ENTRY'} -o DIR' writes one for an entry"
                raise MaskcError(f"this is a library, not a build folder; {advice}", Place(str(folder)))
            inside = ", ".join(sorted(str(other.parent) for other in folder.glob(f"*/{MANIFEST}"))[:8])
            message = f"this is not a folder that 'maskc build' wrote: it has no {MANIFEST}"
            raise MaskcError(message + f"; these are: {inside}" * bool(inside), Place(str(folder)))
        fields = parse_json(read_text(path), path, "the manifest")
        with reported_at(Place(str(path)), "cannot read the manifest: "):
            return cls.from_json(fields, folder)

    @classmethod
    def from_json(cls, fields: object, folder: Path) -> Manifest:
        if not isinstance(fields, dict) or "format" not in fields:
            raise MaskcError("it is not one that maskc wrote")
        require_format(fields.pop("format"), FORMAT, "it has")
        manifest = validate(cls, fields)
        manifest._check()
        return manifest._with_paths(lambda name: os.path.normpath(folder.resolve() / name))

    def check_entry(self, place: Place | None = None) -> None:
        """The entry goes into C text and file names."""
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", self.entry):
            raise MaskcError(f"the entry {cited(self.entry)} is not a C identifier", place)

    def _check(self) -> None:
        """Ranges, and agreement between fields. The file can be edited, and every check of the binary relies on it."""
        self.check_entry()
        _require("the order", self.order, range(MAX_ORDER + 1))
        _require("the number of arguments", len(self.arguments), range(MAX_ARGUMENTS + 1))
        for name in ("stack_bytes", "array_bytes"):
            _require(name, getattr(self, name) or 0, range(_MAX_STACK_BYTES + 1))
        _require("rng", self.rng, RNGS)
        if (self.rng == INLINE) != (self.generator is not None):
            raise MaskcError(f"it must have a generator if, and only if, its rng is '{INLINE}'")
        if self.generator:
            _require("the backend of code that reads a generator", self.backend, ["m4"])
            self.generator.check()
        masks = self.interrupts == "masked"
        _require("the backend of code that masks interrupts", self.backend if masks else "m4", ["m4"])
        _require("interrupt_latency", self.interrupt_latency, range(1, MAX_LATENCY + 1) if masks else [None])
        _require("masked_cycles", self.masked_cycles, range((self.interrupt_latency or 0) + 1) if masks else [None])
        if len({argument.name for argument in self.arguments}) < len(self.arguments):
            raise MaskcError("two arguments have the same name")
        for argument in self.arguments:
            check_argument(argument, self.order)
        for argument in self.arguments:
            self.check_length(argument)

    def check_length(self, argument: Argument) -> None:
        words = [a.name for a in self.inputs if (a.direction, a.encoding, a.bits, a.count) == ("in", "public", 32, 1)]
        if argument.count_from is not None and argument.count_from not in words:
            raise MaskcError(
                f"count_from of argument {cited(argument.name)} must name an input that is one public word, "
                f"but is {cited(argument.count_from)}"
            )


def check_argument(argument: Argument, order: int) -> None:
    def require(key: str, allowed: Sequence[int | None]) -> None:
        _require(f"{key} of argument {cited(argument.name)}", getattr(argument, key), allowed)

    require("element_bytes", (1, 2, 4, 8))
    bits, is_arithmetic = 8 * argument.element_bytes, argument.encoding == "arithmetic"
    require("bits", [None] if is_arithmetic else range(1, bits + 1))
    require("modulus", range(2, 2**bits + 1) if is_arithmetic else [None])
    if argument.below is not None:
        require("below", range(1, argument.limit + 1))
    require("shares", [1 if argument.encoding == "public" else order + 1])
    if argument.count_from is not None:
        if argument.count or argument.stride_bytes:
            raise MaskcError(f"argument {cited(argument.name)} has count_from, so it has no count or stride_bytes")
        return
    require("count", range(1, MAX_ELEMENTS + 1))
    row_bytes = argument.count * argument.element_bytes
    require("stride_bytes", [row_bytes + -row_bytes % 4])


def _require(what: str, value: int | str | None, allowed: Sequence[int | str | None]) -> None:
    # A range would be searched for None one number at a time.
    if (value is None and isinstance(allowed, range)) or value not in allowed:
        is_range = isinstance(allowed, range)
        choice = f"from {allowed[0]} to {allowed[-1]}" if is_range else " or ".join(map(json.dumps, allowed))
        raise MaskcError(f"{what} must be {choice}, but is {json.dumps(value)}")
