"""ML-DSA's gadgets against dilithium-py. test_sign_library.py has more on the masked key."""

import random
import re
from itertools import count
from pathlib import Path

import pytest
from dilithium_py.modules.modules import Matrix

from maskc.gadgets.schemes import dsa_reference, ml_dsa
from maskc.sharing import combine
from schemes.oracles import DSAS, computed
from support.builds import TARGETS, Built, BuiltForHost

LONG = pytest.mark.long
SMALLEST = DSAS["ml-dsa-44"]


def stored_parts(oracle, pk, sk):
    """The masked key's parts, unmasked."""
    _, key, tr, s1, _, t0 = oracle._unpack_sk(sk)
    s1_hat = [x % 8380417 for i in range(oracle.l) for x in s1.to_ntt()[i, 0].coeffs]
    return {"s1_hat": s1_hat, "key": key, "pk": pk, "tr": tr, "t0": t0.bit_pack_t0()}


@pytest.mark.parametrize(
    ("scheme", "order", "target", "protection", "rows"),
    [
        ("ml-dsa-87", 0, "arm-c", {}, 2),
        pytest.param("ml-dsa-44", 0, "hardened", {"masks": 256, "shuffle": "full"}, 0, marks=LONG),
        pytest.param("ml-dsa-44", 2, "host-c", {}, 8, marks=LONG),
        pytest.param("ml-dsa-44", 4, "unhardened", {}, 3, marks=LONG),
        pytest.param("ml-dsa-65", 1, "host-c", {"masks": "random", "shuffle": "fine_bitwise"}, 1, marks=LONG),
        pytest.param("ml-dsa-87", 1, "strict", {"masks": 1, "shuffle": "group"}, 5, marks=LONG),
    ],
    ids=str,
)
def test_keys_and_signatures_equal_the_standard(tmp_path, scheme, order, target, protection, rows):
    oracle, chance = DSAS[scheme], random.Random(target)
    keygen, sign = (
        TARGETS[target](
            tmp_path / name, f"ml_dsa_{name}", order=order, parameters={"scheme": scheme, **protection, **own}
        )
        for name, own in (("keygen", {}), ("sign", {"rows": rows}))
    )
    for masks in ("random", "ones", "zeros") * 4 if target == "host-c" else ["random"]:
        seed, mu, rnd = chance.randbytes(32), chance.randbytes(64), chance.randbytes(32)
        pk, sk = oracle._keygen_internal(seed)
        signature = oracle._sign_internal(sk, mu, rnd, external_mu=True)
        assert computed(keygen, masks, seed=seed) == {"pk": pk, "sk": sk}
        assert computed(sign, masks, sk=sk, mu=mu, rnd=rnd) == {"signature": signature}


@pytest.mark.parametrize("scheme", ["ml-dsa-44", *(pytest.param(name, marks=LONG) for name in list(DSAS)[1:])])
def test_so_do_the_reference_functions(scheme):
    oracle, seed, mu, rnd = DSAS[scheme], bytes(32), bytes([1]) * 64, bytes(range(32))
    pk, sk = oracle._keygen_internal(seed)
    signature, parts = oracle._sign_internal(sk, mu, rnd, external_mu=True), stored_parts(oracle, pk, sk)
    assert dsa_reference.keygen(seed, scheme) == (pk, sk)
    assert dsa_reference.import_key(sk, scheme)._asdict() == parts
    assert dsa_reference.sign(sk, mu, rnd, scheme) == signature
    assert dsa_reference.sign_stored(**parts, mu=mu, rnd=rnd, scheme=scheme)[0] == signature


class Signing:
    """ML-DSA-65 at order 1, on a message that takes two attempts."""

    def __init__(self, folder):
        self.built, self.oracle = Built(folder, "ml_dsa_sign", order=1), DSAS["ml-dsa-65"]
        self.inputs = {"sk": self.oracle._keygen_internal(bytes(32))[1], "mu": bytes(64), "rnd": bytes(32)}

    def call(self, seed, failing=None):
        """Gives the call, and the number of fills."""
        chance, fills = random.Random(seed), count()
        rows = self.built.share({name: list(value) for name, value in self.inputs.items()}, chance.randrange)
        call = self.built.emulator.call(
            rows, lambda words: None if next(fills) == failing else chance.randbytes(4 * words)
        )
        return call, next(fills)


@pytest.fixture(scope="module")
def signing(tmp_path_factory):
    return Signing(tmp_path_factory.mktemp("sign"))


def test_a_masked_signature_leaves_no_share_behind(signing, monkeypatch):
    attempts, expand = [], signing.oracle._expand_mask_vector
    monkeypatch.setattr(signing.oracle, "_expand_mask_vector", lambda *given: attempts.append(1) or expand(*given))
    expected = signing.oracle._sign_internal(*signing.inputs.values(), external_mu=True)
    (first, _), (second, _) = signing.call(0), signing.call(1)
    assert (len(attempts), first.status, bytes(first.outputs["signature"][0])) == (2, 0, expected)
    assert (first.stack, first.registers_after) == (second.stack, second.registers_after)
    assert first.path_digest == second.path_digest


def test_a_failure_of_the_random_source_wipes_the_signature_and_the_stack(signing, request):
    _, fills = signing.call(0)
    # The last fills come after a part of the signature has been written.
    for failing in [*range(0, fills, 16 if request.config.getoption("--long") else fills // 2 + 1), fills - 1]:
        (first, used), (second, _) = signing.call(0, failing), signing.call(1, failing)
        assert (first.status, used, any(first.outputs["signature"][0])) == (1, failing + 1, False)
        assert (first.stack, first.registers_after) == (second.stack, second.registers_after)


@pytest.fixture(scope="module")
def shuffled(tmp_path_factory):
    """It draws only for the transforms of secrets, so its words count those."""
    parameters = {"scheme": "ml-dsa-44", "shuffle": "full"}
    return BuiltForHost(tmp_path_factory.mktemp("shuffled"), "ml_dsa_sign", order=0, parameters=parameters)


def counted(built, **inputs):
    """The status, the outputs and the number of random words."""
    chance, words = random.Random(0), []
    rows = built.share({name: list(value) for name, value in inputs.items()}, chance.randrange)
    status, outputs = built.call(rows, lambda number: words.append(number) or chance.randbytes(4 * number))
    return status, {name: combine(built.arguments[name], own) for name, own in outputs.items()}, sum(words)


WORDS_OF_A_SHUFFLE = 8 * 48


@pytest.mark.parametrize(("large", "mu", "reason"), [(2, 26, "c t0"), (3, 1, "hints")])
def test_the_rejections_after_z_is_public(shuffled, monkeypatch, large, mu, reason):
    """They are rare, unless some polynomials of t0 are made as large as can be."""
    sk, chance = bytearray(SMALLEST._keygen_internal(bytes(32))[1]), random.Random(0)
    t0 = [chance.choice((0, 8191)) if i < 256 * large else 4096 for i in range(1024)]
    sk[-4 * 416 :] = sum(number << 13 * i for i, number in enumerate(t0)).to_bytes(4 * 416, "little")
    seen, exceeds, weight = [], Matrix.check_norm_bound, Matrix.sum_hint

    def check_norm_bound(f, bound):
        seen.extend(["attempt"] * (bound == SMALLEST.gamma_1 - SMALLEST.beta))
        seen.extend(["c t0"] * (bound == SMALLEST.gamma_2 and exceeds(f, bound)))
        return exceeds(f, bound)

    def sum_hint(h):
        seen.extend(["hints"] * (weight(h) > SMALLEST.omega))
        return weight(h)

    monkeypatch.setattr(Matrix, "check_norm_bound", check_norm_bound)
    monkeypatch.setattr(Matrix, "sum_hint", sum_hint)
    inputs = {"sk": bytes(sk), "mu": bytes([mu]) * 64, "rnd": bytes(32)}
    expected = SMALLEST._sign_internal(*inputs.values(), external_mu=True)
    assert reason in seen
    # s1 and s2 are transformed once; y, w, z and r in each attempt.
    transforms = 8 + 16 * seen.count("attempt")
    assert counted(shuffled, **inputs) == (0, {"signature": list(expected)}, transforms * WORDS_OF_A_SHUFFLE)


@pytest.mark.long
def test_signing_gives_up_after_821_attempts(tmp_path):
    parameters = {"scheme": "ml-dsa-44", "shuffle": "full"}
    built = BuiltForHost(tmp_path, "ml_dsa_sign_stored", order=0, parameters=parameters)
    parts = stored_parts(SMALLEST, *SMALLEST._keygen_internal(bytes(32)))
    parts["s1_hat"] = [random.Random(i).randrange(8380417) for i in range(1024)]
    status, outputs, words = counted(built, **parts, mu=bytes(64), rnd=bytes(32))
    assert (status, words) == (-2, 821 * 16 * WORDS_OF_A_SHUFFLE)
    assert outputs == {"signature": [0] * 2420, "s1_hat": parts["s1_hat"], "key": list(parts["key"])}


@pytest.mark.long
@pytest.mark.parametrize(
    ("scheme", "order", "board"),
    [("ml-dsa-65", 3, "stm32f4-discovery"), ("ml-dsa-87", 3, "stm32f4-discovery"), ("ml-dsa-44", 0, "cw308-stm32f303")],
)
def test_signing_fits_the_board(maskc, scheme, order, board):
    """The link fails unless the key, the signature and the stack fit 128 KiB, or 40."""
    options = ["--order", order, "-p", f"scheme={scheme}", "--board", board]
    assert maskc("build", "ml_dsa_sign", *options, "-o", "out").status == 0


def test_key_generation_only_hides_and_takes_constant_time(maskc):
    outcome = maskc("verify", "ml_dsa_keygen", "--order", 0, "-p", "scheme=ml-dsa-44", "-p", "masks=1", "--json")
    assert (outcome.status, outcome.json["verdict"], outcome.json["constant_time"]["verdict"]) == (
        3,
        "hiding",
        "proved",
    )


def test_what_signing_declassifies_is_listed(maskc):
    options = ["--order", 0, "-p", "scheme=ml-dsa-44", "--source-only", "--json"]
    source = maskc("verify", "ml_dsa_sign", *options).json["source"]
    assert {place["file"].rpartition("/")[2] for place in source["declassified"]} == {"ml_dsa.py"}
    lines = Path(ml_dsa.__file__).read_text().splitlines()
    published = sorted(re.search(r"\w+(?=\[|\.| =)", lines[place["line"] - 1])[0] for place in source["declassified"])
    assert published == ["challenge", "encoded", "is_short", "rho", "t_hat", "z"]  # encoded is t0
