"""What GCC and Clang make of ordinary C can be followed, by the checker and by the simulator."""

from pathlib import Path

import pytest

from foreign.elves import CLANG, GCC, argument, link, write_contract
from maskc.contract import read_contract
from maskc.leak.coverage import cover
from maskc.leak.settings import Settings
from maskc.leak.simulator import Simulator
from maskc.leakage_model import resolve_model
from maskc.verify.verdict import Question, verify_foreign

CORPUS = Path(__file__).with_name("corpus.c")
ENTRIES = ("wide", "narrow", "reversals", "choices", "cases", "copies", "indirect")
LEVELS = ["-O2", *(pytest.param(level, marks=pytest.mark.long) for level in ("-O0", "-O1", "-O3", "-Os"))]


def contract_for(entry, encoding):
    arguments = [argument("out", "out", encoding, count=16), argument("in", "in", encoding, count=16)]
    write_contract(*arguments, argument("unused"), entry=entry)
    return read_contract(Path("f.toml"), Path("f.elf"))


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=["gcc", "clang"])
def test_every_instruction_is_followed(tmp_path, monkeypatch, compiler, level):
    monkeypatch.chdir(tmp_path)
    link(CORPUS, level, compiler=compiler)
    for entry in ENTRIES:
        contract = contract_for(entry, "public")
        verdict = verify_foreign(contract, Question(), None)
        assert verdict["verdict"] == "proved", (entry, verdict["binary"]["entry"].get("obstacle"))
        if entry != "choices":  # whose search for inputs is long
            paths = cover(contract, 0).paths
            assert len(paths) >= 7 or entry != "cases"
        simulator = Simulator(contract, resolve_model("m4"))
        assert simulator.chunk(Settings(), 2, 0).samples.any()


@pytest.mark.parametrize("level", LEVELS)
def test_work_on_one_share_is_secure_unless_its_time_depends_on_it(tmp_path, monkeypatch, level):
    """Each function reads only the first row. `reversals` divides, and `cases` jumps."""
    monkeypatch.chdir(tmp_path)
    link(CORPUS, level)
    wanted = {"wide": "proved", "narrow": "proved", "copies": "proved", "reversals": "leak"}
    found = {entry: verify_foreign(contract_for(entry, "boolean"), Question(), None) for entry in [*wanted, "cases"]}
    assert found.pop("cases")["verdict"] != "proved"
    assert {entry: verdict["verdict"] for entry, verdict in found.items()} == wanted
