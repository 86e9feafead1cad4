"""Random plain programs against Python's integers, and against the verifier. MASKC_SEEDS widens the search."""

import json
import os
import random
import tempfile
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import pytest
from hypothesis import Phase, given, note, seed, settings
from hypothesis import strategies as st

from maskc.build.reference import Reference
from maskc.cli.main import main
from plain.programs import ArrayProgram, ScalarProgram
from support.builds import TARGETS

EXAMPLES = int(os.environ.get("MASKC_SEEDS", "3"))


def inputs_for(built, chance):
    def value(limit):
        return chance.choice([0, 1, limit // 2, limit - 1]) if chance.random() < 0.3 else chance.randrange(limit)

    return {a.name: [value(a.limit) for _ in range(a.count)] for a in built.manifest.arguments if a.direction != "out"}


def verdict_on(folder):
    with redirect_stdout(StringIO()) as output:
        main(["verify", str(folder), "--no-cache", "--json"])
    return json.loads(output.getvalue())


# A smaller seed is no smaller program, so nothing is shrunk.
@pytest.mark.parametrize("kind", [ScalarProgram, ArrayProgram])
@seed(5)
@settings(max_examples=EXAMPLES, deadline=None, database=None, phases=[Phase.generate])
@given(number=st.integers(1, 2**32), other=st.sampled_from(["host-c", "arm-c", "unhardened", "strict"]))
def test_a_random_program_is_right_and_secure(kind, number, other):
    program, chance = kind(number), random.Random(number)
    note(f"# --order {program.order}, {program.parameters}\n{program.text()}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "program.py").write_text(program.text())
        for target in "hardened", other:
            built = TARGETS[target](
                folder / target, folder / "program.py:f", order=program.order, parameters=program.parameters
            )
            for masks in "random", "random", "ones":
                values = inputs_for(built, chance)
                assert built.compute(values, masks) == Reference.of(built.manifest)(values), (target, masks)
        if program.order:
            verdict = verdict_on(folder / "hardened")
            assert verdict["verdict"] == "proved"
            assert verdict["binary"]["verdict"] == "proved"
