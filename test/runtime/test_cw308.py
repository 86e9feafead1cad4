"""The CW308 firmware, against a client on an emulated serial port."""

import random
import shutil
import struct

import pytest
import unicorn
from unicorn import arm_const

from firmware.handwritten import (
    SIX_ARGUMENTS_INPUTS,
    SIX_ARGUMENTS_OUTPUTS,
    build,
    build_six_arguments,
    random_sharing,
    thumb,
    words,
)
from maskc.build.options import Options
from maskc.build.relink import relink
from maskc.errors import CheckFailedError, MaskcError
from maskc.firmware import link
from maskc.firmware.glue import identity_of
from maskc.firmware.simpleserial import LineError, Target, content_of, frame_of
from maskc.manifest import Manifest
from maskc.resources import RUNTIME
from maskc.sharing import combine, pack, unpack
from runtime import stm32f4_model as chip
from runtime.cw308_model import BOARD, Cw308
from support.builds import build as build_source

OK = bytes.fromhex("03 65 01 02 EB 00")
COUNT = 70  # two rows of these take three frames to send, and five to fetch
EXCEPTION_FRAME_BYTES = 36


def with_crc(content):
    """The remainder of a division of polynomials, which is not how the client or the firmware finds it."""
    rest = int.from_bytes(content) << 8
    while rest > 0xFF:
        rest ^= 0x14D << (rest.bit_length() - 9)
    return content + bytes([rest])


def stuffed(content):
    frame = bytearray(b"\0" + content + b"\0")
    for at in [at for at, byte in enumerate(frame[:-1]) if byte == 0]:
        frame[at] = frame.index(0, at + 1) - at
    return bytes(frame)


def request(command, subcommand=0, data=b"", length=None):
    return stuffed(with_crc(command + bytes([subcommand, len(data) if length is None else length]) + data))


def reply(data, kind=b"r"):
    return stuffed(with_crc(kind + bytes([len(data)]) + data))


def error(code):
    return reply(bytes([code]), b"e")


def exchange(board, sent, expected):
    board.port.write(sent)
    assert board.port.read(len(expected), 60) == expected


def call(board, manifest, rows):
    target = Target(board.port, manifest)
    arguments = {argument.name: argument for argument in manifest.arguments}
    target.send_inputs({name: pack(arguments[name], rows[name]) for name in rows})
    return target.call(), {name: unpack(arguments[name], data) for name, data in target.fetch_outputs().items()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cw308")
    build_source(Options(source="secand.pini", parameters={"count": COUNT, "bits": 32}, board=BOARD), folder)
    return folder


@pytest.fixture(scope="module")
def manifest(folder):
    return Manifest.read(folder)


@pytest.fixture(scope="module")
def board(folder):
    with Cw308(folder) as board:
        yield board


def shared_inputs(manifest, seed=0):
    _, x, y = manifest.arguments
    (x_values, x_rows), (y_values, y_rows) = random_sharing(x, seed), random_sharing(y, seed + 1000)
    return {"x": x_rows, "y": y_rows}, [a & b for a, b in zip(x_values, y_values, strict=True)]


def test_the_clients_frames():
    assert frame_of(b"e\x01\x00") == error(0) == OK
    chance = random.Random(0)
    for size in range(1, 253):
        content = bytes(chance.choice([0, chance.randrange(256)]) if size % 2 else 1 for _ in range(size))
        assert frame_of(content) == stuffed(with_crc(content))
        assert content_of(frame_of(content)) == content
    for at in range(len(OK)):
        for garbled in (OK[:at], OK[:at] + bytes([OK[at] ^ 4]) + OK[at + 1 :]):
            with pytest.raises(LineError):
                content_of(garbled)


def test_version_commands_and_identity(board, folder, manifest):
    exchange(board, request(b"v"), reply(b"\x03") + OK)
    exchange(board, request(b"w"), reply(b"vwisgcx") + OK)
    assert Target(board.port, manifest).identity() == identity_of((folder / manifest.library).read_bytes(), manifest)


@pytest.mark.parametrize("fill", [b"\0", b"\xff", b"\0\x01"], ids=["zeros", "no zeros", "both"])
def test_the_longest_payloads(board, fill):
    data = (fill * 249)[:249]
    exchange(board, request(b"s", 1, struct.pack("<I", 257) + data[:245]), OK)
    exchange(board, request(b"s", 1, struct.pack("<I", 257 + 245) + data[245:]), OK)
    exchange(board, request(b"g", 1, struct.pack("<IB", 257, 249)), reply(data) + OK)


BAD_REQUESTS = {
    "unknown command": (request(b"?"), [1]),
    "the host's p": (request(b"\x01", 1, bytes(16)), [1]),
    "bad CRC": (stuffed(b"v\0\0\x55"), [2]),
    "a flipped bit": (request(b"s", 1, b"\0\0\0\0\x10").replace(b"\x10", b"\x11"), [2]),
    "more data than the length": (request(b"v", 0, b"abc", length=2), [4]),
    "a length of 250": (request(b"s", 1, bytes(250)), [4]),
    "no end": (b"\x55" * 700 + b"\0", [4]),
    "no offset": (request(b"s", 1, b"abc"), [4]),
    "a reply of 250": (request(b"g", 1, struct.pack("<IB", 0, 250)), [4]),
    "data with a call": (request(b"c", 0, b"a"), [4]),
    "a lone zero": (b"\0", [5]),
    "less data than the length": (request(b"v", 0, b"abc", length=4), [5]),
    "a zero within": (request(b"v", 1, b"abcd").replace(b"c", b"\0"), [5, 5]),
    "no such argument": (request(b"s", 3, bytes(5)), [0x11]),
    "past the end": (request(b"s", 1, struct.pack("<I", 8 * COUNT - 1) + b"ab"), [0x11]),
    "an offset that wraps": (request(b"g", 1, struct.pack("<IB", 2**32 - 1, 2)), [0x11]),
}


@pytest.mark.parametrize(("sent", "codes"), BAD_REQUESTS.values(), ids=BAD_REQUESTS)
def test_a_bad_request_gets_its_code_and_the_next_is_served(board, sent, codes):
    exchange(board, sent + request(b"v"), b"".join(map(error, codes)) + reply(b"\x03") + OK)


def test_half_a_frame_times_out(board):
    exchange(board, request(b"v")[:3], error(3))
    exchange(board, request(b"v"), reply(b"\x03") + OK)


def test_the_client_gets_back_in_step(board, manifest):
    target = Target(board.port, manifest)
    board.port.write(b"\x09junk")
    with pytest.raises(LineError, match="did not get the command 'i' whole"):
        target.identity()
    board.port.write(request(b"w") + b"\x09half a frame")
    target.synchronise()
    assert len(target.identity()) == 8


def test_a_call_with_arguments_in_chunks(board, manifest):
    rows, expected = shared_inputs(manifest)
    (status, first), (_, second) = call(board, manifest, rows), call(board, manifest, rows)
    assert status == 0
    assert [combine(manifest.arguments[0], outputs["z"]) for outputs in (first, second)] == [expected] * 2
    assert first != second, "each call draws masks of its own"
    assert board.rcc.rng_hertz == 48_000_000
    assert board.control.read(chip.CCR) == 1 << 3


def test_six_arguments_with_an_inout(tmp_path):
    manifest = build_six_arguments(tmp_path, board=BOARD)
    with Cw308(tmp_path) as board:
        assert call(board, manifest, SIX_ARGUMENTS_INPUTS) == (0, SIX_ARGUMENTS_OUTPUTS)


def test_with_the_generators_clock_stopped_a_call_fails_and_gives_no_shares(folder, manifest):
    rows, _ = shared_inputs(manifest)
    with Cw308(folder) as board:
        assert call(board, manifest, rows)[0] == 0
        Target(board.port, manifest).break_rng()
        exchange(board, request(b"c"), reply(struct.pack("<i", 1)) + error(0x10))
        assert Target(board.port, manifest).fetch_outputs() == {"z": bytes(8 * COUNT)}
        assert (board.rcc.rng_hertz, board.pins.trigger) == (0, False)


def test_a_generator_that_is_dead_from_the_start_does_not_stop_the_port(folder, manifest):
    with Cw308(folder, fault="clock error") as board:
        assert call(board, manifest, shared_inputs(manifest)[0]) == (1, {"z": [[0] * COUNT] * 2})


def test_a_fault_is_reported_and_ends_the_trigger(tmp_path):
    """Unicorn takes no exception, so the gadget does what the core would."""
    frame = "movw r6, #0x1234; push {r0-r7}; mov r0, sp; b maskc_handle_fault"
    manifest = build(tmp_path, thumb(frame), board=BOARD, stack_bytes=32)
    with Cw308(tmp_path) as board:
        board.control.write(0x128, 1 << 24)
        with pytest.raises(CheckFailedError, match="faulted at 0x00001234: an unaligned access"):
            Target(board.port, manifest).call()
        assert not board.pins.trigger


def test_the_runtime_stays_within_its_share_of_the_stack(tmp_path):
    code = thumb("movs r1, #4; b maskc_rng_fill")
    manifest = build(tmp_path, code, [words("y", "out", 4)], board=BOARD, stack_bytes=0)
    board, depths = Cw308(tmp_path, fault="seed error", after=16, times=1), []
    board.machine.watch_blocks(lambda *_: depths.append(chip.RAM + chip.RAM_BYTES - board.machine.register("sp")))
    with board:
        assert call(board, manifest, {})[0] == 0
    assert board.rng.times == 0
    assert max(depths) <= link.RUNTIME_STACK_BYTES - EXCEPTION_FRAME_BYTES


def test_arguments_that_do_not_fit_fail_to_link(tmp_path):
    with pytest.raises(MaskcError, match=f"does not fit the RAM of {BOARD}: its arguments and a stack"):
        build(tmp_path, thumb("bx lr"), [words("y", "out", 32 * 1024)], board=BOARD, stack_bytes=0)


class Window:
    """All that the harness does while the trigger is high, and all that it hands to the gadget.

    Before each call it acts as the worst compiler would, and leaves shares in every register and on the stack.
    """

    def __init__(self, folder):
        self.board = Cw308(folder)
        self.machine, self.manifest = self.board.machine, Manifest.read(folder)
        self.symbols, self.seen, self.back = self.machine.image.symbols, [], None
        self.board.pins.watchers.append(self.seen.append)
        self.machine.cpu.hook_add(unicorn.UC_HOOK_CODE, self._step)

    def of_call(self, seed):
        self.seen.clear()
        assert call(self.board, self.manifest, shared_inputs(self.manifest, seed)[0])[0] == 0
        return list(self.seen)

    def _stack(self):
        return self.symbols["maskc_free_end"], self.machine.register("sp") - self.symbols["maskc_free_end"]

    def _step(self, cpu, address, *_):
        if address == self.symbols["wipe_and_call"] + 4:  # once it has saved its caller's registers
            shares = self.machine.read(self.symbols["maskc_buffer_1"], 8)
            for number in range(13):
                self.machine.set_register(f"r{number}", struct.unpack("<2I", shares)[number % 2])
            start, size = self._stack()
            self.machine.write(start, shares * (size // 8))
        if address == self.back:
            self.back = None
        if self.board.pins.trigger and self.back is None:
            self.seen.append((address, self.machine.registers(), self.machine.read(*self._stack())))
        if address == self.symbols[self.manifest.entry]:
            self.back = cpu.reg_read(arm_const.UC_ARM_REG_LR) & ~1


def windows(folder):
    with (window := Window(folder)).board:
        return window.of_call(seed=1), window.of_call(seed=2)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    build_source(Options(source="secand.pini", parameters={"count": 2, "bits": 32}, board=BOARD), folder)
    return folder


def test_the_trigger_holds_the_gadget_and_nothing_that_depends_on_a_share(small):
    first, second = windows(small)
    rise, *steps, fall = first
    assert (rise, fall) == (True, False)
    assert [address for address, *_ in steps].count(Cw308(small).machine.image.address_of("secand_pini")) == 1
    assert len(steps) <= 20
    assert first == second


@pytest.mark.parametrize(
    ("wipe", "less"), [("ldmdb r1, {r2-r12}", "ldmdb r1, {r2-r10}"), ('"mov r2, sp\\n"', '"sub r2, sp, #24\\n"')]
)
def test_a_missing_wipe_shows_in_the_trigger(small, tmp_path, monkeypatch, wipe, less):
    harness = shutil.copytree(RUNTIME, tmp_path / "runtime") / "harness/lab.c"
    harness.write_text(harness.read_text().replace(wipe, less))
    monkeypatch.setattr(link, "RUNTIME", tmp_path / "runtime")
    relink(folder := shutil.copytree(small, tmp_path / "build"))
    first, second = windows(folder)
    assert first != second
