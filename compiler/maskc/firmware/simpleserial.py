"""The host's side of SimpleSerial 2.1, and of the commands that runtime/harness/lab.c serves with it."""

from __future__ import annotations

import secrets
import struct
from collections.abc import Mapping
from enum import IntEnum
from typing import Protocol

from maskc.errors import CheckFailedError, MaskcError
from maskc.firmware.protocol import fault
from maskc.lengths import bind, largest_lengths
from maskc.manifest import Manifest

MAX_PAYLOAD = 249
SEED_BYTES = 64

_POLYNOMIAL = 0x4D
_VERSION = b"\x03"
_ADVICE = "check its firmware, its clock and its wiring"
_OFFSET = struct.Struct("<I")
_SET_BYTES = MAX_PAYLOAD - _OFFSET.size
_GET_BYTES = 112  # with its acknowledgement, a reply then fits the 128 bytes that a ChipWhisperer buffers
_REPLY_SECONDS = 5.0
_CALL_SECONDS = 30.0  # over 200 million cycles
_MOST_STALE_BYTES = 4096


class Code(IntEnum):
    """What an `e` frame says."""

    OK = 0
    BAD_COMMAND = 1
    BAD_CRC = 2
    TIMED_OUT = 3
    BAD_LENGTH = 4
    STRAY_ZERO = 5
    GADGET_FAILED = 0x10
    OUT_OF_RANGE = 0x11
    FAULTED = 0x12


class Port(Protocol):
    def write(self, data: bytes) -> None: ...

    def read(self, size: int, seconds: float) -> bytes:
        """Fewer bytes, if no more come in that time."""


class LineError(MaskcError):
    """Something was lost or garbled on its way, so another attempt may succeed."""


def crc(content: bytes) -> int:
    value = 0
    for byte in content:
        value ^= byte
        for _ in range(8):
            value = (value << 1 ^ (value >> 7) * _POLYNOMIAL) & 0xFF
    return value


def frame_of(content: bytes) -> bytes:
    """With its CRC, stuffed and closed. No run is as long as the 254 bytes at which COBS would split it."""
    runs = (content + bytes([crc(content)])).split(b"\0")
    return b"".join(bytes([len(run) + 1]) + run for run in runs) + b"\0"


def content_of(frame: bytes) -> bytes:
    runs, at = [], 0
    while at < len(frame) and frame[at]:
        runs.append(frame[at + 1 : at + frame[at]])
        at += frame[at]
    content = b"\0".join(runs)[:-1]
    if frame_of(content) != frame:
        raise LineError(f"the board sent a garbled frame: {frame[:16].hex(' ')}{' ...' * (len(frame) > 16)}")
    return content


class Target:
    """A board that runs the firmware of `manifest`. Arguments are bytes, as they lie in its memory."""

    def __init__(self, port: Port, manifest: Manifest) -> None:
        self._port, self._manifest = port, manifest

    def synchronise(self) -> None:
        """Ends any frame that the board is in the middle of, and drops what it has sent."""
        # One at a time, because a board that is answering does not listen.
        self._port.write(b"\0")
        self._skip_to(b"\0")
        self._port.write(frame_of(b"v\0\0"))
        self._skip_to(frame_of(b"r\x01" + _VERSION) + frame_of(b"e\x01\0"))

    def identity(self) -> bytes:
        return self._ask("i")

    def needs_seeds(self) -> bool:
        """Whether the board has no generator, so that each call fails unless `send_seed` comes before it."""
        return b"k" in self._ask("w")

    def send_seed(self, words: int, seed: bytes | None = None) -> None:
        """The board makes this many `words` at once, as far as it has room, and any others during the call."""
        self._ask("k", 0, struct.pack("<I", words) + (secrets.token_bytes(SEED_BYTES) if seed is None else seed))

    def send_inputs(self, inputs: Mapping[str, bytes]) -> None:
        """Lengths go first, since the board lays out their arrays by them."""
        lengths = {name: int.from_bytes(inputs[name], "little") for name in largest_lengths(self._manifest)}
        self._manifest = bind(self._manifest, lengths)
        for index, argument in sorted(enumerate(self._manifest.arguments), key=lambda pair: bool(pair[1].count_from)):
            if argument.direction != "out":
                for offset in range(0, argument.size_bytes, _SET_BYTES):
                    self._ask("s", index, _OFFSET.pack(offset) + inputs[argument.name][offset : offset + _SET_BYTES])

    def call(self, seconds: float = _CALL_SECONDS) -> int:
        """Runs the gadget inside the trigger, and returns its status."""
        return int.from_bytes(self._ask("c", expected=4, seconds=seconds), "little", signed=True)

    def fetch_outputs(self) -> dict[str, bytes]:
        return {
            argument.name: self._fetch(index, argument.size_bytes)
            for index, argument in enumerate(self._manifest.arguments)
            if argument.direction != "in"
        }

    def break_rng(self) -> None:
        """Stops the generator's clock, or makes the board ignore seeds, until the next reset."""
        self._ask("x")

    def _skip_to(self, end: bytes) -> None:
        received = b""
        while not received.endswith(end):
            if len(received) > _MOST_STALE_BYTES or not (byte := self._port.read(1, _REPLY_SECONDS)):
                raise LineError(f"no board answers in SimpleSerial 2.1; {_ADVICE}")
            received += byte

    def _fetch(self, index: int, size: int) -> bytes:
        parts = ((offset, min(_GET_BYTES, size - offset)) for offset in range(0, size, _GET_BYTES))
        return b"".join(self._ask("g", index, _OFFSET.pack(at) + bytes([length]), length) for at, length in parts)

    def _ask(
        self,
        command: str,
        subcommand: int = 0,
        data: bytes = b"",
        expected: int | None = None,
        seconds: float = _REPLY_SECONDS,
    ) -> bytes:
        self._port.write(frame_of(bytes([ord(command), subcommand, len(data)]) + data))
        kind, payload = self._receive(seconds)
        reply = b""
        if kind == b"r":
            reply, (kind, payload) = payload, self._receive(_REPLY_SECONDS)
        if kind != b"e" or len(payload) != 1:
            raise LineError(f"the board did not acknowledge the command '{command}'")
        _require_served(command, payload[0], reply)
        if expected not in (None, len(reply)):
            raise LineError(f"the board answered the command '{command}' with {len(reply)} bytes, not {expected}")
        return reply

    def _receive(self, seconds: float) -> tuple[bytes, bytes]:
        """No reply is empty, so stuffing leaves its length alone."""
        head = self._port.read(3, seconds)
        if len(head) < 3:
            raise LineError(f"the board did not answer within {seconds:g} s; {_ADVICE}")
        content = content_of(head + self._port.read(head[2] + 2, _REPLY_SECONDS))
        return content[:1], content[2:]


def _require_served(command: str, code: int, reply: bytes) -> None:
    """A gadget that failed has replied with its status, which says more."""
    if code == Code.FAULTED and len(reply) == 8:
        raise fault(reply)
    if code in (Code.BAD_CRC, Code.TIMED_OUT, Code.BAD_LENGTH, Code.STRAY_ZERO):
        raise LineError(f"the board did not get the command '{command}' whole: {Code(code).name.lower()}")
    if code == Code.BAD_COMMAND:
        raise MaskcError(f"the board does not have the command '{command}'; check its firmware")
    if code == Code.OUT_OF_RANGE:
        raise CheckFailedError(
            f"the board refused the command '{command}' with code {code:#x}: an argument does not fit"
        )
    if code not in (Code.OK, Code.GADGET_FAILED):
        raise CheckFailedError(f"the board refused the command '{command}' with code {code:#x}")
