"""`./dev lint` refuses an import that the layers of pyproject.toml do not allow."""

import os
import shutil
import sys

import pytest

from support.files import ROOT
from support.shell import shell


@pytest.mark.parametrize(
    ("file", "line", "complaint"),
    [
        ("files.py", "import maskc.build.options", "maskc.files is not allowed to import maskc.build"),
        ("unlisted.py", "", "not listed as layers"),
        ("leak/settings.py", "import maskc.leak.campaign", "No cycles are allowed in maskc.leak"),
        ("gadgets/secand.py", "import maskc.language.trace", "maskc.gadgets is not allowed to import maskc.language"),
    ],
)
def test_a_planted_import_is_refused(tmp_path, file, line, complaint):
    left_out = shutil.ignore_patterns("bin", "runtime", "gadgets", "__pycache__")
    shutil.copytree(ROOT / "compiler/maskc", package := tmp_path / "maskc", ignore=left_out)
    (package / "gadgets").symlink_to(shutil.copytree(ROOT / "gadgets", tmp_path / "gadgets"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    with (package / file).open("a") as source:
        print(line, file=source)
    # Without -S, the editable installation would be found before this copy.
    command, path = 'python -S "$(command -v lint-imports)" --no-cache', os.pathsep.join([str(tmp_path), *sys.path])
    assert complaint in shell(command, tmp_path, status=1, PYTHONPATH=path)
