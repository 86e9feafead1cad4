"""Conversions to arithmetic shares: what is recombined must be the secret less every fresh share."""

import json
import os
import random
import re
from dataclasses import replace

import pytest

from maskc.sharing import combine
from support.builds import Built
from support.sources import write_source
from verify.by_hand import TRUSTED, check, edit, relink
from verify.circuits import optimise

SEEDS = int(os.environ.get("MASKC_SEEDS", "1"))
NOT_THE_SUM = "not known to be a secret less all its fresh shares"


def verdicts(maskc, *words):
    verdict = maskc("verify", *words, "--json").json
    return verdict["source"]["verdict"], verdict["source"]["method"], verdict["binary"]["verdict"]


@pytest.mark.parametrize(
    "words",
    [
        "b2a.sliced --order 3 -p count=35",
        "b2a.sliced -p bits=33 -p count=100001",
        "b2a_q.sliced --order 2 -p q=5 -p count=3",
        "b2a_q.cubic --order 2",
        "b2a_q.quadratic -p q=8380417",
        "cbd.sliced -p count=300",
        *(
            pytest.param(words, marks=pytest.mark.long)
            for words in ("cbd.sliced --order 7", "b2a.sliced --order 15", "b2a_q.cubic --order 7")
        ),
    ],
)
def test_the_librarys_conversions_are_proved(maskc, words):
    assert verdicts(maskc, *words.split()) == ("proved", "composition", "proved")


SLICED = """
    @gadget(claims=PINI, sliced=True)
    def f(y: Annotated[Array[Secret], ArrayOf({to}, 40, "out")], x: Annotated[Array[Secret], ArrayOf(Bool(8), 40)],
          p: Int) -> None:
        for i in loop(40):
            y[i] = {value}
"""


@pytest.mark.parametrize(
    ("to", "value"),
    [
        ("Bool(1)", "Secret(x[i].shares(Mod2k))[-1]"),
        ("Mod2k(8)", "Secret((Secret(x[i].shares(Mod2k)) & x[i]).shares(Mod2k))"),
        ("ModQ(3329)", "(x[i].mod(3329) * p + 1).integer().resize(8).mod(3329) + (x[i] & x[i] >> 1).mod(3329)"),
        ("ModQ(3329)", "refresh(x[i].mod(3329))"),
    ],
)
def test_a_conversion_may_feed_another_gadget(maskc, tmp_path, to, value):
    source = write_source(tmp_path, SLICED.format(to=to, value=value))
    assert verdicts(maskc, source) == ("proved", "composition", "proved")


def expanded(to, *, is_sliced):
    """32 conversions at order 2, as sums of sharings."""
    source = f"""
        func.func @f(%y: memref<32x{to}> {{mask.direction = "out"}}, %x: memref<32x!mask.bool<8>>) {{
          %first = arith.constant 0 : index
          %end = arith.constant 32 : index
          %step = arith.constant 1 : index
          scf.for %i = %first to %end step %step {{
            %in = memref.load %x[%i] : memref<32x!mask.bool<8>>
            %out = mask.convert %in : !mask.bool<8> -> {to}
            memref.store %out, %y[%i] : memref<32x{to}>
          }} {{mask.sliced = {str(is_sliced).lower()}}}
          return
        }}"""
    front = ["--mask-set-order=order=2", "--mask-check-source", "--mask-wrap-entry", "--mask-inline"]
    return optimise(source, *front, "--mask-expand-conversions")


def why_not_composed(text, *passes):
    verdict = json.loads(optimise(text, *passes, "--mask-prove=property=pini seconds=0.25", "-o", "/dev/null"))
    assert (verdict["verdict"] == "proved") == (verdict["method"] == "composition")
    return verdict.get("not_composed", "")


def second_share(body):
    """Puts `body` in the place of fresh share 2, which it may read as %f."""
    isolated = r"(%\w+) = (mask.isolate (%\w+) share 2 : (.*))"
    return lambda text: re.sub(isolated, rf"%f = \2\n\1 = {body}", text, count=1)


def narrowed(text):
    return second_share(r"mask.and %f, %low : \4, i32")(text).replace("%f =", "%low = arith.constant 127 : i32\n%f =")


def recombined_again(text):
    """A second secret gets the same fresh shares."""
    copy = r"\1 = mask.xor %once, %twice : \3, \3"
    return re.sub(r"(%\w+) = (mask.recombine %\w+ : (.*))", rf"%once = \2\n%twice = \2\n{copy}", text)


IN_THE_SOURCE = {
    "not subtracted": second_share(r"mask.literal 0 share 2 : \4"),
    "the same twice": second_share(r"mask.isolate \3 share 1 : \4"),
    "narrowed": narrowed,
    "used again": recombined_again,
    "an XOR for a sum": lambda text: re.sub(r"mask.secadd (%\w+, %\w+) among 6 : (.*)", r"mask.xor \1 : \2, \2", text),
}
EACH_KIND = [("!mask.mod2k<8>", True), ("!mask.modq<3329>", False)]


@pytest.mark.parametrize(("to", "is_sliced"), EACH_KIND)
def test_a_fault_in_the_source_is_not_proved(to, is_sliced):
    text = expanded(to, is_sliced=is_sliced)
    assert why_not_composed(text, "--mask-prepare-proof") == ""
    for name, plant in IN_THE_SOURCE.items():
        assert NOT_THE_SUM in why_not_composed(plant(text), "--mask-prepare-proof"), name


@pytest.mark.parametrize("to", ["!mask.mod2k<8>", "!mask.modq<3329>"])
def test_a_fresh_share_must_reach_every_lane(to):
    text = optimise(expanded(to, is_sliced=True), "--mask-bitslice")
    assert why_not_composed(text, "--mask-prepare-proof") == ""
    idle = second_share(r"mask.and %f, %lanes : \4, i32")(text)
    idle = idle.replace("%f =", "%lanes = arith.constant 0x7fffffff : i32\n%f =")
    assert NOT_THE_SUM in why_not_composed(idle, "--mask-prepare-proof")


def test_fresh_shares_must_be_drawn_in_each_iteration():
    text = expanded("!mask.mod2k<8>", is_sliced=False)
    draw = re.search(r".*mask.fresh.*\n", text)[0]
    hoisted = re.sub(r".*scf.for.*\n(?=.*memref.load)", lambda loop: draw + loop[0], text.replace(draw, ""))
    hoisted = hoisted.replace(draw.split()[0] + " ", "%drawn ").replace(draw.split()[0] + ",", "%drawn,")
    assert NOT_THE_SUM in why_not_composed(hoisted, "--mask-prepare-proof")


def test_a_value_must_be_below_q():
    text = expanded("!mask.modq<3329>", is_sliced=False)
    shift = r"%wide = \2\n%by = arith.constant 4 : i32\n\1 = mask.shl %wide, %by : !mask.bool<12, 3>, i32"
    text = re.sub(r"(%\w+) = (mask.resize .*<8, 3> -> .*)", shift, text)
    assert "not known to be below 3329" in why_not_composed(text, "--mask-prepare-proof")


def result_depends_on_masks(folder, built):
    """For fixed input shares. If it does not, the sum holds on the masks that were tried."""
    chance = random.Random(0)
    emulator = type(built.emulator)(folder)
    x, y = built.arguments["x"], built.arguments["y"]
    for _ in range(4):
        rows = built.share({"x": [chance.randrange(x.value_limit) for _ in range(x.count)]}, chance.randrange)
        calls = [emulator.call(rows, lambda words: chance.randbytes(4 * words)) for _ in range(8)]
        if len({tuple(combine(y, call.outputs["y"])) for call in calls}) > 1:
            return True
    return False


SMALL = [
    ("b2a.sliced", {"bits": 4, "count": 32}),
    ("b2a_q.sliced", {"q": 11, "bits": 3, "count": 32}),
    ("b2a_q.cubic", {"q": 11, "bits": 3}),
]
WRONG_GATES = {"eor": "orr", "and": "orr", "bic": "and", "mvn": "mov", "orr": "and"}


@pytest.mark.long
@pytest.mark.parametrize(("name", "parameters"), SMALL)
def test_a_wrong_instruction_is_not_proved(tmp_path, name, parameters):
    built = Built(tmp_path, name, order=2, parameters=parameters)
    assert not result_depends_on_masks(tmp_path, built)
    code = built.folder / built.manifest.code
    clean, found = code.read_text(), 0
    start, end = clean.index("a gadget begins"), clean.rindex("maskc_hint\t1, 3, 4")
    gates = list(re.compile(rf"\t({'|'.join(WRONG_GATES)})\.w\t[^@\n]*\n").finditer(clean, start, end))
    for gate in random.Random(name).sample(gates, min(4 * SEEDS, len(gates))):
        code.write_text(clean[: gate.start(1)] + WRONG_GATES[gate[1]] + clean[gate.end(1) :])
        relink(built.folder, built.manifest)
        if result_depends_on_masks(tmp_path, built):
            found += 1
            assert check(tmp_path, "pini", origin=TRUSTED, seconds=0.3)["verdict"] != "proved", gate
    assert found


def after_the_draw(instruction):
    """Changes the last fresh share 2 once its leaf has ended: in its register {r}, and wherever it is loaded again."""

    def plant(text):
        draws = re.finditer(r"1, 1, 4.*\n((?:(?!\t(?:eor(?!.*#0\n)|bic)|.*gadget ends).*\n)*).*gadget ends\n", text)
        leaf = [draw for draw in draws if ", 2\t@ a share of an output" in draw[1]][-1]
        register = re.search(r"maskc_hint\t3, (\d+), 2", leaf[1])[1]
        rest = text[leaf.end() :]
        if slot := re.search(r"(\[sp, #\d+\])\n\tmaskc_hint\t3, \d+, 2", leaf[1]):
            again = rf"\tldr\S*\t(\w+), {re.escape(slot[1])}\n"
            rest = re.sub(again, lambda load: f"{load[0]}\t{instruction.format(r=load[1])}\n", rest)
        return f"{text[: leaf.end()]}\t{instruction.format(r=f'r{register}')}\n{rest}"

    return plant


@pytest.mark.parametrize(
    ("kind", "instruction"),
    [
        (0, "and.w {r}, {r}, #0"),  # not subtracted
        (0, "bic.w {r}, {r}, #0x100"),  # not in one lane
        (0, "bfi {r}, {r}, #1, #1"),  # the same in two lanes
        (1, "and.w {r}, {r}, #7"),  # narrowed
        (2, "bic.w {r}, {r}, #1"),
    ],
)
def test_a_changed_fresh_share_is_not_proved(tmp_path, kind, instruction):
    """The output gets the same share, so the result may still be right."""
    name, parameters = SMALL[kind]
    built = Built(tmp_path, name, order=2, parameters=parameters)
    edit(built, after_the_draw(instruction))
    entry = check(tmp_path, "pini", origin=TRUSTED, seconds=0.4)["entry"]
    assert entry["verdict"] != "proved"
    assert entry["verdict"] == "leak" or NOT_THE_SUM in entry["obstacle"]["reason"]


def test_a_wrong_gate_in_the_adder_is_not_proved(tmp_path):
    """The last sum before the last bit is recombined becomes an OR."""

    def plant(text):
        at = text.rindex("\teor", 0, text.rindex("maskc_hint\t1, 3, 4"))
        return f"{text[:at]}\torr{text[at + 4 :]}"

    name, parameters = SMALL[0]
    built = Built(tmp_path, name, order=2, parameters=parameters)
    edit(built, plant)
    assert result_depends_on_masks(tmp_path, built)
    assert NOT_THE_SUM in check(tmp_path, "pini", origin=TRUSTED, seconds=0.4)["entry"]["obstacle"]["reason"]


def test_only_the_source_may_assume_that_a_value_is_below_q(tmp_path):
    folder = Built(tmp_path, "b2a_q.cubic").folder
    assert check(folder, "pini", origin=replace(TRUSTED, assumed_moduli=[3329]))["verdict"] == "proved"
    assert "not known to be below 3329" in check(folder, "pini", origin=TRUSTED)["entry"]["reason"]


@pytest.mark.parametrize(("instruction", "status"), [("nop", 0), (r"eor.w\t\1, \1, #0x800", 3)])
def test_an_edit_may_not_change_what_is_assumed_below_q(maskc, tmp_path, instruction, status):
    built = Built(tmp_path / "out", "b2a_q.cubic")
    edit(built, lambda text: re.sub(r"\tubfx\t(\w+), \w+, #0, #12\n", rf"\g<0>\t{instruction}\n", text, count=1))
    outcome = maskc("verify", "out")
    assert (outcome.status, "converts the values that its source does" in outcome.out) == (status, status == 0)
