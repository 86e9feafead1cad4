"""The examples."""

import pytest

from support.files import ROOT


# test/plain has the other examples at other orders.
@pytest.mark.parametrize(
    ("name", "options"),
    [(project.parent.name, "") for project in sorted(ROOT.glob("examples/*/maskc.toml"))]
    + [(name, options) for name in ("chi", "majority") for options in ("--order 0", "--order 4 --backend c")],
)
def test_each_example_equals_its_reference(maskc, name, options):
    outcome = maskc("run", ROOT / "examples" / name / "maskc.toml", *options.split())
    assert (outcome.status, outcome.err) == (0, "")
    assert outcome.out.endswith("equal the reference function\n")
