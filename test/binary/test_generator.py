"""The board's driver, timed on a generator that has a word ready one period after the last read."""

import pytest

from firmware.handwritten import build, thumb
from maskc.binary.generator import NoGeneratorError
from maskc.binary.measure import measure

CLOCKS = [("24mhz", 20), ("168mhz", 140)]


def fills(folder, *steps, board="stm32f4-discovery"):
    """A step is a number of words to ask for, or other code."""
    code = (f"mov r0, sp; movs r1, #{step}; bl maskc_rng_fill" if isinstance(step, int) else step for step in steps)
    folder.mkdir(exist_ok=True)
    build(folder, thumb(f"push {{r4, lr}}; sub sp, #480; {'; '.join(code)}; add sp, #480; pop {{r4, pc}}"), board=board)
    return folder


@pytest.mark.parametrize("board", ["stm32f4-discovery", "nucleo-l4r5zi", "cw308-stm32f415"])
@pytest.mark.parametrize(("clock", "period"), CLOCKS)
def test_the_driver_keeps_the_generators_pace(tmp_path, board, clock, period):
    few, many = (measure(fills(tmp_path / str(words), words, board=board), clock) for words in (20, 120))
    assert (few.random_words, many.random_words) == (20, 120)
    assert 100 * period <= many.cycles - few.cycles <= 100 * (period + 5)


def test_the_generator_works_between_two_calls(tmp_path):
    def cycles(pause):
        return measure(fills(tmp_path / str(pause), 1, f".rept {pause}; nop; .endr", 1), "168mhz").cycles

    assert cycles(40) == pytest.approx(cycles(0), abs=18), "the pause only replaces polls"
    assert cycles(400) == cycles(200) + 200


def test_a_board_without_a_generator_has_a_flat_price(tmp_path):
    folder = fills(tmp_path, 7, board="qemu-mps2-an386")
    assert measure(folder).cycles == measure(folder, 0).cycles + 7 * 20
    with pytest.raises(NoGeneratorError, match="the board has no generator"):
        measure(folder, "24mhz")
