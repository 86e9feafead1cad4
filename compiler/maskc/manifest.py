"""manifest.json: what a build folder holds, and how to call its gadget."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from maskc.errors import MaskcError, Place

FORMAT = 1
MANIFEST = "manifest.json"
FIRMWARE = "firmware.elf"
FIRMWARE_HEX = "firmware.hex"  # for ChipWhisperer's programmer
OWN_PROTOCOL, SIMPLESERIAL = "maskc", "simpleserial"
MODEL = "model.toml"  # the leakage model that the code was hardened for


@dataclass(frozen=True, kw_only=True)
class Argument:
    """One pointer argument: `shares` rows of `stride_bytes`, each with `count` little-endian elements."""

    name: str
    direction: Literal["in", "out", "inout"]
    encoding: Literal["boolean", "arithmetic", "public"]
    bits: int | None = None  # Boolean and public arguments
    modulus: int | None = None  # arithmetic arguments
    below: int | None = None  # an input's values are assumed to be below this
    kept: bool | None = None  # an inout argument that a failure does not zero
    shares: int
    count: int
    element_bytes: int
    stride_bytes: int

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
class Manifest:
    entry: str
    order: int
    arguments: tuple[Argument, ...]  # in call order
    backend: Literal["m4", "c"] = "m4"
    harden: str = "none"  # the model's name
    model_source: str | None = None  # the user's file, unless maskc ships the model
    board: str = "stm32f4-discovery"  # a shipped one, or the absolute path of the user's
    protocol: str = OWN_PROTOCOL  # what the firmware speaks
    source: str = ""
    source_digest: str = ""
    insecure: str | None = None  # why the source would have been refused without --allow-insecure
    parameters: dict[str, Any] = field(default_factory=dict)
    reference: str | None = None  # `file.py:function`, where the source itself declares none
    claim: str | None = None
    stack_bytes: int | None = None  # without maskc_rng_fill's own; unknown for C
    array_bytes: int | None = None  # for C, the part of the stack that is known
    residue_bias: str | None = None  # the most that a random value mod q differs from uniform, if any is drawn
    hiding: list[str] = field(default_factory=list)  # the countermeasures that no verdict covers
    shuffle_bias: str | None = None  # the most that a draw for a permutation differs from uniform
    maskc: str = ""

    @property
    def title(self) -> str:
        how = "C" if self.backend == "c" else f"harden {self.harden}"
        return f"{self.entry} at order {self.order} ({how}{', INSECURE' if self.insecure else ''})"

    @property
    def identity(self) -> dict[str, Any]:
        """What a report says of the build that it is about."""
        return {key: getattr(self, key) for key in ("entry", "order", "backend", "harden", "parameters")}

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

    def to_json(self) -> dict[str, Any]:
        fields = asdict(self)
        fields["arguments"] = [{k: v for k, v in a.items() if v is not None} for a in fields["arguments"]]
        return {"format": FORMAT, **fields}

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(json.dumps(self.to_json(), indent=2) + "\n", encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        path = folder / MANIFEST
        try:
            fields = json.loads(path.read_text(encoding="utf-8-sig"))
            if (version := fields.pop("format")) != FORMAT:
                raise ValueError(f"it has format {version}, and this maskc reads format {FORMAT}")
            fields["arguments"] = tuple(Argument(**argument) for argument in fields["arguments"])
            return cls(**fields)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise MaskcError(f"cannot read the manifest: {error}", Place(str(path))) from error
