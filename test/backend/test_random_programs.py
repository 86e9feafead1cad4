"""Both back ends against the programs' own evaluation in Python. MASKC_SEEDS widens the search.

Random programs mix their shares freely, so they are built although they are insecure.
"""

import os
import random
import struct

import pytest

from backend.programs import SharingProgram, WordProgram
from support.assembly import assert_assemblers_agree
from support.builds import TARGETS

SEEDS = range(int(os.environ.get("MASKC_SEEDS", "24")))


def targets_for(seed):
    return ["hardened", "strict", "unhardened", ("arm-c", "host-c")[seed % 2]]


def stream(seed):
    chance = random.Random(seed)
    while True:
        yield chance.getrandbits(32)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.sampled(4)
def test_word_programs_give_exactly_the_expected_shares(tmp_path, seed):
    program, chance = WordProgram(seed), random.Random(seed)
    (tmp_path / "program.mlir").write_text(program.text())
    for target in targets_for(seed):
        built = TARGETS[target](tmp_path / target, tmp_path / "program.mlir", allow_insecure=True)
        for call in range(3):
            rows = {
                name: [[chance.getrandbits(32) for _ in range(8)] for _ in range(a.shares)]
                for name, a in built.arguments.items()
            }
            served, used = stream(call), stream(call)
            status, outputs = built.call(
                rows, lambda n, s=served: b"".join(struct.pack("<I", next(s)) for _ in range(n))
            )
            assert (status, outputs["y"]) == (0, program.evaluate(rows, used)), target
            assert next(served) == next(used), "each random word is drawn once and used once"
    assert_assemblers_agree(tmp_path / "hardened" / "program.S")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.sampled(2)
def test_sharing_programs_give_the_expected_secrets(tmp_path, seed):
    program, chance = SharingProgram(seed), random.Random(seed)
    (tmp_path / "program.mlir").write_text(program.text())
    for target in targets_for(seed):
        built = TARGETS[target](tmp_path / target, tmp_path / "program.mlir", order=seed % 4, allow_insecure=True)
        for masks in ("random", "random", "ones"):
            values = {name: [chance.randrange(a.limit) for _ in range(8)] for name, a in built.arguments.items()}
            assert built.compute(values, masks) == program.evaluate(values), target
