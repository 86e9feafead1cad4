"""The compiled TRNG driver, on a model of its registers."""

import shutil
import struct
import subprocess

import pytest

from maskc.binary.image import Image
from maskc.resources import RUNTIME
from runtime import stm32f4_model as chip
from runtime.transitions import Transitions
from support.emulation import Machine

DRIVER = RUNTIME / "boards" / "stm32f4-discovery" / "stm32f4_rng.c"
BUFFER, COUNT = 0x6000_0000, 20
WARM_UP = 12  # the words that the driver throws away after it enables the generator
FIRST, MID_BATCH, LAST = WARM_UP, WARM_UP + COUNT // 2, WARM_UP + COUNT - 1
ACCESS_BOUND = 10_000


@pytest.fixture(scope="module", params=["-O0", "-O2", "-Os"])
def image(request, tmp_path_factory):
    """The driver alone, copied away from the runtime as a user would."""
    folder = tmp_path_factory.mktemp("driver")
    shutil.copy(DRIVER, folder)
    flags = ["-mcpu=cortex-m4", "-mthumb", "-std=c99", "-nostdlib", "-Wl,--entry=maskc_rng_fill", request.param]
    subprocess.run(["arm-none-eabi-gcc", *flags, DRIVER.name, "-o", "driver.elf"], cwd=folder, check=True)
    return Image.read(folder / "driver.elf")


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


def test_a_running_pll_is_left_alone(image):
    bench = Bench(image)
    crystal_168_mhz = 0x2740_5408
    bench.rcc.values |= {chip.RCC_CR: chip.PLLON, chip.RCC_PLLCFGR: crystal_168_mhz}
    bench.good_fill()
    assert bench.rcc.values[chip.RCC_PLLCFGR] == crystal_168_mhz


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
    bench = Bench(image)
    bench.good_fill()
    if stopped == "generator":
        bench.rng.write(chip.RNG_CR, 0)
    else:
        bench.rcc.write(chip.RCC_AHB2ENR if stopped == "bus clock" else chip.RCC_CR, 0)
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


@pytest.mark.parametrize("fault", [None, "seed error"])
def test_no_mask_meets_another_word_or_stays_behind(image, fault):
    bench = Bench(image, fault=fault, after=MID_BATCH, times=1)
    transitions = Transitions(bench.machine, bench.rng.words)
    masks = set()
    for _ in range(2):
        masks.update(bench.good_fill())
        assert transitions.leftovers() == []
        assert not {word for (word,) in struct.iter_unpack("<I", bench.machine.used_stack())} & set(bench.rng.words)
    assert transitions.meetings, "the words that are compared do meet, so the observer works"
    assert [meeting for meeting in transitions.meetings if masks & set(meeting[1:])] == []
