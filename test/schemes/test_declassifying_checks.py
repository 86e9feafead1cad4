"""Proofs and t-tests of the operations whose path depends on what they declassify."""

import pytest

pytestmark = pytest.mark.long


@pytest.mark.parametrize("name", ["keygen", "sign", "sign_stored"])
@pytest.mark.parametrize(("scheme", "order"), [("ml-dsa-44", 1), ("ml-dsa-65", 2), ("ml-dsa-87", 3)])
def test_ml_dsa_is_proved_within_the_default_limits(maskc, name, scheme, order):
    options = "-p", f"scheme={scheme}", "--order", order, "--board", "qemu-mps2-an386"
    outcome = maskc("verify", f"ml_dsa_{name}", *options, "--json")
    assert (outcome.status, outcome.json["binary"]["verdict"]) == (0, "proved")
    facts = outcome.json["binary"]["entry"]["from_source"]
    listed = {place["line"] for place in outcome.json["source"]["declassified"]}
    assert listed == {int(fact["place"].split(":")[1]) for fact in facts if fact["kind"] == "declassifies"}


@pytest.mark.parametrize(
    ("name", "scheme"),
    [
        ("ml_kem_keygen", "ml-kem-512"),
        ("ml_kem_check", "ml-kem-512"),
        ("ml_dsa_keygen", "ml-dsa-44"),
        ("ml_dsa_sign", "ml-dsa-44"),
        ("ml_dsa_sign_stored", "ml-dsa-44"),
    ],
)
def test_simulated_traces_are_quiet_and_leak_with_masks_off(maskc, name, scheme):
    outcome = maskc("leak", name, "-p", f"scheme={scheme}", "--traces", 100, "--json")
    assert (outcome.status, outcome.json["control"]["leaks"]) == (0, True)
    assert all(path["held"] for path in outcome.json["paths"])
