"""--rng chacha8: its words, its seeds, its failures, and the commands that take it."""

import csv
import random
import struct
from itertools import pairwise

import pytest
from randomgen import ChaCha

from interrupts.stretches import timed
from maskc.manifest import CHACHA8_FILL, CHACHA8_SEED, FILL
from runtime import stm32f4_model as chip
from schemes.kem_firmware import KemFirmware
from schemes.oracles import KEMS
from support.builds import Built
from support.emulation import Machine
from support.sources import write_source
from verify.by_hand import check

# The other implementation has the usual constants, so the seeds that are compared start with them. It counts words
# and not blocks, so it cannot set the top four bits of word 15.
CONSTANTS = struct.unpack("<4I", b"expand 32-byte k")
MEMORY, STATE, WORDS = 0x6000_0000, 0x6000_0000, 0x6000_1000
ALLOWANCE = STATE + 64
# Share 1 of each output is a mask as it was drawn.
SOURCE = """
W = Annotated[Array, ArrayOf(Bool(32), 272, "out")]

@gadget(claims=SNI)
def draws(y: W, key: Annotated[Array, ArrayOf(Bool(32), 1, "inout", kept=True)], rng: Rng) -> None:
    for i in loop(272):
        r = rng.word(32)
        y[i] = Shares([r, r])
    r = rng.word(32)
    key[0] = Shares([key[0][0] ^ r, key[0][1] ^ r])
"""
KEY = {"key": [[0x1234_5678], [0x9ABC_DEF0]]}


def stream(seed, count):
    """From the package randomgen. Its counter carries into word 13, so each block gets a generator of its own."""
    words = []
    while len(words) < count:
        key = int.from_bytes(struct.pack("<8I", *seed[4:12]), "little")
        counter = struct.pack("<4I", (seed[12] + len(words) // 16) % 2**32, *seed[13:])
        block = ChaCha(key=key, counter=16 * int.from_bytes(counter, "little"), rounds=8).random_raw(8)
        words += struct.unpack("<16I", block.astype("<u8").tobytes())
    return words[:count]


def seed_of(number, counter=None):
    chance = random.Random(number)
    words = [*CONSTANTS, *(chance.getrandbits(32) for _ in range(11)), chance.getrandbits(28)]
    return words if counter is None else [*words[:12], counter, *words[13:]]


def built_in(folder, **options):
    return Built(folder, write_source(folder, SOURCE), rng="chacha8", allow_insecure=True, **options)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return built_in(tmp_path_factory.mktemp("draws"))


def masks_of(built, seed):
    asked = []

    def fill(words):
        asked.append(words)
        return struct.pack("<16I", *seed)

    status, outputs = built.call(KEY, fill)
    assert (status, asked) == (0, [16])
    return outputs["y"][1]


def assert_are_batches_of(masks, words):
    """Each batch starts with a block that no earlier one has touched."""
    positions = [words.index(mask) for mask in masks]
    assert positions[0] == 0
    for before, position in pairwise(positions):
        assert position in (before + 1, before + 16 - before % 16)


@pytest.mark.parametrize("counter", [0, 2**32 - 3])
def test_the_masks_are_those_of_another_implementation(built, counter):
    seed = seed_of(1, counter)
    assert_are_batches_of(masks_of(built, seed), stream(seed, 320))


@pytest.mark.parametrize(
    "options",
    [{"harden": "none"}, {"harden": "strict"}, {"interrupts": "allowed"}, {"interrupt_latency": 150}],
    ids=str,
)
@pytest.mark.sampled(3)
def test_so_they_are_with_other_options(tmp_path, options):
    built, seed = built_in(tmp_path, **options), seed_of(2)
    assert_are_batches_of(masks_of(built, seed), stream(seed, 320))
    if "interrupt_latency" in options:
        assert timed(tmp_path)[0] <= built.manifest.masked_cycles <= 150


def test_each_word_of_the_seed_changes_every_mask(built):
    seed = seed_of(3)
    masks = set(masks_of(built, seed))
    for number in range(16):
        assert masks.isdisjoint(masks_of(built, [word ^ (at == number) << 31 for at, word in enumerate(seed)]))


def test_nothing_is_left_on_the_stack(built):
    seed = seed_of(4)
    call = built.emulator.call(KEY, lambda _: struct.pack("<16I", *seed))
    left = {*struct.unpack(f"<{len(call.stack) // 4}I", call.stack), *call.registers_after.values()}
    other = built.emulator.call(KEY, lambda _: struct.pack("<16I", *seed_of(5)))
    assert left.isdisjoint([*seed, *stream(seed, 320)])
    assert (call.stack, call.registers_after) == (other.stack, other.registers_after)
    assert len(call.stack) <= built.manifest.stack_bytes


class OnChip:
    """With the board's own driver, on a model of its generator."""

    def __init__(self, built, **fault):
        self.machine, self.entry = Machine(built.emulator.image), built.manifest.entry
        _, self.rng = chip.attach(self.machine, **fault)
        self.machine.map_memory(MEMORY, 0x2000)
        self.key = struct.pack("<2I", *(row[0] for row in KEY["key"]))
        self.machine.write(MEMORY, self.key)

    def call(self):
        self.machine.write(WORDS, b"\xee" * 8 * 272)
        status = self.machine.call(self.entry, WORDS, MEMORY, timeout=20)
        return status, struct.unpack("<544I", self.machine.read(WORDS, 8 * 272))


def test_no_two_calls_share_a_seed(built):
    board, seeds, masks = OnChip(built), [], set()
    machine = board.machine
    machine.watch_register(
        machine.image.address_of(CHACHA8_SEED), 0, lambda at: seeds.extend(struct.unpack("<16I", machine.read(at, 64)))
    )
    for _ in range(4):
        status, words = board.call()
        assert status == 0
        masks.update(words)
    assert len(set(seeds)) == 4 * 16
    assert set(seeds) <= set(board.rng.words) - board.rng.unfit
    assert len(masks) == 4 * 272


@pytest.mark.parametrize("fault", ["never ready", "seed error", "clock error", "stuck", "error between reads"])
@pytest.mark.sampled(3)
def test_a_fault_from_any_word_on_ends_the_call(built, fault):
    last = []
    healthy = OnChip(built)
    healthy.machine.watch_register(
        healthy.machine.image.address_of(CHACHA8_SEED), 0, lambda at: last.append(healthy.machine.read(at + 60, 4))
    )
    healthy.call()
    for after in range(healthy.rng.words.index(int.from_bytes(last[0], "little")) + 1):
        board = OnChip(built, fault=fault, after=after)
        status, words = board.call()
        assert (status, set(words)) == (1, {0}), after
        assert board.machine.read(MEMORY, 8) == board.key
        assert not board.machine.primask


def test_the_counter_never_comes_round(built):
    machine, seed = Machine(built.emulator.image), seed_of(6)
    machine.map_memory(MEMORY, 0x2000)
    machine.write(STATE, struct.pack("<16I", *seed))
    machine.call(CHACHA8_SEED, STATE)
    machine.write(ALLOWANCE, struct.pack("<I", 40))
    assert machine.call(CHACHA8_FILL, WORDS, 20, STATE) == 0
    assert machine.call(CHACHA8_FILL, WORDS, 20, STATE) == 1
    assert list(struct.unpack("<32I", machine.read(WORDS, 128))) == stream(seed, 32)


def test_bench_counts_it_apart(maskc, built):
    figures = maskc("bench", built.folder, "--clock", "168mhz", "--profile", "--json").json
    assert (figures["random_words"], figures["chacha8_words"]) == (16, 273)
    assert figures["profile"]["total"]["randomness"] >= figures["chacha8_cycles"] + figures["random_cycles"]


def test_a_word_takes_about_26_cycles(maskc):
    figures = maskc("bench", "refresh.sni", "-p", "count=2048", "--rng", "chacha8", "--json").json
    assert figures["chacha8_words"] == 2048
    assert figures["chacha8_cycles"] < 26.5 * 2048


def test_the_verdict_names_it(maskc):
    for options in ([], ["--source-only"]):
        verdict = maskc("verify", "secand.pini", "--rng", "chacha8", "--json", *options).json
        assert verdict["verdict"] == "proved"
        assert sum("ChaCha8" in assumption for assumption in verdict["assumptions"]) == 1
    assert "ChaCha8" not in maskc("verify", "secand.pini", "--source-only").out


@pytest.mark.long
def test_it_is_quiet_and_its_control_leaks(maskc):
    assert maskc("build", "secand.pini", "-p", "count=20", "--rng", "chacha8", "-o", "gate").status == 0
    assert maskc("leak", "gate", "--traces", "400").status == 0
    assert maskc("leak", "gate", "--traces", "400", "--masks", "off").status == 1


@pytest.mark.long
def test_a_sweep_tells_the_sources_apart(maskc, tmp_path):
    for rng in ("fill", "inline", "chacha8"):
        (tmp_path / f"{rng}.toml").write_text(f'source = "secand.pini"\nrng = "{rng}"\n')
    outcome = maskc("sweep", "fill.toml", "inline.toml", "chacha8.toml", "--orders", "1", "-o", "out")
    assert outcome.status == 0
    assert "secand.pini (rng chacha8)" in outcome.out
    rows = csv.DictReader((tmp_path / "out/report.csv").read_text().splitlines())
    assert {row["rng"]: (row["random_words"], row["status"]) for row in rows} == {
        "fill": ("1", "passed"),
        "inline": ("2", "passed"),
        "chacha8": ("16", "passed"),
    }


@pytest.mark.long
def test_the_seeds_of_ml_kem_never_come_from_it(tmp_path):
    firmware, oracle = KemFirmware(tmp_path, "-p scheme=ml-kem-512 --rng chacha8"), KEMS["ml-kem-512"]
    machine, chance, given = firmware.machine, random.Random(0), []

    def fill():
        given.append(chance.randbytes(4 * machine.register("r1")))
        machine.write(machine.register("r0"), given[-1])
        return 0

    def secrets():
        """Each fill, taken for two shares of a seed."""
        return [bytes(a ^ b for a, b in zip(own[:32], own[32:], strict=True)) for own in given]

    machine.replace_function(FILL, fill)
    status, pk, sk = firmware.call("keypair", firmware.pk, firmware.sk)
    assert status == 0
    assert any(oracle._keygen_internal(d, bytes(32))[0] == pk for d in secrets())
    given.clear()
    _, ciphertext, secret, _ = firmware.call("enc", firmware.ct, 32, pk)
    assert any(oracle._encaps_internal(pk, m) == (secret, ciphertext) for m in secrets())
    assert firmware.call("dec", 32, ciphertext, sk)[:2] == (0, secret)


def test_run_checks_it_in_qemu(maskc):
    assert maskc("run", "secand.pini", "-p", "count=20", "--rng", "chacha8").status == 0


@pytest.mark.long
def test_a_library_has_one_generator(maskc, tmp_path):
    words = ("library", "secand.pini", "refresh.sni", "--rng", "chacha8", "--name", "both", "-o", "lib")
    assert maskc(*words).status == 0
    assert (tmp_path / "lib/both.S").read_text().count("\nmaskc_chacha8_") == 2
    verdict = maskc("verify", "lib", "--json").json
    assert verdict["verdict"] == "proved"
    assert all("ChaCha8" in " ".join(entry["assumptions"]) for entry in verdict["entries"])


@pytest.mark.long
@pytest.mark.parametrize("order", [0, 1])
def test_twiddle_masks_and_shuffles_come_from_it(maskc, order):
    words = ("ntt", "-p", "scheme=ml-kem-768", "-p", "masks=256", "-p", "shuffle=full", "--order", order)
    assert maskc("build", *words, "--rng", "chacha8", "-o", "out").status == 0
    assert maskc("run", "out").status == 0
    assert maskc("bench", "out", "--json").json["random_words"] == 16
    verdict = maskc("verify", "out", "--json").json
    assert (verdict["binary"] or verdict["constant_time"])["verdict"] == "proved"


def test_code_that_draws_nothing_takes_no_seed(tmp_path):
    built = Built(tmp_path, "secand.pini", order=0, rng="chacha8")
    assert "\tbl\tmaskc_" not in (tmp_path / built.manifest.code).read_text()


def test_it_is_proved_in_the_strict_model(tmp_path):
    built = Built(tmp_path, "secand.pini", rng="chacha8", harden="strict", interrupt_latency=300)
    assert check(built.folder, "pini", model=tmp_path / "model.toml")["verdict"] == "proved"


def test_c_output_is_refused(maskc):
    result = maskc("build", "secand.pini", "--rng", "chacha8", "--backend", "c", "-o", "out")
    assert result.status == 2
    assert "C output has no ChaCha8" in result.err
