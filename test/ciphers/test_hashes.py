"""SHA-256, HMAC and the sponge against Python's own."""

import hashlib
import hmac
import random

import pytest

from ciphers.calls import Guarded
from maskc.binary.measure import measure

long = pytest.mark.long
# Where the padding moves to another block, and where a block is full.
EDGES = [0, 1, 55, 56, 63, 64, 65, 119, 120, 129]


def message_of(n):
    return random.Random(n).randbytes(n)


@long
@pytest.mark.parametrize("order", range(4))
def test_sha256(tmp_path, order):
    sha256 = Guarded(tmp_path, "sha256", order)
    for message in map(message_of, range(130) if order < 2 else EDGES):
        assert sha256(message=message) == (0, hashlib.sha256(message).digest())


@pytest.mark.parametrize(
    ("order", "key_bytes", "lengths"),
    [
        (1, 67, EDGES),
        *(pytest.param(order, 32, range(130) if order < 2 else EDGES, marks=long) for order in range(4)),
        *(pytest.param(1, key_bytes, [3], marks=long) for key_bytes in (1, 21, 63, 64, 65, 120, 128)),
    ],
)
def test_hmac(tmp_path, order, key_bytes, lengths):
    built, key = Guarded(tmp_path, "hmac_sha256", order, key_bytes=key_bytes), message_of(key_bytes)
    for message in map(message_of, lengths):
        assert built(key=key, message=message) == (0, hmac.digest(key, message, "sha256"))
    assert measure(tmp_path).code_bytes <= 64 * 1024


class Sponge:
    """It holds a context between calls."""

    def __init__(self, folder, function, order, absorb="sponge_absorb"):
        self._absorb = Guarded(folder / "absorb", absorb, order, function=function)
        self._squeeze = Guarded(folder / "squeeze", "sponge_squeeze", order, function=function)
        self._init = Guarded(folder / "init", "sponge_init", order)
        self.restart()

    def restart(self):
        status, *self._context = self._init()
        assert status == 0

    def forge(self, position, phase):
        self._context = [bytes(200), position, phase]

    def absorb(self, message):
        status, *self._context = self._absorb(**self._named(), message=message)
        return status

    def squeeze(self, n):
        status, output, *self._context = self._squeeze(**self._named(), n=n)
        return status or output

    def _named(self):
        return dict(zip(("context_state", "context_position", "context_phase"), self._context, strict=True))


def cut(data, chance):
    """In three parts, of which any may be empty."""
    first, second = sorted(chance.choices(range(len(data) + 1), k=2))
    return data[:first], data[first:second], data[second:]


@pytest.mark.parametrize(
    ("function", "order", "absorb", "step"),
    [
        ("shake256", 0, "sponge_absorb", 17),
        *(
            pytest.param(*values, marks=long)
            for values in [
                *((function, 1, "sponge_absorb", 1) for function in ("shake128", "sha3-512")),
                ("shake256", 1, "sponge_absorb_public", 1),
                ("sha3-224", 0, "sponge_absorb_public", 1),
                ("sha3-256", 2, "sponge_absorb", 17),
                ("sha3-384", 3, "sponge_absorb", 13),
            ]
        ),
    ],
)
def test_a_sponge_in_several_calls(tmp_path, function, order, absorb, step):
    sponge, chance = Sponge(tmp_path, function, order, absorb), random.Random(0)
    name = function.replace("-", "_").replace("shake", "shake_")
    for message in map(message_of, range(0, 2 * hashlib.new(name).block_size + 2, step)):
        whole = hashlib.new(name, message)
        sponge.restart()
        assert {sponge.absorb(part) for part in (cut(message, chance) if len(message) % 2 else [message])} == {0}
        for part in cut(whole.digest() if whole.digest_size else whole.digest(len(message) + 1), chance):
            assert sponge.squeeze(len(part)) == part


def test_a_misused_sponge_fails(tmp_path):
    sponge = Sponge(tmp_path, "sha3-256", 0)
    assert sponge.squeeze(31) + sponge.squeeze(1) == hashlib.sha3_256().digest()
    assert sponge.squeeze(1) == -2
    sponge.restart()
    assert (sponge.squeeze(0), sponge.absorb(b"late")) == (b"", -2)
    # That failure has zeroed the context, which must not pass for that of the empty message.
    assert (sponge.absorb(b"rest"), sponge.squeeze(32)) == (-2, -2)
    for position, phase in (0, 0), (0, 3), (136, 1), (255, 1), (137, 2):
        sponge.forge(position, phase)
        assert sponge.absorb(b"x") == -2
        sponge.forge(position, phase)
        assert sponge.squeeze(1) == -2
