"""Making secrets public, masks mod q, and the refusal of code that would leak."""

import random
import struct

import pytest

from maskc.errors import CheckFailedError, ExitStatus
from support.builds import MASKS, TARGETS, Built, samples
from support.sources import PRELUDE, marked_line, write_source


@pytest.mark.parametrize("target", ["hardened", "unhardened", "host-c"])
@pytest.mark.parametrize("order", [0, 1, 3])
def test_a_declassified_value_is_public(tmp_path, order, target):
    path = write_source(
        tmp_path,
        """
        @gadget(outputs=("b", "k", "q", "turns"))
        def f(x: B, y: K, z: Q) -> tuple[Int, Int, Int, Int]:
            turns = Variable(0)
            for _ in loop(declassify(x & 7)):
                turns.value += 3
            return declassify(x), declassify(y), declassify(refresh(refresh(z), "linear")), turns.value
        """,
    )
    built = TARGETS[target](tmp_path / "out", path, order=order, parameters={"count": 40})
    xs, ys, zs = (samples(limit, 40, random.Random(seed)) for seed, limit in enumerate([256, 256, 3329]))
    for masks in MASKS:
        expected = {"b": xs, "k": ys, "q": zs, "turns": [3 * (x & 7) for x in xs]}
        assert built.compute({"x": xs, "y": ys, "z": zs}, masks) == expected


@pytest.mark.parametrize("target", ["hardened", "host-c"])
@pytest.mark.parametrize(("q", "words"), [(3, 2), (3329, 2), (2**24 - 3, 2), (2**24 + 1, 3), (2**31 - 1, 3), (256, 1)])
def test_a_residue_is_a_long_random_number_mod_q(tmp_path, q, words, target):
    path = write_source(
        tmp_path,
        f"""
        @gadget()
        def f(rng: Rng) -> Annotated[Shares, ModQ({q})]:
            return Shares([rng.residue({q})], {"Mod2k" if q == 256 else "ModQ"})
        """,
    )
    built = TARGETS[target](tmp_path / "out", path, order=0)
    for number in samples(2 ** (32 * words), 50, random.Random(q)):
        drawn = [number >> 32 * index & 2**32 - 1 for index in range(words)]
        assert built.call({}, lambda count, drawn=drawn: struct.pack(f"<{count}I", *drawn)) == (
            0,
            {"out": [[number % q]]},
        )


LEAKS = [
    ("if equal:  # here\n    pass", "cannot branch on secret 'equal'"),
    ("if sk ^ 1:  # here\n    pass", "cannot branch on secret 'sk ^ 1'"),
    ("range(equal)  # here", "secret 'equal' as a loop bound or an index"),
    ("loop(equal[0])  # here", "secret 'equal[0]' as a loop bound"),
    ("[1, 2][equal]  # here", "secret 'equal' as a loop bound or an index"),
    ("array(Bool(8), 256)[equal[0]]  # here", "secret 'equal[0]' as an index"),
    ("table(range(256))[equal]  # here", "secret 'equal' as an index"),
    ("Table(8, 256)[equal]  # here", "secret 'equal' as an index"),
    ("Table(8, 256)[equal[0]] = 1  # here", "cannot write a Table at secret 'equal[0]'"),
    ("equal != 0  # here", "cannot compare secret 'equal'"),
    ("3 < equal  # here", "cannot compare secret 'equal'"),
    ("equal % 3  # here", "cannot divide with secret 'equal'"),
    ("int(equal)  # here", "secret 'equal' as a public value"),
    ("array(Public(8), 1)[0] = equal  # here", "secret 'equal' as a public value"),
    ("a = array(Bool(8), 1)\na[0] = equal\nbool(a[0])  # here", "cannot branch on secret 'a[0]'"),
    ("v = Variable(embed(0, Bool(8)))\nfor _ in loop(2):\n    v.value ^= sk\nbool(v.value)  # here", "cannot branch"),
]


def refusal_of(folder, body, result="None"):
    head = f"@gadget()\ndef f(\n    rng: Rng,\n    sk: B,\n) -> {result}:\n    equal = ~sk\n    "
    path = write_source(folder, head + body.replace("\n", "\n    "))
    with pytest.raises(CheckFailedError) as refusal:
        Built(folder / "out", path)
    assert refusal.value.status == ExitStatus.CHECK_FAILED
    return path, refusal.value


SK_LINE = len(PRELUDE.splitlines()) + 4


@pytest.mark.parametrize(("body", "message"), LEAKS)
def test_a_leak_is_traced_to_its_argument(tmp_path, body, message):
    path, error = refusal_of(tmp_path, body)
    first, origin, advice = str(error).splitlines()
    assert first.startswith(f"{path}:{marked_line(path)}:")
    assert message in first
    assert origin.startswith(f"{path}:{SK_LINE}: note: ")
    assert origin.endswith("depends on 'sk', declared secret here")
    assert advice.startswith(f"{error.place}: note: ")


def test_returning_a_sharing_as_public_needs_declassify(tmp_path):
    path, error = refusal_of(tmp_path, "return sk", "Int")
    assert error.message == "cannot use secret 'sk' as a public value: that would unmask it"
    assert f"{path}:{SK_LINE}: note: 'sk' is declared secret here" in str(error)
    assert "write declassify(sk) only if" in str(error)


def test_a_mask_is_secret_too(tmp_path):
    path, error = refusal_of(tmp_path, "r = rng.word()  # here\nbit = r & 1\nbool(bit)")
    assert f"{path}:{marked_line(path)}: note: 'bit' depends on a mask, drawn here" in str(error)
