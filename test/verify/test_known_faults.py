"""Faults that other hardened code and other checkers have shipped, each tried on ours."""

import re
import subprocess

import pytest

from maskc.binary.image import Image
from maskc.manifest import FIRMWARE
from maskc.resources import MASKC_OPT
from maskc.verify.report import verdict_text
from support.assembly import assert_assemblers_agree
from support.builds import Built
from support.files import ROOT
from support.sources import write_source
from verify.by_hand import check, edit, states_in, written_by_hand


@pytest.mark.parametrize(("sharing", "body"), [("Bool(8)", "x"), ("Bool(8)", "x ^ 5"), ("ModQ(3329)", "x + 5")])
def test_glue_is_checked_like_a_gadget(maskc, tmp_path, sharing, body):
    text = f"T = Annotated[Shares, {sharing}]\n@gadget(claims=PINI)\ndef f(x: T) -> T: return {body}"
    source = write_source(tmp_path, text)
    assert [maskc("verify", source, "--harden", model).status for model in ("m4", "none")] == [0, 1]


def test_flags_that_are_set_from_sibling_shares(tmp_path):
    built = Built(tmp_path, "refresh.sni", interrupts="allowed")
    assert check(built.folder)["verdict"] == "proved"
    edit(built, lambda code: code.replace("\teor.w", "\teors.w"))
    entry = check(built.folder)["entry"]
    assert (entry["verdict"], states_in(entry)) == ("leak", {"flags"})


def test_loads_that_are_ten_instructions_apart_are_both_named(tmp_path):
    entry = written_by_hand(tmp_path, f"ldr r2, [r1]; {'and.w r7, r7, r7; ' * 10}ldr r3, [r1, #4]")
    meetings = [*entry["findings"], *(p["meeting"] for part in entry["parts"] for p in part["witness"]["probes"])]
    assert {value["instruction"] for value in meetings[0]["values"]} == {"ldr r2, [r1]", "ldr r3, [r1, #4]"}


def test_a_small_budget_at_order_2_is_undecided_with_its_coverage(maskc):
    outcome = maskc("verify", "a2b.table", "--order", 2, "--time-limit", 1e-6, "--memory-limit", 1)
    assert outcome.status == 3
    assert "at order 2: undecided" in outcome.out
    assert "coverage: " in outcome.out


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        ("secand.pini --order 2", "proved"),
        ("secand.pini --order 2 --harden none", "leak"),
        ("a2b.dual_lookup --order 1", "proved"),
        ("secand.pini --order 2 --time-limit 1e-6", "undecided"),
        ("ntt --order 0 -p masks=1", "hiding"),
    ],
)
def test_every_verdict_names_its_order_and_its_model(maskc, words, verdict):
    """Or it says that the binary, which alone has a model, was not checked."""
    data = maskc("verify", *words.split(), "--json").json
    text = verdict_text(data)
    assert (data["verdict"], f" at order {words.split()[2]}: " in text.splitlines()[0]) == (verdict, True)
    assert ("in the model 'm4'" in text) == bool(data["binary"])
    assert data["binary"] or re.search("binary: (not checked|constant time)", text)


def test_one_share_over_the_other_fails_with_default_options(maskc, tmp_path):
    built = Built(tmp_path / "out", "refresh.sni")
    overwrite = "\tldr.w\tr12, [r1]\n\tldr.w\tr12, [r1, #4]\n"
    edit(built, lambda code: code.replace("\nrefresh_sni:\n", f"\nrefresh_sni:\n{overwrite}"))
    outcome = maskc("verify", "out")
    assert outcome.status == 1
    assert re.search(r"(?s)at order 1: LEAK.*in the model 'm4'.*share 0 of x.*share 1 of x", outcome.out)


def test_an_output_that_is_not_zeroed_first_is_found(tmp_path):
    built = Built(tmp_path, "secand.isw")
    edit(built, lambda code: re.sub(r"\tstr\.\w\tr7, \[r\d+, #4\]\t@ clear\n", "", code, count=1))
    assert "a word of memory" in states_in(check(tmp_path, "sni")["entry"])


def test_a_far_branch_and_a_far_constant(maskc, tmp_path):
    text = """
        W = Annotated[Shares, Bool(32)]
        def stir(value, key, rotate):
            for turn in range(700):
                value = rotate(value) ^ key[turn % 2]
            return value
        def plain(x, choose):
            return stir(x, [0x12345678, 5], lambda v: (v << 1 | v >> 31) % 2**32) if choose & 1 else x
        @gadget(claims=PINI, reference=plain)
        def f(x: W, choose: Int) -> W:
            keys, result = table([0x12345678, 5]), Variable(x)
            with when(choose & 1):
                result.value = stir(x, keys, lambda v: v.rotl(1))
            return result.value
    """
    maskc("build", write_source(tmp_path, text), "-o", "out")
    assert re.search(r"\tb(eq|ne)\.w\t", (tmp_path / "out/f.S").read_text())
    assert [maskc(command, "out").status for command in ("run", "verify")] == [0, 0]
    assert_assemblers_agree(tmp_path / "out/f.S")


def test_the_checker_knows_every_form_that_the_printer_writes(tmp_path):
    forms = (ROOT / "test/passes/M4/print-assembly.mlir").read_text().split("//--- ")[1].removeprefix("forms")
    defined = set(re.findall(r'(?m)^def \w+ : M4_\w+<"(\w+)"', (ROOT / "dialect/M4/Instructions.td").read_text()))
    assert defined - set(re.findall(r"\bm4\.(\w+)", forms)) == {"local", "spill", "reload", "read"}, (
        "these are expanded"
    )
    subprocess.run(
        [MASKC_OPT, "--m4-print=output=f.s", "-o", "/dev/null"], input=forms.encode(), cwd=tmp_path, check=True
    )
    subprocess.run(["arm-none-eabi-gcc", "-nostdlib", "-egadget", "f.s", "-o", FIRMWARE], cwd=tmp_path, check=True)
    listing = subprocess.check_output(["arm-none-eabi-objdump", "-d", tmp_path / FIRMWARE], text=True)
    addresses = [int(address, 16) for address in re.findall(r"(?m)^ +([0-9a-f]+):\t[0-9a-f ]+\t[a-z]", listing)]
    image = Image.read(tmp_path / FIRMWARE)
    assert len({image.instruction_at(address).address for address in addresses}) > len(defined)

    computations = re.findall(r"(?m)^\t((?!ldr|str|mrs|\.)\S+\tr\d+, [^:\n]*)$", (tmp_path / "f.s").read_text())
    renamed = {"r0": "r2", "r1": "r3", "r9": "r12"}
    lines = [re.sub(r"\br\d+", lambda name: renamed[name[0]], line) for line in computations]
    assert len(lines) > 30
    body = "; ".join(f"ldr r2, [r1]; and r3, r2, #7; mov r12, r2; {line}" for line in lines)
    body += "; cmp r7, #0"  # no share may stay in the flags
    assert written_by_hand(tmp_path, body)["verdict"] == "proved"
    assert written_by_hand(tmp_path, f"{body}; ldr r2, [r1]; msr apsr_nzcvq, r2")["verdict"] == "undecided"
