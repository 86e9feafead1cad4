"""Running commands as a user would: in a shell, outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from support.files import ROOT

BIN = Path(sys.executable).parent
QEMU = "qemu-system-arm -machine mps2-an386 -display none -monitor none -serial stdio -no-reboot -kernel"


def shell(script, folder, *, status=0, **environment):
    """Returns what it printed. This maskc is on the PATH, unless that is given."""
    defaults = {"PATH": f"{BIN}:{os.environ['PATH']}", "MASKC_CACHE": str(folder / "cache")}
    finished = subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env=os.environ | defaults | {name: str(value) for name, value in environment.items()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=7200,
    )
    assert finished.returncode == status, f"{script}\n{finished.stdout}"
    return finished.stdout


def copy_of_example(name, folder):
    return shutil.copytree(ROOT / "examples" / name, folder, ignore=shutil.ignore_patterns("out", "__pycache__"))
