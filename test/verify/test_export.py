"""`maskc export`: what it writes computes the gadget, and IronMask agrees with `verify` on it."""

import random
import shutil
from pathlib import Path

import pytest

from support.sources import marked_line, write_source
from verify.ironmask import Exported, ironmask_verdict

SOURCE = """
@gadget(claims=SNI)
def either(x: B, y: B) -> B: return ~secand(~x, ~y, "isw")

@gadget(claims=SNI)
def refreshed(x: B, y: B) -> B: return secand(x, refresh(y), "isw")

@gadget(claims=PROBING)
def copies(x: B) -> tuple[B, B]: return refresh(x), ~refresh(x, "linear")

@gadget(claims=PINI)
def scaled(x: Q, y: Q) -> Q: return refresh(x * 17 - y)

@gadget(claims=NI)
def negated(x: Q, y: Q) -> Q: return secmul(refresh(x), -y)

@gadget(claims=PINI)
def three(x: B, y: B, z: B) -> B: return refresh(x ^ y ^ z)

@gadget(claims=PINI)
def hpc1(x: B, y: B) -> B: return secand(x, refresh(y), "isw")
"""
# The property to ask IronMask for, and what the gadget computes.
GADGETS = {
    "secand.isw": ("sni", lambda x, y: [x & y]),
    "refresh.sni": ("sni", lambda x: [x]),
    "refresh.linear": ("ni", lambda x: [x]),
    "refresh_q": ("sni", lambda x: [x]),
    "secmul": ("sni", lambda x, y: [x * y % 3329]),
    "source.py:either": ("sni", lambda x, y: [x | y]),
    "source.py:refreshed": ("sni", lambda x, y: [x & y]),
    "source.py:copies": ("ni", lambda x: [x, 1 - x]),
    "source.py:scaled": ("ni", lambda x, y: [(17 * x - y) % 3329]),
    "source.py:negated": ("ni", lambda x, y: [-x * y % 3329]),
}


@pytest.fixture(autouse=True)
def source(tmp_path):
    write_source(tmp_path, SOURCE)


@pytest.mark.parametrize("name", GADGETS)
def test_the_file_computes_the_gadget(maskc, name):
    (property_, function), chance = GADGETS[name], random.Random(name)
    outcome = maskc("export", name, "--order", 2, "--to", "ironmask", "-o", "my gadget")
    assert f"check it with: ironmask -t 2 {property_.upper()} 'my gadget'\n" in outcome.out
    exported = Exported.read(Path("my gadget").read_text())
    assert exported.shares == 3
    for _ in range(64):
        secrets = [chance.randrange(exported.modulus) for _ in exported.inputs]
        assert exported.evaluate(secrets, chance) == function(*secrets)


def test_the_reader_refuses_a_bare_constant():
    with pytest.raises(AssertionError, match="a0 \\+ 1"):
        Exported.read("#SHARES 1\n#IN a\n#RANDOMS r0\n#OUT b\n\nb0 = a0 + 1\n")


def test_a_claim_that_ironmask_checks_in_part(maskc, tmp_path):
    write_source(tmp_path, "@gadget(claims=PINI)\ndef f(x: B) -> B: return refresh(x)", "own.py")
    first, second = maskc("export", "own.py", "--to", "ironmask", "-o", "f").out.splitlines()
    assert (first.endswith("-t 1 PINI f"), "leaves out probes on the outputs" in second) == (True, True)
    data = maskc("export", "source.py:scaled", "--to", "ironmask", "--json").json
    assert (data["claim"], data["property"]) == ("pini", "ni")


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("secand.pini", "multiplies a random word by a complement, as the PINI gate does"),
        ("secand.pini --order 3", "multiplies a random word by a complement, as the PINI gate does"),
        ("source.py:three", "it has 3 input and 1 output sharings"),
        ("source.py:hpc1", "claims PINI and multiplies a refreshed input"),
        ("secmul -p q=8380417", "8380417 is not an odd prime below 46340"),
        ("refresh_q -p q=3327", "3327 is not an odd prime"),
        ("a2b.one_hot", "is shared neither in Boolean words nor mod q"),
    ],
)
def test_a_refusal_says_why(maskc, words, reason):
    outcome = maskc("export", *words.split(), "--to", "ironmask", "-o", "f")
    assert (outcome.status, outcome.out, Path("f").exists()) == (2, "", False)
    assert "IronMask cannot check this gadget" in outcome.err
    assert reason in outcome.err


@pytest.mark.parametrize(
    ("word", "reason"),
    [
        ("x[0] & y[0] ^ r ^ x[0]", "adds a product to a share of an input"),
        ("x[0] & y[0] & y[1] ^ r", "multiplies a product"),
        ("(x[0] ^ y[0]) & y[0] ^ r", "also adds its two inputs"),
        ("(x[0] ^ r) & x[1]", "not of its first input and its second"),
        ("x[0] ^ 1 ^ r", "a constant that treats some bits differently"),
    ],
)
def test_a_shape_that_ironmask_cannot_decide(maskc, tmp_path, word, reason):
    body = f"""
        @gadget(claims=PINI)
        def f(x: B, y: B, rng: Rng) -> B:
            r = rng.word(8)
            z = {word}  # here
            return Shares([z, y[1]])
        """
    line = marked_line(write_source(tmp_path, body))
    error = maskc("export", "source.py", "--to", "ironmask").err
    assert (error.startswith(f"source.py:{line}:"), reason in error) == (True, True), error


@pytest.mark.skipif(not shutil.which("ironmask"), reason="IronMask is not installed")
@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("name", GADGETS)
def test_ironmask_agrees(maskc, name, order):
    text = maskc("export", name, "--order", order, "--to", "ironmask", "-o", "f", "--json").json["text"]
    for property_ in ["ni", "sni"] + ["pini"] * ("#CAR" not in text and name != "source.py:refreshed"):
        ours = maskc("verify", name, "--order", order, "--property", property_, "--source-only", "--json").json
        assert ironmask_verdict("f", order, property_) == ours["verdict"], property_
