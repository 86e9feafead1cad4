"""ML-DSA against dilithium-py."""

import random

import pytest

from maskc.gadgets.schemes import dsa_reference
from schemes.oracles import DSAS, computed
from support.builds import TARGETS, BuiltForHost
from support.sources import write_source


@pytest.mark.parametrize(
    ("scheme", "target", "protection"),
    [
        ("ml-dsa-44", "hardened", {"masks": 256, "shuffle": "full"}),
        ("ml-dsa-44", "host-c", {}),
        ("ml-dsa-65", "hardened", {}),
        pytest.param("ml-dsa-65", "host-c", {"masks": "random", "shuffle": "fine_bitwise"}, marks=pytest.mark.long),
        pytest.param("ml-dsa-87", "unhardened", {"masks": 1}, marks=pytest.mark.long),
        ("ml-dsa-87", "arm-c", {}),
    ],
    ids=str,
)
def test_keys_and_signatures_equal_the_standard(tmp_path, scheme, target, protection):
    oracle, chance = DSAS[scheme], random.Random(target)
    keygen, sign = (
        TARGETS[target](tmp_path / name, f"ml_dsa_{name}", order=0, parameters={"scheme": scheme, **protection})
        for name in ("keygen", "sign")
    )
    for _ in range(15 if target == "host-c" else 1):
        seed, mu, rnd = chance.randbytes(32), chance.randbytes(64), chance.randbytes(32)
        pk, sk = oracle._keygen_internal(seed)
        signature = oracle._sign_internal(sk, mu, rnd, external_mu=True)
        assert computed(keygen, seed=seed) == {"pk": pk, "sk": sk}
        assert computed(sign, sk=sk, mu=mu, rnd=rnd) == {"signature": signature}
    assert (dsa_reference.keygen(seed, scheme), dsa_reference.sign(sk, mu, rnd, scheme)) == ((pk, sk), signature)


@pytest.mark.parametrize("scheme", ["ml-dsa-44", "ml-dsa-65"])
def test_decompose_at_every_border(tmp_path, scheme):
    from dilithium_py.utilities.utils import decompose

    gamma2, q = DSAS[scheme].gamma_2, 8380417
    values = sorted({(border + step) % q for border in range(0, q, gamma2) for step in range(-600, 600)})
    source = write_source(
        tmp_path,
        f"""
        from maskc.gadgets.schemes.dsa_parameters import SETS, Q
        from maskc.gadgets.schemes.dsa_polynomials import high_bits

        @gadget(sliced=False)
        def f(r: Annotated[Secret, ModQ(Q)]) -> Annotated[Secret, UInt(32)]:
            return high_bits(r, SETS["{scheme}"])
        """,
    )
    built = BuiltForHost(tmp_path / "out", source, order=0, parameters={"count": len(values)})
    assert built.compute({"r": values}) == {"out": [decompose(r, 2 * gamma2, q)[0] for r in values]}


@pytest.mark.parametrize("name", ["ml_dsa_keygen", "ml_dsa_sign"])
def test_a_higher_order_is_refused(maskc, name):
    outcome = maskc("build", name, "--order", 1, "-o", "out")
    assert (outcome.status, "ML-DSA is not masked yet" in outcome.err) == (2, True)


def test_key_generation_only_hides_and_takes_constant_time(maskc):
    outcome = maskc("verify", "ml_dsa_keygen", "--order", 0, "-p", "scheme=ml-dsa-44", "-p", "masks=1", "--json")
    assert (outcome.status, outcome.json["verdict"], outcome.json["constant_time"]["verdict"]) == (
        3,
        "hiding",
        "proved",
    )


def test_what_signing_declassifies_is_listed(maskc):
    source = maskc("verify", "ml_dsa_sign", "--order", 0, "--source-only", "--json").json["source"]
    assert sorted(place["file"].rpartition("/")[2] for place in source["declassified"]) == [
        "bytes.py",
        *["ml_dsa.py"] * 3,
    ]


def test_only_the_secret_transforms_draw_randomness(maskc):
    def words(name):
        options = ["--order", 0, "-p", "scheme=ml-dsa-44", "-p", "shuffle=full", "--json"]
        return maskc("bench", name, *options).json["random_words"]

    assert words("ml_dsa_keygen") == (4 + 4) * words("ntt")
    attempts, rest = divmod(words("ml_dsa_sign") - (4 + 4 + 4) * words("ntt"), (2 * 4 + 3 * 4) * words("ntt"))
    assert (attempts >= 1, rest) == (True, 0)
