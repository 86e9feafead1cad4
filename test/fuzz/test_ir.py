"""No MLIR crashes maskc-opt, or keeps it busy for long."""

import pytest

from fuzz.ir_cases import STEPS, FaultError, fuzz_dialects, fuzz_pipelines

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
