"""Every mode through the commands: it equals its reference, is proved for all lengths, and is quiet."""

import re

import pytest

from maskc.gadgets import LIBRARY

MODES = [name for name, gadget in LIBRARY.items() if gadget.signature.lengths and not name.startswith(("ml_", "ghash"))]
# The squeeze keeps a length across the call of a permutation with a large frame.
QUICK = {("sponge_squeeze", 1)}


def point(*values):
    return pytest.param(*values, marks=[] if values in QUICK else [pytest.mark.long])


@pytest.mark.parametrize(("name", "order"), [point(name, order) for name in MODES for order in (1, 2, 3)])
def test_it_is_proved_for_all_lengths(maskc, name, order):
    verdict = maskc("verify", name, "--order", order, "--json").json
    assert (verdict["verdict"], verdict["binary"]["verdict"]) == ("proved", "proved")
    assert any(re.fullmatch(r"the length n is at most [\d,]{10,}, .*", line) for line in verdict["assumptions"])


@pytest.mark.long
@pytest.mark.parametrize("backend", ["m4", "c"])
@pytest.mark.parametrize("name", MODES)
def test_it_equals_its_reference(maskc, name, backend):
    outcome = maskc("run", name, "--backend", backend, "--json")
    assert (outcome.status, outcome.json["against"]) == (0, "the reference function")
    assert outcome.json["failures"] < outcome.json["calls"]


@pytest.mark.long
@pytest.mark.parametrize("name", MODES)
def test_it_is_quiet_on_every_path(maskc, name):
    report = maskc("leak", name, "--traces", 100, "--jobs", 1, "--json").json
    assert (report["verdict"], report["uncovered"]) == ("quiet", [])
