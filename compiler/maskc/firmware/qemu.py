"""Booting a gadget's firmware in QEMU and calling it over the serial port."""

from __future__ import annotations

import io
import select
import subprocess
from collections.abc import Sequence
from pathlib import Path

from maskc.binary.image import Image
from maskc.errors import CheckFailedError
from maskc.files import scratch_folder
from maskc.firmware.boards import QEMU_BOARD
from maskc.firmware.link import link_firmware
from maskc.firmware.protocol import READY, RESET, Reply, Request, encode_request, no_room, read_reply
from maskc.firmware.toolchain import QEMU, ToolFailedError
from maskc.lengths import bind_to_rows
from maskc.manifest import FIRMWARE, Manifest

_BASE_SECONDS = 60
_SLOWEST_BYTES_A_SECOND = 2000  # far below the usual rate, for a busy machine

_OPTIONS = (
    *("-machine", "mps2-an386", "-nodefaults", "-display", "none", "-nic", "none"),
    *("-chardev", "stdio,id=port,signal=off", "-serial", "chardev:port"),
    *("-kernel", FIRMWARE),
    "-no-reboot",  # The firmware resets itself when it is done or has faulted: that ends QEMU.
)


def boot(folder: Path, manifest: Manifest, requests: Sequence[Request]) -> list[Reply]:
    """Links the folder's library for the QEMU board, boots it once and serves every request."""
    program = QEMU.locate()
    with scratch_folder() as scratch:
        link_firmware(folder, manifest, QEMU_BOARD, scratch / FIRMWARE)
        image, calls = Image.read(scratch / FIRMWARE), [bind_to_rows(manifest, r.inputs) for r in requests]
        for call in calls or [manifest]:
            _require_room(image, call)
        sent = b"".join(encode_request(manifest, request) for request in requests) + RESET
        returned = sum(a.size_bytes for call in calls for a in call.outputs)
        timeout = _BASE_SECONDS + (len(sent) + returned) / _SLOWEST_BYTES_A_SECOND
        try:
            received = io.BytesIO(_exchange(program, scratch, sent, timeout))
        except subprocess.TimeoutExpired:
            raise CheckFailedError(f"'{manifest.entry}' did not finish in QEMU within {timeout:.0f} s") from None
    return [read_reply(call, received) for call in calls]


def _require_room(image: Image, manifest: Manifest) -> None:
    """The harness also refuses arguments that do not fit, but only after the slow port has carried them all."""
    free = image.address_of("maskc_free_end") - image.address_of("maskc_free_start")
    if sum(argument.size_bytes for argument in manifest.arguments) > free:
        raise no_room(manifest, free)


def _exchange(program: Path, folder: Path, sent: bytes, timeout: float) -> bytes:
    pipe = subprocess.PIPE
    try:
        qemu = subprocess.Popen([program, *_OPTIONS], cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)
    except OSError as error:
        raise QEMU.cannot_start(error) from error
    with qemu:
        try:
            assert qemu.stdout is not None
            # A byte that arrives before the firmware has set up its port is lost.
            if not select.select([qemu.stdout], [], [], timeout)[0]:
                raise subprocess.TimeoutExpired(qemu.args, timeout)
            greeting = qemu.stdout.read(len(READY))
            received, complaints = qemu.communicate(sent if greeting == READY else b"", timeout)
        finally:
            qemu.kill()
    if qemu.returncode != 0:
        raise ToolFailedError(QEMU, qemu.returncode, complaints)
    return received
