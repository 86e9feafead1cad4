"""Whatever lies above the bits of a caller's shares changes no share of the result."""

import random
import re
from dataclasses import replace

import pytest

from support.builds import TARGETS, Built
from support.sources import write_source
from verify.by_hand import TRUSTED, check, edit

LIBRARY = [
    *((name, {"bits": 13, "count": 3}) for name in ("a2b.circuit", "a2b.one_hot", "a2b.table", "b2a.goubin")),
    *((f"a2b.{name}", {"bits": 12, "count": 3}) for name in ("ct_fixed", "ct_improved", "debraize_fixed")),
    ("a2b.dual_lookup", {"bits": 13}),
    ("a2b.sliced", {"bits": 13, "count": 64}),
    ("a2b.sliced", {"bits": 5, "count": 45}),
    ("apply.one_hot", {"count": 5}),
    ("b2a.bitwise", {"bits": 7, "count": 2}),
    ("b2a.sliced", {"bits": 19, "count": 33}),
    *((f"b2a_q.{name}", {"count": 2}) for name in ("bitwise", "cubic", "quadratic")),
    ("b2a_q.sliced", {"count": 32}),
    *((f"cbd.{name}", {"count": 32}) for name in ("bitwise", "oder", "sliced")),
    *((f"decode.{name}", {"q": 8192, "count": 32}) for name in ("debraize_fixed", "dual_lookup", "one_hot", "sliced")),
    ("refresh.linear", {"bits": 1, "count": 7}),
    ("refresh.sni", {"bits": 31}),
    ("secadd.kogge_stone", {"bits": 11}),
    ("secadd.sliced", {"bits": 4, "count": 32}),
    ("secadd_q.kogge_stone", {}),
    ("secadd_q.sliced", {"count": 40}),
    ("secand.isw", {"bits": 3, "count": 9}),
    ("secand.pini", {"bits": 24}),
]

OWN = """
def of(element, length, direction="in"):
    return Annotated[Array[Int if isinstance(element, Public) else Secret], ArrayOf(element, length, direction)]

Wide, Nibbles, Turned = Annotated[Secret, UInt(40)], of(UInt(4), 6), of(UInt(4), 6, "inout")
Sums = Annotated[Shares, Mod2k(45)]

@gadget(claims=PINI)
def wide(x: Wide, y: Wide) -> Wide:
    return (x >> 3) ^ y

@gadget(claims=PINI)
def wide_sum(x: Sums, y: Sums) -> Sums:
    return x + y

@gadget(claims=PINI, sliced=True)
def wide_sliced(x: Wide, y: Wide) -> Wide:
    return x + y

@gadget(claims=PINI)
def halve(y: Turned, x: Nibbles) -> None:
    for i in loop(6):
        y[i] = (y[i] >> 1) ^ x[i].rotl(1)

@gadget(claims=PINI)
def through_calls(y: Turned, x: Nibbles) -> None:
    halve(y, x)
    halve(y, x)

@gadget()
def indexes(x: Annotated[Shares, Bool(3)]) -> B:
    box = table([3, 1, 4, 1, 5, 9, 2, 6])
    return Shares([box[share] for share in x])

@gadget(claims=PINI)
def viewed(y: of(Public(8), 6, "inout"), x: of(Public(8), 6)) -> None:
    unmasked(halve)(y, x)
"""


def outputs_with_and_without(build, bits=None):
    """The same shares and random words, first with other junk above each share. `bits` is for public arguments."""
    chance, clean, dirty = random.Random(0), {}, {}
    for a in build.manifest.arguments:
        if a.direction != "out":
            limit, full = 1 << bits if bits else a.limit, 256**a.element_bytes
            assert limit < full
            values = [chance.randrange(min(limit, a.value_limit)) for _ in range(a.count)]
            clean[a.name] = rows = build.share({a.name: values}, chance.randrange)[a.name]
            dirty[a.name] = [[share | chance.randrange(limit, full) & -limit for share in row] for row in rows]
    return [build.call(rows, lambda words: random.Random(words).randbytes(4 * words)) for rows in (dirty, clean)]


def assert_ignored(build, bits=None):
    dirty, (status, clean) = outputs_with_and_without(build, bits)
    assert dirty == (0, clean) == (status, clean)
    assert all(max(map(max, rows)) < build.arguments[name].limit for name, rows in clean.items())


@pytest.mark.parametrize("target", ["hardened", "unhardened", "arm-c", "host-c"])
@pytest.mark.parametrize(("name", "parameters"), LIBRARY, ids=str)
@pytest.mark.sampled(8)
def test_the_library_ignores_them(tmp_path, name, parameters, target):
    assert_ignored(TARGETS[target](tmp_path, name, parameters=parameters))


@pytest.mark.parametrize("target", ["hardened", "host-c"])
@pytest.mark.parametrize("name", ["wide", "wide_sum", "wide_sliced", "through_calls", "indexes", "viewed"])
def test_every_kind_of_load_ignores_them(tmp_path, name, target):
    source, parameters = write_source(tmp_path, OWN), {"count": 32} if name == "wide_sliced" else {}
    build = TARGETS[target](tmp_path / "out", f"{source}:{name}", order=2, parameters=parameters, allow_insecure=True)
    assert_ignored(build, 4 if name == "viewed" else None)


def test_code_that_uses_those_bits_is_caught(tmp_path):
    build = Built(tmp_path, "secadd.sliced", parameters={"bits": 8, "count": 32})
    build.manifest = replace(build.manifest, arguments=[replace(a, bits=4) for a in build.manifest.arguments])
    dirty, clean = outputs_with_and_without(build)
    assert dirty != clean


@pytest.mark.parametrize("source", ["secand.pini -p bits=5", "a2b.one_hot -p bits=13", "secadd.sliced -p bits=4"])
def test_the_binary_is_still_proved(maskc, source):
    verdict = maskc("verify", *source.split(), "-p", "count=32", "--json").json
    assert (verdict["verdict"], verdict["binary"]["verdict"]) == ("proved", "proved")


@pytest.mark.parametrize("type_", ["Bool(5)", "Mod2k(12)"])
def test_a_gadget_that_cuts_its_own_inputs_still_composes(maskc, tmp_path, type_):
    text = f"@gadget(claims=PINI)\ndef f(x: Annotated[Shares, {type_}]) -> Int: return declassify(x)"
    assert maskc("verify", write_source(tmp_path, text), "--order", 2).status == 0


def test_a_gate_that_keeps_those_bits_is_not_proved(tmp_path):
    """It complements only 12 bits of x, so in the other four its mask cancels."""
    build = Built(tmp_path, "secand.pini", parameters={"bits": 12})
    edit(build, lambda text: re.sub(r"(ubfx\t\w+, \w+, #0), #12", r"\1, #16", text))
    assert check(tmp_path, "pini", origin=TRUSTED, seconds=1)["verdict"] == "leak"
    # Code of format 1 asks its callers to clear them.
    replace(build.manifest, checks_arguments=False).write(tmp_path)
    assert check(tmp_path, "pini", origin=TRUSTED, seconds=1)["verdict"] == "proved"
