"""./dev audit builds every row of the benchmark, and passes only what is right, proved and quiet."""

import pytest

from benchmarks.audit import audit, chosen_builds, proof, words_of
from benchmarks.peers import ROWS
from maskc.build.options import Options
from support.sources import write_source


def test_it_has_every_row_with_its_options():
    builds = {" ".join(words_of(own)) for own in chosen_builds([], range(4), only_rows=True)}
    assert len(builds) == len({(row.gadget, row.order, row.harden, row.rng) for row in ROWS})
    assert builds >= {
        "ntt --order 0 -p scheme=ml-dsa-65 -p masks=256",
        "keccak_f1600 --order 3 --rng inline",
        "ml_kem_decaps --order 2 --rng chacha8",
    }


@pytest.mark.parametrize(("order", "harden"), [(0, "m4"), (1, "m4"), (1, "none")])
def test_an_open_verdict_fails(order, harden):
    verdict = {"verdict": "undecided", "source": {"verdict": "proved"}}
    verdict |= {part: {"verdict": "undecided"} for part in ("binary", "constant_time")}
    assert not proof(Options(source="secand", order=order, harden=harden), verdict)[0]


@pytest.mark.long
@pytest.mark.parametrize(
    ("claim", "reference", "said"),
    [("PINI", "x", ": right, proved, quiet"), ("PINI", "x ^ 1", ": WRONG, proved"), ("SNI", "x", ": right, leak")],
)
def test_a_wrong_result_or_a_false_claim_fails(tmp_path, capsys, claim, reference, said):
    text = f"@gadget(claims={claim}, reference=lambda x: {reference} ^ 255)\ndef f(x: B) -> B:\n    return ~x\n"
    assert audit(Options(source=str(write_source(tmp_path, text)), order=1, harden="m4")) == ("quiet" in said)
    assert said in capsys.readouterr().out
