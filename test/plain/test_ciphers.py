"""Ciphers in the plain style are sliced within a block, however they are written."""

import random

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from maskc.binary.measure import measure
from maskc.gadgets.ciphers.aes_reference import key_expansion
from support.builds import Built
from support.files import ROOT
from support.sources import write_source

SOURCE = ROOT / "test/plain/ciphers.py"
KEY, X = random.Random(0).randbytes(16), random.Random(1).randbytes(32)
AES, SM4 = (Cipher(kind(KEY), modes.ECB()).encryptor().update(X) for kind in (algorithms.AES, algorithms.SM4))
W, H = key_expansion(KEY), bytes.fromhex

# The key, the input, the output, the gates, and a bound on the simulated cycles. The vectors are the designers'.
CASES = {
    "aes_by_steps": (W, X[:16], AES[:16], 10 * 17, 25_000),
    "aes_by_columns": (W, X[:16], AES[:16], 10 * 17, 25_000),
    "aes_by_rows": (KEY, X[:16], AES[:16], 10 * 32, 38_000),
    "aes_in_place": (W, X, AES, 2 * 10 * 17, 50_000),
    "aes_by_tables": (W, X[:16], AES[:16], 10 * 17, 32_000),
    "aes_inverse": (W, AES, X, 10 * 32, 36_000),
    "present": (H("ff" * 10), bytes(8), H("e72c46c0f5945049"), 31 * 4, 27_000),
    "gift": (H("fedcba9876543210" * 2), H("fedcba9876543210"), H("c1b71f66160ff587"), 28 * 3, 26_000),
    "skinny": (
        H("4f55cfb0520cac52fd92c15f37073e93"),
        H("f20adb0eb08b648a3b2eeed1f0adda14"),
        H("22ff30d498ea62d7e45b476e33675b74"),
        40 * 5,
        51_000,
    ),
    "sm4": (KEY, X[:16], SM4[:16], 64 * 7, 76_000),
}
QUICK = "aes_by_steps", "aes_in_place", "gift"


@pytest.mark.parametrize(
    "name", [name if name in QUICK else pytest.param(name, marks=pytest.mark.long) for name in CASES]
)
def test_a_cipher_is_right_and_sliced(tmp_path, name):
    key, x, y, gates, cycles = CASES[name]
    built = Built(tmp_path, f"{SOURCE}:{name}")
    assert built.compute({"w" if key is W else "key": list(key), "x": list(x)}) == {"y": list(y)}
    cost = measure(built.folder)
    assert cost.random_words == gates
    assert cost.cycles < cycles
    assert cost.code_bytes < 20_000, "the rounds stay a loop"


@pytest.mark.long
@pytest.mark.parametrize("name", CASES)
def test_a_cipher_is_proved(maskc, name):
    verdict = maskc("verify", f"{SOURCE}:{name}", "--order", 2, "--json").json
    assert (verdict["source"]["verdict"], verdict["binary"]["verdict"]) == ("proved", "proved")


def rounds(folder, options, direction='"inout"', last="pass"):
    return write_source(
        folder,
        f"""
        @gadget({options})
        def f(s: Annotated[Array[Secret], ArrayOf(UInt(4), 8, {direction})], n: Int) -> None:
            for r in loop(3):
                for i in loop(8):
                    s[i] = table([12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2])[s[i]]
                {last}
        """,
    )


@pytest.mark.parametrize("sliced", [None, False])
def test_explain_says_what_is_sliced(maskc, tmp_path, sliced):
    text = maskc("build", rounds(tmp_path, f"sliced={sliced}"), "-o", "out", "--explain").out
    assert ("bitsliced 8 lookups together" in text) == (sliced is None)
    assert ("kept the state of this loop in 4 bit planes" in text) == (sliced is None)
    assert "carries a value" not in text


def test_a_failure_leaves_a_kept_array_as_it_is_then(tmp_path):
    built, chance = (
        Built(tmp_path / "out", rounds(tmp_path, "", '"inout", kept=True', "require(r < n)")),
        random.Random(0),
    )
    status, outputs = built.call(
        built.share({"s": [0] * 8, "n": [1]}, chance.randrange), lambda n: chance.randbytes(4 * n)
    )
    assert (status, [a ^ b for a, b in zip(*outputs["s"], strict=True)]) == (-1, [4] * 8)


@pytest.mark.parametrize("style", ["Shares", "Secret"])
def test_operands_of_an_sni_gate_stay_independent(maskc, tmp_path, style):
    path = write_source(
        tmp_path,
        f"""
        Nibble = Annotated[{style}, Bool(4)]

        @gadget()
        def box(x: Annotated[Secret, Bool(4)]) -> Annotated[Shares, Bool(4)]:
            return table([12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2])[x].shares()

        @gadget(claims=NI)
        def f(x: Nibble, y: Nibble) -> Nibble:
            return secand(box(x), box(y), "isw")
        """,
    )
    assert maskc("verify", f"{path}:f").status == 0
