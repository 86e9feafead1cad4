"""What the clears of a build cost."""

from maskc.binary.measure import measure
from maskc.build.bench import bench
from maskc.build.relink import relink
from support.builds import Built


def clear_cycles(folder):
    return bench(folder, [None], has_source=False)[0]["clear_cycles"]


def test_it_is_what_deleting_the_clears_saves(tmp_path):
    built = Built(tmp_path, "secand.pini", parameters={"count": 16})
    cycles, on_clears = measure(tmp_path).cycles, clear_cycles(tmp_path)
    code = tmp_path / built.manifest.code
    lines = code.read_text().splitlines(keepends=True)
    code.write_text("".join(line for line in lines if "@ clear" not in line and "maskc_hint\t6" not in line))
    relink(tmp_path)
    assert clear_cycles(tmp_path) == 0
    # The edit may move the head of the loop off its word boundary, which costs a cycle a turn.
    assert abs(cycles - measure(tmp_path).cycles - on_clears) <= 20 < on_clears


def test_code_without_a_model_has_none(tmp_path):
    assert clear_cycles(Built(tmp_path / "m4", "secand.pini", harden="none").folder) == 0
    assert clear_cycles(Built(tmp_path / "c", "secand.pini", backend="c").folder) == 0
