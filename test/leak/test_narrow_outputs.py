"""Rows of bytes and halfwords, whose stores move their neighbours too."""

import pytest

from maskc.leakage_model import resolve_model
from support.builds import Built
from support.leaks import leaking_samples


@pytest.mark.parametrize("repeat", [False, True])
@pytest.mark.parametrize(("name", "bits"), [("secand.pini", 8), ("a2b.one_hot", 16), ("a2b.dual_lookup", 16)])
def test_batches_of_narrow_values_are_quiet(tmp_path, name, bits, repeat):
    Built(tmp_path, name, parameters={"bits": bits, "count": 3})
    assert leaking_samples(tmp_path, resolve_model("m4"), 4000, repeat=repeat) == []
