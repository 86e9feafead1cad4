"""Shares of one index meet without a clear, also inside a gate. Any other index is a leak."""

import re
import shutil
from types import SimpleNamespace

import pytest

from support.builds import Built
from support.sources import write_source
from verify.by_hand import TRUSTED, check, edit

GATE = """
    @gadget(claims=PINI)
    def f(z: Annotated[Array[Secret], ArrayOf(Bool(32), 1, "out")], x: Annotated[Array[Secret], ArrayOf(Bool(32), 3)]):
        z[0] = x[0] & x[1]
"""
CLEAR = "and.w r7, r7, r7, lsl #1\nstr r7, [sp]\nldr r7, [sp]\n"
STEP = re.compile(r"\t(and|bic|eor)\.w\t(\w+), (?!r7).*\n")


def with_bystander(step, share):
    """That share of x[2], which the gate does not read, meets the result of one of its steps in r7."""

    def change(text):
        before, begin, rest = text.partition("a gadget begins")
        found = list(STEP.finditer(rest))[step]
        # The pointer to x waits above the frame.
        frame = re.search(r"\tsub\S*\tsp, sp, #(\d+)\n", before)
        load = f"ldr r7, [sp, #{frame[1]}]\nldr r7, [r7, #{8 + 12 * share}]\nnop\n"
        meeting = f"{CLEAR}{load}mov.w r7, {found[2]}\nmov.w r7, #0\nnop\n{CLEAR}"
        after = rest[found.end() :].replace("\tpop", "\tadd sp, #8\n\tpop", 1)
        return before.replace(frame[0], "push {r1, r2}\n" + frame[0]) + begin + rest[: found.end()] + meeting + after

    return change


def test_a_step_of_a_gate_may_meet_only_the_index_that_it_needs(tmp_path):
    built = Built(tmp_path / "out", write_source(tmp_path, GATE), interrupts="allowed")
    leaf = (built.folder / built.manifest.code).read_text().split("a gadget begins")[1].split("the gadget ends")[0]
    products, sums = [], []
    for step, (name, _) in enumerate(STEP.findall(leaf)):
        verdicts = []
        for share in 0, 1:
            copy = SimpleNamespace(
                folder=shutil.copytree(built.folder, tmp_path / f"{step}-{share}"), manifest=built.manifest
            )
            edit(copy, with_bystander(step, share))
            verdicts.append(check(copy.folder, "pini", origin=TRUSTED)["verdict"])
        (sums if name == "eor" else products).append(verdicts)
    # A product shows one share of x[0]. Each sum is uniform.
    assert sorted(products) == [["leak", "proved"]] * 2 + [["proved", "leak"]] * 2
    assert sums == [["proved", "proved"]] * 4


@pytest.mark.parametrize("order", [1, 2, 3])
def test_gates_with_constant_operands_keep_their_outputs_apart(maskc, tmp_path, order):
    """Such an output is a word from the domain of another share, and the loop spills it at once."""
    source = """
        T = Annotated[Secret, UInt(32)]
        @gadget(claims=PINI)
        def f(x: T, y: T, n: Int) -> T:
            ones, zero = Secret(2**32 - 1, UInt(32)), Secret(0, UInt(32))
            words = ones & x, y & ones, zero & x, y & zero, Secret(n, UInt(32)) & x, x & x
            states = [Variable(word) for word in words]
            for _ in loop(n & 255):
                for state, other in zip(states, states[1:] + states[:1], strict=True):
                    state.value &= other.value ^ y
            return states[0].value
    """
    assert maskc("verify", write_source(tmp_path, source), "--order", order).status == 0


def test_a_gate_inside_a_hand_written_gadget_may_get_shares_in_any_order(maskc, tmp_path):
    source = """
        def masked(x, rng):
            r = rng.word(8)
            return Shares([x[0] ^ r, x[1] ^ r])
        @gadget(claims=SNI)
        def f(x: B, y: B, rng: Rng) -> B:
            return masked(secand(Shares([x[1], x[0]]), masked(y, rng)), rng)
    """
    assert maskc("verify", write_source(tmp_path, source)).status == 0


@pytest.mark.parametrize("name", ["secand.isw", "secmul"])
def test_an_sni_leaf_that_needs_other_indices_of_each_input_is_not_pini(tmp_path, name):
    folder = Built(tmp_path, name).folder
    assert check(folder, "sni")["verdict"] == "proved"
    assert check(folder, "pini", seconds=2)["verdict"] != "proved"
