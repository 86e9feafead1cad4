"""Secrets and single shares in one gadget: both compute rightly, and a flaw in the shares is not hidden."""

import random

import pytest

from support.builds import Built, samples
from support.sources import write_source

BYTE = "U = Annotated[Secret, UInt(8)]\n"


@pytest.mark.parametrize("sliced", [False, True])
@pytest.mark.parametrize(
    ("shares", "plain"),
    [
        ("Shares(word.rotl(1) for word in (x & y).shares())", lambda x, y: (x & y) << 1 | (x & y) >> 7),
        ("Shares([word + word for word in x.shares(Mod2k)], Mod2k)", lambda x, y: 2 * x),
        ("sharewise(lambda word: word >> 1, (x + y).shares())", lambda x, y: (x + y) % 256 >> 1),
        ("secand(x.shares(), x.shares() >> 1, 'isw')", lambda x, y: x & x >> 1),
    ],
)
def test_a_secret_is_taken_apart_and_put_together(maskc, tmp_path, shares, plain, sliced):
    text = f"{BYTE}@gadget(claims=PINI, sliced={sliced})\ndef f(x: U, y: U) -> U:\n    return y - ({shares})\n"
    built = Built(tmp_path / "out", write_source(tmp_path, text), parameters={"count": 33})
    xs, ys = samples(256, 33, random.Random(0)), list(random.Random(1).randbytes(33))
    assert built.compute({"x": xs, "y": ys}) == {"out": [(y - plain(x, y)) % 256 for x, y in zip(xs, ys, strict=True)]}
    assert maskc("verify", "out").status == 0


def test_unmasking_among_secrets_is_caught(maskc, tmp_path):
    body = "s = (x & y).shares()\n    return y + Shares([s[0] ^ s[1], 0])"
    path = write_source(tmp_path, f"{BYTE}@gadget(claims=PINI)\ndef f(x: U, y: U) -> U:\n    {body}\n")
    assert maskc("verify", path, "--source-only").status == 1


@pytest.mark.parametrize("length", [2, 70])
def test_an_element_that_is_left_as_it_was_is_no_sni_output(maskc, tmp_path, length):
    path = write_source(
        tmp_path,
        f"""
        @gadget(claims=SNI)
        def f(a: Annotated[Array[Secret], ArrayOf(UInt(8), {length}, "inout")]) -> None:
            for i in loop({length - 1}):
                a[i] = refresh(a[i])
        """,
    )
    assert maskc("verify", path, "--source-only", "--json").json["verdict"] == "leak"


@pytest.mark.parametrize("sliced", [False, True])
@pytest.mark.parametrize("share", [0, 1, 2])
def test_a_constant_is_in_share_0_whatever_is_isolated(tmp_path, share, sliced):
    body = f"z = isolate(x.shares(), {share})\n    return (Secret(isolate(z ^ 255, {share})) ^ Secret(z)) + y"
    text = f"{BYTE}@gadget(claims=PINI, sliced={sliced})\ndef f(x: U, y: U) -> U:\n    {body}\n"
    built = Built(tmp_path / "out", write_source(tmp_path, text), order=2, parameters={"count": 32})
    xs = list(random.Random(share).randbytes(32))
    assert built.compute({"x": xs, "y": xs}) == {"out": [(x + 255 * (share == 0)) % 256 for x in xs]}


def test_a_public_value_is_added_to_each_share_mod_q(tmp_path):
    text = "@gadget(claims=PINI)\ndef f(x: Q, n: Int) -> Q:\n    return sharewise(lambda word: word + n, x)\n"
    built = Built(tmp_path / "out", write_source(tmp_path, text), order=2)
    for x, n in [(0, 0), (3328, 3328), (5, 3329), (3328, 2**32 - 1)]:
        assert built.compute({"x": [x], "n": [n]}) == {"out": [(x + 3 * n) % 3329]}


@pytest.mark.parametrize("order", [1, 3])
def test_a_serial_conversion_gives_the_remainder(tmp_path, order):
    head = "def f(x: U) -> Annotated[Secret, ModQ(11)]:"
    text = f"{BYTE}@gadget(claims=PINI)\n{head}\n    return x.mod(11, serial=True)\n"
    built = Built(tmp_path / "out", write_source(tmp_path, text), order=order, parameters={"count": 256})
    assert built.compute({"x": list(range(256))}) == {"out": [x % 11 for x in range(256)]}
