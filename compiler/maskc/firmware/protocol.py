"""The host's side of the serial protocol that runtime/harness/main.c speaks."""

from __future__ import annotations

import struct
from dataclasses import dataclass
from typing import BinaryIO, Literal

from maskc.errors import CheckFailedError, MaskcError
from maskc.lengths import bind_to_rows
from maskc.manifest import Manifest
from maskc.sharing import Rows, junk, pack, unpack

Masks = Literal["random", "zeros", "ones"]

READY = b">"
RESET = b"R"
DIRECTIONS = {"in": 1, "out": 2, "inout": 3}

_CALL, _RETURNED, _NO_ROOM, _REFUSED, _FAULT = b"C", b"=", b"M", b"?", b"!"
_MASK_KINDS = {"random": 0, "zeros": 1, "ones": 2}
_NEVER_FAIL = 0xFFFF_FFFF
_FAULT_CAUSES = {  # by bit of the CFSR
    0: "a jump to memory that cannot hold code",
    8: "a jump to an address without memory",
    9: "an access to an address without memory",
    10: "a write to an address without memory",
    12: "a stack pointer outside RAM",
    16: "an undefined instruction",
    17: "a jump out of Thumb state",
    19: "a floating-point instruction",
    24: "an unaligned access",
}


@dataclass(frozen=True)
class Request:
    """One call. Only the QEMU board draws its masks as the fields after `inputs` say."""

    inputs: dict[str, Rows]  # the in and inout arguments
    masks: Masks = "random"
    seed: int = 0  # of the masks, for which its low 32 bits count, and of what the outputs hold before
    fail_after: int | None = None  # a fill fails if it would take the call past this many words


@dataclass(frozen=True)
class Reply:
    status: int
    outputs: dict[str, Rows]  # the out and inout arguments


def encode_request(manifest: Manifest, request: Request) -> bytes:
    fail_after = _NEVER_FAIL if request.fail_after is None else min(request.fail_after, _NEVER_FAIL)
    parts = [_CALL, struct.pack("<3I", _MASK_KINDS[request.masks], request.seed % 2**32, fail_after)]
    for argument in bind_to_rows(manifest, request.inputs).arguments:
        # The host fills an output, since the harness's own filler is the same in every row.
        is_out = argument.direction == "out"
        parts.append(struct.pack("<2I", DIRECTIONS["inout" if is_out else argument.direction], argument.size_bytes))
        parts.append(junk(argument, request.seed) if is_out else pack(argument, request.inputs[argument.name]))
    return b"".join(parts)


def read_reply(manifest: Manifest, port: BinaryIO) -> Reply:
    """The answer to a request with the lengths of `manifest`. Anything but a return from the gadget is raised."""
    answer = _read(port, 1)
    if answer == _RETURNED:
        (status,) = struct.unpack("<i", _read(port, 4))
        return Reply(status, {a.name: unpack(a, _read(port, a.size_bytes)) for a in manifest.outputs})
    if answer == _NO_ROOM:
        (free,) = struct.unpack("<I", _read(port, 4))
        raise no_room(manifest, free)
    if answer == _REFUSED:
        raise MaskcError("the board refused the request; only the QEMU board has test masks")
    if answer == _FAULT:
        raise fault(_read(port, 8))
    raise CheckFailedError(f"the firmware sent {answer!r}, which starts no answer")


def no_room(manifest: Manifest, free: int) -> MaskcError:
    needed = sum(argument.size_bytes for argument in manifest.arguments)
    return MaskcError(f"the arguments take {needed:,} bytes, but the board has {free:,} bytes of free RAM")


def fault(report: bytes) -> CheckFailedError:
    """From the program counter and the CFSR, as a harness sends them."""
    pc, causes = struct.unpack("<2I", report)
    named = " and ".join(cause for bit, cause in _FAULT_CAUSES.items() if causes >> bit & 1)
    place = f" at {pc:#010x}" if pc else ""
    return CheckFailedError(f"the firmware faulted{place}: {named or 'an unexpected exception'}")


def _read(port: BinaryIO, size: int) -> bytes:
    data = port.read(size)
    if len(data) != size:
        raise CheckFailedError("the firmware stopped before it had answered")
    return data
