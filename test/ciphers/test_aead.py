"""Ascon-AEAD128 and AES-GCM, and the counter mode under the latter."""

import random
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from ciphers import oracles
from ciphers.calls import Guarded
from support.sources import write_source

long = pytest.mark.long


class Scheme(NamedTuple):
    name: str
    oracle: Callable
    key_bytes: int
    nonce_bytes: int
    block_bytes: int  # of one step, which for AES is two blocks
    order: int = 1

    @property
    def parameters(self):
        return {} if self.name == "ascon" else {"key_bits": 8 * self.key_bytes}

    def case(self, a, n):
        """The inputs that both directions have, the message, the ciphertext and the tag."""
        key, nonce, ad, message = map(random.Random(f"{a} {n}").randbytes, (self.key_bytes, self.nonce_bytes, a, n))
        return {"key": key, "nonce": nonce, "ad": ad}, message, *self.oracle(key, nonce, ad, message)


ASCON, GCM = Scheme("ascon", oracles.ascon, 16, 16, 16), Scheme("aes_gcm", oracles.aes_gcm, 16, 12, 32)
OTHERS = [scheme._replace(order=order) for scheme in (ASCON, GCM) for order in (0, 2, 3)]
OTHERS += [GCM._replace(key_bytes=24), GCM._replace(key_bytes=32)]


def with_schemes(*others):
    schemes = [ASCON, *(pytest.param(scheme, marks=long) for scheme in (GCM, *others))]
    return pytest.mark.parametrize("scheme", schemes, ids=lambda s: f"{s.name}-{8 * s.key_bytes}-{s.order}")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    @cache
    def one(scheme, direction):
        return Guarded(tmp_path_factory.mktemp("out"), f"{scheme.name}_{direction}", scheme.order, **scheme.parameters)

    return one


@with_schemes(*OTHERS)
def test_every_length(built, scheme):
    longest = 2 * scheme.block_bytes + 1
    for a, n in [(0, 0), *((longest - n, n) for n in range(longest + 1))]:
        common, message, ciphertext, tag = scheme.case(a, n)
        assert built(scheme, "encrypt")(**common, message=message) == (0, ciphertext, tag)
        assert built(scheme, "decrypt")(**common, ciphertext=ciphertext, tag=tag) == (0, message)


def test_the_oracle_gives_the_first_known_answer_of_ascon():
    assert (
        oracles.ascon(bytes(range(16)), bytes(range(16, 32)), b"", b"")[1].hex() == "4f9c278211bec9316bf68f46ee8b2ec6"
    )


def flipped(data, bit):
    return (int.from_bytes(data, "little") ^ 1 << bit).to_bytes(len(data), "little")


@with_schemes()
def test_a_forgery_never_puts_plaintext_in_the_buffer(built, scheme):
    common, message, ciphertext, tag = scheme.case(5, 19)
    decrypt, authentic = built(scheme, "decrypt"), common | {"ciphertext": ciphertext, "tag": tag}
    assert decrypt(**authentic) == (0, message)
    assert decrypt.written_to("message") >= set(message)
    forgeries = [{"tag": flipped(tag, bit)} for bit in range(128)]
    forgeries += [{name: flipped(value, 8 * len(value) - 1)} for name, value in authentic.items()]
    for forgery in forgeries:
        assert decrypt(**authentic | forgery) == (-3, bytes(19))
        assert decrypt.written_to("message") == {0}


@with_schemes()
def test_a_call_in_place_is_refused(built, scheme):
    common, message, ciphertext, tag = scheme.case(5, 19)
    encrypt, decrypt = built(scheme, "encrypt"), built(scheme, "decrypt")
    assert encrypt(**common, message=message, overlaid={"ciphertext": "message"})[0] == -5
    assert decrypt(**common, ciphertext=ciphertext, tag=tag, overlaid={"message": "ciphertext"})[0] == -5
    assert encrypt.writes == decrypt.writes == []


IN_PLACE = """
from maskc.gadgets import LIBRARY

Bytes = lambda length, direction="in": Annotated[Array[Int], ArrayOf(Public(8), length, direction)]
Key, Nonce = Annotated[Array[Secret], ArrayOf(Bool(8), 16)], Bytes({nonce_bytes})
Ad, Text, Tag, NewTag = Bytes("a"), Bytes("n", "inout"), Bytes(16), Bytes(16, "out")

@gadget(claims=PINI)
def encrypt(tag: NewTag, text: Text, n: Int, key: Key, nonce: Nonce, ad: Ad, a: Int) -> None:
    LIBRARY["{name}_encrypt"](text, tag, key, nonce, ad, a, text, n)

@gadget(claims=PINI)
def decrypt(text: Text, n: Int, key: Key, nonce: Nonce, ad: Ad, a: Int, tag: Tag) -> None:
    LIBRARY["{name}_decrypt"](text, key, nonce, ad, a, text, n, tag)
"""


@long
@with_schemes()
def test_another_gadget_may_call_it_in_place(tmp_path, scheme):
    source = write_source(tmp_path, IN_PLACE.format(**scheme._asdict()))
    encrypt, decrypt = (Guarded(tmp_path / name, f"{source}:{name}") for name in ("encrypt", "decrypt"))
    for n in 0, 3, 32, 71:
        common, message, ciphertext, tag = scheme.case(5, n)
        assert encrypt(**common, text=message) == (0, tag, ciphertext)
        assert decrypt(**common, text=ciphertext, tag=tag) == (0, message)


@long
@pytest.mark.parametrize(("key_bits", "order"), [(128, 1), (192, 0), (256, 2), (128, 3)])
def test_the_counter_mode_at_every_length_and_carry(tmp_path, key_bits, order):
    ctr, chance = Guarded(tmp_path, "aes_ctr", order, key_bits=key_bits), random.Random(0)
    cases = [(chance.randbytes(16), n) for n in range(66)]
    cases += [(chance.randbytes(15 - ones) + b"\xff" * ones + b"\xfe", 65) for ones in range(16)]
    for counter, n in cases:
        key, x = chance.randbytes(key_bits // 8), chance.randbytes(n)
        expected = Cipher(algorithms.AES(key), modes.CTR(counter)).encryptor().update(x)
        assert ctr(key=key, counter=counter, x=x) == (0, expected)
