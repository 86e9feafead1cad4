"""A build folder whose manifest has format 1 opens. Where a verdict needs its source, it is to be built again."""

import json
import shutil

import pytest

from maskc.errors import MaskcError
from maskc.firmware.link import link_firmware
from maskc.manifest import FIRMWARE, MANIFEST, Manifest
from maskc.resources import RUNTIME

# As the release wrote it for `maskc build b2a_q.sliced`.
RELEASED = json.loads("""{
"format": 1, "entry": "b2a_q_sliced", "order": 1, "arguments": [
  {"name": "y", "direction": "out", "encoding": "arithmetic", "modulus": 3329, "shares": 2, "count": 1,
   "element_bytes": 2, "stride_bytes": 4},
  {"name": "x", "direction": "in", "encoding": "boolean", "bits": 12, "below": 3329, "shares": 2, "count": 1,
   "element_bytes": 2, "stride_bytes": 4}],
"backend": "m4", "harden": "m4", "model_source": null, "board": "stm32f4-discovery", "protocol": "maskc",
"source": "b2a_q.sliced", "source_digest": "bc9b88375a62512d4ebf23fea4b304948900351bec7aa8a5b1c05bd796a900fd",
"insecure": null, "parameters": {"q": 3329, "bits": null, "count": 1}, "reference": null, "claim": "pini",
"stack_bytes": 1088, "array_bytes": null, "residue_bias": "2^-40", "hiding": [], "shuffle_bias": null, "maskc": "0.1.0"
}""")


@pytest.fixture
def released(tmp_path):
    (folder := tmp_path / "out").mkdir()
    (folder / MANIFEST).write_text(json.dumps(RELEASED))
    return folder


def test_every_field_is_read(released):
    added = {"format": 2, "assumes": [], "checks_arguments": False}
    added |= {"rng": "fill", "interrupts": "allowed", "interrupt_latency": None, "masked_cycles": None}
    assert json.loads(json.dumps(Manifest.read(released).to_json())) == RELEASED | added


def test_a_later_format_is_refused(released):
    (released / MANIFEST).write_text(json.dumps(RELEASED | {"format": 3}))
    with pytest.raises(MaskcError, match="format 3, and this maskc reads 1 to 2"):
        Manifest.read(released)


@pytest.fixture
def with_code(maskc, released):
    """The manifest, with the release's digest, beside code that takes the same arguments."""
    maskc("build", RELEASED["source"], "-o", released)
    fields = RELEASED | {"stack_bytes": Manifest.read(released).stack_bytes}
    (released / MANIFEST).write_text(json.dumps(fields))
    return released


def test_what_needs_no_source_still_works(maskc, with_code):
    manifest = (with_code / MANIFEST).read_text()
    assert [maskc(command, with_code).status for command in ("run", "bench", "relink")] == [0] * 3
    assert maskc("leak", with_code, "--traces", 200, "--jobs", 1).status == 0
    assert (with_code / MANIFEST).read_text() == manifest


@pytest.mark.parametrize("words", ["verify", "verify --source-only", "export --to ironmask"])
def test_what_needs_the_source_says_to_build_again(maskc, with_code, words):
    outcome = maskc(*words.split(), with_code)
    assert (outcome.status, outcome.out) == (2, "")
    assert "b2a_q.sliced, or maskc itself, has changed since this was built; build it again" in outcome.err


def test_another_reserve_for_c_is_no_change_of_the_users_board(maskc, tmp_path):
    board = shutil.copytree(RUNTIME / "boards/stm32f4-discovery", tmp_path / "board")
    maskc("build", "secand.pini", "--backend", "c", "--board", board, "-o", "out")
    link_firmware(tmp_path / "out", Manifest.read(tmp_path / "out"), str(board), tmp_path / "out" / FIRMWARE, 33_048)
    assert maskc("run", "out").status == 0
