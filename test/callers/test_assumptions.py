"""The header and the manifest say all that a gadget assumes."""

import subprocess

import pytest

from support.builds import Built
from support.sources import write_source

SOURCE = """
Byte = Annotated[Secret, UInt(8)]

@gadget(claims=PINI, assumes="v is small", below=lambda most: {"v": most + 1})
def inner(v: Byte, *, most: int = 1) -> Byte:
    return v ^ 1

@gadget(claims=PINI, assumes=TEXT, below=lambda: {"x": 10})
def outer(x: Byte) -> Byte:
    return inner(inner(x, most=9), most=20)
"""


def build(folder, text):
    built = Built(folder / "out", f"{write_source(folder, SOURCE.replace('TEXT', ascii(text)))}:outer")
    return built.manifest, built.folder / "outer.h"


def test_those_of_the_entry_and_of_each_call(tmp_path):
    manifest, header = build(tmp_path, "x is a digit")
    assert manifest.assumes == [
        "x is a digit",
        "in each call of inner, v is small",
        "x is below 10",
        "in a call of inner, v is below 10",
        "in a call of inner, v is below 21",
    ]
    assert all(f" *   - {sentence}.\n" in header.read_text() for sentence in manifest.assumes)


@pytest.mark.parametrize("backend", ["m4", "c"])
def test_the_header_has_all_that_the_verdict_assumes(maskc, tmp_path, backend):
    assumes = maskc("verify", "b2a_q.sliced", "--source-only", "--json").json["assumes"].split("; ")
    maskc("build", "b2a_q.sliced", "--backend", backend, "-o", "out")
    header = (tmp_path / "out/b2a_q_sliced.h").read_text()
    assert any(sentence.startswith("what is converted at") for sentence in assumes)
    assert all(sentence in header for sentence in [*assumes, "x is below q", "x is below 3329"])


def test_a_gadget_that_assumes_nothing_lists_nothing(tmp_path):
    assert Built(tmp_path, "secand.pini").manifest.assumes == []
    assert "does not check" not in (tmp_path / "secand_pini.h").read_text()


@pytest.mark.parametrize(
    "text", ["*/ no C /* /*/ **//", "why???/\n*??/\n/ no C", "*\\\n/ no C \\", "a\0b\r*/\u2028\u202e\ud800 é {0}"]
)
def test_the_users_words_stay_in_the_comment(tmp_path, text):
    manifest, header = build(tmp_path, text)
    assert manifest.assumes[0] == text
    compiled = subprocess.run(["gcc", "-std=c99", "-Wall", "-Werror", "-fsyntax-only", header], capture_output=True)
    assert (compiled.returncode, compiled.stderr) == (0, b"")
