"""The stated bound holds in the emulator and is proved, whatever the shape of the loops; and its options."""

import json
import random

import pytest

from interrupts.stretches import timed
from support.builds import Built
from support.sources import write_source

LOOPS = """
def Row(length, direction="in"): return Annotated[Array, ArrayOf(Bool(32), length, direction)]
@gadget(claims=PINI)
def fixed(y: Row("size", "out"), x: Row("size"), *, size: int = 1000) -> None:
    for i in loop(size): y[i] = x[i] ^ (x[i] << 1)
@gadget(claims=PINI)
def varying(y: Row("n", "out"), x: Row("n"), n: Int) -> None:
    for i in loop(n): y[i] = x[i] ^ (x[i] << 1)
"""


@pytest.mark.parametrize(
    ("function", "size", "parameters"), [("fixed", 3000, True), ("fixed", 3001, True), ("varying", 3001, False)]
)
def test_a_long_loop_has_few_windows(maskc, tmp_path, function, size, parameters):
    source, given = f"{write_source(tmp_path, LOOPS)}:{function}", {"size": size} if parameters else {}
    masked = Built(tmp_path / "masked", source, parameters=given)
    allowed = Built(tmp_path / "allowed", source, parameters=given, interrupts="allowed")
    longest, _, cycles = timed(masked.folder, size)
    assert longest < masked.manifest.masked_cycles <= 10_000
    assert cycles <= 1.03 * timed(allowed.folder, size)[2]
    x = [random.Random(i).getrandbits(32) for i in range(size)]
    if parameters:
        assert masked.compute({"x": x}) == {"y": [(word ^ word << 1) % 2**32 for word in x]}
    assert maskc("verify", "masked").status == 0


def test_a_million_iterations_are_proved_by_invariants(maskc, tmp_path):
    source = f"{write_source(tmp_path, LOOPS)}:fixed"
    assert maskc("verify", source, "-p", "size=1000003", "--time-limit", 10).status == 0


@pytest.mark.parametrize(
    ("source", "order", "latency", "more"),
    [
        ("a2b.sliced", 2, 100, ["-p", "count=32", "-p", "bits=8"]),
        ("a2b.one_hot", 1, 120, ["-p", "count=3", "--harden", "strict"]),
        ("keccak_f1600", 1, 300, []),
    ],
)
def test_a_short_latency_is_kept(maskc, tmp_path, source, order, latency, more):
    assert maskc("build", source, "--order", order, "--interrupt-latency", latency, *more, "-o", "out").status == 0
    stated = json.loads((tmp_path / "out/manifest.json").read_text())["masked_cycles"]
    assert 0.5 * stated < timed(tmp_path / "out")[0] < stated <= latency
    assert f"_MASKED_CYCLES {stated}\n" in next(tmp_path.glob("out/*.h")).read_text()
    assert maskc("run", "out").status == 0
    assert maskc("verify", "out").status == 0


@pytest.mark.long
@pytest.mark.parametrize("order", [1, 2, 3])
def test_windows_cost_a_decapsulation_under_two_percent(tmp_path, order):
    masked = Built(tmp_path / "masked", "ml_kem_decaps", order=order)
    allowed = Built(tmp_path / "allowed", "ml_kem_decaps", order=order, interrupts="allowed")
    longest, in_stretches, cycles = timed(masked.folder)
    assert longest < masked.manifest.masked_cycles <= 10_000
    assert cycles <= 1.02 * timed(allowed.folder)[2]
    # The public matrix alone takes at least 27 permutations of Keccak, each of over 10,000 cycles.
    assert cycles - in_stretches > 270_000


def test_a_project_file_and_the_command_line(maskc, tmp_path):
    def built(*words):
        assert maskc("build", "p.toml", "-o", "out", *words).status == 0
        manifest = json.loads((tmp_path / "out/manifest.json").read_text())
        return (
            manifest["interrupts"],
            manifest["interrupt_latency"],
            "cpsid" in next(tmp_path.glob("out/*.[Sc]")).read_text(),
        )

    (tmp_path / "p.toml").write_text('source = "secand.pini"\ninterrupts = "masked"\ninterrupt-latency = 500\n')
    assert built() == ("masked", 500, True)
    assert built("--interrupts", "allowed") == ("allowed", None, False)
    assert built("--backend", "c") == ("allowed", None, False)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--interrupts maskd", "did you mean 'masked'?"),
        ("--interrupts masked --backend c", "C output cannot mask interrupts"),
        ("--interrupt-latency 100 --backend c", "C output cannot mask interrupts"),
        ("--interrupt-latency 100 --interrupts allowed", "but here they are allowed"),
        ("--interrupt-latency 0", "must be from 1 to 1,000,000,000 cycles"),
        ("--interrupt-latency 5", "cannot be built with an interrupt latency of 5 cycles"),
    ],
)
def test_what_cannot_be_honoured_is_an_error(maskc, words, message):
    outcome = maskc("build", "secand.pini", "-o", "out", *words.split())
    assert outcome.status == 2
    assert message in outcome.err
