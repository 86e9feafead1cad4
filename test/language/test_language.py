"""Programs as users write them, against plain Python."""

import random

import pytest

from maskc.build.options import Options
from maskc.errors import MaskcError
from support.builds import TARGETS, build
from support.sources import marked_line, write_source

XS = list(range(256))
YS = random.Random(0).sample(XS, 256)


@pytest.fixture(params=["hardened", "host-c"])
def compile_source(request, tmp_path):
    def compile_(text, order=2, **parameters):
        path = f"{write_source(tmp_path, text)}:f"
        return TARGETS[request.param](tmp_path / "out", path, order=order, parameters=parameters)

    return compile_


def test_a_gadget_written_share_by_share(compile_source):
    built = compile_source(
        """
        from itertools import combinations

        @gadget(claims=SNI, outputs="z")
        def f(a: B, b: B, rng: Rng) -> B:
            n, r = len(a), {}
            for i, j in combinations(range(n), 2):
                r[i, j] = rng.word(8)
                with domain():
                    half = r[i, j] ^ (a[i] & b[j])
                r[j, i] = half ^ (a[j] & b[i])
            return Shares(xor(a[i] & b[i], *(r[i, j] for j in range(n) if j != i)) for i in range(n))
        """,
        count=256,
    )
    assert built.compute({"a": XS, "b": YS}) == {"z": [a & b for a, b in zip(XS, YS, strict=True)]}


def test_linear_operators(compile_source):
    built = compile_source(
        """
        @gadget(outputs=("b", "k", "q"))
        def f(x: B, y: K, z: Q, p: Int) -> tuple[B, K, Q]:
            return (~x.rotl(3) ^ x >> 2 ^ x << p ^ 0x41) & p * 9, 5 - y * 3 + p, -z * p + z - 4000 + p
        """,
        count=256,
    )
    zs, ps = [13 * x for x in XS], [y**4 for y in YS]
    assert built.compute({"x": XS, "y": XS, "z": zs, "p": ps}) == {
        "b": [(~(x << 3 | x >> 5) ^ x >> 2 ^ x << min(p, 8) ^ 0x41) & p * 9 & 255 for x, p in zip(XS, ps, strict=True)],
        "k": [(5 - 3 * y + p) % 256 for y, p in zip(XS, ps, strict=True)],
        "q": [(-z * p + z - 4000 + p) % 3329 for z, p in zip(zs, ps, strict=True)],
    }


def test_loops_arrays_tables_and_calls(compile_source):
    built = compile_source(
        """
        from maskc.gadgets.one_hot import a2b
        Row = Annotated[Array, ArrayOf(Bool(8), "n", "inout")]

        @gadget()
        def mix(row: Row, key: Int, *, n: int = 1) -> None:
            for i in loop(1, n):
                row[i] = secand(row[i], row[i - 1] ^ key) ^ row[i].rotl(1)

        @gadget(outputs="total")
        def f(x: Annotated[Array, ArrayOf(Mod2k(8), 6)], y: Annotated[Array, ArrayOf(Bool(8), 6, "out")]) -> B:
            scratch, keys = array(Bool(8), 6), table([3, 200, 77])
            total, turns, unchanged = Variable(embed(1, Bool(8))), Variable(0), Variable(9)
            for i in loop(6):
                scratch[i] ^= a2b(x[i], chunk=2)
            for r in loop(3):
                mix(scratch, keys[r])
                for i in loop(r, 6, 2):
                    total.value = total.value.rotl(1) ^ scratch[i] ^ turns.value
                    turns.value += unchanged.value
            mix(scratch, 0)
            for i, value in enumerate(scratch):
                y[i] = value
            return total.value
        """
    )

    def rotl(value):
        return (value << 1 | value >> 7) & 255

    def mix(row, key):
        for i in range(1, 6):
            row[i] = row[i] & (row[i - 1] ^ key) ^ rotl(row[i])

    row, total, turns = YS[:6], 1, 0
    for r, key in enumerate([3, 200, 77]):
        mix(row, key)
        for i in range(r, 6, 2):
            total, turns = rotl(total) ^ row[i] ^ turns, turns + 9
    mix(row, 0)
    assert [argument.name for argument in built.manifest.arguments] == ["total", "y", "x"]
    assert built.compute({"x": YS[:6]}) == {"total": [total], "y": row}


def test_parameters_are_converted_from_text(compile_source):
    built = compile_source(
        """
        @gadget()
        def f(x: B, *, masks: tuple[int, ...] = (), mode: Literal["a-b", "c"] = "c", flip: bool = False) -> B:
            return x ^ sum(masks) ^ len(mode) ^ flip * 128
        """,
        masks="0x10, 032",
        mode="A_B",
        flip="true",
    )
    assert built.compute({"x": [0]}) == {"out": [48 ^ 3 ^ 128]}


REFUSED = [
    ("return x & y  # here", "write secand"),
    ("return x + y  # here", "needs an arithmetic sharing"),
    ("return x ^ k  # here", r"Bool\(8\) and Mod2k\(8\)"),
    ("return x ^ 256  # here", "does not fit"),
    ("return x << 32  # here", "0 to 31 bits"),
    ("return Shares([x[0]])  # here", "has 2 shares, but got 1"),
    ("return Shares([x[0], x[2]])  # here", "from 0 to 1"),
    ("return secand(x, y, 'dom')  # here", "unknown variant 'dom'"),
    ("return rotate_by_share(x, k.resize(2))  # here", "divides the amount's modulus"),
    ("return sharewise(lambda s: s ^ y[0], x)  # here", "may see only one share"),
    ("return array(Bool(8), 4)[4]  # here", "index 4 is outside an array of 4"),
    ("for i in loop(4):\n    array(Bool(8), 4)[i + 1] = x  # here\nreturn x", "index 4 is outside an array of 4"),
    ("for i in loop(4):\n    x = x ^ y  # here\nreturn x", "keep it in a Variable"),
    ("n, a = 0, array(Bool(8), 4)\nfor i in loop(4):  # here\n    a[n] = x\n    n += 1\nreturn x", "changes from one"),
    ("v = Variable(x)\nfor i in loop(4):  # here\n    v.value ^= x\n    x, y = y, x\nreturn x", "changes from one"),
    ("for i in loop(4):  # here\n    break\nreturn x", "cannot be left by break"),
    ("for i in loop(4):\n    if i == 2:  # here\n        pass", "known only when the gadget runs"),
    ("Variable(x).value = k  # here", r"holds Bool\(8\)"),
    ("return f(x, y, k)  # here", "calls itself"),
    ("return undefined  # here", "NameError: name 'undefined'"),
    ("return (x  # here", "never closed"),
]


@pytest.mark.parametrize(("body", "message"), REFUSED)
def test_a_refusal_names_the_line(tmp_path, body, message):
    path = write_source(tmp_path, "@gadget()\ndef f(x: B, y: B, k: K) -> B:\n    " + body.replace("\n", "\n    "))
    with pytest.raises(MaskcError, match=message) as refusal:
        build(Options(source=str(path)), tmp_path / "out")
    assert (refusal.value.place.file, refusal.value.place.line) == (str(path), marked_line(path))


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ("def f(x) -> B: return x", "argument 'x' needs a type"),
        ("def f(x: B, *, n: int) -> B: return x", "needs a default"),
        ("def f(x: B, *, n: Annotated[tuple[int, ...], Between(1, 4)] = (1,)) -> B: return x", "'n' is a tuple"),
        ("def f(x: B, *, n: Annotated[str, Between(1, 4)] = 'a') -> B: return x", "'n' is a str"),
        ("def f(x: B) -> K: return x  # here", r"result 'out' must be Mod2k\(8\), but is Bool\(8\)"),
        ("def f(x: B) -> B: pass", "declares 1 result, but returns 0"),
        ("def f(x: Annotated[Shares, Bool('n')]) -> B: return x", "unknown parameter 'n'"),
        ("def f(x: Annotated[Array, ArrayOf(Bool(8), 2)]) -> None: x[0] = x[1]  # here", "this array is only read"),
    ],
)
def test_a_faulty_declaration_is_refused(tmp_path, declaration, message):
    path = write_source(tmp_path, f"@gadget(){'  # here' * ('# here' not in declaration)}\n{declaration}\n")
    with pytest.raises(MaskcError, match=message) as refusal:
        build(Options(source=str(path)), tmp_path / "out")
    assert refusal.value.place.line == marked_line(path)
