"""The two inputs of maskc-check: the decoded ELF, and the contract that says how it is called and what it claims."""

from __future__ import annotations

from typing import Any

from maskc.binary import memory_map
from maskc.binary.image import Image
from maskc.binary.linked import ChaCha8, RandomSource
from maskc.binary.listing import Listing
from maskc.binary.memory_map import RANDOM_DATA
from maskc.contract import Contract
from maskc.lengths import Lengths, largest_lengths, lengths_near, with_count
from maskc.limits import DEFAULT_LATENCY
from maskc.manifest import Argument, Manifest
from maskc.thumb.micro_ops import CONDITIONS, IfThen, Instruction, MicroOp, Special
from maskc.thumb.timing import costs_in

_ARGUMENTS_END = 0xE000_0000  # with room for the gaps that the checker leaves between them


def checked_lengths(manifest: Manifest) -> Lengths:
    """The largest that the entry accepts, or less if the arrays would not fit the address space together."""
    lengths = largest_lengths(manifest)
    if isinstance(manifest, Contract):  # such code need not check a length, so `below` is all that bounds it
        lengths = {name: max(min(lengths[name], most), 1) for name, most in lengths_near(manifest, 2**32).items()}
    room = _ARGUMENTS_END - memory_map.ARGUMENTS.start
    while max(lengths.values(), default=0) > 1 and sum(_at(a, lengths).size_bytes for a in manifest.arguments) > room:
        limit = max(lengths.values()) // 2
        lengths = {name: min(length, limit) for name, length in lengths.items()}
    return lengths


def _at(argument: Argument, lengths: Lengths) -> Argument:
    return with_count(argument, lengths[argument.count_from], padded=True) if argument.count_from else argument


def contract_of(image: Image, manifest: Manifest) -> dict[str, Any]:
    source = RandomSource.of(image, manifest)
    chacha8 = ChaCha8.of(image, manifest) or ChaCha8(0, 0)
    lengths = checked_lengths(manifest)
    return {
        "entry": image.address_of(manifest.entry),
        "fill": source.fill,
        "random_word": source.word,
        "random_register": source.register,
        "seed_generator": chacha8.seed,
        "run_generator": chacha8.fill,
        "status_register": source.status,
        "ready_status": source.ready,
        "is_foreign": image.is_foreign,
        "random_data": 0 if image.is_foreign else image.symbols.get(RANDOM_DATA, 0),
        "masked_cycles": manifest.masked_cycles,
        "masked_cycles_of_fill": _masked_cycles_of_fill(image, manifest, source),
        "shares": manifest.order + 1,
        "arguments": [_argument(_at(argument, lengths), manifest) for argument in manifest.arguments],
        "return_address": memory_map.RETURN_ADDRESS,
        "stack_bottom": memory_map.STACK.start,
        "stack_top": memory_map.STACK.stop,
        "first_argument": memory_map.ARGUMENTS.start,
    }


def _masked_cycles_of_fill(image: Image, manifest: Manifest, source: RandomSource) -> int | None:
    """None for a board that makes no attempt to mask interrupts. The verdict then assumes that none is taken there."""
    if manifest.interrupt_latency is None or RANDOM_DATA not in image.symbols:
        return None
    micro_ops = (op for own in Listing(image, [source.fill]).running.values() for op in own.micro_ops)
    masks = any(isinstance(op, Special) and op.name == "primask" for op in micro_ops)
    return min(manifest.interrupt_latency, DEFAULT_LATENCY) if masks else None


def _argument(argument: Argument, manifest: Manifest) -> dict[str, Any]:
    names = [own.name for own in manifest.arguments]
    is_odd = argument.limit & (argument.limit - 1)
    # Code that promises to ignore the bits above a share must be secure whatever they hold.
    is_whole = manifest.checks_arguments and not is_odd and argument.encoding != "public"
    return vars(argument) | {
        "bits": 8 * argument.element_bytes if is_whole else (argument.limit - 1).bit_length(),
        "odd_modulus": argument.limit if is_odd else 0,
        "length_argument": names.index(argument.count_from) if argument.count_from else None,
    }


def listing_of(image: Image, manifest: Manifest) -> Listing:
    """The random source of a build is checked too."""
    entry, source = image.address_of(manifest.entry), RandomSource.of(image, manifest)
    return Listing(image, [entry], source.function) if image.is_foreign else Listing(image, [entry, source.fill])


def decoded(image: Image, listing: Listing) -> dict[str, Any]:
    """Each distinct list of micro-operations stands once, and an instruction has its number."""
    # By identity, since the decoder shares them, and long expressions are slow to hash.
    distinct: dict[int, tuple[int, tuple[MicroOp, ...]]] = {}
    listed = (listing.shadows | listing.running).values()
    costs = costs_in(listed)

    def row(own: Instruction) -> list[int]:
        number, _ = distinct.setdefault(id(own.micro_ops), (len(distinct), own.micro_ops))
        condition = 1 + CONDITIONS.index(own.condition) if own.condition else 0
        return [own.address, own.size, number, condition, *costs[own.address], *listing.within_function(own)]

    instructions = [row(own) for own in listed]
    return {
        "instructions": instructions,
        "micro_ops": [
            [{"type": type(op).__name__, **vars(op)} for op in micro_ops if not isinstance(op, IfThen)]
            for _, micro_ops in distinct.values()
        ],
        "constants": [{"address": s.address, "bytes": s.data.hex()} for s in image.segments if not s.writable],
        "variables": [[s.address, s.size] for s in image.segments if s.writable and image.is_foreign],
        "hints": [hint._asdict() for hint in image.hints],
    }
