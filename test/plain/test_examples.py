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
# FIPS 197, section 5.1.1.
SBOX = bytes.fromhex(
    "637c777bf26b6fc53001672bfed7ab76 ca82c97dfa5947f0add4a2af9ca472c0 b7fd9326363ff7cc34a5e5f171d83115"
    "04c723c31896059a071280e2eb27b275 09832c1a1b6e5aa0523bd6b329e32f84 53d100ed20fcb15b6acbbe394a4c58cf"
    "d0efaafb434d338545f9027f503c9fa8 51a3408f929d38f5bcb6da2110fff3d2 cd0c13ec5f974417c4a77e3d645d1973"
    "60814fdc222a908846eeb814de5e0bdb e0323a0a4906245cc2d3ac629195e479 e7c8376d8dd54ea96c56f4ea657aae08"
    "ba78252e1ca6b4c6e8dd741f4bbd8b8a 703eb5664803f60e613557b986c11d9e e1f8981169d98e949b1e87e9ce5528df"
    "8ca1890dbfe6426841992d0fb054bb16"
)

everywhere = pytest.mark.parametrize(("order", "target"), [(o, t) for o in range(4) for t in ("hardened", "arm-c")])


@everywhere
def test_chacha20(tmp_path, order, target):
    built = TARGETS[target](tmp_path, EXAMPLES / "chacha20/chacha20.py", order=order)
    assert built.compute({"key": KEY, "counter": [1], "nonce": NONCE}) == {"block": list(BLOCK)}


@everywhere
def test_aes_sbox(tmp_path, order, target):
    count = 256 if target == "hardened" else 8  # gcc is slow on the sliced circuit
    built = TARGETS[target](tmp_path, EXAMPLES / "aes-sbox/sbox.py", order=order, parameters={"count": count})
    for start in range(0, 256, count):
        assert built.compute({"x": list(range(start, start + count))}) == {"y": list(SBOX[start : start + count])}


def test_the_reference_functions():
    chacha20, sbox = (
        runpy.run_path(str(EXAMPLES / folder / "reference.py"))[folder.removeprefix("aes-")]
        for folder in ("chacha20", "aes-sbox")
    )
    assert bytes(chacha20(KEY, 1, NONCE)) == BLOCK
    assert bytes(map(sbox, range(256))) == SBOX


@pytest.mark.parametrize(("name", "order"), [("chacha20", 1), ("aes-sbox", 1)])
def test_source_and_binary_are_proved(maskc, name, order):
    verdict = maskc("verify", EXAMPLES / name / "maskc.toml", "--order", order, "--json").json
    assert (verdict["source"]["verdict"], verdict["binary"]["verdict"]) == ("proved", "proved")
