"""GNU as and LLVM make the same bytes of every instruction, since leakage depends on the encoding."""

import re
import subprocess
from itertools import count, product

import pytest

from maskc.build.options import Options
from maskc.gadgets import LIBRARY
from maskc.resources import MASKC_OPT
from support.assembly import assert_assemblers_agree
from support.builds import build
from support.files import ROOT

# An assembler has a choice where registers are low or equal, and where an immediate is small or has a twin.
REGISTERS = ("r0", "r7", "r8", "lr")
IMMEDIATES = (0, 1, 7, 8, 255, 256, 1020, 0x00AB00AB, 0xAB00AB00, 0xABABABAB, 0x80000000, 0xFF000000, 0xFFFFFFFF)
SPECIAL_REGISTERS = ("primask", "msp")
TWELVE_BITS = (257, 4095)
SHIFTS = [f" {shift} {amount}" for shift in ("lsl", "lsr", "asr", "ror") for amount in (1, 31)]
OFFSETS = (0, 1, 4, 31, 62, 124, 128, 255, 256, 1020, 1024, 4095)
CONDITIONS = ("", *(f"if {name}" for name in ("eq", "ne", "hs", "lo", "hi", "ls", "ge", "lt", "gt", "le")))


def forms():
    """Each is an operation, its operands as text, and the registers of its results."""
    for d, n, m in product(REGISTERS, repeat=3):
        flexible = [f"%{m}{shift}" for shift in ("", *SHIFTS)] + [f"imm {value}" for value in IMMEDIATES if m == n]
        for operand in flexible:
            yield from (
                (op, f"%{n}, {operand}", [d]) for op in ("and", "bic", "orr", "orn", "eor", "add", "sub", "rsb")
            )
            yield from (("cmp", f"%{n}, {operand}", ["flags"]), ("subs", f"%{n}, {operand}", [d, "flags"]))
            yield "ands", f"%{n}, {operand}", [d, "flags"]
            yield "tst", f"%{n}, {operand}", ["flags"]
        for op in ("lsl", "lsr", "asr", "ror", "mul", "smmulr", "smulwb", "smulwt", "qadd16", "qsub16", "pkhtb"):
            yield op, f"%{n}, %{m}", [d]
        yield from ((op, f"%{n}, %{m}", [d]) for op in ("smulbb", "smulbt", "smultt", "smuad", "smuadx"))
        for op in ("mla", "mls", "smlawb", "smlawt", "smlabb", "smlabt", "smlatt", "smlad", "smladx"):
            yield op, f"%{n}, %{m}, %{d}", [d]
        yield from ((op, f"%{n}, %{m}", [d, "r1"]) for op in ("umull", "smull"))
        yield from ((op, f"%{n}, %{m}, %{d}, %r1", [d, "r1"]) for op in ("umlal", "smlal", "smlald", "smlaldx"))
    for d, n in product(REGISTERS, repeat=2):
        yield from ((op, f"%{n}{shift}", [d]) for op in ("mov", "mvn") for shift in ("", *SHIFTS))
        yield "reveal", f"%{n}", [d]
        yield from (("ubfx", f"%{n}, {bits}", [d]) for bits in ("0, 8", "0, 16", "0, 32", "31, 1"))
    for d, base in product(REGISTERS, (*REGISTERS, "sp")):
        yield from ((op, f"%{base}, imm {value}", [d]) for op in ("add", "sub") for value in (0, 4, 1020, *TWELVE_BITS))
        indexed = (f"[%{base}, %{index}{shift}]" for index in REGISTERS for shift in ("", " lsl 1", " lsl 3"))
        for address, size in product([*(f"[%{base} + {offset}]" for offset in OFFSETS), *indexed], ("", "h", "b")):
            yield from ((f"ldr{size} public", address, [d]), (f"str{size}", f"%{d}, {address}", []))
    for op, operand in product(("add", "sub"), ("imm 8", "imm 508", "imm 4088", "imm 65536", "%r0", "%lr")):
        yield op, f"%sp, {operand}", ["sp"]


def lines():
    def types(names):
        return ", ".join("!m4.flags" if name == "flags" else f"!m4.reg<{name}>" for name in names)

    numbers = count()
    for op, operands, results in forms():
        names = ", ".join(f"%v{next(numbers)}" for _ in results) + " = " * bool(results)
        yield f"{names}m4.{op} {operands} : ({types(re.findall('%([a-z0-9]+)', operands))}) -> ({types(results)})"
    for register in REGISTERS:
        for value in (*IMMEDIATES, *TWELVE_BITS, 0xFFFF, 0xFFFFFF00, 0x12340000, 0x12345678):
            yield f"%v{next(numbers)} = m4.constant {value} : {types([register])}"
        yield f"%v{next(numbers)} = m4.address @table : {types([register])}"
        yield from (f"%v{next(numbers)} = m4.mrs {source} : {types([register])}" for source in SPECIAL_REGISTERS)
        yield f"m4.msr %{register} : {types([register])}"
    for label, condition in enumerate(CONDITIONS, 2):
        yield from (f"m4.label {label}", f"m4.b {condition} {label}", f"m4.b {condition} 1")
    yield from ("m4.nop", "m4.cpsid", "m4.isb", "m4.call @f() : () -> ()")


def module():
    arguments = ", ".join(f"%{name}: !m4.reg<{name}>" for name in (*REGISTERS, "r1", "sp"))
    body = "\n".join(lines())
    frames = "".join(
        f"m4.func @saves{saved} {{\nm4.push {saved}\nm4.return pop {saved}\n}}\n"
        for saved in (0x4000, 0x4010, 0x40F0, 0x4100, 0x4FF0)
    )
    tables = "m4.table @table dense<[1, 2, 3]> : tensor<3xi8>"
    return f"m4.func entry @f {{\n^entry({arguments}):\nm4.label 1\n{body}\nm4.return\n}}\n{frames}{tables}"


@pytest.mark.parametrize("passes", [[], ["--m4-relax"]], ids=["wide", "narrow"])
def test_every_form(tmp_path, passes):
    text = module()
    declared = set(re.findall(r'(?m)^def \w+ : \w+<"(\w+)"', (ROOT / "dialect/M4/Instructions.td").read_text()))
    assert declared - set(re.findall(r"m4\.(\w+)", text)) == {"local", "spill", "reload", "read"}, (
        "these are never printed"
    )
    command = [MASKC_OPT, *passes, "--m4-print=output=forms.S", "-o", "/dev/null"]
    subprocess.run(command, input=text, text=True, cwd=tmp_path, check=True)
    assert_assemblers_agree(tmp_path / "forms.S")


def test_the_comparison_sees_a_choice_that_was_left_open(tmp_path):
    (tmp_path / "open.S").write_text(
        '.syntax unified; .cpu cortex-m4; .thumb; .section .text.f,"ax"; .p2align 2; bx lr\n'
    )
    with pytest.raises(AssertionError):
        assert_assemblers_agree(tmp_path / "open.S")


@pytest.mark.long
@pytest.mark.parametrize("name", LIBRARY)
def test_the_library(tmp_path, name):
    order = max(order for order in range(3) if order in LIBRARY[name].orders)
    manifest = build(Options(source=name, order=order, board="qemu-mps2-an386", allow_insecure=True), tmp_path)
    assert_assemblers_agree(tmp_path / manifest.code)
