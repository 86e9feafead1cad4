"""GHASH against OpenSSL's GCM, whose tag is the hash XOR the first block of the key stream."""

import random

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from maskc.gadgets.ciphers.ghash import ghash
from maskc.lengths import bind
from maskc.sharing import combine, split
from support.builds import Built
from support.expressions import assert_proved

# Each length up to two blocks and a byte; then each number of blocks up to a second group of powers, and a third.
LENGTHS = [(n * 7 % 34, n) for n in range(34)] + [(0, 16 * m) for m in range(3, 10)] + [(130, 150)]


def case(chance, a, n):
    key, nonce, ad = chance.randbytes(16), chance.randbytes(12), chance.randbytes(a)
    sealed = AESGCM(key).encrypt(nonce, chance.randbytes(n), ad)
    blocks = Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(bytes(16) + nonce + (1).to_bytes(4))
    return {"h": blocks[:16], "ad": ad, "text": sealed[:n]}, bytes(
        x ^ y for x, y in zip(sealed[n:], blocks[16:], strict=True)
    )


def test_the_reference_function():
    for lengths in LENGTHS:
        inputs, expected = case(random.Random(0), *lengths)
        assert ghash.reference(**inputs) == expected


def point(order, backend):
    return pytest.param(order, backend, marks=[] if (order, backend) == (1, "m4") else [pytest.mark.long])


@pytest.mark.parametrize(("order", "backend"), [point(order, end) for order in range(4) for end in ("m4", "c")])
def test_results_and_proof(maskc, tmp_path, order, backend):
    built, chance = Built(tmp_path / "out", "ghash", order=order, backend=backend), random.Random(order)
    for a, n in LENGTHS:
        inputs, expected = case(chance, a, n)
        values = {"a": [a], "n": [n]} | {name: list(own) for name, own in inputs.items()}
        arguments = bind(built.manifest, {"a": a, "n": n}).inputs
        rows = {own.name: split(own, values[own.name], chance.randrange) for own in arguments}
        status, outputs = built.call(rows, lambda words: chance.randbytes(4 * words))
        assert (status, bytes(combine(built.arguments["y"], outputs["y"]))) == (0, expected), (a, n)
    if order and backend == "m4":
        assert_proved(maskc, built.folder)


@pytest.mark.long
def test_it_is_quiet(maskc):
    assert maskc("leak", "ghash", "--traces", 500, "--jobs", 1, "--json").json["verdict"] == "quiet"
