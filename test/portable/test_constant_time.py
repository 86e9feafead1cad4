"""Divisions and branches that compilers have put into others' code: KyberSlash, Clangover, and ML-DSA's Decompose."""

import re

import numpy as np
import pytest

from portable import toolchains as t
from portable.machines import natively, tool
from portable.subjects import OWN_VARIABLES, paths, written_in_c
from support.sources import write_source

DIVISION = re.compile(r"\t([us]div|i?div[bwlq]?)\b|<(__aeabi_\w*div\w*|__u?(?:div|mod)\w+)>")
Q = 8380417
EVERYWHERE = t.at_every_level(t.M4_GCC, t.M4_CLANG, t.X86_GCC, t.X86_CLANG, t.M0_GCC, t.AVR)


def divisions(program):
    return DIVISION.findall(tool("llvm-objdump-22", "-d", program).decode())


@pytest.mark.parametrize(
    "toolchain", t.campaign([compiler(level) for compiler in (t.M4_GCC, t.M4_CLANG) for level in t.LEVELS], EVERYWHERE)
)
def test_compress_divides_nothing(subject, toolchain):
    compress = subject(":compress count=4")
    program = compress.link(toolchain)
    assert (divisions(program), paths(compress.check(toolchain, program=program))) == ([], 1)


@pytest.mark.parametrize("toolchain", [t.M4_GCC("-Os"), t.M0_GCC("-Os"), t.X86_GCC("-Os"), t.AVR("-Os")], ids=str)
def test_the_division_of_kyberslash_is_found(tmp_path, toolchain):
    body = "for (int i = 0; i < 16; ++i) y[i] = (uint16_t)((((uint32_t)x[i] << 4) + 1664) / 3329 & 15);"
    assert divisions(written_in_c(tmp_path, body, None).link(toolchain)) != []


@pytest.mark.parametrize("gadget", [":expand_message", ":code_message count=2"])
@pytest.mark.parametrize(
    "toolchain",
    t.campaign(
        [*(compiler("-Os", *lto) for compiler in (t.X86_CLANG, t.M4_GCC) for lto in ((), ("-flto",))), t.AVR("-Os")],
        EVERYWHERE,
    ),
)
def test_a_message_bit_steers_no_branch(subject, gadget, toolchain):
    assert paths(subject(gadget).check(toolchain)) == 1


@pytest.mark.long
@pytest.mark.parametrize("gadget", ["decode.one_hot count=2", "decode.sliced count=32", "b2a_q.bitwise bits=1"])
@pytest.mark.parametrize("toolchain", EVERYWHERE, ids=str)
def test_nor_in_the_library(subject, gadget, toolchain):
    assert paths(subject(gadget).check(toolchain)) == 1


@pytest.mark.parametrize("toolchain", [t.X86_CLANG("-Os"), t.M4_GCC("-Os", "-flto"), t.AVR("-Os")], ids=str)
def test_a_planted_branch_is_found(subject, tmp_path, toolchain):
    branch = '(__extension__({ if ((value) & 1) __asm__ volatile("nop"); }))'
    planted = subject(":expand_message").edited(
        tmp_path / "planted", lambda text: text.replace('__asm__ volatile("" : "+r"(value))', branch)
    )
    assert paths(planted.check(toolchain)) > 1


def test_without_barriers_clang_still_makes_that_branch(tmp_path):
    body = "for (int i = 0; i < 16; ++i) y[i] = (uint16_t)(-(x[i / 8] >> i % 8 & 1) & 1665);"
    clangover = written_in_c(tmp_path, body, lambda x: [1665 * (x[i // 8] >> i % 8 & 1) for i in range(16)])
    assert paths(clangover.check(t.X86_CLANG("-Os"))) > 1


@pytest.mark.parametrize("expression", ["x / 3", "x // x", "3 // x", "divmod(3, x)[0]", "x.shares()[0] % 3"])
def test_a_secret_is_not_divided(maskc, tmp_path, expression):
    byte = "Annotated[Secret, UInt(8)]"
    source = write_source(tmp_path, f"@gadget()\ndef f(x: {byte}) -> {byte}:\n    return {expression}\n")
    outcome = maskc("build", source, "--backend", "c", "-o", "out")
    assert (outcome.status, "cannot divide with" in outcome.err, (tmp_path / "out").exists()) == (1, True, False)


@pytest.mark.parametrize("gadget", [":reduced", ":decompose order=0 count=4"])
@pytest.mark.parametrize("toolchain", t.campaign([t.M4_GCC("-Os")], EVERYWHERE))
def test_a_remainder_or_a_quotient_is_a_product(subject, gadget, toolchain):
    program = subject(gadget).link(toolchain)
    assert (divisions(program), paths(subject(gadget).run(toolchain, subject(gadget).calls(), program))) == ([], 1)


def wrong_decompositions(built, toolchain, gamma2):
    """The inputs below q for which the compiled code differs from Algorithm 36 of FIPS 204."""
    count, program = built.manifest.parameters["count"], built.link(toolchain)
    wrong = []
    for start in range(0, Q, 16 * count):
        r = np.arange(start, start + 16 * count, dtype=np.int32) % Q
        fixed = {**dict.fromkeys(OWN_VARIABLES, bytes(4)), "r1": bytes(4 * count), "r0": bytes(4 * count)}
        replies = natively(program, [{**fixed, "r": row.tobytes()} for row in r.reshape(-1, count)])
        r1, r0 = (np.frombuffer(b"".join(x.variables[name] for x in replies), np.int32) for name in ("r1", "r0"))
        low = r % (2 * gamma2)
        low -= 2 * gamma2 * (low > gamma2)
        wraps = r - low == Q - 1
        wrong += r[(r1 != np.where(wraps, 0, (r - low) // (2 * gamma2))) | (r0 != (low - wraps) % Q)].tolist()
    return wrong


@pytest.mark.parametrize(("scheme", "gamma2"), [("ml-dsa-44", 95232), ("ml-dsa-65", 261888)])
@pytest.mark.parametrize("toolchain", t.campaign([t.GCC("-O2")], t.at_every_level(t.GCC, t.CLANG)))
def test_decompose_on_every_input(subject, scheme, gamma2, toolchain):
    assert wrong_decompositions(subject(f":decompose order=0 count=8192 scheme={scheme}"), toolchain, gamma2) == []


def test_a_decomposition_that_is_wrong_at_each_border_is_found(subject, tmp_path):
    planted = subject(":decompose order=0 count=8192 scheme=ml-dsa-65").edited(
        tmp_path / "planted", lambda text: text.replace(f"UINT32_C({2**22:#x})", f"UINT32_C({2**22 + 16:#x})")
    )
    assert wrong_decompositions(planted, t.GCC("-O2"), 261888) == list(range(261888, Q, 2 * 261888))
