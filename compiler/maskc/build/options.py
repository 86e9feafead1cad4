"""What to build and how: from a project file, with the command line on top."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from maskc.errors import MaskcError, unknown
from maskc.firmware.boards import DEFAULT_BOARD, find_board
from maskc.generator_registers import GeneratorRegisters
from maskc.leakage_model import DEFAULT_MODEL, UNHARDENED, is_model_file, resolve_model, shipped_models
from maskc.limits import DEFAULT_LATENCY, MAX_LATENCY, MAX_ORDER
from maskc.manifest import CHACHA8, DEFAULT_RNG, INLINE, RNGS, Manifest

BACKENDS = ("m4", "c")
INTERRUPTS = ("masked", "allowed")


@dataclass(frozen=True, kw_only=True)
class Options:
    source: str
    order: int = 1
    parameters: dict[str, Any] = field(default_factory=dict)
    backend: Literal["m4", "c"] = "m4"
    harden: str | None = None  # a name or a file; by default DEFAULT_MODEL, or UNHARDENED for C
    rng: str = DEFAULT_RNG
    interrupts: str | None = None  # by default "masked", or "allowed" for C
    interrupt_latency: int | None = None  # by default DEFAULT_LATENCY, if they are masked
    board: str = DEFAULT_BOARD
    entry: str | None = None
    reference: str | None = None
    allow_insecure: bool = False
    subroutines: list[str] = field(default_factory=list)  # as in the manifest; only a library sets them
    inputs: str | None = None  # the file that `run`, `bench` and `leak` read, which changes no build

    def __post_init__(self) -> None:
        if not 0 <= self.order <= MAX_ORDER:
            raise MaskcError(f"the order must be from 0 to {MAX_ORDER}, but is {self.order}")
        if self.backend not in BACKENDS:
            raise unknown("backend", self.backend, BACKENDS)
        if self.hardening not in (models := [UNHARDENED, *shipped_models()]) and not is_model_file(self.hardening):
            raise unknown("hardening", self.hardening, models)
        if self.backend == "c" and self.hardening != UNHARDENED:
            raise MaskcError(f"C output cannot be hardened for '{self.hardening}'; use the m4 backend, or harden none")
        if self.rng not in RNGS:
            raise unknown("random source", self.rng, RNGS)
        if self.backend == "c" and self.rng == CHACHA8:
            raise MaskcError("C output has no ChaCha8; use the m4 backend, or put a generator in your maskc_rng_fill")
        self._check_interrupts()
        board = find_board(self.board)
        if self.rng == INLINE and self.backend == "c":
            raise MaskcError("C output cannot read a generator inline; use the m4 backend, or --rng fill")
        if self.rng == INLINE and not board.generator:
            raise MaskcError(
                f"--rng inline reads the board's generator, but the board.toml of {board.name} has no [generator]; "
                "choose another board, or --rng fill"
            )

    def _check_interrupts(self) -> None:
        if self.interrupts not in (None, *INTERRUPTS):
            raise unknown("setting of interrupts", str(self.interrupts), INTERRUPTS)
        if self.backend == "c" and (self.interrupts == "masked" or self.interrupt_latency is not None):
            raise MaskcError("C output cannot mask interrupts; use the m4 backend, or mask them around the call")
        if self.interrupt_latency is None:
            return
        if self.interrupts == "allowed":
            raise MaskcError("an interrupt latency is for code that masks interrupts, but here they are allowed")
        if not 1 <= self.interrupt_latency <= MAX_LATENCY:
            raise MaskcError(
                f"the interrupt latency must be from 1 to {MAX_LATENCY:,} cycles, but is {self.interrupt_latency}"
            )

    @classmethod
    def of(cls, manifest: Manifest) -> Options:
        """The options that build it again."""
        same = ("source", "order", "parameters", "backend", "rng", "board", "entry", "reference", "subroutines")
        return cls(
            **{name: getattr(manifest, name) for name in same},
            harden=manifest.model_source or manifest.harden,
            interrupts=manifest.interrupts,
            interrupt_latency=manifest.interrupt_latency,
            allow_insecure=manifest.insecure is not None,
        )

    @property
    def hardening(self) -> str:
        if self.harden is not None:
            return self.harden
        return UNHARDENED if self.backend == "c" else DEFAULT_MODEL

    @property
    def model_file(self) -> Path | None:
        return None if self.hardening == UNHARDENED else resolve_model(self.hardening)

    @property
    def generator(self) -> GeneratorRegisters | None:
        """The one that the code reads itself."""
        return find_board(self.board).generator if self.rng == INLINE else None

    @property
    def latency(self) -> int | None:
        """None if interrupts are allowed."""
        return (
            None if self.backend == "c" or self.interrupts == "allowed" else self.interrupt_latency or DEFAULT_LATENCY
        )


def overridden(stored: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A file's options with those of the command line on top, and without the ones that these rule out."""
    ruled_out: tuple[str, ...] = ()
    if given.get("backend") == "c":
        ruled_out = ("harden", "interrupts", "interrupt_latency")
    elif given.get("interrupts") == "allowed":
        ruled_out = ("interrupt_latency",)
    return {key: value for key, value in stored.items() if key not in ruled_out} | dict(given)
