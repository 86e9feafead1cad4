"""The STM32F4-Discovery firmware from its reset vector, in Unicorn with modelled registers."""

import io

import pytest

from firmware.handwritten import build, build_refresh, thumb, words
from maskc.binary.image import Image
from maskc.errors import MaskcError
from maskc.firmware.link import RUNTIME_STACK_BYTES
from maskc.firmware.protocol import READY, RESET, Reply, Request, encode_request, read_reply
from maskc.manifest import FIRMWARE
from runtime import stm32f4_model as chip
from runtime.stm32f4_model import CCR, POWER_ON_JUNK, RAM, RAM_BYTES, CoreReset, Usart
from support.emulation import Machine

EXCEPTION_FRAME_BYTES = 36
X = {"x": [[1, 2, 3], [4, 5, 6]]}


class Discovery:
    """Powers up with junk in RAM, serves the requests, and runs until the firmware resets it."""

    def __init__(self, folder, manifest, requests, **fault):
        self.machine = machine = Machine(image := Image.read(folder / FIRMWARE))
        self.control = chip.power_on(machine, [(segment.load_address, segment.data) for segment in image.segments])
        self.rcc, self.rng = chip.attach(machine, **fault)
        self.gpio = chip.Registers()
        self.usart = Usart(b"".join(encode_request(manifest, request) for request in requests) + RESET)
        machine.map_device(chip.GPIOA, self.gpio)
        machine.map_device(chip.USART2, self.usart)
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
