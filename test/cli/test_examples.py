"""The examples, and the tutorial's files and commands."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


# test/plain has the other examples at other orders.
@pytest.mark.parametrize(
    ("name", "options"),
    [(project.parent.name, "") for project in sorted(ROOT.glob("examples/*/maskc.toml"))]
    + [(name, options) for name in ("chi", "majority") for options in ("--order 0", "--order 4 --backend c")],
)
def test_each_example_equals_its_reference(maskc, name, options):
    outcome = maskc("run", ROOT / "examples" / name / "maskc.toml", *options.split())
    assert (outcome.status, outcome.err) == (0, "")
    assert outcome.out.endswith("equal the reference function\n")


def test_the_demo(tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [sys.executable, ROOT / "examples/demo.py"]
    output = subprocess.check_output(command, cwd=tmp_path, env={**os.environ, "PATH": path}, text=True)
    assert output.count("results right") == 3


def blocks_of(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (ROOT / "docs" / page).read_text())


def test_the_tutorial(maskc, tmp_path):
    """A block whose first line is `# NAME` is a file. A command that must fail ends in `# exits N`.

    A block of text is a part of what the commands before it printed, and one of C a part of a header.
    """
    commands, printed = 0, ""
    for language, block in blocks_of("tutorial.md"):
        if language in ("python", "toml"):
            (tmp_path / block.splitlines()[0].removeprefix("# ")).write_text(block)
        elif language == "sh":
            printed = ""
            for line in block.splitlines():
                expected = re.search(r"# exits (\d)$", line)
                outcome = maskc(*shlex.split(line, comments=True)[1:])
                assert outcome.status == (int(expected[1]) if expected else 0), f"{line}\n{outcome.err}"
                commands, printed = commands + 1, printed + outcome.out + outcome.err
        elif language == "c":
            assert any(block in header.read_text() for header in tmp_path.glob("*/*.h"))
        else:
            assert block.removesuffix("...\n") in printed
    assert commands >= 5


PLAIN_STYLE = "\n".join(block for _, block in blocks_of("plain-style.md"))


@pytest.mark.parametrize("name", re.findall(r"(?m)^def (\w+)", PLAIN_STYLE))
def test_the_plain_style_reference(maskc, tmp_path, name):
    """A loop whose comment says whether it is sliced must be so."""
    (tmp_path / "page.py").write_text(PLAIN_STYLE)
    decisions = maskc("build", f"page.py:{name}", "-o", "out", "--explain", "--json").json["explanation"]
    sliced = any(decision["text"].startswith("bitsliced") for decision in decisions)
    assert sliced == ("# sliced" in PLAIN_STYLE.split(f"def {name}(")[1].split("@gadget")[0])
    assert maskc("run", "out").out.endswith("equal the reference function\n")
    assert maskc("verify", "out").status == 0


def test_the_page_on_transforms(maskc, tmp_path):
    (_, commands), (_, source) = blocks_of("transforms.md")
    statuses = [maskc(*shlex.split(line, comments=True)[1:]).status for line in commands.splitlines()]
    assert statuses == [0, 3]
    (tmp_path / "page.py").write_text(source)
    assert maskc("run", "page.py").out.endswith("equal the reference function\n")
    assert maskc("verify", "page.py").status == 0


def test_the_page_on_sweeps(maskc, tmp_path):
    blocks = dict(blocks_of("sweeps.md"))
    assert maskc(*shlex.split(blocks["sh"])[1:]).status == 0
    (tmp_path / "page.toml").write_text(blocks["toml"])
    (row,) = maskc("sweep", "page.toml", "-o", "out", "--json").json["tables"][0]["rows"]
    assert [(cell["ours"], cell["quoted"]) for cell in row["cells"]] == [(4, 4), (12, 12)]


def test_the_page_on_schemes(maskc):
    assert [maskc(*shlex.split(line)[1:]).status for line in dict(blocks_of("schemes.md"))["sh"].splitlines()] == [0, 0]
