"""Where the files that ship with the package are."""

from pathlib import Path

PACKAGE = Path(__file__).parent
MASKC_OPT = PACKAGE / "bin" / "maskc-opt"
MASKC_CHECK = PACKAGE / "bin" / "maskc-check"
HOOK = PACKAGE / "bin" / "libmaskc-hook.so"
PYTHON_BINDINGS = PACKAGE / "bin" / "python"
MODELS = PACKAGE / "models"
RUNTIME = PACKAGE / "runtime"
CMAKE_PACKAGE = PACKAGE / "cmake"
NEW_PROJECT = PACKAGE / "template"
