"""The check of the binary fails each mistake in a loop that the simulator or the emulator shows to leak."""

import os
import random
from functools import cache

import pytest

from maskc.errors import MaskcError
from maskc.leak.campaign import run_campaign
from maskc.leak.settings import Settings
from maskc.leak.simulator import Simulator
from maskc.verify.binary import check_timing
from maskc.verify.limits import Limits
from support.builds import MASKS, Built
from support.emulation import Emulator
from support.sources import marked_line, write_source
from verify.by_hand import M4, TRUSTED, check, link_by_hand, relink
from verify.guarded_leaks import GuardedLeak
from verify.loop_mistakes import IN_ALL, IN_ONE_ITERATION, ITERATIONS, LENGTH, SOURCE, longer_step, mistaken_loop

SEEDS = int(os.environ.get("MASKC_SEEDS", "1"))
MOST_TRIES, TRACES = 48 * SEEDS, 1500
BOUNDS = {"run-time": ("n", LENGTH), "long": ("320", 320)}
EACH_BOUND = ["run-time", pytest.param("long", marks=pytest.mark.long)]


def leaves_a_share(built, length):
    """Whether the stack afterwards depends on the masks."""
    emulator, stacks = Emulator(built.folder), set()
    for seed in range(2):
        draw, fill = MASKS["random"](random.Random(seed))
        stacks.add(
            emulator.call(built.share({"z": [0] * (length + 4), "x": [0] * length, "n": [length]}, draw), fill).stack
        )
    return len(stacks) > 1


def really_leaks(built, length):
    """Code that an edit has broken says nothing."""
    try:
        relink(built.folder, built.manifest)
        simulator = Simulator(built.folder, M4, ((length,),))
        return (
            leaves_a_share(built, length)
            or run_campaign(simulator, Settings(traces=TRACES, test_order=1, repeat=False)).leaks
        )
    except MaskcError:
        return False


def verdicts_on_leaks(folder, mistake, bound, iteration, bits=32):
    """Without an `iteration`, the mistake may be anywhere."""
    end, length = BOUNDS[bound]
    text = SOURCE.format(end=end, length=length, iteration=ITERATIONS[iteration or "middle"], bits=bits)
    source = write_source(folder, text)
    built = Built(folder / "out", source)
    assert not really_leaks(built, length)
    assert check(built.folder, "pini", origin=TRUSTED)["verdict"] == "proved"
    code = built.folder / built.manifest.code
    clean, line, verdicts = code.read_text(), marked_line(source) if iteration else None, {}

    @cache  # Some mistakes have only a few places, so most seeds repeat an edit.
    def verdict_if_it_leaks(edited):
        code.write_text(edited)
        return really_leaks(built, length) and check(built.folder, "pini", origin=TRUSTED, seconds=2)["verdict"]

    for seed in range(MOST_TRIES):
        if verdict := verdict_if_it_leaks(mistaken_loop(clean, mistake, random.Random(seed), length * bits // 8, line)):
            verdicts[seed] = verdict
        if len(verdicts) == SEEDS:
            break
    return verdicts


@pytest.mark.parametrize("iteration", ITERATIONS)
@pytest.mark.parametrize("bound", EACH_BOUND)
@pytest.mark.parametrize("mistake", IN_ONE_ITERATION)
@pytest.mark.sampled(5)
def test_a_mistake_in_one_iteration(tmp_path, mistake, bound, iteration):
    assert set(verdicts_on_leaks(tmp_path, mistake, bound, iteration).values()) == {"leak"}


@pytest.mark.parametrize("bits", [8, 32])
@pytest.mark.parametrize(
    ("mistake", "bound"),
    # In the long loop, no longer step was found that the simulator shows to leak.
    [(mistake, "run-time") for mistake in IN_ALL]
    + [pytest.param(mistake, "long", marks=pytest.mark.long) for mistake in IN_ALL if mistake is not longer_step],
)
@pytest.mark.sampled(6)
def test_a_mistake_in_a_loop(tmp_path, mistake, bound, bits):
    assert set(verdicts_on_leaks(tmp_path, mistake, bound, None, bits).values()) == {"leak"}


@pytest.mark.parametrize("seed", range(300))
@pytest.mark.sampled(15)
def test_no_invariant_hides_code_that_an_input_reaches(tmp_path, seed):
    link_by_hand(tmp_path, GuardedLeak(seed).text(), publics=2)
    assert check_timing(tmp_path, M4, Limits(0.1), TRUSTED)["verdict"] != "proved"


@pytest.mark.parametrize("seed", range(3))
def test_the_input_does_reach_the_guarded_code(tmp_path, seed):
    program = GuardedLeak(seed)
    link_by_hand(tmp_path, program.text("mov r2, #1; str r2, [r0]"), publics=2)
    call = Emulator(tmp_path).call({"x": [[0], [0]], "p": [program.inputs]}, bytes)
    assert call.outputs["y"][0] == [1]
