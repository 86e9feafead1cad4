"""Gadgets under public control flow are decided, and in a time that does not depend on their lengths."""

import random
import resource
from pathlib import Path

import pytest

from support.builds import TARGETS, Built
from support.sources import write_source

GADGETS = Path(__file__).with_name("looping_gadgets.py")
MILLION = 1_000_000
SOUND = """
    called_in_a_loop called_in_a_branch weak_called_in_a_loop weak_each isw_each isw_first isw_chosen product_of_all
    triangle either_way required words_across_a_branch words_round_a_loop words_into_a_loop stored_at_an_index
    refresh_each refresh_residues refresh_in_pieces plain_in_place refreshed_before until_declassified
    refresh_any_length refresh_halves
""".split()  # noqa: SIM905
# Each with a share or a secret that its witness must name.
LEAKING = {
    "skips_the_first_of_any": "x",
    "skips_the_last": f"x[{MILLION - 1}]",
    "skips_one": f"x[{MILLION // 2}]",
    "skips_the_odd": "x[1]",
    "may_stop_short": "x[1]",
    "spoils_one_again": "k",
    "spoils_the_one_before": "k",
    "copies_ahead": "x[1]",
    "isw_is_not_pini": "y[0]",
    "weak_is_not_ni": "y[0]",
    "weak_on_its_own_output": "x[0]",
    "indices_may_agree": "x[1]",
    "one_mask_for_all": "x[0]",
    "misordered_after_declassifying": "[0]",
}


def of_the_source(maskc, name, *more):
    """Unrolling a million iterations would take far longer than it is given."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    options = ["--order", 1 if "weak" in name else 2, "-p", f"length={MILLION}", "--time-limit", 4]
    verdict = maskc("verify", f"{GADGETS}:{name}", *options, "--source-only", "--json", *more).json
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before < 4
    return verdict["source"]


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_source_is_proved_at_any_length(maskc, name):
    assert of_the_source(maskc, name)["verdict"] == "proved"


@pytest.mark.parametrize("name", SOUND)
@pytest.mark.sampled(4)
def test_its_binary_is_proved_too(maskc, name):
    verdict = maskc("verify", f"{GADGETS}:{name}", "--order", 1 if "weak" in name else 2, "--json").json
    assert (verdict["verdict"], verdict["binary"]["verdict"]) == ("proved", "proved")


@pytest.mark.parametrize(("name", "culprit"), LEAKING.items())
def test_a_leak_has_a_witness_at_any_length(maskc, name, culprit):
    (part,) = of_the_source(maskc, name)["parts"]
    assert any(own.endswith(culprit) for own in part["witness"]["depends_on"])


@pytest.mark.parametrize(("when", "index"), [("first", 0), ("middle", MILLION // 2), ("last", MILLION - 1)])
def test_a_leak_in_one_iteration_is_found_with_an_input_that_reaches_it(maskc, when, index):
    (part,) = of_the_source(maskc, "misordered_once", "-p", f"when_={when}")["parts"]
    (given,) = part["witness"]["public_inputs"]
    assert given["name"] == "n"
    assert index < given["value"] <= MILLION
    assert all(own.endswith(f"[{index}]") for own in part["witness"]["depends_on"])


def test_masks_that_cancel_are_proved_to_and_others_are_found(maskc):
    assert of_the_source(maskc, "until_declassified")["declassification"]["verdict"] == "proved"
    outcome = maskc("verify", f"{GADGETS}:declassifies_a_mask", "--json")
    assert (outcome.status, outcome.json["source"]["declassification"]["verdict"]) == (1, "leak")


def test_a_leak_on_a_path_that_no_input_takes_is_no_witness(maskc, tmp_path):
    source = write_source(
        tmp_path,
        """
        @gadget(claims=PROBING)
        def f(a: B, p: Int) -> B:
            c = Variable(a)
            with when((p * p & 3) == 2):
                c.value = Shares([a[0] ^ a[1], a[1]])
            return c.value
        """,
    )
    assert maskc("verify", source, "--source-only").status == 3


def test_split_leaves_compute_what_the_source_says(tmp_path):
    chance = random.Random(0)
    x, k = [chance.getrandbits(32) for _ in range(32)], chance.getrandbits(32)
    rotated = (k << 5 | k >> 27) % 2**32
    cases = {
        "words_round_a_loop": ({"n": [3]}, {"out": [x[0] ^ x[1] ^ x[2]]}),
        "words_into_a_loop": ({"k": [k], "n": [30]}, {"x": [own ^ rotated for own in x[:30]] + x[30:]}),
        "stored_at_an_index": ({"p": [1], "q": [31]}, {"x": [x[0], x[31], *x[2:]]}),
    }
    for name, (inputs, outputs) in cases.items():
        assert Built(tmp_path / name, f"{GADGETS}:{name}", order=2).compute({"x": x, **inputs}) == outputs


@pytest.mark.parametrize("target", ["hardened", "host-c"])
def test_a_call_succeeds_if_its_only_draw_is_in_a_loop_that_never_runs(tmp_path, target):
    source = write_source(
        tmp_path,
        """
        @gadget()
        def f(x: B) -> B:
            y, none = Variable(x), Variable(0)
            for _ in loop(none.value & 15):
                y.value = refresh(y.value)
            return y.value
        """,
    )
    assert TARGETS[target](tmp_path / "out", source).compute({"x": [7]}) == {"out": [7]}
