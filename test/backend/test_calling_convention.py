"""What generated code promises its caller."""

import itertools
import random
import struct

import pytest

from maskc.binary.machine import STACK_PAINT
from support.assembly import assert_assemblers_agree
from support.builds import MASKS, TARGETS, Built, samples

CASES = [("secand.isw", 7), ("secand.pini", 2), ("refresh.sni", 0), ("refresh.linear", 1), ("a2b.one_hot", 3)]


def call_with(built, seed, masks="random"):
    chance = random.Random(seed)
    draw, fill = MASKS[masks](chance)
    values = {a.name: samples(a.limit, a.count, chance) for a in built.manifest.arguments if a.direction == "in"}
    return built.emulator.call(built.share(values, draw), fill)


@pytest.fixture(params=itertools.product(CASES, ["hardened", "unhardened"]), ids=str)
def built(request, tmp_path):
    (name, order), target = request.param
    return TARGETS[target](tmp_path, name, order=order, parameters={"count": 70})


def test_nothing_but_the_outputs_depends_on_secrets_or_masks(built):
    first, *others = [call_with(built, seed, masks) for seed, masks in enumerate(["random", *MASKS])]
    assert first.clobbered == []
    assert first.stack_bytes == built.manifest.stack_bytes
    for other in others:
        assert other.memory != first.memory
        assert other.path_digest == first.path_digest
        assert other.registers_after == first.registers_after
        assert other.stack == first.stack
    assert_assemblers_agree(built.folder / built.manifest.code)


def test_the_frame_is_zero_apart_from_saved_registers(built):
    call = call_with(built, 0)
    words = [word for (word,) in struct.iter_unpack("<I", call.stack)]
    paint = int.from_bytes((bytes(STACK_PAINT) * 4)[:4], "little")
    assert len([word for word in words if word not in (0, paint)]) <= 2 * 9


@pytest.mark.parametrize("target", TARGETS)
def test_a_failure_of_any_fill_wipes_the_outputs(tmp_path, target):
    built = TARGETS[target](tmp_path, "a2b.one_hot", order=2, parameters={"count": 19})
    rows = built.share({"x": list(range(1, 20))}, random.Random(0).randrange)
    for good_fills in itertools.count():
        left = iter(range(good_fills))
        status, outputs = built.call(rows, lambda n, left=left: None if next(left, None) is None else b"\x5a" * 4 * n)
        if status == 0:
            break
        assert (status, outputs) == (1, {"y": [[0] * 19] * 3})
    assert good_fills == 4


def test_a_failure_leaves_no_share_behind(tmp_path):
    built = Built(tmp_path, "a2b.one_hot", order=7, parameters={"bits": 32})

    def fail_second_fill(seed):
        chance, fills = random.Random(seed), itertools.count()
        rows = built.share({"x": [chance.getrandbits(32)]}, chance.randrange)
        return built.emulator.call(rows, lambda words: None if next(fills) else chance.randbytes(4 * words))

    one, other = fail_second_fill(1), fail_second_fill(2)
    assert (one.status, one.clobbered) == (1, [])
    assert (one.registers_after, one.stack) == (other.registers_after, other.stack)


@pytest.mark.parametrize("target", ["hardened", "unhardened"])
@pytest.mark.parametrize("words", [1010, 1023, 1024, 1025, 16385])
def test_large_frames(maskc, tmp_path, words, target):
    (tmp_path / "far.py").write_text(f"""
from typing import Annotated
from maskc import *
X = Annotated[Shares, Bool(32)]

@gadget(claims=PINI)
def far(a: X, b: X, c: X, d: X, e: X) -> X:
    pad, cells = array(Public(32), {words}), array(Bool(32), 2)
    pad[{words - 1}] = 5
    cells[0], cells[1] = secand(a, b), secand(c, d)
    return cells[0] ^ cells[1] ^ e ^ pad[{words - 1}]
""")
    built = TARGETS[target](tmp_path / "out", tmp_path / "far.py")
    assert built.manifest.stack_bytes > 4 * words
    assert built.compute({"a": [12], "b": [10], "c": [3], "d": [2], "e": [64]}) == {"out": [8 ^ 2 ^ 64 ^ 5]}
    assert_assemblers_agree(built.folder / "far.S")
    assert maskc("verify", built.folder).status == (0 if target == "hardened" else 1)


@pytest.mark.parametrize("harden", ["m4", "none"])
def test_more_live_words_than_sp_can_reach(tmp_path, harden):
    (tmp_path / "wide.py").write_text("""
from typing import Annotated
from maskc import *
X = Annotated[Shares, Bool(32)]

@gadget()
def wide(x: X) -> X:
    def stir(share):
        words = [share + n for n in range(1, 1200)]
        total = share
        for word in words + words:
            total = total.rotl(1) ^ word
        return total
    return sharewise(stir, x)
""")
    expected = 99
    for n in 2 * list(range(1, 1200)):
        expected = (expected << 1 | expected >> 31) % 2**32 ^ (99 + n)
    built = Built(tmp_path / "out", tmp_path / "wide.py", order=0, harden=harden)
    assert built.manifest.stack_bytes > 4096
    assert built.compute({"x": [99]}) == {"out": [expected]}
