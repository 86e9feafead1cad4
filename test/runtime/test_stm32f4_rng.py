"""The compiled TRNG driver, on a model of its registers."""

import struct
import subprocess

import pytest
import unicorn
from unicorn import arm_const

from maskc.binary.image import Image
from maskc.binary.machine import EmulationError
from maskc.binary.memory_map import RETURN_ADDRESS
from maskc.resources import RUNTIME
from runtime import stm32f4_model as chip
from runtime.transitions import Transitions
from support.emulation import Machine

DRIVER = RUNTIME / "boards" / "stm32f4-discovery" / "stm32f4_rng.c"
BUFFER, COUNT = 0x6000_0000, 20
WARM_UP = 12  # the words that the driver throws away after it enables the generator
FIRST, MID_BATCH, LAST = WARM_UP, WARM_UP + COUNT // 2, WARM_UP + COUNT - 1
ACCESS_BOUND = 10_000


def compiled(folder, level, text):
    """The driver alone, copied away from the runtime as a user would."""
    (folder / DRIVER.name).write_text(text)
    flags = ["-mcpu=cortex-m4", "-mthumb", "-std=c99", "-nostdlib", "-Wl,--entry=maskc_rng_fill", level]
    subprocess.run(["arm-none-eabi-gcc", *flags, DRIVER.name, "-o", "driver.elf"], cwd=folder, check=True)
    return Image.read(folder / "driver.elf")


@pytest.fixture(scope="module", params=["-O0", "-O2", "-Os"])
def image(request, tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("driver"), request.param, DRIVER.read_text())


class Bench:
    def __init__(self, image, **fault):
        self.machine = Machine(image)
        self.rcc, self.rng = chip.attach(self.machine, **fault)
        self.machine.map_memory(BUFFER, 4 * COUNT)
        self.machine.write(BUFFER, b"\xee" * 4 * COUNT)

    def fill(self, count=COUNT):
        status = self.machine.call("maskc_rng_fill", BUFFER, count, timeout=60)
        return status, list(struct.unpack(f"<{count}I", self.machine.read(BUFFER, 4 * count)))

    def good_fill(self):
        """Fills, and checks that each mask is a different word that the generator gave while it was well."""
        drawn = len(self.rng.words)
        status, masks = self.fill()
        assert status == 0
        assert len(set(masks)) == COUNT
        assert set(masks) <= set(self.rng.words[drawn:]) - self.rng.unfit
        return masks


def test_the_first_fill_starts_the_clocks(image):
    bench = Bench(image)
    bench.good_fill()
    assert bench.rcc.rng_hertz == 48_000_000
    assert bench.rcc.values[chip.RCC_PLLCFGR] >> 28 == 2, "reserved bits keep their value"


def test_a_later_fill_draws_only_two_more_words_than_it_gives(image):
    bench = Bench(image)
    bench.good_fill()
    drawn = len(bench.rng.words)
    assert bench.good_fill() == bench.rng.words[drawn:-2]


def test_an_empty_fill_writes_nothing(image):
    bench = Bench(image)
    assert bench.fill(0) == (0, [])
    assert bench.machine.read(BUFFER, 4) == b"\xee" * 4


@pytest.mark.parametrize("after", [0, 100, 126, 127, 250])
def test_a_long_fill_is_tested_after_every_128_words(image, after):
    """This generator recovers just after the first test that it can fail."""
    bench, count = Bench(image), 300
    bench.machine.map_memory(BUFFER, 4 * count)
    bench.good_fill()
    bench.rng.fault, bench.rng.after, bench.rng.times = "stuck", len(bench.rng.words) + after, 130 - after % 130
    status, masks = bench.fill(count)
    assert (status, len(set(masks))) == (0, count)
    assert bench.rng.unfit.isdisjoint(masks)


@pytest.mark.parametrize(("fault", "times", "status"), [("stuck", 2, 0), ("stuck", 8, 1), ("seed error", 1, 1)])
def test_an_empty_fill_tests_the_generator_and_does_not_recover(image, fault, times, status):
    bench = Bench(image)
    bench.good_fill()
    bench.rng.fault, bench.rng.times = fault, times
    assert bench.fill(0) == (status, [])
    bench.good_fill()


def test_a_running_pll_is_left_alone(image):
    bench = Bench(image)
    crystal_168_mhz, bench.rcc.has_crystal = 0x2740_5408, True
    bench.rcc.values |= {chip.RCC_CR: chip.PLLON | chip.HSEON, chip.RCC_PLLCFGR: crystal_168_mhz}
    bench.good_fill()
    assert bench.rcc.values[chip.RCC_PLLCFGR] == crystal_168_mhz


@pytest.mark.parametrize("source", ["crystal", "external clock", "HSI"])
def test_after_stop_mode_the_pll_comes_back_as_the_firmware_set_it(image, source):
    bench = Bench(image)
    for_168_mhz = 0x2700_5410 if source == "HSI" else 0x2740_5408
    bench.rcc.has_crystal = source == "crystal"
    oscillator = {"crystal": chip.HSEON, "external clock": chip.HSEON | chip.HSEBYP, "HSI": 0}[source]
    bench.rcc.values |= {chip.RCC_CR: 0x83 | oscillator | chip.PLLON, chip.RCC_PLLCFGR: for_168_mhz}
    bench.good_fill()
    bench.rcc.stop()
    bench.good_fill()
    assert bench.rcc.values[chip.RCC_PLLCFGR] == for_168_mhz
    assert bench.rcc.values[chip.RCC_CR] & ~3 == 0x80 | oscillator | chip.PLLON
    assert bench.rcc.values[chip.RCC_CFGR] == 0, "the core's clock is the firmware's to switch"


@pytest.mark.long
def test_a_dead_crystal_fails_closed_and_keeps_the_setting(image):
    bench = Bench(image)
    bench.rcc.values[chip.RCC_PLLCFGR] = 0x2740_5408
    assert bench.fill() == (1, [0] * COUNT)
    assert bench.rcc.values[chip.RCC_PLLCFGR] == 0x2740_5408


@pytest.mark.parametrize("after", [0, FIRST, LAST])
@pytest.mark.parametrize(("taker", "times"), [("taken by DMA", 3), ("taken by a handler", None)])
def test_a_word_that_other_code_takes_is_no_mask(image, taker, times, after):
    bench = Bench(image, fault=taker, after=after, times=times)
    bench.good_fill()
    assert not bench.rng.times


def test_a_generator_that_gives_only_zeros_fails(image):
    assert Bench(image, fault="taken by DMA", after=MID_BATCH).fill() == (1, [0] * COUNT)


def test_a_call_that_another_interrupts_draws_again_after_that_ones_restart(image):
    """The other call finds an error, and wipes its flags, so this one never sees them."""
    bench, inner = Bench(image), BUFFER + 1024
    machine = bench.machine
    machine.map_memory(inner, 4)
    bench.good_fill()
    drawn = len(bench.rng.words)

    def pause(cpu, *_):
        if len(bench.rng.words) == drawn + COUNT // 2 and not machine.primask:
            cpu.emu_stop()

    hook = machine.cpu.hook_add(unicorn.UC_HOOK_CODE, pause)
    machine.cpu.ctl_flush_tb()
    with pytest.raises(EmulationError, match="did not return"):
        bench.fill()
    machine.cpu.hook_del(hook)
    context, resume = machine.cpu.context_save(), machine.cpu.reg_read(arm_const.UC_ARM_REG_PC)
    bench.rng.errors |= chip.SEIS | chip.SECS
    for name, value in {"r0": inner, "r1": 1, "sp": machine.register("sp") - 64}.items():
        machine.set_register(name, value)
    assert machine.run("maskc_rng_fill") == 0
    doubtful = set(bench.rng.words)
    machine.cpu.context_restore(context)
    machine.cpu.emu_start(resume | 1, RETURN_ADDRESS)
    assert machine.register("r0") == 0
    assert doubtful.isdisjoint(struct.unpack(f"<{COUNT}I", machine.read(BUFFER, 4 * COUNT)))


@pytest.mark.parametrize("primask", [0, 1])
@pytest.mark.parametrize("fault", [None, "never ready", "error between reads", "stuck"])
def test_the_callers_primask_is_restored(image, fault, primask):
    bench = Bench(image, fault=fault, after=MID_BATCH)
    bench.machine.primask = primask
    assert (bench.fill()[0], bench.machine.primask) == (bool(fault), primask)


def test_a_running_audio_pll_is_not_retuned(image):
    bench = Bench(image)
    bench.rcc.values[chip.RCC_CR] |= chip.PLLI2SON
    assert bench.fill() == (1, [0] * COUNT)


def test_a_lock_bit_that_never_shows_is_no_failure(image):
    bench = Bench(image)
    bench.rcc.reports_lock = False
    bench.good_fill()


@pytest.mark.parametrize("stopped", ["generator", "bus clock", "pll"])
def test_what_other_code_stops_is_started_again(image, stopped):
    """But not by an empty fill, whose caller has read words that no restart makes good."""
    bench = Bench(image)
    bench.good_fill()
    if stopped == "generator":
        bench.rng.write(chip.RNG_CR, 0)
    else:
        bench.rcc.write(chip.RCC_AHB2ENR if stopped == "bus clock" else chip.RCC_CR, 0)
    assert bench.fill(0) == (1, [])
    bench.good_fill()


@pytest.mark.parametrize("after", [0, FIRST, MID_BATCH, LAST])
@pytest.mark.parametrize("fault", ["never ready", "seed error", "clock error", "stuck", "error between reads"])
def test_a_lasting_fault_fails_closed_in_bounded_time(image, fault, after):
    bench = Bench(image, fault=fault, after=after)
    assert bench.fill() == (1, [0] * COUNT)
    assert bench.rng.accesses < ACCESS_BOUND
    bench.rng.fault = None
    bench.good_fill()


@pytest.mark.parametrize("after", [0, FIRST, MID_BATCH, LAST])
@pytest.mark.parametrize(
    ("fault", "times"),
    [("never ready", 3000), ("seed error", 1), ("clock error", 1), ("error between reads", 1), ("seed error", 2)],
)
def test_a_passing_fault_is_survived(image, fault, times, after):
    bench = Bench(image, fault=fault, after=after, times=times)
    bench.good_fill()
    assert bench.rng.times == 0


@pytest.mark.parametrize(("after", "times"), [(0, 2), (MID_BATCH, COUNT // 2 + 2), (LAST + 1, 2)])
def test_repeated_words_start_the_batch_again(image, after, times):
    bench = Bench(image, fault="stuck", after=after, times=times)
    assert set(bench.good_fill()).isdisjoint(bench.rng.words[: after + times])


@pytest.mark.parametrize("fault", [None, "seed error", "taken by DMA"])
def test_no_mask_meets_another_word_or_stays_behind(image, fault):
    bench = Bench(image, fault=fault, after=MID_BATCH, times=1)
    transitions = Transitions(bench.machine, bench.rng.words)
    masks = set()
    for _ in range(2):
        masks.update(bench.good_fill())
        bench.rng.words[:] = filter(None, bench.rng.words)  # 0 is public, and is everywhere
        assert transitions.leftovers() == []
        assert not {word for (word,) in struct.iter_unpack("<I", bench.machine.used_stack())} & set(bench.rng.words)
    assert transitions.meetings, "the words that are compared do meet, so the observer works"
    assert [meeting for meeting in transitions.meetings if masks & set(meeting[1:]) and all(meeting[1:])] == []
    assert transitions.unprotected == set()
    assert 0 < transitions.longest_masked <= 24


def test_the_observer_sees_a_word_that_an_interrupt_would_find(tmp_path):
    bench = Bench(
        compiled(tmp_path, "-O2", DRIVER.read_text().replace("2:\\tcpsid i", "2:")), fault="taken by a handler"
    )
    transitions = Transitions(bench.machine, bench.rng.words)
    masks = set(bench.fill()[1])
    assert masks <= transitions.unprotected & bench.rng.unfit
