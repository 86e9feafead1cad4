"""Arrays whose length is an argument: their layout, their indices and the entry's checks."""

import json
import random
import struct
import subprocess

import pytest

from lengths.calls import Gadget, source_of
from maskc.binary.memory_map import ARGUMENTS
from maskc.errors import MaskcError
from maskc.firmware.simpleserial import Target
from maskc.lengths import bind
from maskc.manifest import Manifest
from maskc.sharing import combine, pack, unpack
from runtime.cw308_model import BOARD, Cw308
from support.emulation import Machine

TARGETS = {"m4": {}, "none": {"harden": "none"}, "c": {"backend": "c"}}
COPY = """
@gadget(claims=PINI, reference=lambda x, p: [a ^ b for a, b in zip(x, p)])
def f(y: Y, x: X, p: P, n: Int):
    for i in loop(y.length):
        y[i] = x[i] ^ p[i]
"""


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    return Gadget(tmp_path_factory.mktemp("copy"), COPY)


@pytest.mark.sampled(6)
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    "element", ["Bool(5)", "UInt(8)", "Mod2k(16)", "ModQ(3329)", "Bool(32)", "Bool(40)", "UInt(64)"]
)
def test_every_width(tmp_path, element, target):
    f = Gadget(
        tmp_path,
        f"""
        @gadget(claims=PINI)
        def f(y: Of({element}, "n", "out"), z: Of({element}, "n", "inout"), x: Of({element}), n: Int, fails: Int):
            for i in loop(n >> 1):
                y[i] = z[n - 1 - i]
            for i in loop(n):
                z[i] = refresh(x[i])
            require(fails == 0, 7)
        """,
        order=2,
        **TARGETS[target],
    )
    for n in (0, 1, 2, 3, 5, 70):
        x, z = ([f.chance.randrange(f.arguments["x"].limit) for _ in range(n)] for _ in range(2))
        assert f(x=x, z=z, fails=0) == [z[::-1][: n // 2] + [0] * (n - n // 2), x]
        assert f(x=x, z=z, fails=1) == 7
    assert not f.has_checks or target != "c"


@pytest.mark.sampled(3)
@pytest.mark.parametrize("target", ["m4", "c"])
@pytest.mark.parametrize("bits", [8, 16, 32])
def test_public_elements(tmp_path, bits, target):
    f = Gadget(
        tmp_path,
        f"""
        @gadget()
        def f(y: Of(Public({bits}), "n", "out"), n: Int, x: Of(Public({bits}))):
            for i in loop(1, n):
                y[i] = x[i - 1]
            with when(n > 0):
                require(x[-1] != 9)
        """,
        **TARGETS[target],
    )
    for n in range(12):
        x = [*range(1, n + 1)]
        assert f(x=x) == (-1 if n == 9 else [0, *x][:n])


def test_the_bits_above_a_share_are_ignored(tmp_path):
    f = Gadget(
        tmp_path,
        """
        @gadget(claims=PINI)
        def f(y: Of(Bool(8), "n", "out"), x: Of(Bool(5)), n: Int):
            for i in loop(n):
                y[i] = x[i].resize(8)
        """,
    )
    rows = f.rows({"x": [1, 30, 7]})
    rows["x"][1] = [share | 0xA0 for share in rows["x"][1]]
    assert combine(f.arguments["y"], f.call(rows, f.fill)[1]["y"]) == [1, 30, 7]


def test_random_words_come_in_batches_and_their_failure_wipes(tmp_path):
    f = Gadget(
        tmp_path,
        """
        @gadget(claims=PINI)
        def f(y: Annotated[Array, ArrayOf(Bool(8), "n", "out")], x: Annotated[Array, ArrayOf(Bool(8), "n")], n: Int):
            for i in loop(n):
                y[i] = Shares([x[i][0] ^ 1, x[i][1]])
                y[i] = refresh(y[i])
        """,
    )
    asked = []
    rows = f.rows({"x": [5] * 301})
    _, outputs = f.call(rows, lambda words: asked.append(words) or f.fill(words))
    assert (asked, combine(f.arguments["y"], outputs["y"])) == ([128, 128, 45], [4] * 301)
    assert f.call(rows, lambda words: f.fill(words) if words == 128 else None) == (1, {"y": [[0] * 301] * 2})


SHOWN = {
    "blocks": "for i in loop(n >> 4):\n for j in loop(16): t ^= x[16 * i + j]",
    "tail": "for j in loop(n & 15): t ^= x[(n & ~15) + j]",
    "tail by shifts": "for i in loop(n >> 4 << 4, n): t ^= x[i]",
    "tail by a difference": "for j in loop(n - 16 * (n >> 4)): t ^= x[16 * (n >> 4) + j] ^ k[j]",
    "steps": "for i in loop(0, n & ~3, 4):\n for j in range(4): t ^= x[i + j]",
    "steps to a difference": "for i in loop(0, n - 3, 4): t ^= x[i + 3]",
    "a multiple": "require(n & 3 == 0, -4 + 1)\nfor i in loop(0, n, 4): t ^= x[i + 3]",
    "a guard": "for i in loop(0, n, 4):\n for j in loop(4):\n  with when(i + j < n): t ^= x[i + j]",
    "a minimum": "for i in loop(0, n, 16):\n for j in loop(select(n - i < 16, n - i, 16)): t ^= x[i + j] ^ k[j]",
    "backwards": "for i in loop(n): t ^= x[n - 1 - i]",
    "neighbours": "for i in loop(n - 1): t ^= x[i] ^ x[i + 1]",
    "words": "for i in loop(x.packed(32).length): t ^= x.packed(32)[i][8:16]",
}
CHECKED = {
    "one too many": "for i in loop(n + 1): t ^= x[i]",
    "whole blocks only": "for i in loop(0, n, 4): t ^= x[i + 3]",
    "rounded up": "for i in loop((n + 3) >> 2): t ^= x[4 * i + 1]",
    "the first": "t ^= x[0]",
    "the last": "t ^= x[-2]",
    "an input": "t ^= x[p]",
    "a multiple that wraps": "t ^= x[4 * (p << 27)]",
    "a word": "t ^= x.packed(32)[p][8:16]",
}


class Strict(list):
    """An array as Python would have it, if only a constant counted from the end."""

    def __getitem__(self, index):
        if index < 0 and index != -2:
            raise IndexError
        return super().__getitem__(index)


def in_python(body, x, k, p):
    lines = body.replace("with when", "if").replace("loop", "range").replace("require(", "assert (")
    lines = lines.replace(", -4 + 1", "").replace("x.packed(32).length", "n // 4")
    lines = lines.replace("x.packed(32)[i][8:16]", "x[4 * i + 1]").replace(
        "x.packed(32)[p][8:16]", "x[4 * p + 1] + 0 * x[4 * p + 3]"
    )
    names = {"x": Strict(x), "k": k, "p": p, "n": len(x), "t": 0, "select": lambda c, a, b: a if c else b}
    try:
        exec(lines, names)
    except (IndexError, AssertionError) as error:
        return -4 if isinstance(error, IndexError) else -3
    return [names["t"]]


@pytest.mark.sampled(3)
@pytest.mark.parametrize("name", [*SHOWN, *CHECKED])
def test_indices(tmp_path, name):
    body = (SHOWN | CHECKED)[name]
    lines = "".join(f"\n    {line}" for line in body.replace("t ^=", "t.value ^=").split("\n"))
    head = "@gadget()\ndef f(x: X, k: Of(UInt(8), 16), p: Int, n: Int) -> Annotated[Secret, UInt(8)]:"
    f = Gadget(
        tmp_path, f"{head}\n    t = Variable(Secret(0, UInt(8))){lines}\n    return t.value", backend="c", order=0
    )
    assert f.has_checks == (name in CHECKED)
    chance = random.Random(0)
    for n in (0, 1, 2, 3, 4, 5, 8, 15, 16, 17, 37):
        for p in (0, 1, 8):
            x, k = list(chance.randbytes(n)), list(chance.randbytes(16))
            assert f(x=x, k=k, p=p) == in_python(body, x, k, p), (n, p)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("len(x)", "write x.length"),
        ("list(x)", "write x.length"),
        ("len(x.packed(32))", "write x.length"),
        ("array(UInt(8), n)", "has a constant length"),
        ("y[0] = x[n]", "outside its array, whatever the inputs are"),
        ("y[0] = y[1]", "reads an output before it is written"),
        ("pass", "is an output, but is never written"),
    ],
)
def test_refusals(maskc, tmp_path, body, message):
    outcome = maskc("build", source_of(tmp_path, f"@gadget()\ndef f(y: Y, x: X, n: Int):\n    {body}"), "-o", "out")
    assert (outcome.status, message in outcome.err) == (2, True), outcome.err


def test_a_length_is_public(maskc, tmp_path):
    outcome = maskc("build", source_of(tmp_path, "@gadget()\ndef f(x: X, n: B): pass"), "-o", "out")
    assert "the length of 'x' is the argument 'n', so that must be a public Int" in outcome.err


def test_a_leak_in_the_last_iteration_is_refused(maskc, tmp_path):
    source = source_of(
        tmp_path,
        """
        @gadget(claims=PINI)
        def f(x: Annotated[Array, ArrayOf(Bool(8), "n", "inout")], n: Int):
            for i in loop(n):
                with when(i + 1 == n):
                    x[i] = Shares([x[i][0] ^ x[i][1], x[i][1] & 0])
        """,
    )
    assert maskc("build", source, "-o", "out").status == 1


def test_the_manifest_and_the_header(copy):
    fields = json.loads((copy.folder / "manifest.json").read_text())
    y = fields["arguments"][0]
    assert (y["count_from"], "count" in y, "stride_bytes" in y) == ("n", False, False)
    assert Manifest.read(copy.folder) == copy.manifest
    test = '#include "f.h"\nint a[F_y_STRIDE(5) == 8 && F_p_STRIDE(5) == 5 && F_n_MAX == (1 << 28) - 1 ? 1 : -1];'
    subprocess.run(["gcc", "-fsyntax-only", "-xc", "-"], input=test, text=True, cwd=copy.folder, check=True)


@pytest.mark.parametrize("change", [{"count_from": "x"}, {"count_from": "m"}, {"count": 4}])
def test_a_wrong_manifest(copy, tmp_path, change):
    fields = copy.manifest.to_json()
    fields["arguments"][0] |= change
    (tmp_path / "manifest.json").write_text(json.dumps(fields))
    with pytest.raises(MaskcError, match="count_from"):
        Manifest.read(tmp_path)


@pytest.mark.parametrize("backend", ["m4", "c"])
def test_where_the_arrays_may_lie(tmp_path, copy, backend):
    machine = Machine((copy if backend == "m4" else Gadget(tmp_path, COPY, backend="c")).emulator.image)
    base = ARGUMENTS.start
    machine.map_memory(base, 256)

    def call(n, y=16, x=64, p=128):
        machine.write(base, before := struct.pack("<I", n) + bytes(range(4, 256)))
        status = machine.call("f", *(0 if at is None else (base + at) % 2**32 for at in (y, x, p)), base)
        assert status == 0 or machine.read(base, 256) == before
        return status

    assert call(5, p=129) == 0
    assert machine.read(base + 16, 16)[:5] == bytes((64 + i) ^ (129 + i) for i in range(5))
    assert machine.read(base + 24, 5) == bytes(range(72, 77))
    good = [call(5, y=48), call(5, y=80), call(5, p=11), call(5, p=32), call(5, p=64), call(5, y=4)]
    good += [call(0, None, None, None), call(0, y=0, x=0)]
    assert good == [0] * 8
    bad = [call(5, y=52), call(5, y=76), call(5, p=12), call(5, p=31), call(1, y=0), call(9, y=44)]
    bad += [call(2**28), call(2**31), call(2**32 - 1), call(2**32 - 3), call(9, x=-base - 16)]
    assert bad == [-5] * 11
    assert call(5, y=17) == (-5 if backend == "m4" else 0)


@pytest.mark.long
def test_the_lab_firmware_lays_out_any_length_that_fits(tmp_path):
    f = Gadget(tmp_path, COPY, board=BOARD)
    with Cw308(f.folder) as board:
        target = Target(board.port, f.manifest)
        for n in (5, 0, 130):
            rows, call = f.rows({"x": range(n), "p": [3] * n}), bind(f.manifest, {"n": n})
            target.send_inputs({a.name: pack(a, rows[a.name]) for a in call.inputs})
            assert target.call() == 0
            y = call.arguments[0]
            assert combine(y, unpack(y, target.fetch_outputs()["y"])) == [i ^ 3 for i in range(n)]
        with pytest.raises(MaskcError, match="does not fit"):
            target.send_inputs({"n": struct.pack("<I", 40_000), "x": bytes(80_000), "p": bytes(40_000)})
        with pytest.raises(MaskcError, match="does not fit"):
            target.call()
