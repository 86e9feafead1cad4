"""--rng inline: its results, its pace, its boards, and its proof."""

import itertools
import os
import random
import re
import shutil

import pytest

from backend.programs import SharingProgram
from maskc.binary.emulator import Emulator
from maskc.binary.measure import typical_call
from maskc.build.relink import relink
from maskc.firmware.boards import DEFAULT_BOARD, find_board
from maskc.firmware.protocol import Request
from maskc.firmware.qemu import boot
from randomness.subject import built_in, expected_of, values_for
from support.assembly import assert_assemblers_agree
from support.builds import Built
from verify.by_hand import check

SEEDS = range(int(os.environ.get("MASKC_SEEDS", "3")))
GENERATOR = "format = 2\n[generator]\nstatus = 0x40075010\ndata = 0x40075004\nready = 0x10\nperiod = 8\n"


@pytest.fixture(scope="module")
def step(tmp_path_factory):
    return built_in(tmp_path_factory.mktemp("step"), rng="inline", order=2)


@pytest.fixture
def board(tmp_path):
    return shutil.copytree(find_board(DEFAULT_BOARD).folder, tmp_path / "board")


@pytest.mark.parametrize("seed", SEEDS)
def test_random_programs_give_the_expected_secrets(tmp_path, seed):
    program, chance = SharingProgram(seed), random.Random(seed)
    (source := tmp_path / "program.mlir").write_text(program.text())
    options = {"harden": ("m4", "strict", "none")[seed % 3], "interrupts": ("masked", "allowed")[seed // 2 % 2]}
    built = Built(tmp_path / "out", source, order=1 + seed % 2, rng="inline", allow_insecure=True, **options)
    values = {name: [chance.randrange(a.limit) for _ in range(8)] for name, a in built.arguments.items()}
    assert built.compute(values) == program.evaluate(values)
    # At this clock every read waits.
    built.emulator = type(built.emulator)(built.folder, price="168mhz")
    assert built.compute(values) == program.evaluate(values)


def test_at_24_mhz_no_read_waits_and_the_generator_works_while_the_core_does(tmp_path):
    cycles = {}
    for rng in ("fill", "inline"):
        Built(tmp_path / rng, "a2b.one_hot", order=2, rng=rng, parameters={"count": 8})
        cycles[rng] = typical_call(emulator := Emulator(tmp_path / rng, price="24mhz")).cycles
    assert emulator.image.address_of("a2b_one_hot_wait") not in {start for _, (start, _) in emulator.edges}
    assert cycles["inline"] < 0.8 * cycles["fill"]
    assert check(tmp_path / "inline", "sni")["verdict"] == "proved"


def test_both_assemblers_agree(step):
    assert_assemblers_agree(step.folder / step.manifest.code)


def test_a_word_that_the_emulator_refuses_fails_the_call(step):
    values, left = values_for(step), itertools.count(4, -1)  # the start and three reads succeed
    assert step.compute(values) == expected_of(values)
    status, outputs = step.call(step.share(values, random.randrange), lambda n: bytes(4 * n) if next(left) else None)
    assert (status, outputs["opened"]) == (1, [[0]])


def test_qemu_runs_the_boards_own_code(step):
    values = values_for(step)
    rows = step.share(values, random.Random(0).randrange)
    good, failed, again = boot(step.folder, step.manifest, [Request(rows, "random", 1, n) for n in (None, 5, None)])
    assert (good.status, good.outputs["opened"]) == (0, [expected_of(values)["opened"]])
    assert (failed.status, failed.outputs["opened"]) == (1, [[0]])
    assert again.outputs == good.outputs


def test_its_traces_are_quiet_only_with_masks(maskc, step):
    assert maskc("leak", step.folder, "--traces", 400, "--test-order", 1, "--jobs", 1).status == 0
    assert maskc("leak", step.folder, "--traces", 400, "--test-order", 1, "--jobs", 1, "--masks", "off").status == 1


def test_a_generator_of_another_layout_is_run_and_proved(maskc, board):
    (board / "board.toml").write_text(GENERATOR)
    refused = maskc("verify", "secand.pini", "--rng", "inline", "--board", board)
    assert "the board's maskc_rng_data is 0x50060808" in refused.err
    (board / "board.ld").write_text((board / "board.ld").read_text().replace("maskc_rng_data = 0x50060808;", ""))
    assert maskc("build", "secand.pini", "--rng", "inline", "--board", board, "-o", "out").status == 0
    assert [maskc(command, "out").status for command in ("run", "verify", "bench")] == [0, 0, 0]
    (board / "board.toml").write_text(GENERATOR.replace("0x10\n", "1\n"))
    assert "the board's generator has changed" in maskc("relink", "out").err


@pytest.mark.parametrize(
    ("words", "description", "message"),
    [
        ("--backend c", GENERATOR, "C output cannot read a generator inline"),
        ("", "format = 1", "has no [generator]"),
        ("", GENERATOR.replace("0x40075004", "0x40075006"), "'data' must be the address of a word"),
        ("", GENERATOR.replace("0x40075004", "0x40076004"), "two registers in one aligned KiB"),
        ("", GENERATOR.replace("= 8", "= 140"), "'period' must be from 1 to 64, but is 140"),
        ("", GENERATOR.replace("ready", "redy"), "did you mean 'ready'"),
    ],
)
def test_what_cannot_be_honoured_is_an_error(maskc, board, words, description, message):
    (board / "board.toml").write_text(description)
    outcome = maskc("build", "secand.pini", "--rng", "inline", "--board", board, "-o", "out", *words.split())
    assert outcome.status == 2
    assert message in outcome.err


@pytest.mark.parametrize("options", [{}, {"harden": "strict"}, {"interrupts": "allowed"}, {"interrupt_latency": 400}])
def test_it_is_proved(maskc, tmp_path, options):
    outcome = maskc("verify", built_in(tmp_path, rng="inline", **options).folder)
    assert outcome.status == 0, outcome.out
    assert "no DMA transfer or NMI takes that word" in outcome.out


UNCHECKED = "is read without the tests of its status, its wait and its failure"
WAIT = r"(?s)(\nstep_wait:.*?)"
# A pattern, what replaces its first match, and the problem or the obstacle that the checker must name.
PLANTED = {
    "no poll": (r"\tsubs.w\tr7, r7, #1\n", "\tsubs.w\tr7, r7, r7\n", UNCHECKED),
    "no test for errors": (r"\tands.w\tr7, r7, lr\n", "\tands.w\tr7, r7, #2\n", UNCHECKED),
    "errors left out of the base": (r"lr, #2046", "lr, #1982", "is not known to stay within"),
    "no poll after the wait": (r"(?s)(bl\tstep_wait\n.*?)\tbne\.\w\t\S+\n", r"\1", UNCHECKED),
    "shares meet as they are saved": (WAIT + r"\tstr.n\tr7, \[sp, #8\]\n", r"\1", "meet"),
    "shares meet as they come back": (
        WAIT + r"(\tldr.n\tr1, \[sp, #8\]\n).*?\tldr.n\tr7, \[sp, #0\]\n",
        r"\1\2",
        "meet",
    ),
    "a share stays in a register": (WAIT + r"\tmov.w\tr9, #0\n", r"\1", "is there when an interrupt may be taken"),
    "a register is lost": (WAIT + r"ldr.n\tr1, \[sp, #8\]", r"\1ldr.n\tr1, [sp, #12]", "does not give the core back"),
    "the wait has no window": (WAIT + r"\tisb\n", r"\1", "stay masked for longer than the manifest states"),
    "the failure returns 0": (r"(?s)(bl\tstep_wait\n.*?)mov.w\tr0, #1\n", r"\1mov.w\tr0, #0\n", "may be 0, although"),
    "the failure leaves a share": (r"(?s)(bl\tstep_wait\n.*?)\tmov.w\tr4, #0\n", r"\1", "is there when an interrupt"),
    "the wait has no bound": (WAIT + r"subs.w\tr1, r1, #1", r"\1subs.w\tr1, r1, #0", "may wait without a bound"),
}


@pytest.mark.parametrize("fault", PLANTED)
def test_a_planted_fault_is_found(tmp_path, step, fault):
    pattern, replacement, problem = PLANTED[fault]
    code = shutil.copytree(step.folder, tmp_path / "out") / step.manifest.code
    text, changes = re.subn(pattern, replacement, code.read_text(), count=1)
    assert changes
    code.write_text(text)
    relink(code.parent)
    entry = check(code.parent, "pini")["entry"]
    assert entry["verdict"] != "proved"
    named = [finding["problem"] for finding in entry["findings"]] + [entry.get("obstacle", {}).get("reason", "")]
    assert any(problem in text for text in named), named


def test_a_librarys_entries_share_one_wait(maskc, tmp_path):
    assert maskc("library", "secand.pini", "refresh.sni", "--rng", "inline", "--name", "both", "-o", "out").status == 0
    assert len(re.findall(r"(?m)^\w+_wait:", (tmp_path / "out/both.S").read_text())) == 1
    assert maskc("verify", "out").status == 0
