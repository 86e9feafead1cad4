"""Where proofs are kept."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from maskc.resources import MASKC_CHECK, MASKC_OPT


def cache_home() -> Path:
    home = os.environ.get("MASKC_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "maskc"
    return Path(home).absolute()


def cache_folder() -> Path | None:
    """One for each build of the prover, so that no proof outlives the code that made it. None if it cannot be had."""
    try:
        version = hashlib.sha256(MASKC_OPT.read_bytes() + MASKC_CHECK.read_bytes()).hexdigest()[:16]
        folder = cache_home() / "proofs" / version
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return folder
