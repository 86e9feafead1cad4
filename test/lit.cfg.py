# ruff: noqa: F821 - lit defines `config`.
import os
from pathlib import Path

import lit.formats

tests = Path(__file__).parent
config.name = "maskc"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.excludes = ["Inputs"]
config.test_source_root = str(tests)
config.environment["PATH"] = os.pathsep.join([config.maskc_tools, config.llvm_tools, os.environ["PATH"]])
config.substitutions.append(("%models", str(tests.parent / "compiler" / "maskc" / "models")))
# Assembly without its hints, source lines and call frames.
config.substitutions.append(("%code", "grep -v -w -e maskc_hint -e '[.]loc' -e '[.]file' -e '[.]cfi_[a-z_]*'"))
