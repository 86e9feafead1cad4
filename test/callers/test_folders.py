"""A source and a reference in different folders each import their own helpers."""

import sys

import pytest

from maskc.build.options import Options
from maskc.build.program import Program
from maskc.build.sources import find_reference
from maskc.build.user_code import own_imports

GADGET = """\
from typing import Annotated
from maskc import *
{top}
@gadget(claims=PINI)
def f(x: Annotated[Secret, UInt(8)]) -> Annotated[Secret, UInt(8)]:
    {inside}
    return x ^ K
"""
REFERENCE = "{top}\ndef ref(x):\n    {inside}\n    return x ^ K\n"
OWN_PATH = "import sys, pathlib; sys.path.{}str(pathlib.Path(__file__).parent / 'lib')); from consts import K"

# The import, and the files that it needs. The last holds the constant.
WAYS = {
    "module": ("from consts import K", {"consts.py": ""}),
    "through another": ("from near import K", {"near.py": "from consts import K", "consts.py": ""}),
    "package": ("from pack import K", {"pack/__init__.py": "from .consts import K", "pack/consts.py": ""}),
    "bare package": ("from pack import consts; K = consts.K", {"pack/consts.py": ""}),
    "path in front": (OWN_PATH.format("insert(0, "), {"lib/consts.py": ""}),
    "path behind": (OWN_PATH.format("append("), {"lib/consts.py": ""}),
}


def write(root, way="module", *, lazy=False, constants=(1, 2)):
    statement, helpers = WAYS[way]
    places = {"top": "", "inside": statement} if lazy else {"top": statement, "inside": "pass"}
    for folder, constant in zip("ab", constants, strict=True):
        files = {"g.py": GADGET.format(**places), "ref.py": REFERENCE.format(**places), **helpers}
        files[[*helpers][-1]] = f"K = {constant}"
        for name, text in files.items():
            (root / folder / name).parent.mkdir(parents=True, exist_ok=True)
            (root / folder / name).write_text(text)


def run(maskc):
    return maskc("run", "a/g.py", "--reference", "b/ref.py:ref")


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("way", WAYS)
def test_other_constants_are_a_wrong_result(maskc, tmp_path, way, lazy):
    write(tmp_path, way, lazy=lazy)
    outcome = run(maskc)
    assert (outcome.status, "but the reference function gives" in outcome.err) == (1, True), outcome.err


def test_equal_constants_pass(maskc, tmp_path):
    write(tmp_path, constants=(7, 7))
    assert run(maskc).status == 0


@pytest.mark.parametrize("folder", "ab")
def test_a_neighbour_wins_over_pythonpath(maskc, tmp_path, monkeypatch, folder):
    write(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / folder)
    assert run(maskc).status == 1


def test_a_module_that_only_the_sources_folder_has_is_found(maskc, tmp_path):
    write(tmp_path)
    (tmp_path / "b/consts.py").unlink()
    assert run(maskc).status == 0


def test_two_sources_are_traced_in_turn_with_their_own(tmp_path):
    write(tmp_path, lazy=True)
    one, other = (Program.of(Options(source=str(tmp_path / folder / "g.py"))) for folder in "ab")
    assert one.with_parameters({}).digest == one.digest != other.digest == other.with_parameters({}).digest


@pytest.mark.parametrize("way", ["module", "bare package"])
def test_a_sweep_keeps_them_apart(maskc, tmp_path, way):
    write(tmp_path, way)
    sweep = maskc("sweep", "a/g.py", "b/g.py", "--reference", "b/ref.py:ref", "--orders", 1, "-o", "out", "--json")
    assert [point["result"] for point in sweep.json["points"]] == ["wrong", "right"]


def test_the_helpers_of_both_are_listed_and_forgotten(tmp_path):
    write(tmp_path, "package")
    before = list(sys.path), list(sys.meta_path)
    with own_imports() as files:
        Program.of(Options(source=str(tmp_path / "a/g.py")))
        find_reference(f"{tmp_path}/b/ref.py:ref")
    helpers = {f"{folder}/pack/{name}.py" for folder in "ab" for name in ("__init__", "consts")}
    assert {str(file.relative_to(tmp_path)) for file in files} == {"a/g.py", "b/ref.py", *helpers}
    assert ("pack" in sys.modules, (sys.path, sys.meta_path)) == (False, before)


def test_a_relative_search_path_is_not_remembered_from_another_folder(maskc, tmp_path, monkeypatch):
    for name, constants, status in [("first", (1, 1), 0), ("second", (1, 2), 1)]:
        write(tmp_path / name, "path behind", constants=constants)
        monkeypatch.chdir(tmp_path / name)
        assert run(maskc).status == status
