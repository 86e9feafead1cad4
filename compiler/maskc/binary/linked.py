"""Opening linked code, from a build folder or by a contract, and finding where its randomness comes from."""

from __future__ import annotations

from typing import NamedTuple

from maskc.binary.image import Image
from maskc.binary.memory_map import ARGUMENTS, RANDOM_DATA, RETURN_ADDRESS, STACK
from maskc.contract import Contract, Linked, place_in
from maskc.errors import MaskcError, Place, cited, nearest
from maskc.manifest import CHACHA8, CHACHA8_FILL, CHACHA8_SEED, FILL, FIRMWARE, Manifest

_PAGE = 4096
_RESERVED = (STACK, ARGUMENTS, range(RETURN_ADDRESS, RETURN_ADDRESS + _PAGE))


class RandomSource(NamedTuple):
    """At most one of `fill`, `word` and `register` is not 0, except that maskc's own code always has a fill."""

    name: str
    fill: int = 0
    word: int = 0
    register: int = 0
    status: int = 0  # the register that such code polls
    ready: int = 1  # what every register near `register` holds: by default, an STM32's status when it has a word

    @classmethod
    def of(cls, image: Image, manifest: Manifest) -> RandomSource:
        if own := manifest.generator:
            # The driver would pass its tests on the right register, while the masks came from the wrong one.
            if (data := image.symbols.get(RANDOM_DATA, own.data)) != own.data:
                raise MaskcError(
                    f"the generator's 'data' is {own.data:#x}, but the board's {RANDOM_DATA} is {data:#x}; "
                    "correct board.toml or board.ld, and build this again"
                )
            return cls(FILL, fill=image.address_of(FILL), register=own.data, status=own.status, ready=own.ready)
        if not isinstance(manifest, Contract):
            return cls(FILL, fill=image.address_of(FILL))
        if manifest.random_fill:
            return cls(manifest.random_fill, fill=image.address_of(manifest.random_fill))
        if manifest.random_word:
            return cls(manifest.random_word, word=image.address_of(manifest.random_word))
        return cls("the random register", register=manifest.random_register or 0)

    @property
    def function(self) -> int | None:
        return self.fill or self.word or None


class ChaCha8(NamedTuple):
    """The addresses of the generator's two functions."""

    seed: int
    fill: int

    @classmethod
    def of(cls, image: Image, manifest: Manifest) -> ChaCha8 | None:
        if manifest.rng != CHACHA8 or not image.symbols.keys() >= {CHACHA8_SEED, CHACHA8_FILL}:
            return None
        return cls(image.symbols[CHACHA8_SEED], image.symbols[CHACHA8_FILL])


def load(linked: Linked) -> tuple[Image, Manifest]:
    if not isinstance(linked, Contract):
        manifest = Manifest.read(linked)
        return Image.read(linked / FIRMWARE), manifest
    image = Image.read(linked.elf, is_foreign=True)
    for key in ("entry", "random_word", "random_fill"):
        if (name := getattr(linked, key)) is not None and (problem := _problem_with(image, name)):
            raise MaskcError(problem, place_in(linked, key))
    if RandomSource.of(image, linked).function == image.address_of(linked.entry):
        raise MaskcError("the entry is the random function", place_in(linked, "entry"))
    _require_room(image, linked)
    return image, linked


def _problem_with(image: Image, name: str) -> str | None:
    """Why it does not name one function of the image."""
    if not name or name not in image.symbols:
        meant = nearest(name, (own for own, address in image.symbols.items() if address in image.functions))
        advice = f"did you mean {cited(meant)}?" if meant else "it may have been inlined, or dropped by the linker"
        return f"{image.path} has no symbol {cited(name)}; {advice}"
    address = image.symbols[name]
    if not any(0 <= address - own.address < len(own.data) for own in image.segments if not own.writable) or address % 2:
        return f"{cited(name)} is not a function in the code of {image.path}"
    if name in image.ambiguous:
        return f"{image.path} has several functions named {cited(name)}; give this one a name of its own"
    # 0 stands for no function, and for no instruction in a finding.
    return None if address else f"{cited(name)} is at address 0, where a Cortex-M4 has its vector table"


def _require_room(image: Image, contract: Contract) -> None:
    def overlaps(one: range, other: range) -> bool:
        return one.start < other.stop and other.start < one.stop

    taken = [range(own.address, own.address + own.size) for own in image.segments]
    for area in _RESERVED:
        if segment := next((own for own in taken if overlaps(own, area)), None):
            reserved = f"{area.start:#x} to {area.stop:#x}"
            message = f"it has memory at {segment.start:#x}, but maskc needs {reserved} for the call; link it elsewhere"
            raise MaskcError(message, Place(str(image.path)))
    if register := contract.random_register:
        page = range(start := register - register % _PAGE, start + _PAGE)
        if any(overlaps(page, area) for area in (*taken, *_RESERVED)):
            message = f"{register:#x} is in memory that the program or its call uses, so it is no peripheral's register"
            raise MaskcError(message, place_in(contract, "random_register"))
