"""Libraries and firmware are complete and reproducible, or fail with one clear message."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from firmware.handwritten import build, build_refresh, thumb, words
from maskc.binary.image import Image
from maskc.errors import MaskcError
from maskc.firmware.boards import DEFAULT_BOARD, LAB_SEED, QEMU_BOARD, board_names, find_board
from maskc.firmware.link import build_library, link_firmware
from maskc.firmware.qemu import boot
from maskc.firmware.toolchain import require_cross_compiler
from maskc.manifest import FIRMWARE, Manifest
from support.files import contents

RETURN = thumb("movs r0, #0; bx lr")


def test_boards_are_listed_and_suggested():
    assert {DEFAULT_BOARD, QEMU_BOARD} <= set(board_names())
    with pytest.raises(MaskcError, match="did you mean 'stm32f4-discovery'"):
        find_board("stm32f4-discovry")


@pytest.mark.parametrize("board", [DEFAULT_BOARD, QEMU_BOARD])
def test_firmware_keeps_the_fill_and_links_for_any_count(tmp_path, board):
    build(tmp_path, RETURN, [words("y", "out", 10**7)], board=board)
    assert {"gadget", "maskc_rng_fill"} <= Image.read(tmp_path / FIRMWARE).symbols.keys()
    assert contents(tmp_path).keys() == {"gadget.S", "libgadget.a", "firmware.elf", "manifest.json"}


def test_only_the_qemu_board_has_the_insecure_source(tmp_path):
    for board in board_names():
        build(tmp_path, RETURN, board=board)
        assert (b"insecure_test" in (tmp_path / FIRMWARE).read_bytes()) == (board == QEMU_BOARD)
        assert (LAB_SEED in Image.read(tmp_path / FIRMWARE).symbols) == (board == "cw308-stm32f303")


@pytest.mark.parametrize(
    "write",
    [
        lambda folder: build(folder, thumb('.file 1 "gadget.py"; .loc 1 7; bx lr')),
        lambda folder: build_refresh(folder, 3),
    ],
    ids=["assembly with source lines", "c"],
)
def test_output_does_not_depend_on_the_folder(tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    plain, awkward = tmp_path / "plain", Path("-o büro, a=b 'x' $HOME")
    write(plain)
    write(awkward)
    assert contents(plain) == contents(awkward)


def test_a_stack_that_does_not_fit_fails_to_link_and_keeps_the_old_firmware(tmp_path):
    manifest = build(tmp_path, RETURN, stack_bytes=127 * 1024)
    before = contents(tmp_path)
    for stack_bytes in (128 * 1024, 2**32):
        with pytest.raises(MaskcError, match=r"does not fit the RAM of stm32f4-discovery: .* stack of .* bytes more"):
            link_firmware(tmp_path, replace(manifest, stack_bytes=stack_bytes), DEFAULT_BOARD, tmp_path / FIRMWARE)
    assert contents(tmp_path) == before


def test_code_that_does_not_fit_fails_to_link(tmp_path):
    with pytest.raises(MaskcError, match="does not fit the flash of stm32f4-discovery"):
        build(tmp_path, thumb("bx lr; .space 1024 * 1024"))


@pytest.mark.parametrize(
    ("source", "entry", "message"),
    [
        (thumb("frobnicate r0"), "gadget", r"gadget\.S:\d+: Error: bad instruction"),
        (thumb("bl nowhere"), "gadget", "undefined reference to `nowhere'"),
        (thumb("bx lr", "main"), "main", "multiple definition of `main'"),
        (RETURN, "-o x", "not a C identifier"),
    ],
    ids=["assembler", "linker", "taken name", "bad name"],
)
def test_a_failure_is_one_error_that_says_why(tmp_path, source, entry, message):
    with pytest.raises(MaskcError, match=message):
        build(tmp_path, source, entry=entry)
    assert not (tmp_path / FIRMWARE).exists()


def test_a_missing_source_is_named(tmp_path):
    with pytest.raises(MaskcError, match=r"gadget\.S: error: cannot read"):
        build_library(tmp_path, Manifest(entry="gadget", order=1, arguments=()))


def test_missing_tools_are_named_with_their_package(tmp_path, monkeypatch):
    gcc = shutil.which("arm-none-eabi-gcc")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MaskcError, match=r"arm-none-eabi-gcc.*install gcc-arm-none-eabi"):
        require_cross_compiler()
    (tmp_path / "arm-none-eabi-gcc").symlink_to(gcc)
    with pytest.raises(MaskcError, match=r"arm-none-eabi-ar.*install binutils-arm-none-eabi"):
        require_cross_compiler()
    with pytest.raises(MaskcError, match="install qemu-system-arm"):
        boot(tmp_path, Manifest(entry="gadget", order=1, arguments=()), [])
