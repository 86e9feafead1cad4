"""No MLIR crashes maskc-opt, or keeps it busy for long."""

import random
import subprocess

import pytest

from fuzz.ir_cases import STEPS, FaultError, fuzz_dialects, fuzz_pipelines
from maskc.resources import MASKC_OPT
from support.files import ROOT

FUZZERS = [fuzz_dialects, fuzz_pipelines]


@pytest.mark.parametrize("fuzz", FUZZERS)
def test_mutants(request, tmp_path, fuzz):
    seeds = range(500 if request.config.getoption("--long") else 6)
    assert 0 < sum(fuzz(seed, tmp_path) for seed in seeds) < STEPS * len(seeds)


@pytest.mark.parametrize("fuzz", FUZZERS)
def test_a_planted_crash_is_noticed(tmp_path, fuzz):
    """It needs a number that no seed has."""
    planted = tmp_path / "planted"
    planted.write_text("#!/bin/sh\ngrep -q -e 4194305 -e 9223372036854775807 && kill -SEGV $$\nexit 0\n")
    planted.chmod(0o755)
    with pytest.raises(FaultError, match="status -11"):
        list(map(fuzz, range(100), [tmp_path] * 100, [planted] * 100))


def test_bytecode_is_read_and_damaged_bytecode_is_refused(request):
    source = ROOT / "examples/chi/chi.mlir"
    whole = subprocess.check_output([MASKC_OPT, source, "--emit-bytecode"])
    assert subprocess.check_output([MASKC_OPT], input=whole) == subprocess.check_output([MASKC_OPT, source])
    chance, statuses = random.Random(0), set()
    for _ in range(5000 if request.config.getoption("--long") else 100):
        damaged = bytearray(whole)
        damaged[chance.randrange(4, len(whole))] = chance.randrange(256)
        statuses.add(subprocess.run([MASKC_OPT], input=damaged, capture_output=True, timeout=60).returncode)
    assert statuses == {0, 1}
