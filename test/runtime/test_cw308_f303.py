"""The CW308 with an STM32F303, whose masks follow from the host's seed."""

import random
import runpy
import struct

import pytest

from firmware.handwritten import build, thumb, words
from maskc.binary.image import Image
from maskc.errors import MaskcError
from maskc.firmware.link import RUNTIME_STACK_BYTES
from maskc.firmware.simpleserial import SEED_BYTES, LineError, Target
from maskc.manifest import FIRMWARE, Manifest
from runtime import stm32f3_l4_model as f3
from runtime.cw308_model import BOARD, F303_BOARD, Cw308, Cw308F303
from runtime.stm32f4_model import RAM
from runtime.transitions import Transitions
from support.emulation import Machine
from support.files import ROOT

COUNT, POOL_WORDS, BUFFER = 40, 2048, 0x6000_0000
EXCEPTION_FRAME_BYTES = 36
SEED = random.Random(0).randbytes(SEED_BYTES)
quarter_round = runpy.run_path(str(ROOT / "examples/chacha20/reference.py"))["quarter_round"]


def stream(seed, count, rounds=8):
    found, start = [], list(struct.unpack("<16I", seed))
    while len(found) < count:
        state = list(start)
        for _ in range(rounds // 2):
            for places in ("048c", "159d", "26ae", "37bf", "05af", "16bc", "278d", "349e"):
                quarter_round(state, *(int(place, 16) for place in places))
        found += [(a + b) % 2**32 for a, b in zip(start, state, strict=True)]
        start[12] = (start[12] + 1) % 2**32
    return found[:count]


def test_the_reference_is_chacha():
    """With 20 rounds, the first two vectors of RFC 8439, appendix A.1."""
    found = struct.pack("<32I", *stream(b"expand 32-byte k" + bytes(48), 32, rounds=20))
    assert (found[:8].hex(), found[64:72].hex()) == ("76b8e0ada0f13d90", "9f07e7be5551387a")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Its gadget gives out the masks."""
    code, folder = thumb(f"movs r1, #{COUNT}; b maskc_rng_fill"), tmp_path_factory.mktemp("f303")
    build(folder, code, [words("y", "out", COUNT)], board=F303_BOARD, stack_bytes=0)
    return folder


@pytest.fixture
def target(folder):
    with Cw308F303(folder) as board:
        yield Target(board.port, Manifest.read(folder))


def call(target):
    return target.call(), list(struct.unpack(f"<{COUNT}I", target.fetch_outputs()["y"]))


@pytest.mark.parametrize("expected", [0, 17, COUNT, 2**32 - 1])
def test_the_masks_are_the_seeds_stream_however_many_were_expected(target, expected):
    target.send_seed(expected, SEED)
    assert call(target) == (0, stream(SEED, COUNT))


def test_each_call_needs_a_seed_of_its_own(target):
    assert target.needs_seeds()
    assert call(target) == (1, [0] * COUNT)
    with pytest.raises(LineError, match="bad_length"):
        target.send_seed(COUNT, SEED[1:])
    assert call(target) == (1, [0] * COUNT)
    target.send_seed(COUNT)
    assert call(target)[0] == 0
    assert call(target) == (1, [0] * COUNT)
    target.break_rng()
    target.send_seed(COUNT)
    assert call(target) == (1, [0] * COUNT)


def test_a_board_with_a_generator_takes_no_seed(tmp_path):
    manifest = build(tmp_path, thumb("bx lr"), board=BOARD)
    with Cw308(tmp_path) as board:
        target = Target(board.port, manifest)
        assert not target.needs_seeds()
        with pytest.raises(MaskcError, match="does not have the command 'k'"):
            target.send_seed(1)


def test_the_runtime_stays_within_its_share_of_the_stack(folder):
    board, depths = Cw308F303(folder), []
    board.machine.watch_blocks(lambda *_: depths.append(RAM + f3.F3_RAM_BYTES - board.machine.register("sp")))
    with board:
        (target := Target(board.port, Manifest.read(folder))).send_seed(1)
        assert call(target)[0] == 0
    assert max(depths) <= RUNTIME_STACK_BYTES - EXCEPTION_FRAME_BYTES


def seeded(folder, expected):
    machine = Machine(Image.read(folder / FIRMWARE))
    machine.map_memory(f3.F3_CCM, f3.F3_CCM_BYTES)
    machine.map_memory(BUFFER, 8 * POOL_WORDS)
    machine.write(BUFFER, SEED)
    machine.call("maskc_lab_only_seed", BUFFER, expected)
    return machine


def test_the_stream_goes_on_past_the_pool(folder):
    machine, found = seeded(folder, 10**6), []
    for count in (POOL_WORDS - 3, 50):
        assert machine.call("maskc_rng_fill", BUFFER, count) == 0
        found += struct.unpack(f"<{count}I", machine.read(BUFFER, 4 * count))
    assert found == stream(SEED, len(found))


def test_no_two_masks_meet_and_no_interrupt_finds_one(folder):
    machine, masks = seeded(folder, 16), stream(SEED, 20)
    transitions = Transitions(machine, {*masks, *struct.unpack("<16I", SEED)})
    machine.cpu.ctl_flush_tb()
    assert machine.call("maskc_rng_fill", BUFFER, len(masks)) == 0
    assert [meeting for meeting in transitions.meetings if set(meeting[1:]) <= set(masks)] == []
    assert (transitions.unprotected, transitions.leftovers(), machine.primask) == (set(), [], 0)
    assert 0 < transitions.longest_masked <= 32


def test_build_and_verify_say_that_it_is_for_the_lab(maskc):
    for line in (["build", "secand.pini", "--board", F303_BOARD, "-o", "out"], ["verify", "out"]):
        outcome = maskc(*line)
        assert (outcome.status, "for the lab only" in outcome.out) == (0, True)
