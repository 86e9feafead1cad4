"""Each operator on every value of a few bits, against Python's integers."""

import itertools
import random

import pytest

from support.builds import MASKS, Built
from support.sources import write_source

COMPARISONS = ["x == y", "x != y", "x < y", "x <= y", "x > y", "x >= y"]


def build(folder, inputs, results, *, count, order=1, sliced=None):
    """`inputs` maps names to types, and `results` expressions to types. The outputs are r0, r1, ..."""

    def annotation(type_):
        return type_ if type_ == "Int" else f"Annotated[Secret, {type_}]"

    arguments = ", ".join(f"{name}: {annotation(type_)}" for name, type_ in inputs.items())
    path = write_source(
        folder,
        f"""
        @gadget(claims=PINI, sliced={sliced}, outputs={[f"r{index}" for index in range(len(results))]})
        def f({arguments}) -> tuple[{", ".join(map(annotation, results.values()))}]:
            return {", ".join(results)}
        """,
    )
    return Built(folder / "out", path, order=order, parameters={"count": count})


def assert_like_python(folder, inputs, domains, results, plain=None, **options):
    """Python evaluates the same expressions, but for those that `plain` spells otherwise."""
    cases = [dict(zip(inputs, case, strict=True)) for case in itertools.product(*domains)]
    built = build(folder, inputs, results, count=len(cases), **options)
    for masks in MASKS:
        outputs = built.compute({name: [case[name] for case in cases] for name in inputs}, masks)
        for index, text in enumerate(results):
            code, limit = compile((plain or {}).get(text, text), text, "eval"), built.arguments[f"r{index}"].limit
            assert outputs[f"r{index}"] == [eval(code, dict(case)) % limit for case in cases], (text, masks)


@pytest.mark.parametrize("sliced", [False, True])
@pytest.mark.parametrize("bits", [1, 2, 3, 4, 5])
def test_sums_and_comparisons(tmp_path, bits, sliced):
    type_ = f"UInt({bits})"
    results = dict.fromkeys(["x + y", "x - y", "-x", "x * y", "x | y"], type_) | dict.fromkeys(COMPARISONS, "UInt(1)")
    inputs, domains = {"x": type_, "y": type_}, [range(2**bits)] * 2
    assert_like_python(tmp_path, inputs, domains, results, order=1 + bits % 2, sliced=sliced)


@pytest.mark.parametrize(("bits", "sliced"), [(32, False), (33, False), (64, False), (33, True)])
def test_carries_cross_whole_words(tmp_path, bits, sliced):
    edges = {x % 2**bits for x in (0, 1, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2 ** (bits - 1), -2, -1)}
    type_ = f"UInt({bits})"
    results = dict.fromkeys(["x + y", "x - y"], type_) | dict.fromkeys(["x < y", "x == y"], "UInt(1)")
    assert_like_python(tmp_path, {"x": type_, "y": type_}, [edges] * 2, results, sliced=sliced)


@pytest.mark.parametrize(("q", "order", "sliced"), [(3, 2, False), (7, 1, True), (17, 1, False)])
def test_residues(tmp_path, q, order, sliced):
    type_ = f"ModQ({q})"
    results = dict.fromkeys(["x + y", "x - y", "x * y", "x * x", "5 - 40 * x"], type_)
    results |= dict.fromkeys(["x == y", "x < y", "x >= 2"], "UInt(1)")
    assert_like_python(tmp_path, {"x": type_, "y": type_}, [range(q)] * 2, results, order=order, sliced=sliced)


def test_a_comparison_takes_all_of_a_public_value(tmp_path):
    texts = [*COMPARISONS, "y < x", "x < 8", "x > 6", "x == 7", "x >= 0", "x <= 7", "x != 0", "x <= 3"]
    domains = [range(8), [*range(10), 256, 2**31, 2**32 - 1]]
    assert_like_python(tmp_path, {"x": "UInt(3)", "y": "Int"}, domains, dict.fromkeys(texts, "UInt(1)"))


@pytest.mark.parametrize("type_", ["UInt(5)", "Mod2k(5)", "UInt(40)", "ModQ(29)"])
def test_a_public_operand_is_reduced(tmp_path, type_):
    texts = ["x + p", "p - x", "x - 1000"] + ["x * p"] * ("40" not in type_) + ["x & p", "p | x"] * ("Q" not in type_)
    domains = [range(29), [0, 1, 29, 32, 2**31, 2**32 - 1]]
    assert_like_python(tmp_path, {"x": type_, "p": "Int"}, domains, dict.fromkeys(texts, type_))


def test_a_constant_is_shifted_by_a_public_value(tmp_path):
    assert_like_python(tmp_path, {"p": "Int"}, [range(32)], {"5 << p": "Int", "0xF0000000 >> p": "Int"})


@pytest.mark.parametrize(("bits", "amount"), [(5, "UInt(3)"), (8, "UInt(4)"), (8, "Int")])
def test_shifts_and_rotations_by_a_variable(tmp_path, bits, amount):
    plain = {"x.rotl(n)": f"x << n % {bits} | x >> -n % {bits}", "x.rotr(n)": f"x >> n % {bits} | x << -n % {bits}"}
    results = dict.fromkeys(["x << n", "x >> n", *plain], f"UInt({bits})")
    domains = [range(0, 2**bits, bits // 2 - 1), range({"UInt(3)": 8, "UInt(4)": 16, "Int": 32}[amount])]
    assert_like_python(tmp_path, {"x": f"UInt({bits})", "n": amount}, domains, results, plain)


@pytest.mark.parametrize("sliced", [False, True])
def test_bits_and_choices(tmp_path, sliced):
    values = random.Random(0).choices(range(2**12), k=128)
    cases = {
        "x[-1]": ("UInt(1)", "x >> 6"),
        "x[2:5]": ("UInt(3)", "x >> 2"),
        "concat(*reversed(x[1:].split(2)))": ("UInt(6)", "x >> 5 | x >> 1 & 12 | x << 3 & 48"),
        "x.parities([3, 64])": ("UInt(2)", "(x ^ x >> 1) & 1 | x >> 6 << 1"),
        "select(x[0], x, 9)": ("UInt(7)", "x if x & 1 else 9"),
        "select(x > 9, 5, 2)": ("UInt(3)", "5 if x > 9 else 2"),
        f"table({values})[x]": ("UInt(12)", f"{values}[x]"),
    }
    results, plain = ({text: pair[side] for text, pair in cases.items()} for side in (0, 1))
    assert_like_python(tmp_path, {"x": "UInt(7)"}, [range(128)], results, plain, sliced=sliced)


@pytest.mark.parametrize("sliced", [False, True])
@pytest.mark.parametrize(
    ("source", "text", "result"),
    [
        ("Mod2k(3)", "x", "Bool(3)"),
        ("Bool(3)", "x", "Mod2k(3)"),
        ("Mod2k(3)", "x.resize(9)", "Mod2k(9)"),
        ("ModQ(11)", "x.integer()", "Bool(4)"),
        ("Bool(4)", "x.mod(5)", "ModQ(5)"),
        ("ModQ(11)", "x.mod(3)", "ModQ(3)"),
    ],
)
def test_a_conversion_of_every_sharing(tmp_path, source, text, result, sliced):
    size = int(source[source.index("(") + 1 : -1])
    limit = size if source.startswith("ModQ") else 2**size
    sharings = list(itertools.product(range(limit), repeat=3))
    built = build(tmp_path, {"x": source}, {text: result}, count=len(sharings), order=2, sliced=sliced)
    status, outputs = built.call(
        {"x": [list(row) for row in zip(*sharings, strict=True)]}, MASKS["random"](random.Random(0))[1]
    )

    def secrets(type_, rows, modulus):
        return [(a ^ b ^ c if type_.startswith("Bool") else a + b + c) % modulus for a, b, c in rows]

    wanted = built.arguments["r0"].limit
    assert status == 0
    assert max(map(max, outputs["r0"])) < wanted
    assert secrets(result, zip(*outputs["r0"], strict=True), wanted) == [
        x % wanted for x in secrets(source, sharings, limit)
    ]
