"""`verify` passes what the compiler makes of sound random programs, and they compute what their references do."""

import random
from contextlib import nullcontext

import pytest

from maskc.build.options import Options
from maskc.build.program import Program
from maskc.sharing import combine
from maskc.verify.verdict import Question, verify
from support.builds import MASKS, Built
from verify.steered_programs import SteeredProgram

QUICK_SEEDS, SEEDS, CALLS = 4, 500, 4


def assert_computes(built, program, chance):
    draw, fill = MASKS["random"](chance)
    for _ in range(CALLS):
        values = program.inputs(chance)
        status, rows = built.call(built.share(values, draw), fill)
        outputs = {name: combine(built.arguments[name], own) for name, own in rows.items()}
        assert (None if status else outputs) == program.evaluate(values), values


def verdict_on(folder, seed, order, cache=None, rng="fill"):
    program, path = SteeredProgram(seed), folder / "steered.py"
    path.write_text(program.text)
    built = Built(folder / "out", f"{path}:steered", order=order, rng=rng)
    assert_computes(built, program, random.Random(seed))
    traced = Program.of(Options(source=f"{path}:steered", order=order))
    return verify(traced, lambda: nullcontext((built.folder, built.manifest)), Question(), cache)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize(
    "seed", [seed if seed < QUICK_SEEDS else pytest.param(seed, marks=pytest.mark.long) for seed in range(SEEDS)]
)
def test_a_random_program_is_right_and_passes(tmp_path, seed, order):
    verdict = verdict_on(tmp_path, seed, order)
    assert verdict["binary"]
    assert verdict["verdict"] == "proved"


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, SEEDS // 10))])
def test_it_does_so_with_inline_reads_too(tmp_path, seed):
    assert verdict_on(tmp_path, seed, 2, rng="inline")["verdict"] == "proved"


def test_a_branch_that_bounds_the_count_of_a_fill_bounds_its_loop(tmp_path):
    """This program draws masks for (n & 7) + 1 iterations, where n is even."""
    assert verdict_on(tmp_path, 272, 1)["verdict"] == "proved"


def test_a_bound_on_an_input_outlasts_the_values_that_imply_it(tmp_path):
    """An earlier branch of this program already shows that its last loop runs at least once."""
    assert verdict_on(tmp_path, 180, 1)["verdict"] == "proved"


@pytest.mark.parametrize("seed", [259, 349])
def test_a_share_of_another_input_may_meet_a_value_of_an_sni_leaf(tmp_path, seed):
    """It is the other half of a word that the leaf loads, or the old value of a spill slot."""
    assert verdict_on(tmp_path, seed, 1)["verdict"] == "proved"
