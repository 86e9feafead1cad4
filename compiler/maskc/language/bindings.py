"""The one import of MLIR's Python bindings.

Debian ships none, so they come from IREE's wheel. dialect/Python.cmake generates those of the `mask` dialect.
"""

from functools import cache
from importlib import import_module
from typing import Any

from maskc.resources import PYTHON_BINDINGS


class _Lazy:
    """The names of some modules. They are loaded at their first use: that is slow, and many commands trace nothing."""

    def __init__(self, *modules: str) -> None:
        self._modules = modules

    def __getattr__(self, name: str) -> Any:
        load_bindings()
        return object.__getattribute__(self, name)


# The classes that mlir-tblgen wrote. Upstream's subclasses infer types and add blocks, which the tracer does itself.
arith = _Lazy("dialects._arith_ops_gen", "dialects._arith_enum_gen")
func = _Lazy("dialects._func_ops_gen")
mask = _Lazy("dialects._mask_ops_gen", "dialects._mask_enum_gen")
memref = _Lazy("dialects._memref_ops_gen")
scf = _Lazy("dialects._scf_ops_gen")
ir = _Lazy("ir")


@cache
def load_bindings() -> None:
    # Generated code imports its helpers by relative names, so ours must be in the wheel's package too.
    import_module("iree.compiler.dialects").__path__.append(str(PYTHON_BINDINGS))
    for names in (ir, arith, func, mask, memref, scf):
        for module in names._modules:
            vars(names).update(vars(import_module(f"iree.compiler.{module}")))
