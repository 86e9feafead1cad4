"""Random ciphers, sliced and not, against Python's integers and the verifier. MASKC_SEEDS widens the search."""

import os
import random

import pytest

from plain.cipher_programs import CipherProgram
from support.builds import Built


@pytest.mark.parametrize("seed", range(int(os.environ.get("MASKC_SEEDS", "2"))))
def test_slicing_changes_no_result_and_is_proved(maskc, tmp_path, seed):
    program, chance = CipherProgram(seed), random.Random(seed)
    builds = []
    for sliced in None, False:
        (path := tmp_path / f"sliced_{sliced}.py").write_text(program.text(sliced))
        harden = "m4" if sliced is None else "none"
        builds.append(Built(tmp_path / path.stem, f"{path}:f", order=program.order, harden=harden))
    for n in range(program.rounds + 1):
        inputs = (a for a in builds[0].manifest.arguments if a.direction != "out")
        values = {a.name: [chance.randrange(a.limit) for _ in range(a.count)] for a in inputs} | {"n": [n]}
        expected = program.expected(values.get("z", [0] * program.cells), values["x"], values["k"], n)
        assert [built.compute(values)["z"] for built in builds] == [expected, expected]
    if program.order:
        verdict = maskc("verify", builds[0].folder, "--json").json
        assert (verdict["source"]["verdict"], verdict["binary"]["verdict"]) == ("proved", "proved")
