"""Slices, as arguments of calls."""

import pytest

from lengths.calls import Gadget, source_of

CALLEES = """
@gadget(claims=PINI)
def _words(y: Of(UInt(8), 8, "out"), x: Of(UInt(8), 8)):
    for i in loop(2):
        y.packed(32)[i] = x.packed(32)[1 - i]

@gadget(claims=PINI)
def _copy(y: Y, x: X, n: Int):
    for i in loop(n):
        y[i] = x[i]

@gadget(claims=PINI)
def _halves(y: Y, x: X, n: Int):
    _copy(y[n >> 1 :], x, n - (n >> 1))
    _copy(y, x[n - (n >> 1) :], n >> 1)
"""
BACKENDS = ["m4", pytest.param("c", marks=pytest.mark.long)]
DATA = list(range(100, 124))


def swapped(x):
    return x[4:8] + x[:4]


@pytest.mark.parametrize("backend", BACKENDS)
def test_slices_of_fixed_arrays(tmp_path, backend):
    f = Gadget(
        tmp_path,
        CALLEES
        + """
@gadget(claims=PINI)
def f(y: Of(UInt(8), 24, "out"), x: Of(UInt(8), 24), p: Int):
    _words(y[:8], x[-8:])
    _words(y[8:][:8], x[p : p + 8])
    _words(y[16:], x[4 * (p & 3) + 1 : 9 + (p & 3) * 4])
""",
        backend=backend,
    )
    for p in (0, 1, 2, 7, 16):
        start = 4 * (p & 3) + 1
        assert f(x=DATA, p=p) == swapped(DATA[16:]) + swapped(DATA[p:]) + swapped(DATA[start:])
    assert [f(x=DATA, p=p) for p in (17, 2**31, 2**32 - 4)] == [-4] * 3


@pytest.mark.parametrize("backend", BACKENDS)
def test_slices_of_run_time_length(tmp_path, backend):
    f = Gadget(
        tmp_path,
        CALLEES
        + """
@gadget(claims=PINI)
def f(y: Y, x: X, n: Int, p: Int, m: Int):
    _halves(y[p : p + m], x[1:], m)
""",
        backend=backend,
        order=2,
    )
    for n, p, m in [(n, p, m) for n in (0, 1, 5, 10) for p in (0, 1, 6, 2**32 - 1) for m in (0, 1, 4, 9, 2**32 - 1)]:
        part = DATA[1 : 1 + m]
        moved = [0] * (p % 16) + part[m - m // 2 :] + part[: m - m // 2] + [0] * n
        assert f(x=DATA[:n], p=p, m=m) == (moved[:n] if p + m <= n and m < n else -4), (n, p, m)


def test_blocks_and_a_tail_need_no_check_and_are_proved(maskc, tmp_path):
    text = """
@gadget(claims=PINI)
def f(y: Y, x: X, n: Int):
    for i in loop(n >> 3):
        _words(y[8 * i : 8 * (i + 1)], x[i << 3 : 8 * i + 8])
    tail = x[n & ~7 :]
    _copy(y[n & ~7 :], tail, tail.length)
"""
    f = Gadget(tmp_path, CALLEES + text)
    assert not f.has_checks
    assert f(x=DATA[:19]) == swapped(DATA) + swapped(DATA[8:]) + DATA[16:19]
    assert maskc("verify", f.folder, "--json").json["verdict"] == "proved"


@pytest.mark.long
def test_slices_for_transforms_tables_and_unmasked_calls(tmp_path):
    f = Gadget(
        tmp_path,
        CALLEES
        + """
@gadget()
def _first(p: Annotated[Array, ArrayOf(Public(8), 2)]) -> Int:
    return p[0]

@gadget(claims=PINI)
def f(y: Annotated[Array, ArrayOf(Public(8), "n", "out")], z: Of(ModQ(17), 4, "inout"), p: P, n: Int):
    unmasked(_words)(y[:8], p[1:9])
    y[8] = _first(table([5, 6, 7, 8])[2:])
    with transform(z[2:], z[:2], root=16) as a:
        a[0], a[1] = cooley_tukey(a[0], a[1], 0)
""",
    )
    assert f(z=[9, 4, 0, 0], p=DATA[:11]) == [[*swapped(DATA[1:]), 7, 0, 0], [9, 4, 13, 5]]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("_words(x[4:12], x[:8])", "'y' and 'x' of _words may overlap"),
        ("_words(x[p : p + 8], x[:8])", "may overlap"),
        ("_words(x[p : p + 8], x[p + 7 : p + 15])", "may overlap"),
        ("_words(x[8:][:8], x[4:][8:16])", "may overlap"),
        ("_copy(x, x[8:], 4)", "may overlap"),
        ("_words(x[p : p + 8], x[p + 8 : p + 16])", None),
        ("_words(x[:8], x[8:][p : p + 8])", None),
        ("_words(x[:8], x[8:15])", "must be ArrayOf(UInt(8), 8), but is ArrayOf(UInt(8), 7)"),
        ("_words(x[:8], x[8:p])", "pass a slice of that length"),
        ("x[20:28]", "the bound 28 of this slice is outside"),
        ("x[4:4]", "always empty"),
        ("x[::2]", "has no step"),
        ("x[:2] = x[2:4]", "cannot be assigned"),
        ("x[x[0] :]", "as an index"),
        ("for i in loop(4): x[8 * i : 8 * i + 8][0] ^= 1", "this slice is outside its array"),
        ("_copy(x[:8], x[8:], 9)", "this slice is outside its array"),
    ],
)
def test_refusals(maskc, tmp_path, body, message):
    source = source_of(tmp_path, f'{CALLEES}\n@gadget()\ndef f(x: Of(UInt(8), 24, "inout"), p: Int):\n    {body}')
    outcome = maskc("build", f"{source}:f", "-o", "out")
    assert message in outcome.err if message else outcome.status == 0, outcome.err


def test_an_output_must_be_written_through_its_slices(maskc, tmp_path):
    text = (
        '\n@gadget()\ndef f(y: Of(UInt(8), 24, "out"), x: Of(UInt(8), 8)):\n    _words(y[:8], x)\n    _words(y[16:], x)'
    )
    outcome = maskc("build", f"{source_of(tmp_path, CALLEES + text)}:f", "-o", "out")
    assert "element 8 of output 'y' is never written" in outcome.err


def test_a_leaf_on_two_slices_of_one_array_is_proved(maskc, tmp_path):
    text = """
    Pair = Annotated[Array, ArrayOf(Bool(32), 2)]

    @gadget(claims=PINI)
    def _invert(y: Annotated[Array, ArrayOf(Bool(32), 2, "out")], x: Pair):
        for i in range(2):
            y[i] = Shares([~x[i][0], x[i][1]])

    @gadget(claims=PINI, reference=lambda x: [x[0], x[1], ~x[0], ~x[1], x[0], x[1]])
    def f(x: Annotated[Array, ArrayOf(Bool(32), 6, "inout")]):
        _invert(x[2:4], x[:2])
        _invert(x[4:], x[2:4])
    """
    maskc("build", f"{source_of(tmp_path, text)}:f", "-o", "out")
    verdict = maskc("verify", "out", "--json").json
    assert (verdict["verdict"], maskc("run", "out").status) == ("proved", 0)


@pytest.mark.long
@pytest.mark.parametrize("backend", ["m4", "c"])
def test_a_block_is_bitsliced_wherever_it_starts(tmp_path, backend):
    text = """
    @gadget(claims=PINI, sliced=True)
    def _square(x: Of(UInt(8), 32, "inout")):
        for i in loop(32):
            x[i] = x[i] & x[i].rotl(1)

    @gadget(claims=PINI)
    def f(x: Of(UInt(8), "n", "inout"), n: Int):
        for i in loop(1, n - 31, 33):
            _square(x[i : i + 32])
    """
    x = list(range(130, 230))
    squared = [b & (b << 1 | b >> 7) if (i - 1) % 33 < 32 else b for i, b in enumerate(x)]
    assert Gadget(tmp_path, text, backend=backend)(x=x) == squared
