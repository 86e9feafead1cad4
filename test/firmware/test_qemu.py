"""The QEMU board, from reset to the last reply."""

import pytest

from firmware.handwritten import (
    SIX_ARGUMENTS_INPUTS,
    SIX_ARGUMENTS_OUTPUTS,
    build,
    build_refresh,
    build_six_arguments,
    random_sharing,
    thumb,
    words,
)
from maskc.errors import CheckFailedError, MaskcError
from maskc.firmware.boards import QEMU_BOARD
from maskc.firmware.protocol import Reply, Request
from maskc.firmware.qemu import boot
from maskc.sharing import combine, junk, unpack

X = {"x": [[1, 2, 3], [4, 5, 6]]}


def test_each_request_chooses_its_masks(tmp_path):
    manifest = build_refresh(tmp_path, 3)
    requests = [Request(X, "zeros"), Request(X, "ones"), Request(X, seed=1), Request(X, seed=2), Request(X, seed=1)]
    zeros, ones, first, second, again = (reply.outputs["y"] for reply in boot(tmp_path, manifest, requests))
    assert zeros == X["x"]
    assert ones == [[0xFFFF_FFFF - share for share in row] for row in X["x"]]
    assert first == again
    assert len({after ^ before for y in (first, second) for after, before in zip(y[0], X["x"][0], strict=True)}) == 6
    assert combine(manifest.arguments[0], first) == [1 ^ 4, 2 ^ 5, 3 ^ 6]


def test_the_source_fails_after_the_given_number_of_words(tmp_path):
    manifest = build_refresh(tmp_path, 3)
    replies = boot(tmp_path, manifest, [Request(X, "zeros", fail_after=limit) for limit in (0, 2, 3, 0, None)])
    failed, fine = Reply(-1, {"y": [[0] * 3] * 2}), Reply(0, {"y": X["x"]})
    assert replies == [failed, failed, fine, failed, fine]


def test_six_arguments_with_an_inout(tmp_path):
    manifest = build_six_arguments(tmp_path)
    assert boot(tmp_path, manifest, [Request(SIX_ARGUMENTS_INPUTS)]) == [Reply(0, SIX_ARGUMENTS_OUTPUTS)]


def test_an_unwritten_output_is_junk(tmp_path):
    manifest = build(tmp_path, thumb("movs r0, #0; bx lr"), [words("y", "out")])
    [y] = manifest.arguments
    replies = boot(tmp_path, manifest, [Request({}, seed=seed) for seed in (1, 2)])
    assert replies == [Reply(0, {"y": unpack(y, junk(y, seed))}) for seed in (1, 2)]


def test_more_data_than_a_pipe_holds(tmp_path):
    manifest = build_refresh(tmp_path, 9000)
    y, x = manifest.arguments
    values, rows = random_sharing(x)
    (reply,) = boot(tmp_path, manifest, [Request({"x": rows})])
    assert combine(y, reply.outputs["y"]) == values


def test_arguments_that_do_not_fit_are_refused(tmp_path):
    manifest = build(tmp_path, thumb("bx lr"), [words("y", "out", 5_000_000), words("x", "in")])
    with pytest.raises(MaskcError, match=r"take 20,000,004 bytes, but the board has 16,7\d\d,\d+ bytes"):
        boot(tmp_path, manifest, [Request({"x": [[0]]})])


def test_the_harness_refuses_them_too(tmp_path, monkeypatch):
    monkeypatch.setattr("maskc.firmware.qemu._require_room", lambda *_: None)
    manifest = build(tmp_path, thumb("bx lr"), [words("y", "out", 500)], board=QEMU_BOARD, stack_bytes=2**24 - 2000)
    with pytest.raises(MaskcError, match=r"take 2,000 bytes, but the board has 1,\d+ bytes"):
        boot(tmp_path, manifest, [Request({})])


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("nop; ldr r1, [r0, #1]", "at 0x00000042: an unaligned access"),
        ("udf #0", "an undefined instruction"),
        ("mov r1, #0x70000000; ldr r1, [r1]", "an address without memory"),
        ("mov r1, #0x70000000; mov sp, r1; push {r0}", "a stack pointer outside RAM"),
    ],
)
def test_a_fault_ends_the_run(tmp_path, code, message):
    manifest = build(tmp_path, thumb(f"{code}; bx lr"), [words("y", "out", 2)])
    with pytest.raises(CheckFailedError, match=f"faulted.*{message}"):
        boot(tmp_path, manifest, [Request({})] * 2)


def test_a_hang_ends_at_the_timeout(tmp_path):
    manifest = build(tmp_path, thumb("b ."))
    with pytest.raises(CheckFailedError, match="did not finish"):
        boot(tmp_path, manifest, [Request({})], timeout=0.5)
