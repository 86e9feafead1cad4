"""The NUCLEO-L4R5ZI firmware from its reset vector, in Unicorn with modelled registers."""

import io

import pytest

from firmware.handwritten import build_refresh
from maskc.binary.image import Image
from maskc.errors import MaskcError
from maskc.firmware.protocol import READY, RESET, Reply, Request, encode_request, read_reply
from maskc.manifest import FIRMWARE, Manifest
from runtime import stm32f3_l4_model as l4
from runtime.stm32f4_model import CoreReset, Registers, Usart, power_on
from support.emulation import Machine

BOARD = "nucleo-l4r5zi"
X = {"x": [[1, 2, 3], [4, 5, 6]]}
FAILED = Reply(-1, {"y": [[0] * 3] * 2})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    build_refresh(folder := tmp_path_factory.mktemp("nucleo"), 3, board=BOARD)
    return folder


class Nucleo:
    """Powers up, serves one request, and runs until the firmware resets it. `clocks` are a firmware's own."""

    def __init__(self, folder, masks="random", clocks=(), **fault):
        self.manifest, machine = Manifest.read(folder), Machine(image := Image.read(folder / FIRMWARE))
        power_on(machine, [(segment.load_address, segment.data) for segment in image.segments], l4.L4_RAM_BYTES)
        self.rcc, self.rng = rcc, _ = l4.attach_l4(machine, **fault)
        rcc.values |= dict(clocks)
        line = Usart(encode_request(self.manifest, Request(X, masks)) + RESET)
        self.power, self.pins, self.usart = Registers(), Registers({0: 0xFFFF_FFFF}), l4.NewerUsart(line)
        machine.map_device(l4.L4_PWR, l4.Gated(self.power, lambda: rcc.read(l4.L4_APB1ENR1) >> 28 & 1))
        machine.map_device(l4.L4_GPIOG, l4.Gated(self.pins, lambda: rcc.read(l4.L4_AHB2ENR) >> 6 & 1))
        machine.map_device(l4.L4_LPUART1, l4.Gated(self.usart, lambda: rcc.read(l4.L4_APB1ENR2) & 1))
        with pytest.raises(CoreReset):
            machine.run("maskc_start", timeout=60)
        self.port = io.BytesIO(line.outgoing)
        assert self.port.read(1) == READY

    def reply(self):
        return read_reply(self.manifest, self.port)

    def assert_served(self):
        first, second = self.reply().outputs["y"]
        assert [a ^ b for a, b in zip(first, second, strict=True)] == [1 ^ 4, 2 ^ 5, 3 ^ 6]
        assert {first[0] ^ 1, first[1] ^ 2, first[2] ^ 3} <= set(self.rng.words) - self.rng.unfit


def test_it_sets_up_its_port_and_serves_a_request_with_masks_from_the_generator(folder):
    board = Nucleo(folder)
    board.assert_served()
    assert board.power.values == {4: 1 << 9}  # port G has its supply
    pins = [board.pins.read(offset) for offset in (0x00, 0x20, 0x24)]
    assert pins == [0xFFFE_BFFF, 0x8000_0000, 0x8]  # PG7 and PG8 on function 8
    assert 256 * board.rcc.core_hertz / board.usart.read(board.usart.BRR) == pytest.approx(115_200, rel=0.001)


@pytest.mark.parametrize("fault", ["never ready", "seed error", "clock error", "stuck", "error between reads"])
def test_a_lasting_fault_gives_an_error_and_wiped_outputs(folder, fault):
    assert Nucleo(folder, fault=fault, after=15).reply() == FAILED


@pytest.mark.parametrize("fault", ["seed error", "taken by DMA"])
def test_a_passing_fault_is_survived(folder, fault):
    Nucleo(folder, fault=fault, after=15, times=1).assert_served()


def test_the_firmwares_choice_of_the_48_mhz_clock_is_kept(folder):
    from_the_pll = {l4.L4_CCIPR: 2 << 26}
    running, stopped = (Nucleo(folder, clocks=from_the_pll | {l4.RCC_CR: 0x63 | on}) for on in (l4.L4_PLLON, 0))
    running.assert_served()
    assert stopped.reply() == FAILED
    for board in (running, stopped):
        assert (board.rcc.read(l4.L4_CCIPR), board.rcc.read(l4.L4_CRRCR)) == (2 << 26, 0)


def test_the_host_cannot_weaken_the_masks(folder):
    with pytest.raises(MaskcError, match="refused"):
        Nucleo(folder, "zeros").reply()


def test_verify_follows_its_words(maskc):
    outcome = maskc("verify", "secand.pini", "--board", BOARD)
    assert (outcome.status, f"maskc_rng_fill of {BOARD}: its words never meet" in outcome.out) == (0, True)
