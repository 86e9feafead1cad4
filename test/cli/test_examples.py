"""The examples, and the tutorial's files and commands."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("project", sorted(ROOT.glob("examples/*/maskc.toml")), ids=lambda path: path.parent.name)
@pytest.mark.parametrize("options", [[], ["--order", "0"], ["--order", "4", "--backend", "c"]], ids=" ".join)
def test_each_example_equals_its_reference(maskc, project, options):
    outcome = maskc("run", project, *options)
    assert (outcome.status, outcome.err) == (0, "")
    assert outcome.out.endswith("equal the reference function\n")


def test_the_demo(tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [sys.executable, ROOT / "examples/demo.py"]
    output = subprocess.check_output(command, cwd=tmp_path, env={**os.environ, "PATH": path}, text=True)
    assert output.count("results right") == 3


def test_the_tutorial(maskc, tmp_path):
    """A block whose first line is `# NAME` is a file. A command that must fail ends in `# exits N`."""
    commands = 0
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text()):
        if language in ("python", "toml"):
            (tmp_path / block.splitlines()[0].removeprefix("# ")).write_text(block)
        elif language == "sh":
            for line in block.splitlines():
                expected = re.search(r"# exits (\d)$", line)
                outcome = maskc(*shlex.split(line, comments=True)[1:])
                assert outcome.status == (int(expected[1]) if expected else 0), f"{line}\n{outcome.err}"
                commands += 1
    assert commands >= 5
