"""The library's AES against the package cryptography."""

import random

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from maskc.binary.measure import measure
from maskc.gadgets.ciphers import aes_reference
from maskc.resources import MODELS
from support.builds import TARGETS, Built
from support.files import ROOT
from support.leaks import leaking_samples


def encrypted(key, x):
    return list(Cipher(algorithms.AES(bytes(key)), modes.ECB()).encryptor().update(bytes(x)))


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.mark.parametrize("key_bits", [128, 192, 256])
def test_the_reference_functions(key_bits):
    chance = random.Random(key_bits)
    key, x = chance.randbytes(key_bits // 8), chance.randbytes(48)
    assert aes_reference.encrypt(aes_reference.expand(key), x) == encrypted(key, x)


@pytest.mark.parametrize(
    ("key_bits", "blocks", "order", "target"),
    [
        (192, 3, 1, "hardened"),
        (256, 2, 0, "hardened"),
        long(128, 1, 2, "strict"),
        long(256, 4, 3, "hardened"),
        long(192, 1, 5, "unhardened"),
        long(128, 5, 1, "host-c"),
    ],
)
def test_expansion_and_encryption(tmp_path, key_bits, blocks, order, target):
    parameters, chance = {"key_bits": key_bits}, random.Random(order)
    expand = TARGETS[target](tmp_path / "expand", "aes_expand", order=order, parameters=parameters)
    encrypt = TARGETS[target](
        tmp_path / "encrypt", "aes_encrypt", order=order, parameters=parameters | {"blocks": blocks}
    )
    for masks in "random", "zeros", "ones":
        key, x = list(chance.randbytes(key_bits // 8)), list(chance.randbytes(16 * blocks))
        assert encrypt.compute(expand.compute({"key": key}, masks) | {"x": x}, masks) == {"y": encrypted(key, x)}


def test_the_plain_example_is_about_as_fast_as_the_library(tmp_path):
    def cycles(source):
        return measure(Built(tmp_path / str(len(str(source))), source).folder).cycles

    assert cycles(ROOT / "examples/aes/aes.py") < 1.1 * (cycles("aes_expand") + cycles("aes_encrypt"))


@pytest.mark.long
@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("aes_expand", {"key_bits": 256}),
        ("aes_encrypt", {"blocks": 1}),
        ("aes_encrypt", {"key_bits": 192, "blocks": 3}),
    ],
)
def test_it_is_proved_and_quiet(maskc, tmp_path, name, parameters, order):
    folder = Built(tmp_path / "build", name, order=order, parameters=parameters).folder
    verdict = maskc("verify", folder, "--json").json
    assert (verdict["source"]["verdict"], verdict["binary"]["verdict"]) == ("proved", "proved")
    assert order > 1 or not leaking_samples(folder, MODELS / "m4.toml", 2000)
