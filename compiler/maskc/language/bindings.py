"""The one import of MLIR's Python bindings.

Debian ships none. IREE's wheel carries the upstream ones, built from the same LLVM release as maskc-opt.
"""

from importlib import import_module
from types import ModuleType
from typing import Any


def load_bindings() -> ModuleType:
    return import_module("iree.compiler.ir")


class _Bindings:
    """Loads them at their first use: that is slow, and many commands trace nothing."""

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, value := getattr(load_bindings(), name))
        return value


ir = _Bindings()
