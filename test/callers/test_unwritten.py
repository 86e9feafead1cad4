"""`maskc run` sees an output that the code never writes, even where zero is right."""

import re

import pytest

from maskc.manifest import Argument
from maskc.sharing import combine, junk, unpack
from support.sources import write_source

SOURCE = """
@gadget(claims=PINI, reference=lambda x: 0)
def zero(x: {0}) -> {0}:
    return {1}
"""


@pytest.mark.parametrize("order", [0, 1, 2, 3])
@pytest.mark.parametrize(("kind", "zero"), [("B", "x ^ x"), ("K", "x - x"), ("Annotated[Shares, ModQ(197)]", "x - x")])
@pytest.mark.parametrize("removed", [0, 1], ids=["all stores", "one store"])
@pytest.mark.sampled(4)
def test_a_removed_store_is_a_wrong_result(maskc, tmp_path, kind, zero, order, removed):
    source = write_source(tmp_path, SOURCE.format(kind, zero))
    maskc("build", source, "--order", order, "--harden", "none", "-o", "out")
    assert maskc("run", "out").status == 0
    code = tmp_path / "out/zero.S"
    code.write_text(re.sub(r"\tstrb.*\n", "", code.read_text(), count=removed))
    maskc("relink", "out")
    outcome = maskc("run", "out")
    assert (outcome.status, bool(re.search("gives out|a share of 'out'", outcome.err))) == (1, True)


@pytest.mark.parametrize("encoding", [{"bits": 1}, {"bits": 8}, {"modulus": 2}, {"modulus": 3}, {"modulus": 256}])
def test_junk_is_no_sharing_of_zero_at_any_order(encoding):
    kind = "boolean" if "bits" in encoding else "arithmetic"
    for shares in range(1, 33):
        sizes = {"shares": shares, "count": 1000, "element_bytes": 1, "stride_bytes": 1000}
        argument = Argument(name="y", direction="out", encoding=kind, **encoding, **sizes)
        assert all(value % argument.limit for value in combine(argument, unpack(argument, junk(argument, 0))))
        assert junk(argument, 0) != junk(argument, 1)
