"""Finding and running the cross compiler and QEMU."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from maskc.errors import MaskcError

_SHOWN_LINES = 12


@dataclass(frozen=True)
class Tool:
    program: str
    role: str
    debian_package: str

    def locate(self) -> Path:
        found = shutil.which(self.program)
        if found is None:
            raise MaskcError(
                f"cannot find {self.role}, {self.program}, on the PATH; on Debian, install {self.debian_package}"
                " (see 'maskc doctor')"
            )
        return Path(found).absolute()

    def version(self) -> str:
        if shutil.which(self.program) is None:
            return "not installed"
        found = re.search(r"(?<= )\d+\.\d+[.\d]*", self.run(["--version"], Path("/")).decode(errors="replace"))
        return found[0] if found else "unknown"

    def run(self, arguments: Sequence[str | Path], folder: Path) -> bytes:
        """Runs in `folder`, and in the C locale, since callers read the messages."""
        try:
            finished = subprocess.run(
                [self.locate(), *arguments],
                cwd=folder,
                env={**os.environ, "LC_ALL": "C", "PWD": str(folder)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                check=False,
            )
        except OSError as error:
            raise self.cannot_start(error) from error
        if finished.returncode != 0:
            raise ToolFailedError(self, finished.returncode, finished.stdout)
        return finished.stdout

    def cannot_start(self, error: OSError) -> MaskcError:
        return MaskcError(f"cannot run {self.program}: {error.strerror}")


class ToolFailedError(MaskcError):
    def __init__(self, tool: Tool, exit_status: int, output: bytes) -> None:
        self.output = output.decode(errors="replace")
        # GCC names its linker by a long path that says nothing.
        lines = re.sub(r"(?m)^\S*/ld: ", "ld: ", self.output).strip().splitlines()
        if len(lines) > _SHOWN_LINES:
            lines[_SHOWN_LINES:] = [f"... and {len(lines) - _SHOWN_LINES} more lines"]
        super().__init__("\n  ".join([f"{tool.program} failed with status {exit_status}", *lines]))


GCC = Tool("arm-none-eabi-gcc", "the cross compiler", "gcc-arm-none-eabi")
AR = Tool("arm-none-eabi-ar", "the cross compiler's archiver", "binutils-arm-none-eabi")
OBJCOPY = Tool("arm-none-eabi-objcopy", "the cross compiler's converter", "binutils-arm-none-eabi")
QEMU = Tool("qemu-system-arm", "the emulator", "qemu-system-arm")
# Left to guess, ar loads every plugin of the machine, which takes most of its time.
AR_TARGET = "--target=elf32-littlearm"


def require_cross_compiler() -> None:
    """Lets a build fail before it does any work."""
    GCC.locate()
    AR.locate()
