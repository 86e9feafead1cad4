"""What the checker derives for itself, so that it holds of assembly that was edited."""

import re

import pytest

from support.builds import Built
from support.sources import write_source
from verify.by_hand import TRUSTED, check, edit

Q = "T = Annotated[Secret, ModQ(3329)]\n"
OPENS = "T = Annotated[Secret, UInt(8)]\n@gadget(claims=PINI)\ndef f(x: T, y: T) -> Int: return declassify(x & y)"


def with_nop(text):
    return re.sub(r"(?m)^\t(bx\tlr|pop)", r"\tnop\n\g<0>", text, count=1)


def build(tmp_path, text, **options):
    return Built(tmp_path / "out", write_source(tmp_path, text), **options)


def refreshing(body):
    return f"{Q}@gadget(claims=SNI)\ndef f(x: T, y: T) -> T: return {body}"


@pytest.mark.parametrize("body", ["refresh(x - y + 5)", "refresh(x * 17 + y)", "refresh(refresh(x) * y + x)"])
def test_shares_are_shown_to_be_reduced(maskc, tmp_path, body):
    edit(build(tmp_path, refreshing(body), order=2), with_nop)
    outcome = maskc("verify", "out", "--json")
    assert (outcome.status, outcome.json["binary"]["entry"]["from_source"]) == (0, [])


def test_a_reduction_that_is_left_out_is_noticed(tmp_path):
    def unreduced(text):
        """The correction after the sign test adds nothing, so the sum may be negative."""
        before, begin, leaf = text.partition("a gadget begins")
        return re.sub(r"asr #31", "lsr #31", before) + begin + leaf

    built = build(tmp_path, refreshing("refresh(x + y)"))
    edit(built, unreduced)
    assert check(built.folder, "sni", origin=TRUSTED)["verdict"] == "leak"


COPIED = """
    Row = lambda way: Annotated[Array, ArrayOf(ModQ(3329), "n", way)]
    @gadget(claims=PINI)
    def f(y: Row("out"), x: Row("in"), n: Int) -> None:
        for i in loop(n):
            y[i] = x[i]
        for i in loop(n):
            y[i] = refresh(y[i])
"""


def test_the_padding_of_a_row_is_not_taken_to_be_reduced(tmp_path):
    def rounded_up(text):
        """The loops go on to an even length, which still lies within the rows."""
        return re.sub(r"\tldr\S*\t(\w+), \[\1, #0\]\n", r"\g<0>\tadd.w\t\1, #1\n\tbic.w\t\1, #1\n", text, count=1)

    built = build(tmp_path, COPIED)
    assert check(built.folder, "pini")["verdict"] == "proved"
    edit(built, rounded_up)
    entry = check(built.folder, "pini", origin=TRUSTED, seconds=0.5)["entry"]
    assert (entry["verdict"], "not known to be below 3329" in entry["obstacle"]["reason"]) == ("undecided", True)


TRANSFORMED = """
    from maskc.gadgets.ntt import intt, ntt
    @gadget(claims=PINI)
    def f(y: Annotated[Array, ArrayOf(ModQ({q}), 256, "out")], x: Annotated[Array, ArrayOf(ModQ({q}), 256)]) -> None:
        {call}
        for i in loop(256):
            y[i] = refresh(y[i])
"""
# With a scale, the last step is Barrett's reduction.
SCALED = """with transform(y, x, root=1753, scale=2) as c:
            for j in loop(128):
                c[j], c[j + 128] = cooley_tukey(c[j], c[j + 128], 1)"""


@pytest.mark.parametrize(
    ("q", "call"),
    [
        (3329, "ntt(y, x)"),
        (3329, "intt(y, x, shuffle='fine')"),
        (8380417, "ntt(y, x, scheme='ml-dsa-65')"),
        (8380417, "intt(y, x, scheme='ml-dsa-65')"),
        pytest.param(8380417, SCALED, id="scaled"),
    ],
)
def test_a_transform_is_shown_to_end_below_q(tmp_path, q, call):
    built = build(tmp_path, TRANSFORMED.format(q=q, call=call))
    edit(built, with_nop)
    entry = check(built.folder, "pini")["entry"]
    assert (entry["verdict"], entry["from_source"]) == ("proved", [])


@pytest.mark.parametrize(
    ("q", "call", "old", "new"),
    [
        (3329, "ntt(y, x)", "#0x8003", "#0x8d01"),  # the constant of Plantard's product, which may then give q
        (8380417, "ntt(y, x, scheme='ml-dsa-65')", "umull", "smull"),  # the product of a fraction and q
        pytest.param(8380417, SCALED, "smmulr", "smmul", id="scaled"),
        (8380417, "intt(y, x, scheme='ml-dsa-65')", "asr #31", "lsr #31"),
    ],
)
def test_a_transform_that_may_end_at_q_or_above_is_noticed(tmp_path, q, call, old, new):
    def changed(text):
        before, begin, leaf = text.partition("a gadget begins")
        return before.replace(old, new) + begin + leaf

    built = build(tmp_path, TRANSFORMED.format(q=q, call=call))
    edit(built, changed)
    entry = check(built.folder, "pini", origin=TRUSTED, seconds=0.5)["entry"]
    assert (entry["verdict"], f"not known to be below {q}" in entry["obstacle"]["reason"]) == ("undecided", True)


def test_a_declassified_value_survives_a_harmless_edit(maskc, tmp_path):
    edit(build(tmp_path, OPENS), with_nop)
    outcome = maskc("verify", "out")
    assert outcome.status == 0
    assert "declassifies only what its source does; that was tested" in outcome.out


@pytest.mark.long
def test_a_decapsulation_survives_a_harmless_edit(maskc, tmp_path):
    edit(Built(tmp_path / "out", "ml_kem_decaps"), with_nop)
    outcome = maskc("verify", "out", "--json")
    assert (outcome.status, outcome.json["binary"]["entry"]["from_source"]) == (0, [])


def test_an_edit_may_not_declassify_another_value(maskc, tmp_path):
    def x_for_y(text):
        """Then it reveals x & x."""
        return text.replace("\tbl\tf_body", "\tmov.w\tr2, r1\n\tbl\tf_body")

    edit(build(tmp_path, OPENS), x_for_y)
    outcome = maskc("verify", "out")
    assert outcome.status == 3
    assert "does not declassify the values that its source does" in outcome.out
