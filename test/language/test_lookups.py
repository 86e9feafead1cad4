"""Tables that words index."""

import random

import pytest

from maskc.errors import MaskcError
from support.builds import TARGETS, Built
from support.sources import marked_line, write_source

XS = list(range(256))


@pytest.mark.parametrize("target", ["hardened", "unhardened", "host-c"])
@pytest.mark.parametrize("bits", [8, 12, 32, 50])
def test_a_masked_copy_of_a_constant_table(tmp_path, bits, target):
    box = random.Random(bits).sample(range(2 ** min(bits, 32)), 256)
    path = write_source(
        tmp_path,
        f"""
        @gadget(claims=PROBING)
        def f(x: B, rng: Rng) -> Annotated[Shares, Bool({bits})]:
            box, masked, mask = table({box}), Table({bits}, 256), rng.word({bits})
            for i in loop(256):
                masked[i] = box[x[1] ^ i].resize({bits}) ^ mask
            return Shares([masked[x[0]], mask]) ^ box[3]
        """,
    )
    built = TARGETS[target](tmp_path / "out", path, parameters={"count": 256})
    assert built.compute({"x": XS}) == {"out": [box[x] ^ box[3] for x in XS]}


@pytest.mark.parametrize("target", ["hardened", "host-c"])
def test_a_linear_table_on_each_share(tmp_path, target):
    gray = [x ^ x >> 1 for x in XS]
    path = write_source(
        tmp_path,
        f"""
        @gadget()
        def f(x: B) -> B:
            gray = table({gray})
            return sharewise(lambda share: gray[share], x)
        """,
    )
    assert TARGETS[target](tmp_path / "out", path, order=3, parameters={"count": 256}).compute({"x": XS}) == {
        "out": gray
    }


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("Table(8, 255)[x[0]]", "an index of 8 bits needs 256 entries, but this table has 255"),
        ("table([1, 2])[x[0]]", "needs 256 entries"),
        ("Table(8, 4)[1]", "is read at a word"),
        ("Table(4, 4)[0] = x[0]", "8 bits does not fit an entry of 4"),
        ("Table(4, 4)[0] = 16", "does not fit"),
        ("Table(8, 4)[0] = x", "holds words"),
        ("Table(8, 4)[4] = x[0]", "index 4 is outside"),
        ("Table(65, 4)", "from 1 to 64"),
        ("Table(8, 0)", "from 1 to"),
    ],
)
def test_a_misused_table_is_refused(tmp_path, statement, message):
    path = write_source(tmp_path, f"@gadget()\ndef f(x: B) -> None:\n    {statement}  # here")
    with pytest.raises(MaskcError, match=message) as refusal:
        Built(tmp_path / "out", path)
    assert refusal.value.place.line == marked_line(path)
