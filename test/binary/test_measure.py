import pytest

from firmware.handwritten import build, thumb, words
from maskc.binary.measure import Measurement, measure
from maskc.errors import CheckFailedError


@pytest.mark.parametrize("board", ["stm32f4-discovery", "qemu-mps2-an386"])
def test_every_figure_of_a_known_gadget(tmp_path, board):
    code = """push {r4, lr}; sub sp, #8; mov r0, sp; movs r1, #2; bl maskc_rng_fill; add sp, #8; pop {r4, pc}
        .section .rodata.gadget_table; gadget_table: .space 100"""
    build(tmp_path, thumb(code), [words("x", "in", shares=2)], board=board)
    assert measure(tmp_path, 10) == Measurement(
        cycles=3 + 1 + 1 + 1 + 2 + 2 * 10 + 3 + 1 + 3, random_words=2, stack_bytes=16, code_bytes=16 + 100
    )


def test_public_inputs_are_zero(tmp_path):
    build(tmp_path, thumb("ldr r0, [r0]; bx lr"), [words("status", "in")])
    assert measure(tmp_path).cycles == 3


def test_a_failing_gadget_has_no_figures(tmp_path):
    build(tmp_path, thumb("movs r0, #7; bx lr"))
    with pytest.raises(CheckFailedError, match="returned 7"):
        measure(tmp_path)
