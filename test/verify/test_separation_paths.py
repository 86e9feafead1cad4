"""The build's refusal of unmasking follows branches, bounds and indices that are known only at run time."""

import json
import textwrap

import pytest

from support.sources import marked_line, write_source

HEAD = """
from maskc.gadgets.keccak import keccak_f1600
from maskc.gadgets.ntt import ntt

def holding(word, like):
    return Shares([word, *[0] * (len(like) - 1)])

@gadget()
def _isw(a: B, b: B, rng: Rng) -> B:
    c = [a[i] & b[i] for i in range(len(a))]
    for i in range(len(a)):
        for j in range(i):
            r = rng.word(8)
            c[i] ^= r
            c[j] ^= (r ^ (a[i] & b[j])) ^ (a[j] & b[i])MARK
    return Shares(c)

@gadget()
def _pair(
    out: Annotated[Array, ArrayOf(Bool(8), 16384, "inout")], a: Annotated[Array, ArrayOf(Bool(8), 256)], i: Int, j: Int
) -> None:
    out[0] = holding(a[i & 255][0] ^ a[j & 255][1], a[0])PAIR

@gadget()
def f(
    x: B,
    y: B,
    a: Annotated[Array, ArrayOf(Bool(8), 256, "inout")],
    long: Annotated[Array, ArrayOf(Bool(8), 16384, "inout")],
    flags: Annotated[Array, ArrayOf(Public(8), 256)],
    p: Int,
    q: Int,
    rng: Rng,
) -> B:
    v, w = Variable(x), Variable(y)
BODY
    return v.value
"""

UNMASK = "v.value = holding(x[0] ^ x[1], x)  # here"
# Leaks if v and w are one sharing.
CROSS = "v.value = holding(v.value[0] ^ w.value[1], x)"

LEAKS = {
    "then": f"with when(p & 1):\n    {UNMASK}",
    "otherwise": f"with when(p & 1):\n    v.value = y\nwith otherwise():\n    {UNMASK}",
    "after a branch": f"with when(p & 1):\n    v.value = y\n{UNMASK}",
    "rare": f"with when(p == 0xDEADBEEF):\n    {UNMASK}",
    "nested": f"with when(p > 9):\n    with when(q == p * 3 + 1):\n        with when(q & 64):\n            {UNMASK}",
    "no sample is found": f"with when(p * p * p + q * q == 0x12345679):\n    {UNMASK}",
    "after require": f"require(p < 8)\n{UNMASK}",
    "after a rare require": f"require(p * p * p == 0x12345679)\nrequire(q == 77)\n{UNMASK}",
    "after many requires": f"for i in loop(256):\n    require(flags[i] == i)\n{UNMASK}",
    "before a failure": f"with when(p == 5):\n    {UNMASK}\n    require(p != 5)",
    "declassified condition": f"with when(declassify(y) == 200):\n    {UNMASK}",
    "condition in an array": f"with when(flags[p & 255] == 77):\n    {UNMASK}",
    "two rare branches": f"""
        v.value = a[0]
        with when(p == 0xDEADBEEF):
            v.value = x
        with when(q == 0xCAFEBABE):
            w.value = x
        {CROSS}  # here""",
    "a rare branch and not another": f"""
        with when(p == 1234567):
            w.value = x
        with when(q != 7654321):
            w.value = y
        {CROSS}  # here""",
    "condition from a table": f"""
        with when(table([0] * 200 + [9] + [0] * 55)[p & 255] == 9):
            w.value = x
        {CROSS}  # here""",
    "bound": "for i in loop(p & 3):\n    a[i] = holding(a[i][0] ^ a[i][1], x)  # here",
    "both bounds": f"for i in loop(p, q):\n    {UNMASK}",
    "rare bound": f"for i in loop(p * p * p == 0x12345679):\n    {UNMASK}",
    "no iteration": f"w.value = x\nfor i in loop(p):\n    w.value = refresh(w.value)\n{CROSS}  # here",
    "exactly five iterations": f"""
        a[5] = x
        for i in loop(p):
            w.value = a[(i + 1) & 255]
        {CROSS}  # here""",
    "a later iteration": """
        for i in loop(32):
            v.value = holding(a[i][0] ^ a[20][1], x)  # here""",
    "a later iteration of a bound": """
        require(p <= 40)
        a[30] = x
        for i in loop(p):
            v.value = holding(x[0] ^ a[i][1], x)  # here""",
    "the last iteration": """
        for i in loop(8):
            v.value ^= a[i]
        for i in loop(8):
            v.value ^= a[i]
            w.value = holding(v.value[0] ^ x[1], x)  # here""",
    "a mask that is zero in one iteration": """
        for i in loop(200):
            v.value = holding((x[0] ^ (rng.word(8) & (i != 150) * 255)) ^ x[1], x)  # here""",
    "a running total": f"""
        total = Variable(0)
        for i in loop(5000):
            total.value = total.value * 33 + flags[i & 255]
            require(total.value != 7)
            with when(total.value == 0x1234567):
                {UNMASK}""",
    "one of a million iterations": f"for i in loop(1_000_000):\n    with when(i == 777_777):\n        {UNMASK}",
    "one iteration of two loops": """
        for i in loop(p):
            for j in loop(i, q):
                with when((i == 40) & (j == 3000)):
                    v.value = holding(a[i & 255][0] ^ a[40][1], x)  # here""",
    "one element of a long array": """
        for i in loop(16384):
            long[i] = holding(long[i][0] ^ long[9000][1], x)  # here""",
    "after a long loop": f"for i in loop(16384):\n    long[i] = refresh(long[i])\n{UNMASK}",
    "carried through a long loop": """
        for i in loop(1_000_000):
            v.value ^= i
        v.value = holding(v.value[0] ^ x[1], x)  # here""",
    "copied by a long loop": """
        copy = array(Bool(8), 16384)
        for i in loop(16384):
            copy[i] = refresh(long[i])
        v.value = holding(copy[9000][0] ^ copy[9000][1], x)  # here""",
    "load": "v.value = holding(a[p & 255][0] ^ a[p & 255][1], x)  # here",
    "two indices": "v.value = holding(a[p & 255][0] ^ a[(3 * q + 100) & 255][1], x)  # here",
    "an index and a constant": "v.value = holding(a[p & 255][0] ^ a[177][1], x)  # here",
    "store": f"a[p & 255] = x\nw.value = a[177]\n{CROSS}  # here",
    "a store and no iteration": f"""
        a[(p + q + 5) & 255] = y
        v.value = a[12]
        for i in loop((3 * p + 2) & 7):
            v.value = a[10]
            w.value = a[3]
        {CROSS}  # here""",
    "declassified index": "v.value = holding(a[declassify(y)][0] ^ a[177][1], x)  # here",
    "index that may leave": f"v.value = a[p - 1000]\n{UNMASK}",
    "table": """
        t = Table(8, 256)
        for i in loop(256):
            t[(i + p) & 255] = x[0] ^ i
        v.value = holding(t[x[1]], x)  # here""",
    "operand": "require(p < 256)\nv.value = holding(x[0] ^ (x[1] & p), x)  # here",
    "after a transform": f"poly = array(ModQ(3329), 256)\nntt(poly, poly)\n{UNMASK}",
    "after an unmasked call": f"""
        state = array(Public(8), 200)
        unmasked(keccak_f1600)(state)
        with when(state[0] == 3):
            {UNMASK}""",
    "subroutine": "_pair(long, a, 0, 1)\nwith when(p == 99):\n    _pair(long, a, q, 200)  # pair",
    "operands of a callee": "with when(p == 0xDEADBEEF):\n    v.value = _isw(x, x ^ 1)",
    "operands of a callee at two indices": "v.value = _isw(a[p & 255], a[(q + 9) & 255])",
    "operands of a callee after a long loop": """
        for i in loop(16384):
            long[i] = refresh(long[i])
        v.value = _isw(x, x ^ 1)""",
}

SOUND = {
    "branches": "with when(p & 1):\n    v.value = _isw(x, y)\nwith otherwise():\n    v.value = _isw(y, refresh(y))",
    "two tests of one input": f"""
        with when(p == 0xDEADBEEF):
            w.value = x
        with when(p != 0xDEADBEEF):
            {CROSS}""",
    "ranges that exclude each other": f"""
        with when(p < 10):
            w.value = x
        with when(p > 20):
            {CROSS}""",
    "require excludes the leak": f"with when(p == 3):\n    w.value = x\nrequire(p != 3)\n{CROSS}",
    "a side that constants rule out": f"""
        require(p < 8)
        for i in loop(4):
            with when(i == 7):
                w.value = x
        {CROSS}""",
    "bound": "require(p <= 256)\nfor i in loop(p):\n    a[i] = _isw(a[i], y)",
    "neighbours": "v.value = holding(a[p & 255][0] ^ a[(p + 1) & 255][1], x)",
    "indices that differ": "with when((p & 255) != (q & 255)):\n    v.value = _isw(a[p & 255], a[q & 255])",
    "neighbours in a subroutine": "_pair(long, a, p, p + 1)\n_pair(long, a, q + 1, q)",
    "a callee that relies on its caller's loop": "for i in loop(1, 16384):\n    _pair(long, a, (i & 127) + 1, 0)",
    "a callee that relies on its caller's condition": """
        require(q < 256)
        for i in loop(100_000):
            with when((i & 255) != q):
                _pair(long, a, i, q)""",
    "neighbours in a long loop": "for i in loop(16383):\n    long[i] = _isw(long[i], refresh(long[i + 1]))",
    "a counter in a long loop": """
        at = Variable(1)
        for i in loop(16383):
            v.value = holding(long[i][0] ^ long[at.value & 16383][1], x)
            at.value += 1""",
    "an operand that is required": "require(p == 0)\nv.value = holding(x[0] ^ (x[1] & p), x)",
    "declassified condition": """
        for _ in loop(1000):
            with when(declassify(w.value) & 1):
                v.value = _isw(v.value, refresh(y))""",
    "table": """
        t, mask = Table(8, 256), rng.word(8)
        for i in loop(256):
            t[(i + p) & 255] = x[0] ^ mask ^ i
        v.value = holding(t[x[1]], x)""",
    "transform": "poly = array(ModQ(3329), 256)\nntt(poly, poly)\nv.value = Shares([~x[0], *list(x)[1:]])",
}


def source_of(folder, body):
    body = textwrap.dedent(body).strip("\n")
    here = "  # here"
    text = HEAD.replace("MARK", "" if "#" in body else here).replace("PAIR", here if "# pair" in body else "")
    return write_source(folder, text.replace("BODY", textwrap.indent(body, "    ")))


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("name", LEAKS)
def test_unmasking_is_refused(maskc, tmp_path, name, order):
    source = source_of(tmp_path, LEAKS[name])
    outcome = maskc("build", f"{source}:f", "--order", order, "-o", "out")
    error = outcome.err.partition("\n")[0]
    assert outcome.status == 1
    assert error.startswith(f"{source}:{marked_line(source)}:")
    assert "a secret" in error


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("name", SOUND)
def test_sound_code_builds(maskc, tmp_path, name, order):
    outcome = maskc("build", f"{source_of(tmp_path, SOUND[name])}:f", "--order", order, "-o", "out", "--json")
    assert (outcome.status, outcome.err) == (0, "")
    assert outcome.json["insecure"] is None


def test_a_sample_is_found_for_one_iteration_of_nested_loops(maskc, tmp_path):
    source = source_of(tmp_path, LEAKS["one iteration of two loops"])
    outcome = maskc("build", f"{source}:f", "-o", "out")
    assert (outcome.status, "no public input was found" in outcome.err) == (1, False)


def test_a_refusal_names_the_branch_that_was_forced(maskc, tmp_path):
    source = source_of(tmp_path, f"with when(p * p == 2):\n    {UNMASK}")
    outcome = maskc("build", f"{source}:f", "-o", "out")
    (note,) = (line for line in outcome.err.splitlines() if "no public input was found" in line)
    assert outcome.status == 1
    assert note.startswith(f"{source}:{marked_line(source) - 1}:")


def test_what_cannot_be_followed_is_refused_unless_allowed(maskc, tmp_path):
    depth = 13
    loops = "".join(f"{'    ' * level}for _ in loop(4):\n" for level in range(depth))
    source = source_of(tmp_path, f"{loops}{'    ' * depth}v.value = Shares([~v.value[0], v.value[1]])")
    refused = maskc("build", f"{source}:f", "-o", "out")
    assert refused.status == 1
    assert refused.err.startswith(f"{source}:")
    assert "cannot check that this code keeps its shares apart" in refused.err
    assert "move that work into small gadgets" in refused.err
    assert maskc("build", f"{source}:f", "--allow-insecure", "-o", "out").status == 0
    assert "cannot check" in json.loads((tmp_path / "out/manifest.json").read_text())["insecure"]
