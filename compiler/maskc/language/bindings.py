"""The one import of MLIR's Python bindings.

Debian ships none. IREE's wheel carries the upstream ones, built from the same LLVM release as maskc-opt.
"""

from iree.compiler import ir

__all__ = ["ir"]
