"""What a type checker makes of a user's code."""

import re
import subprocess
import sys
from importlib.resources import files

from support.files import ROOT

USE = """\
from typing import Annotated, assert_type
from maskc import *

Byte = Annotated[Secret, UInt(8)]

@gadget()
def twice(x: Byte) -> Byte:
    return x + x

def use(x: Secret, s: Shares, p: Int, row: Array[Secret]) -> None:
    assert_type(1 - (x & 3).rotl(p) * x, Secret)
    assert_type(p ^ x, Secret)
    assert_type(x < 3, Secret)
    assert_type(x == p, Secret)
    assert_type(select(x[0], 1, 2), Secret)
    assert_type(select(p, x, 2), Secret)
    assert_type(select(p, 1, 2), Int)
    assert_type(concat(*x.split(4)).mod(17), Secret)
    assert_type(table([1, 2])[x], Secret)
    assert_type(row[p], Secret)
    assert_type(row.packed(32)[0], Secret)
    assert_type(array(UInt(8), 4)[0], Secret)
    assert_type(Variable(x).value, Secret)
    assert_type(twice(x), Secret)
    assert_type(refresh(x), Secret)
    assert_type(x.shares(), Shares)
    assert_type(declassify(x), Int)
    x + 1.5  # refused
    secand(x, s)  # refused
"""


def test_the_package_says_that_it_is_typed():
    assert (files("maskc") / "py.typed").is_file()


def test_mypy_infers_secrets_and_accepts_the_examples(tmp_path):
    (tmp_path / "use.py").write_text(USE)
    sources = [ROOT / "examples" / name for name in ("chacha20/chacha20.py", "aes/aes.py")]
    # An editable install is invisible to mypy, so it is given the package's folder, and keeps quiet about that.
    (tmp_path / "mypy.ini").write_text(f"[mypy]\nstrict = True\nfollow_imports = silent\nmypy_path = {ROOT}/compiler\n")
    outcome = subprocess.run(
        [sys.executable, "-m", "mypy", "use.py", *sources], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    refused = [f"use.py:{number}" for number, line in enumerate(USE.splitlines(), 1) if line.endswith("# refused")]
    assert re.findall(r"(?m)^(.*): error: ", outcome.stdout) == refused, outcome.stdout
