"""The QEMU board's test generator, which interrupt tests rely on to hide its words."""

import struct

import unicorn

from firmware.handwritten import build, thumb
from maskc.binary.image import Image
from maskc.firmware.boards import QEMU_BOARD
from maskc.manifest import FIRMWARE
from runtime.transitions import Transitions
from support.emulation import Machine

BUFFER, COUNT = 0x6000_0000, 8


def test_no_interrupt_finds_a_word_or_the_counter(tmp_path):
    build(tmp_path, thumb("bx lr"), board=QEMU_BOARD)
    machine = Machine(Image.read(tmp_path / FIRMWARE))
    machine.map_memory(BUFFER, 4 * COUNT)
    runs = []

    def note(*_):
        if not machine.primask:
            runs[-1].append(dict(transitions.state))

    transitions, filled = Transitions(machine, []), []
    machine.cpu.hook_add(unicorn.UC_HOOK_CODE, note)
    for seed in (1, 1, 2):  # The first leaves the latches as the others find them.
        runs.append([])
        machine.write(machine.image.address_of("insecure_test_masks") + 4, struct.pack("<I", seed))
        assert (machine.call("maskc_rng_fill", BUFFER, COUNT), machine.primask) == (0, 0)
        filled.append(machine.read(BUFFER, 4 * COUNT))
    assert filled[0] == filled[1] != filled[2]
    assert runs[1] == runs[2] != []
