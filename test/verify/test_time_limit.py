"""The time limit holds for a source that must be unrolled whole."""

import resource

import pytest

from support.sources import write_source

SOURCE = """
X = Annotated[Array, ArrayOf(Bool(32), 40_000, "in")]
Y = Annotated[Array, ArrayOf(Bool(32), 40_000, "out")]

@gadget(claims=PROBING)
def one_wide_probe(y: Y, x: X) -> None:
    for i in loop(len(x)):
        y[i] = ~x[i]
    y[0] = secand(y[0], y[1], "isw")

@gadget(claims=SNI)
def one_long_sum_in_every_output(y: Y, x: X) -> None:
    total = Variable(embed(0, Bool(32)))
    for i in loop(len(x)):
        total.value ^= x[i]
    for i in loop(len(x)):
        y[i] = total.value ^ x[i]
    y[0] = secand(y[0], y[1], "isw")
"""


@pytest.mark.parametrize(
    "name", ["one_wide_probe", pytest.param("one_long_sum_in_every_output", marks=pytest.mark.long)]
)
def test_a_large_circuit(maskc, tmp_path, name):
    write_source(tmp_path, SOURCE)
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    outcome = maskc("verify", f"source.py:{name}", "--source-only", "--time-limit", 0.7)
    assert outcome.status in (0, 3), outcome.out + outcome.err
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before < 4
