"""`maskc relink`."""

from __future__ import annotations

import shlex
from argparse import Namespace

from maskc.build.relink import relink
from maskc.cli.report import Report
from maskc.cli.sources import is_build_folder


def relink_command(arguments: Namespace) -> Report:
    folder = arguments.folder
    manifest, files = relink(folder)
    names = f"{', '.join(files[:-1])} and {files[-1]}"
    source = shlex.quote(str(folder) if is_build_folder(str(folder)) else f"./{folder}")
    text = f"rebuilt {names} from {folder / manifest.code}; check them with 'maskc verify {source}'"
    return Report(text, {"entry": manifest.entry, "folder": str(folder), "files": files})
