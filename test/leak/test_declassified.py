"""`maskc leak` on code that goes on with what it declassifies."""

import json
import re

import pytest

from maskc.build.relink import relink
from maskc.leak.coverage import cover
from support.sources import marked_line, write_source

FEW = "--traces", 400


def rejection_loop(folder, extra="pass"):
    """Half of the attempts are accepted."""
    return write_source(
        folder,
        f"""
        @gadget(claims=PINI)
        def f(x: Annotated[Array, ArrayOf(Bool(8), 32)], y: B) -> B:
            done, result = Variable(0), Variable(embed(0, Bool(8)))
            for attempt in loop(32):
                with when(done.value == 0):
                    result.value = secand(x[attempt], y)
                    {extra}
                    done.value = declassify((~x[attempt]).resize(1))  # here
            require(done.value)
            return result.value
        """,
    )


def simple(folder, body, decorator="@gadget()"):
    return write_source(folder, f"{decorator}\ndef f(x: B, y: B) -> B:\n    {body}")


@pytest.mark.parametrize("order", [1, 2])
def test_a_rejection_loop_is_quiet_and_leaks_with_masks_off(maskc, tmp_path, order):
    path = rejection_loop(tmp_path)
    outcome = maskc("leak", path, "--order", order, *FEW, "--json")
    assert (outcome.status, outcome.json["control"]["leaks"], outcome.json["uncovered"]) == (0, True, [])
    # The fixed secret is accepted at once, and its call takes every branch both ways.
    (tested,) = outcome.json["paths"]
    assert tested["held"] == [{"place": f"{path.name}:{marked_line(path)}", "values": 3}]


def test_the_report_says_what_was_held_and_what_is_not_covered(maskc, tmp_path):
    path = rejection_loop(tmp_path)
    text = maskc("leak", path, *FEW).out
    assert "declassified [0, 0, 1]" in text
    assert f"at most 3 at {path.name}:{marked_line(path)}" in text
    assert "NOT covered: other declassified values" in text


@pytest.mark.parametrize("attempt", [6, 30])
def test_a_leak_in_a_late_attempt_is_found(maskc, tmp_path, attempt):
    extra = f"with when(attempt == {attempt}): result.value = Shares([y[0] ^ y[1], y[1]])"
    path = rejection_loop(tmp_path, extra)
    outcome = maskc("leak", path, *FEW)
    assert outcome.status == 1
    assert f"{path.name}:{marked_line(path) - 1}" in outcome.out


def test_a_leak_that_the_third_attempt_selects_without_a_branch_is_found(maskc, tmp_path):
    extra = "late = y & (attempt & 2); result.value ^= Shares([late[0] ^ late[1], late[1]])"
    assert maskc("leak", rejection_loop(tmp_path, extra), *FEW).status == 1


def test_a_declassified_bound_and_index(maskc, tmp_path):
    body = """a = array(Bool(8), 8)
    for i in loop(declassify(x) & 7):
        a[i] = x ^ i
    a[0] = secand(a[0], y)
    return a[declassify(y.resize(3))]"""
    path = simple(tmp_path, body)
    assert maskc("leak", path, *FEW).status == 0
    assert maskc("leak", path, *FEW, "--harden=none").status == 1


def test_shares_that_have_met_a_declassified_value_are_tested(maskc, tmp_path):
    start = "z = x ^ declassify(y)\n    return "
    assert maskc("leak", simple(tmp_path, start + "refresh(z)"), *FEW).status == 0
    assert maskc("leak", simple(tmp_path, start + "Shares([z[0] ^ z[1], y[1]])"), *FEW).status == 1


@pytest.mark.parametrize("condition", ["v < 256", "v & 1 == 0", "v & 1 == 1"])
def test_what_is_held_does_not_blank_the_shares(maskc, tmp_path, condition):
    """The fixed secret would declassify 0."""
    body = f"""v, result = declassify(y), Variable(x)
    with when({condition}):
        z = x & v
        result.value = Shares([z[0] ^ z[1], y[1]])
    return result.value"""
    assert maskc("leak", simple(tmp_path, body), *FEW).status == 1


@pytest.mark.parametrize("mask", ["isolate(x, 1)", "secand(isolate(x, 1), y)", "isolate(x, 1) & declassify(y)"])
def test_holding_does_not_hide_a_declassified_mask(maskc, tmp_path, mask):
    path = simple(tmp_path, f"return x ^ declassify({mask})  # here")
    outcome = maskc("leak", path, *FEW)
    assert outcome.status == 3
    assert f"what is declassified at {path.name}:{marked_line(path)} depends on masks" in outcome.out


def test_a_rare_declassified_value_is_found_by_its_comparison(maskc, tmp_path):
    body = """z = Variable(x)
    with when(declassify(x) == 0xBEEF1234):
        z.value = Shares([x[0] ^ x[1], x[1]])
    return z.value"""
    text = f"W = Annotated[Shares, Bool(32)]\n@gadget()\ndef f(x: W) -> W:\n    {body}"
    assert maskc("leak", write_source(tmp_path, text), *FEW).status == 1


def test_code_that_no_secret_reaches_is_named(maskc, tmp_path):
    body = """z = Variable(x)
    with when(declassify(x == 0xBEEF1234)):
        z.value = refresh(x)  # here
    return z.value"""
    path = write_source(tmp_path, f"W = Annotated[Secret, UInt(32)]\n@gadget()\ndef f(x: W) -> W:\n    {body}")
    outcome = maskc("leak", path, *FEW)
    assert outcome.status == 3
    assert f"{path.name}:{marked_line(path)}" in outcome.out.partition("no input was found that runs the code at")[2]


def test_a_check_that_no_random_secret_passes_needs_a_sample_or_inputs(maskc, tmp_path):
    source = """
    Word32 = Annotated[Secret, UInt(32)]
    @gadget(claims=PINI, reference=lambda x: None, sample=lambda: {"x": 0xC0FFEE42})
    def f(x: Word32) -> None:
        require(declassify(x == 0xC0FFEE42))
    """
    path = write_source(tmp_path, source)
    assert maskc("leak", path, *FEW).status == 0
    maskc("build", path, "-o", "built")
    outcome = maskc("leak", "built", *FEW)
    assert (outcome.status, "--inputs" in outcome.err) == (3, True)
    (tmp_path / "inputs.json").write_text(json.dumps({"x": 0xC0FFEE42}))
    assert maskc("leak", "built", *FEW, "--inputs", "inputs.json").status == 0


@pytest.mark.parametrize("retries", [False, True])
def test_a_length_that_a_check_binds_may_come_from_a_late_and_long_sample(maskc, tmp_path, retries):
    source = """
    from itertools import cycle

    LENGTHS = cycle([0] * 9 + [1, 2, 3])
    Word32 = Annotated[Secret, UInt(32)]

    def authentic():
        n = next(LENGTHS)
        return {"x": (0xC0FFEE42 + n) * 0x9E3779B1 % 2**32, "text": [0] * n}

    @gadget(claims=PINI, reference=lambda x, text: x ^ len(text), sample=authentic)
    def f(x: Word32, text: Annotated[Array, ArrayOf(Public(8), "n")], n: Int) -> Word32:
        require(declassify(x == (0xC0FFEE42 + n) * 0x9E3779B1 & 0xFFFFFFFF))
        result, total = Variable(x), Variable(n)
        with when(n > 0):
            for i in loop(50_000):
                total.value = total.value ^ text[0] & i
        for length in 1, 2, 3:
            with when(total.value == length):
                result.value = x ^ length
        return result.value
    """
    maskc("build", write_source(tmp_path, source), "-o", "built")
    assert cover(tmp_path / "built", 0, has_source=True, retries=retries).gaps == []


def test_a_branch_on_a_share_is_not_excused_by_a_declassified_value(maskc, tmp_path):
    maskc("build", simple(tmp_path, "return x ^ declassify(y)"), "-o", "built")
    assembly = tmp_path / "built/f.S"
    branch = "\nf:\n ldr r12, [r1]\n tst r12, #1\n mov.w r12, #0\n beq 9f\n nop\n9:\n"
    assembly.write_text(assembly.read_text().replace("\nf:\n", branch))
    relink(tmp_path / "built")
    outcome = maskc("leak", "built", *FEW)
    assert (outcome.status, "not constant time" in outcome.err) == (1, True)


@pytest.mark.parametrize(("operands", "status"), [("{0}, {1}", 0), ("{1}, {0}", 1)])
def test_only_the_refreshed_shares_of_a_declassified_value_may_follow_each_other(maskc, tmp_path, operands, status):
    """The results of the refresh follow each other. With the mask twice in one latch, so do the shares in the other."""
    source = "@gadget()\ndef f(x: Annotated[Shares, Bool(32)]) -> Int:\n    return declassify(x)"
    maskc("build", write_source(tmp_path, source), "-o", "built")
    assembly = tmp_path / "built/f.S"
    text = assembly.read_text()
    first, second, *_ = re.finditer(r"\teor\.w\t\w+, ((\w+), (\w+))\n", text)
    assert "@ clear" not in text[first.end() : second.start()]
    assembly.write_text(text[: second.start(1)] + operands.format(second[2], second[3]) + text[second.end(1) :])
    relink(tmp_path / "built")
    assert maskc("leak", "built", *FEW).status == status
