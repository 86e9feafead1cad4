"""The STM32F4-Discovery firmware from its reset vector, in Unicorn with modelled registers."""

import io
import struct
from collections import deque

import pytest

from firmware.handwritten import build, build_refresh, thumb, words
from maskc.binary.image import Image
from maskc.binary.machine import Machine
from maskc.errors import MaskcError
from maskc.firmware.link import RUNTIME_STACK_BYTES
from maskc.firmware.protocol import READY, RESET, Reply, Request, encode_request, read_reply
from maskc.manifest import FIRMWARE
from runtime import stm32f4_model as chip

FLASH, RAM, RAM_BYTES = 0x0800_0000, 0x2000_0000, 128 * 1024
GPIOA, USART2, SYSTEM_CONTROL = 0x4002_0000, 0x4000_4400, 0xE000_EC00
AIRCR, CCR = 0x10C, 0x114
POWER_ON_JUNK = b"\x77"
EXCEPTION_FRAME_BYTES = 36
X = {"x": [[1, 2, 3], [4, 5, 6]]}


class CoreReset(Exception):
    pass


class SystemControl(chip.Registers):
    def write(self, offset, value):
        if (offset, value) == (AIRCR, 0x05FA_0004):
            raise CoreReset
        super().write(offset, value)


class Usart(chip.Registers):
    SR, DR, BRR, CR1 = 0, 4, 8, 12

    def __init__(self, incoming):
        super().__init__()
        self.incoming, self.outgoing = deque(incoming), bytearray()

    def read(self, offset):
        if offset == self.SR:
            return 0xC0 | (0x20 if self.incoming else 0)
        return self.incoming.popleft() if offset == self.DR else super().read(offset)

    def write(self, offset, value):
        if offset == self.DR:
            self.outgoing.append(value)
        super().write(offset, value)


class Discovery:
    """Powers up with junk in RAM, serves the requests, and runs until the firmware resets it."""

    def __init__(self, folder, manifest, requests, **fault):
        image = Image.read(folder / FIRMWARE)
        self.machine = machine = Machine(image)
        machine.map_memory(RAM, RAM_BYTES)
        machine.write(RAM, POWER_ON_JUNK * RAM_BYTES)
        for segment in image.segments:
            machine.map_memory(segment.load_address, len(segment.data), writable=False)
            machine.write(segment.load_address, segment.data)
        self.rcc, self.rng = chip.attach(machine, **fault)
        self.gpio, self.control = chip.Registers(), SystemControl()
        self.usart = Usart(b"".join(encode_request(manifest, request) for request in requests) + RESET)
        for address, device in ((GPIOA, self.gpio), (USART2, self.usart), (SYSTEM_CONTROL, self.control)):
            machine.map_device(address, device)

        stack_top, reset = struct.unpack("<2I", machine.read(FLASH, 8))
        assert (stack_top, reset) == (RAM + RAM_BYTES, image.address_of("maskc_start") | 1)
        machine.set_register("sp", stack_top)
        with pytest.raises(CoreReset):
            machine.run("maskc_start", timeout=60)
        self.port = io.BytesIO(self.usart.outgoing)
        assert self.port.read(1) == READY


def test_a_request_is_served_with_masks_from_the_generator(tmp_path):
    manifest = build_refresh(tmp_path, 3)
    board = Discovery(tmp_path, manifest, [Request(X)])
    reply = read_reply(manifest, board.port)
    first, second = reply.outputs["y"]
    assert reply.status == 0
    assert [a ^ b for a, b in zip(first, second, strict=True)] == [1 ^ 4, 2 ^ 5, 3 ^ 6]
    assert {first[0] ^ 1, first[1] ^ 2, first[2] ^ 3} <= set(board.rng.words) - board.rng.unfit


def test_the_port_and_the_alignment_trap_are_set_up(tmp_path):
    board = Discovery(tmp_path, build(tmp_path, thumb("bx lr")), [])
    assert (board.rcc.read(chip.RCC_AHB1ENR), board.rcc.read(chip.RCC_APB1ENR)) == (1, 1 << 17)
    assert (board.gpio.read(0x00), board.gpio.read(0x20)) == (0xA0, 0x7700)  # PA2 and PA3 on function 7
    assert 16_000_000 / board.usart.read(Usart.BRR) == pytest.approx(115_200, rel=0.01)
    assert board.usart.read(Usart.CR1) == 0x200C
    assert board.control.read(CCR) == 1 << 3


def test_data_is_loaded_and_bss_is_zero(tmp_path):
    source = "int seven = 7, zero; int gadget(void) { return seven + zero; }"
    manifest = build(tmp_path, source, backend="c")
    assert read_reply(manifest, Discovery(tmp_path, manifest, [Request({})]).port) == Reply(7, {})


def test_a_dead_generator_gives_an_error_and_wiped_outputs(tmp_path):
    manifest = build_refresh(tmp_path, 3)
    board = Discovery(tmp_path, manifest, [Request(X)], fault="never ready")
    assert read_reply(manifest, board.port) == Reply(-1, {"y": [[0] * 3] * 2})


def test_the_host_cannot_weaken_the_masks(tmp_path):
    manifest = build_refresh(tmp_path, 3)
    board = Discovery(tmp_path, manifest, [Request(X, "zeros"), Request(X, fail_after=1), Request(X)])
    for _ in range(2):
        with pytest.raises(MaskcError, match="refused"):
            read_reply(manifest, board.port)
    assert read_reply(manifest, board.port).status == 0


def test_the_runtime_stays_within_its_share_of_the_stack(tmp_path):
    manifest = build(tmp_path, thumb("movs r1, #4; b maskc_rng_fill"), [words("y", "out", 4)], stack_bytes=0)
    board = Discovery(tmp_path, manifest, [Request({})], fault="seed error", after=14, times=1)
    assert read_reply(manifest, board.port).status == 0
    used = len(board.machine.read(RAM + RAM_BYTES // 2, RAM_BYTES // 2).lstrip(POWER_ON_JUNK))
    assert 0 < used <= RUNTIME_STACK_BYTES - EXCEPTION_FRAME_BYTES
