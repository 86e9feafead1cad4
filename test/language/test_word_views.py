"""`packed()` of public arrays, and in either byte order."""

import random
import struct

import pytest

from support.builds import TARGETS
from support.expressions import assert_proved, error_in
from support.plain_sources import checked_text, outcome_of
from support.sources import write_source

FIXED = """
    def Of(element, length, way="in"):
        return Annotated[Array, ArrayOf(element, length, way)]

    @gadget(claims=PINI)
    def f(
        words: Of(Public(32), 4, "out"), text: Of(Public(8), 9, "out"), wide: Of(UInt(64), 3, "out"),
        y: Of(UInt(8), 12, "out"), p: Of(Public(8), 11), x: Of(UInt(8), 9), halves: Of(UInt(16), 4),
    ) -> None:
        words[0], words[1] = p[1:].packed(32)[1], p[3:].packed(32, "big")[-1]
        words[2], words[3] = p.packed(16, "big")[p[0] & 3], len(p.packed(32))
        text[0] = 7
        text[1:].packed(32, "big")[0], text[1:].packed(32)[1] = words[0], 0x01020304
        wide[0], wide[1] = x.packed(64, "big")[0], x[1:].packed(32, "big")[1].resize(64)
        wide[2] = halves.packed(64, "big")[0]
        y.packed(64, "big")[0], y.packed(32, "big")[2] = x.packed(64)[0], words[0]
"""


@pytest.mark.parametrize("target", ["hardened", "host-c"])
def test_against_struct(tmp_path, target):
    built = TARGETS[target](tmp_path / "out", write_source(tmp_path, FIXED), order=2)
    chance = random.Random(0)
    p, x, halves = chance.randbytes(11), chance.randbytes(9), chance.randbytes(8)
    words = [*struct.unpack("<I", p[5:9]), *struct.unpack(">I", p[7:]), struct.unpack(">4H", p[:8])[p[0] & 3], 2]
    assert built.compute({"p": list(p), "x": list(x), "halves": list(struct.unpack(">4H", halves))}) == {
        "words": words,
        "text": list(b"\7" + struct.pack(">I", words[0]) + struct.pack("<I", 0x01020304)),
        "wide": [int.from_bytes(x[:8]), int.from_bytes(x[5:]), int.from_bytes(halves)],
        "y": list(x[:8][::-1] + struct.pack(">I", words[0])),
    }


@pytest.mark.long
def test_a_length_at_run_time_needs_no_check(maskc, tmp_path):
    path = write_source(
        tmp_path,
        """
        def reference(p, k):
            words = [int.from_bytes(p[i : i + 4]) & k for i in range(0, len(p) - 3, 4)]
            return b"".join(word.to_bytes(4, "little") for word in words).ljust(len(p), bytes(1))

        @gadget(claims=PINI, reference=reference)
        def f(
            c: Annotated[Array, ArrayOf(Public(8), "n", "out")], p: Annotated[Array, ArrayOf(Public(8), "n")], n: Int,
            k: Annotated[Secret, UInt(32)],
        ) -> None:
            source, target = p.packed(32, "big"), c.packed(32)
            for i in loop(source.length):
                target[i] = declassify(k & source[i])
        """,
    )
    assert "mask.fail" not in checked_text(str(path))
    assert maskc("build", path, "-o", "out").status == 0
    assert maskc("run", "out").status == 0
    assert_proved(maskc, "out")


def test_an_index_is_checked_before_it_is_scaled(tmp_path):
    text = "@gadget()\ndef f(p: Annotated[Array, ArrayOf(Public(8), 9)], i: Int) -> Int:\n    return p.packed(32)[i]\n"
    built = TARGETS["hardened"](tmp_path / "out", write_source(tmp_path, text))
    assert [outcome_of(built, p=[1] * 9, i=i)[0] for i in (1, 2, 2**30)] == [0, -4, -4]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("p.packed(64)", "take two words of 32"),
        ("p.packed(32, 'network')", 'is "little" or "big"'),
        ("p.packed(32)[2]", "outside an array of 2 elements"),
        ("p.packed(32)[0] = 1", "only read"),
        ("array(Public(8), 4).packed(16)[0] = 0x10000", "does not fit"),
        ("array(Public(8), 4).packed(32)[0] = x[0]", "would unmask it"),
        ("x.packed(32, 'big')", "x[i].split(32)"),
    ],
)
def test_refusals(tmp_path, statement, message):
    arguments = "p: Annotated[Array, ArrayOf(Public(8), 9)], x: Annotated[Array, ArrayOf(UInt(64), 2)]"
    assert message in error_in(tmp_path, arguments, statement)
