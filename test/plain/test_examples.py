"""The plain examples, and their reference functions, on published vectors."""

import runpy
import struct

import pytest

from support.builds import TARGETS
from support.files import ROOT

EXAMPLES = ROOT / "examples"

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
    chacha20, aes = (runpy.run_path(str(EXAMPLES / folder / "reference.py"))[folder] for folder in ("chacha20", "aes"))
    assert bytes(chacha20(KEY, 1, NONCE)) == BLOCK
    assert aes(**AES) == AES_CIPHERTEXT


@pytest.mark.parametrize(("name", "order"), [("chacha20", 1), ("aes", 1)])
def test_source_and_binary_are_proved(maskc, name, order):
    verdict = maskc("verify", EXAMPLES / name / "maskc.toml", "--order", order, "--json").json
    assert (verdict["source"]["verdict"], verdict["binary"]["verdict"]) == ("proved", "proved")
