"""Whole calls with the board's own driver, on a model of the generator that breaks from some word on."""

import random

import pytest

from maskc.binary.image import Image
from maskc.sharing import combine, pack, unpack
from randomness.subject import KEY, built_in, expected_of, values_for
from runtime import stm32f4_model as chip
from runtime.transitions import Transitions
from schemes.kem_firmware import KemFirmware
from schemes.oracles import KEMS
from support.builds import Built
from support.emulation import CALLEE_SAVED, Machine
from support.sources import write_source

ARGUMENTS, ROOM = 0x6000_0000, 0x4000
ACCESS_BOUND = 10_000
FAULTS = ["never ready", "stuck", "seed error", "clock error", "error between reads"]
STUCK_WORD = 0x5EED_5EED


class Bench:
    """The model has each word ready only at the third poll, so every read of --rng inline waits."""

    def __init__(self, built, values):
        self.built, self.rows = built, built.share(values, random.Random(0).randrange)
        self.machine = Machine(image := Image.read(built.folder / "firmware.elf"))
        _, self.rng = chip.attach(self.machine)
        self.addresses = {name: ARGUMENTS + ROOM * number for number, name in enumerate(built.arguments)}
        self.machine.map_memory(ARGUMENTS, ROOM * len(self.addresses))
        self.declassified = []  # how many words had been read each time
        for hint in image.hints:
            if hint.kind == "declassified":
                self.machine.watch_register(hint.address, 0, lambda _: self.declassified.append(len(self.rng.words)))

    def call(self, fault=None, after=0):
        """Gives the status and the rows of the outputs. `after` counts from the start of this call."""
        machine, rng = self.machine, self.rng
        assert machine.call("maskc_rng_fill", ARGUMENTS, 1) == 0
        rng.words.clear()
        self.declassified.clear()
        rng.fault, rng.after, rng.accesses = fault, after, 0
        for name, argument in self.built.arguments.items():
            data = pack(argument, self.rows[name]) if name in self.rows else b"\xc5" * argument.size_bytes
            machine.write(self.addresses[name], data)
        machine.prepare_call(list(self.addresses.values()))
        before = [machine.register(name) for name in CALLEE_SAVED]
        status = machine.run(self.built.manifest.entry, 60)
        assert ([machine.register(name) for name in CALLEE_SAVED], machine.primask) == (before, 0)
        rng.fault = None
        outputs = self.built.manifest.outputs
        return status, {a.name: unpack(a, machine.read(self.addresses[a.name], a.size_bytes)) for a in outputs}

    def unmasked(self, outputs):
        return {name: combine(self.built.arguments[name], rows) for name, rows in outputs.items()}


@pytest.fixture(scope="module", params=["fill", "inline"])
def small(request, tmp_path_factory):
    built = built_in(tmp_path_factory.mktemp("small"), rng=request.param)
    return Bench(built, values_for(built))


def test_a_generator_that_is_only_slow_gives_the_right_result(small):
    status, outputs = small.call()
    assert (status, small.unmasked(outputs)) == (0, expected_of(values_for(small.built)))


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_from_any_word_on_fails_closed(small, fault):
    small.call()
    words = list(small.rng.words)
    # The last two are no masks, but those of the last test.
    for after in range(0, len(words) - 1, 7 if fault == "never ready" else 1):
        status, outputs = small.call(fault, after)
        assert (status, outputs["y"], outputs["opened"]) == (1, [[0] * 6] * 2, [[0]]), after
        assert small.unmasked(outputs)["key"] == KEY
        assert small.rng.accesses < ACCESS_BOUND
        assert all(read <= after + 1 for read in small.declassified), "it declassified with a broken generator"
        left = small.machine.used_stack()
        assert not any(word.to_bytes(4, "little") in left for word in small.rng.words if word)


@pytest.mark.parametrize("rng", ["fill", "inline"])
def test_a_stuck_generator_is_found_within_128_words(tmp_path, rng):
    built = built_in(tmp_path, rng=rng, parameters={"length": 200})
    bench = Bench(built, values_for(built))
    for after in (4, 60, 135, 250):
        assert bench.call("stuck", after)[0] == 1
        # Then come the tests, and with fill the restarts.
        assert bench.rng.words.count(STUCK_WORD) <= 128 + 2 * 4
        assert bench.declassified == []


def test_a_word_that_came_with_an_error_is_never_used(tmp_path):
    built = Built(tmp_path, "secand.pini", rng="inline", parameters={"count": 8})
    bench = Bench(built, {argument.name: [0] * 8 for argument in built.manifest.inputs})
    for after in range(3, 11):
        assert bench.call("error between reads", after)[0] == 1
        assert len(bench.rng.words) == after + 1


def test_no_interrupt_finds_a_word_while_a_read_waits(tmp_path):
    built = Built(tmp_path, "secand.pini", order=2, rng="inline")
    bench = Bench(built, {argument.name: [0] * argument.count for argument in built.manifest.inputs})
    transitions = Transitions(bench.machine, bench.rng.words)
    assert bench.call("taken by a handler")[0] == 0
    assert transitions.unprotected == set()


@pytest.mark.long
@pytest.mark.parametrize("rng", ["fill", "inline", "chacha8"])
def test_a_failed_decapsulation_keeps_its_key(tmp_path, rng):
    built, chance = Built(tmp_path, "ml_kem_decaps", rng=rng, parameters={"scheme": "ml-kem-512"}), random.Random(0)
    values = {a.name: [chance.randrange(a.limit) for _ in range(a.count)] for a in built.manifest.inputs}
    bench = Bench(built, values)
    assert bench.call()[0] == 0
    words = len(bench.rng.words)
    for fault in FAULTS:
        for after in (chance.randrange(min(200, words - 1)), chance.randrange(words - 1)):
            status, outputs = bench.call(fault, after)
            assert (status, any(map(any, outputs.pop("key")))) == (1, False)
            assert bench.unmasked(outputs) == {name: values[name] for name in ("s_hat", "z")}


@pytest.mark.long
def test_the_kem_library_reads_the_generator_inline(tmp_path):
    firmware = KemFirmware(tmp_path, "-p scheme=ml-kem-512 --rng inline", board="stm32f4-discovery")
    _, rng = chip.attach(firmware.machine)
    status, pk, sk = firmware.call("keypair", firmware.pk, firmware.sk)
    secret, ciphertext = KEMS["ml-kem-512"].encaps(pk)
    rng.fault, rng.after = "stuck", len(rng.words) + 1000
    failed, nothing, _, sk = firmware.call("dec", 32, ciphertext, sk)
    assert (status, failed, nothing) == (0, 1, bytes(32))
    rng.fault = None
    assert firmware.call("dec", 32, ciphertext, sk)[:2] == (0, secret)


def test_a_kept_array_that_is_stored_last_is_whole_after_any_failure(tmp_path):
    source = """
        @gadget(claims=PINI)
        def f(key: Annotated[Array[Secret], ArrayOf(Bool(32), 28, "inout", kept=True)]) -> None:
            for i, word in enumerate([key[i] & key[i - 1] for i in [*range(1, 28), 1]]):
                key[i] = word
    """
    built = Built(tmp_path / "out", write_source(tmp_path, source), order=3)
    rows = built.share({"key": list(range(28))}, random.Random(0).randrange)
    answers = [True, False]
    status, outputs = built.call(rows, lambda words: bytes(4 * words) if answers.pop(0) else None)
    assert (status != 0, answers, outputs["key"]) == (True, [], rows["key"])
