"""The rules on what each C++ library may include, and what maskc-check links."""

import subprocess
from pathlib import Path

import pytest

from maskc.resources import MASKC_CHECK, MASKC_OPT

SCRIPT = Path(__file__).with_name("includes.sh")


@pytest.mark.parametrize(
    ("include", "is_allowed"),
    [
        ('"verifier/prover/Graph.h"', True),
        ('"llvm/ADT/BitVector.h"', True),
        ("<vector>", True),
        ('"passes/M4/Labels.h"', False),
        ('"mlir/IR/Value.h"', False),
        ("<mlir/IR/Value.h>", False),
        ('"../model/Model.h"', False),
        ('"verifier/prover/../model/Model.h"', False),
    ],
)
def test_a_planted_include(tmp_path, include, is_allowed):
    (tmp_path / "Planted.h").write_text(f"#include {include}\n")
    finished = subprocess.run([SCRIPT, tmp_path, "verifier/prover/"], capture_output=True, text=True, check=False)
    assert (finished.returncode == 0) == is_allowed
    assert (include in finished.stdout) != is_allowed


def test_the_checker_links_no_mlir():
    assert ["mlir::" in subprocess.check_output(["nm", "-C", own], text=True) for own in (MASKC_CHECK, MASKC_OPT)] == [
        False,
        True,
    ]
