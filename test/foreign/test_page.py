"""docs/other-code.md and its example."""

import re
import shlex
import subprocess

from support.files import ROOT, blocks_of


def test_the_page_as_it_is_written(maskc, tmp_path):
    files = {
        path.name: path.read_text() for path in (ROOT / "examples/other-code").glob("*.*") if path.suffix != ".elf"
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    statuses, printed = [], ""
    for language, block in blocks_of("other-code.md"):
        if language == "sh":
            compiler, *commands = block.splitlines()
            subprocess.run(shlex.split(compiler), check=True)
            outcomes = [maskc(*shlex.split(line, comments=True)[1:]) for line in commands]
            assert [outcome.status for outcome in outcomes] == [line.endswith("# exits 1") for line in commands]
            statuses += [outcome.status for outcome in outcomes]
            printed = "".join(outcome.out for outcome in outcomes)
        elif language == "text":
            assert re.search(re.escape(block.rstrip()).replace(re.escape("..."), ".*"), printed), printed
        else:
            assert block in files["masked_and.c" if language == "c" else "contract.toml"]
    assert statuses == [1, 1, 0, 0, 0]
