"""A source does what Python does with it, or is refused at a line. MASKC_SEEDS widens the search."""

import os
import random

import pytest

from language.python_programs import LENGTH, MODULI, CallFailedError, Program
from maskc.errors import MaskcError
from maskc.sharing import combine
from support.builds import MASKS, TARGETS

BATCHES, BATCH = int(os.environ.get("MASKC_SEEDS", "4")), 16
CALLS = 24


def inputs(chance):
    def public():
        return chance.choice([chance.getrandbits(32), chance.getrandbits(32), chance.randrange(8), 2**32 - 1])

    secrets = {name: [chance.randrange(modulus)] for name, modulus in zip("xyz", MODULI.values(), strict=True)}
    return secrets | {"a": list(chance.randbytes(LENGTH)), "p": [public()], "q": [public()]}


def builds_and_agrees(seed, folder):
    """False if it is refused."""
    program, chance, path = Program(seed), random.Random(seed), folder / f"program{seed}.py"
    path.write_text(program.text())
    try:
        built = TARGETS["host-c" if seed % 4 == 0 else "unhardened"](folder / str(seed), f"{path}:f", order=0)
    except MaskcError as error:
        if error.place and error.place.file == str(path) and error.place.line:
            return False
        raise
    draw, fill = MASKS["random"](chance)
    for _ in range(CALLS):
        values = inputs(chance)
        status, rows = built.call(built.share(values, draw), fill)
        try:
            expected = program.plain(values)
        except CallFailedError:
            # An index is checked before its loop, so of two failures either may come first.
            assert status in (-1, -4), (path, values)
        else:
            got = {name: combine(built.arguments[name], shares) for name, shares in rows.items()}
            assert (status, got) == (0, expected), (path, values)
    return True


@pytest.mark.parametrize("batch", range(BATCHES))
def test_random_python_agrees_or_is_refused(batch, tmp_path):
    built = [builds_and_agrees(seed, tmp_path) for seed in range(batch * BATCH, (batch + 1) * BATCH)]
    assert sum(built) >= BATCH // 4, "refusing everything is no way to agree"
