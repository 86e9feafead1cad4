"""Where the files that ship with the package are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent

MASKC_OPT = _PACKAGE / "bin" / "maskc-opt"
MODELS = _PACKAGE / "models"
RUNTIME = _PACKAGE / "runtime"
