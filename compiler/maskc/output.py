"""Writing several files into the user's folder, so that it gets all of them or none."""

from __future__ import annotations

import fcntl
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from maskc import atomic_renames
from maskc.errors import MaskcError, Place

_STAGING = ".maskc-staging-"


def write_together(folder: Path, files: Mapping[str, bytes | None], what: str) -> None:
    """A name may lead into a subfolder, and None removes the file. All is written first, and then renamed."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _locked(folder) as lock, tempfile.TemporaryDirectory(prefix=_STAGING, dir=folder) as staging:
            old, new = [], []
            for number, (name, data) in enumerate(files.items()):
                if (target := folder / name).is_dir():
                    raise MaskcError(f"cannot write {what}: a folder is in the way", Place(str(target)))
                if os.path.lexists(target):
                    old.append((target, Path(staging, f"old-{number}")))
                if data is not None:
                    (staged := Path(staging, f"new-{number}")).write_bytes(data)
                    new.append((staged, target))
            for _, target in new:
                target.parent.mkdir(exist_ok=True)
            _rename_in_subprocess([*old, *new], lock)
    except OSError as error:
        reason = "a file is in the way" if isinstance(error, FileExistsError) else error.strerror
        raise MaskcError(f"cannot write {what}: {reason}", Place(str(folder))) from error


def write_file(path: Path, data: bytes) -> None:
    """Follows a symbolic link. A device or a pipe, such as /dev/stdout, is written directly."""
    if path.is_char_device() or path.is_fifo():
        path.write_bytes(data)
    else:
        target = Path(os.path.realpath(path))
        write_together(target.parent, {target.name: data}, target.name)


@contextmanager
def _locked(folder: Path) -> Iterator[int]:
    """Waits for other writers. Any staging folder that is then left is one of a process that was killed."""
    lock = os.open(folder, os.O_RDONLY)
    try:
        # Some network file systems cannot lock a folder.
        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX)
            for stale in folder.glob(f"{_STAGING}*"):
                shutil.rmtree(stale)
        yield lock
    finally:
        os.close(lock)


def _rename_in_subprocess(moves: list[tuple[Path, Path]], lock: int) -> None:
    """The subprocess has a session of its own, so it finishes the renames even if this process is killed."""
    if not moves:
        return
    command = [sys.executable, "-I", "-S", atomic_renames.__file__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[lock], start_new_session=True) as process:
        try:
            process.communicate(json.dumps(moves, default=str).encode())
        finally:
            # The staging folder must outlast it, also after Ctrl-C.
            assert process.stdin
            process.stdin.close()
            status = process.wait()
    if status:
        raise OSError(status, os.strerror(status))
