"""`verify` checks what GCC made of maskc's own C."""

import pytest

from support.sources import write_source


def test_a_leak_that_the_c_compiler_adds_has_a_witness_with_its_line(maskc):
    outcome = maskc("verify", "secand.pini", "--backend", "c", "--json")
    verdict = outcome.json
    assert (outcome.status, verdict["source"]["verdict"], verdict["verdict"]) == (1, "proved", "leak")
    (part,) = verdict["binary"]["entry"]["parts"]
    assert all(own["place"].startswith("secand_pini.c:") for own in part["witness"]["probes"][0]["meeting"]["values"])
    assert maskc("verify", "secand.pini", "--backend", "c", "--source-only").status == 0


def test_it_is_proved_in_a_model_that_it_keeps_to(maskc, tmp_path):
    """No word of memory holds two shares in turn, and GCC has regrouped nothing."""
    (tmp_path / "little.toml").write_text('format = 1\nname = "little"\n[leaks]\nmemory = true\n')
    maskc("build", "secand.pini", "--backend", "c", "-o", "out")
    outcome = maskc("verify", "out", "--model", "little.toml")
    assert (outcome.status, "maskc_rng_fill is not followed: it does not fail" in outcome.out) == (0, True)


@pytest.mark.parametrize("order", [0, 1])
def test_what_the_source_declassifies_is_neither_a_leak_nor_proved(maskc, tmp_path, order):
    text = """
        @gadget(claims=PINI)
        def f(x: Annotated[Shares, Bool(32)]) -> Int:
            return declassify(x)
    """
    outcome = maskc("verify", write_source(tmp_path, text), "--backend", "c", "--order", order)
    assert (outcome.status, "does not mark what the source declassifies" in outcome.out) == (3, True)


def test_order_0_has_its_time_checked(maskc):
    outcome = maskc("verify", "secand.pini", "--backend", "c", "--order", 0)
    assert (outcome.status, "binary: constant time, proved" in outcome.out) == (3, True)
