"""What programs of many parts need: unmasked calls, require(), kept arguments and shared memory."""

import random
import re

import pytest

from maskc.errors import MaskcError
from support.builds import TARGETS, Built
from support.sources import marked_line, write_source
from verify.by_hand import edit

ARRAYS = """
def Secrets(direction="in", **more): return Annotated[Array[Secret], ArrayOf(Bool(8), 4, direction, **more)]
def Publics(direction="in", bits=8): return Annotated[Array[Int], ArrayOf(Public(bits), 4, direction)]

@gadget(claims=PINI)
def _mix(y: Secrets("out"), x: Secrets(), n: Int, *, step: int = 1) -> None:
    for i in loop(4):
        y[i] = refresh(x[i] & x[i + step & 3]) + n + declassify(x[i] < 128)
"""


def source_of(tmp_path, text):
    return write_source(tmp_path, ARRAYS + text)


def mixed(x, n, step=1):
    return [((x[i] & x[(i + step) % 4]) + n + (x[i] < 128)) % 256 for i in range(4)]


BOTH = """
@gadget(claims=PINI)
def f(y: Secrets("out"), q: Publics("out"), x: Secrets(), p: Publics()) -> None:
    unmasked(_mix)(q, p, 3, step=2)
    _mix(y, x, q[0])
"""


@pytest.mark.parametrize("target", TARGETS)
def test_one_gadget_runs_masked_and_unmasked(tmp_path, target):
    built = TARGETS[target](tmp_path / "out", source_of(tmp_path, BOTH), order=2)
    x, p = [7, 255, 130, 61], [200, 77, 254, 19]
    assert built.compute({"x": x, "p": p}) == {"q": mixed(p, 3, 2), "y": mixed(x, mixed(p, 3, 2)[0])}


def test_the_unmasked_call_is_neither_hardened_nor_a_declassification(maskc, tmp_path):
    built = Built(tmp_path / "out", source_of(tmp_path, BOTH), order=2)
    outcome = maskc("verify", built.folder, "--json")
    assert (outcome.status, len(outcome.json["source"]["declassified"])) == (0, 1)
    subroutines = maskc("bench", built.folder, "--profile", "--json").json["profile"]["subroutines"]
    (own,) = (row for row in subroutines if "unmasked" in row["name"])
    assert own["randomness"] == 0 < own["work"] < subroutines[0]["work"] / 10


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("unmasked(_mix)(y, x, 3)", r"must be ArrayOf\(Public\(8\), 4\)"),
        ("unmasked(_mix)(array(Public(16), 4), p, 3)", r"must be ArrayOf\(Public\(8\), 4\)"),
        ("unmasked(_mix)(array(Public(8), 4), p, x[0])", "declassify"),
        ("from maskc.gadgets.refresh import sni; unmasked(sni)", "only a gadget on arrays"),
        ("unmasked(len)", "takes a gadget"),
        ("require(x[0] == 0)", "cannot branch on secret"),
        ("require(None)", "takes a public value"),
        ("require(p[0], 0)", "other than 0"),
        ("array(Bool(8), 1); ArrayOf(Bool(8), 1, 'out', kept=True).resolve({})", "can be kept"),
    ],
)
def test_a_misuse_is_refused_at_its_line(tmp_path, body, message):
    source = source_of(
        tmp_path, f'@gadget()\ndef f(y: Secrets("out"), x: Secrets(), p: Publics()):\n    {body}  # here'
    )
    with pytest.raises(MaskcError, match=message) as refusal:
        Built(tmp_path / "out", source)
    assert refusal.value.place.line == marked_line(source)


CHECKED = """
@gadget(claims=PINI)
def _check(k: Secrets("inout"), n: Int) -> None:
    k[0] = refresh(k[0])
    require(n != 5, -7)

@gadget(claims=PINI)
def f(y: Secrets("out"), k: Secrets("inout", kept=True), s: Secrets("inout"), n: Int) -> None:
    for i in loop(4):
        y[i] = k[i] & s[i]
    _check(k, n)
    _check(k, n + 1)
"""


@pytest.mark.parametrize("target", TARGETS)
def test_require_ends_the_call_and_wipes_all_but_what_is_kept(tmp_path, target):
    built, chance = TARGETS[target](tmp_path / "out", source_of(tmp_path, CHECKED)), random.Random(0)
    values = {"k": [1, 2, 3, 4], "s": [3, 3, 3, 3]}
    assert built.compute(values | {"n": [0]}) == values | {"y": [1, 2, 3, 0]}
    for n, fill, expected in (4, chance.randbytes, -7), (5, chance.randbytes, -7), (0, lambda _: None, 1):
        status, rows = built.call(built.share(values | {"n": [n]}, chance.randrange), lambda w, fill=fill: fill(4 * w))
        assert (status, rows["y"], rows["s"]) == (expected, [[0] * 4] * 2, [[0] * 4] * 2)
        assert [a ^ b for a, b in zip(*rows["k"], strict=True)] == values["k"]


def test_both_ways_out_are_verified(maskc, tmp_path):
    outcome = maskc("verify", source_of(tmp_path, CHECKED), "--order", 2)
    assert (outcome.status, "what a failure leaves in k counts as probed" in outcome.out) == (0, True)


@pytest.mark.parametrize("target", ["hardened", "host-c"])
def test_unmasked_code_reads_what_was_written_through_a_view(tmp_path, target):
    text = """
@gadget()
def _flip(y: Secrets("out"), x: Secrets()) -> None:
    y[0] = ~x[0]

@gadget()
def _middle(y: Secrets("out"), p: Publics()) -> None:
    unmasked(_flip)(flipped := array(Public(8), 4), p)
    first = flipped[0]
    for i in range(4):
        y[i] = first

@gadget()
def f(q: Publics("out"), p: Publics()) -> None:
    unmasked(_middle)(q, p)
"""
    assert TARGETS[target](tmp_path / "out", source_of(tmp_path, text)).compute({"p": [5] * 4}) == {"q": [250] * 4}


@pytest.mark.parametrize(("last", "arrays"), [("second[i]", 2), ("second[i] ^ first[i]", 3)])
def test_arrays_share_memory_only_if_their_lifetimes_are_apart(maskc, tmp_path, last, arrays):
    source = write_source(
        tmp_path,
        f"""
        @gadget(claims=PINI, reference=lambda x: [v ^ {arrays - 2} * u for u, v in zip(x, x[::-1])], sliced=False)
        def f(y: Annotated[Array, ArrayOf(Bool(32), 256, "out")], x: Annotated[Array, ArrayOf(Bool(32), 256)]) -> None:
            first, middle, second = (array(Bool(32), 256) for _ in range(3))
            for i in loop(256):
                first[i] = refresh(x[i])
            for i in loop(256):
                middle[i] = refresh(first[255 - i])
            for i in loop(256):
                second[i] ^= refresh(middle[i])
            for i in loop(256):
                y[i] = refresh({last})
        """,
    )
    built = Built(tmp_path / "out", source)
    assert built.manifest.stack_bytes // 2048 == arrays
    assert [maskc(command, built.folder).status for command in ("run", "verify")] == [0, 0]


def test_a_secret_that_is_stored_at_an_open_index_may_be_in_any_element(maskc, tmp_path):
    source = write_source(
        tmp_path,
        """
        @gadget()
        def f(x: Annotated[Shares, Bool(32)], n: Int) -> Annotated[Shares, Bool(32)]:
            many = array(Bool(32), 64)
            many[n & 63] = x
            return many[37].rotl(7)
        """,
    )
    built = Built(tmp_path / "out", source, order=0)
    assert maskc("verify", built.folder, "--json").json["constant_time"]["verdict"] == "proved"
    edit(built, lambda text: re.sub(r"(?m)^\tror\S*\t(\w+).*\n", r"\g<0>cmp \1, #0; beq 77f; nop; 77:\n", text))
    assert maskc("verify", built.folder, "--json").json["constant_time"]["verdict"] == "leak"
