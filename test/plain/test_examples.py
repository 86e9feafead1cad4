"""The plain examples, and their reference functions, on published vectors."""

import runpy
import struct

import pytest

from support.builds import TARGETS
from support.files import ROOT

EXAMPLES = ROOT / "examples"

# NIST SP 800-232, appendix A.3: Ascon-p[12] of each initial value and four zero words.
ASCON = {
    0x0000080100CC0002: "9b1e5494e934d681 4bc3a01e333751d2 ae65396c6b34b81a 3c7fd4a4d56a4db3 1a5c464906c5976d",
    0x0000080000CC0003: "da82ce768d9447eb cc7ce6c75f1ef969 e7508fd780085631 0ee0ea53416b58cc e0547524db6f0bde",
    0x0000080000CC0004: "675527c2a0e8de03 43d12d7dc0377bbc e9901dec426e81b5 2ab14907720780b6 8f3f1d02d432bc46",
}
# RFC 8439, section 2.3.2.
KEY, NONCE = list(range(32)), list(struct.unpack("<3I", bytes.fromhex("000000090000004a00000000")))
BLOCK = bytes.fromhex(
    "10f1e7e4d13b5915500fdd1fa32071c4 c7d1f4c733c068030422aa9ac3d46c4e"
    "d2826446079faa0914c2d705d98b02a2 b5129cd1de164eb9cbd083e8a2503c4e"
)
# FIPS 197, appendix B.
AES = {
    "key": list(bytes.fromhex("2b7e151628aed2a6abf7158809cf4f3c")),
    "plaintext": list(bytes.fromhex("3243f6a8885a308d313198a2e0370734")),
}
AES_CIPHERTEXT = list(bytes.fromhex("3925841d02dc09fbdc118597196a0b32"))

everywhere = pytest.mark.parametrize(("order", "target"), [(o, t) for o in range(4) for t in ("hardened", "arm-c")])


def words(text):
    return [int(word, 16) for word in text.split()]


@everywhere
def test_ascon(tmp_path, order, target):
    built = TARGETS[target](tmp_path, EXAMPLES / "ascon/ascon.py", order=order)
    for initial, state in ASCON.items():
        assert built.compute({"state": [initial, 0, 0, 0, 0]}) == {"state": words(state)}


@everywhere
def test_chacha20(tmp_path, order, target):
    built = TARGETS[target](tmp_path, EXAMPLES / "chacha20/chacha20.py", order=order)
    assert built.compute({"key": KEY, "counter": [1], "nonce": NONCE}) == {"block": list(BLOCK)}


@pytest.mark.parametrize(
    ("order", "target"),
    [(0, "hardened"), *(pytest.param(*case, marks=pytest.mark.long) for case in [(3, "hardened"), (1, "arm-c")])],
)
def test_aes(tmp_path, order, target):
    built = TARGETS[target](tmp_path, EXAMPLES / "aes/aes.py", order=order)
    assert built.compute(AES) == {"ciphertext": AES_CIPHERTEXT}


def test_the_reference_functions():
    ascon, chacha20, aes = (
        runpy.run_path(str(EXAMPLES / folder / "reference.py"))[folder] for folder in ("ascon", "chacha20", "aes")
    )
    assert [ascon([initial, 0, 0, 0, 0], 12) for initial in ASCON] == list(map(words, ASCON.values()))
    assert bytes(chacha20(KEY, 1, NONCE)) == BLOCK
    assert aes(**AES) == AES_CIPHERTEXT


def test_ascon_with_fewer_rounds(maskc):
    assert maskc("run", EXAMPLES / "ascon/maskc.toml", "-p", "rounds=8").status == 0


@pytest.mark.parametrize(("name", "order"), [("ascon", 2), ("chacha20", 1), ("aes", 1)])
def test_source_and_binary_are_proved(maskc, name, order):
    verdict = maskc("verify", EXAMPLES / name / "maskc.toml", "--order", order, "--json").json
    assert (verdict["source"]["verdict"], verdict["binary"]["verdict"]) == ("proved", "proved")
