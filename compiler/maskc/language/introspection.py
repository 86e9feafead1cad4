"""What a Python object holds: the part of it that a program can change, and the objects that it leads to."""

from __future__ import annotations

import gc
import inspect
import io
import logging
import random
import sys
import sysconfig
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from enum import Enum, EnumType
from functools import cache, lru_cache
from itertools import filterfalse
from pathlib import PurePath
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FrameType,
    FunctionType,
    GeneratorType,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
)
from typing import Any, NamedTuple
from weakref import ReferenceType

from maskc.language.liveness import Names, names_in
from maskc.language.locations import is_language
from maskc.language.trace import Node, Scope, Trace, Traced
from maskc.language.types import ArrayOf, Element

UNBOUND: Any = object()

# Two of these are the same if they are equal.
VALUES = (int, float, complex, str, bytes, range, type(None), Element, ArrayOf, PurePath)

_INSTALLED = tuple({sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")})
_IMMUTABLE_TYPE = 1 << 8


class Stateless:
    """An object of the language that snapshots skip: it never changes, or the compiler tracks its changes."""

    __slots__ = ()

    def user_objects(self) -> tuple[object, ...]:
        """The user's objects that it refers to, such as a function that it calls."""
        return ()


# Nothing that a gadget computes depends on what changes in these.
_ATOMS = (*VALUES, Traced, Node, Scope, Trace, CodeType, FrameType, Enum, EnumType, ExitStack, logging.Logger)
_DESCRIPTORS = (GetSetDescriptorType, MemberDescriptorType)


class Contents(NamedTuple):
    label: object  # compared with ==
    items: tuple[Any, ...] = ()
    fields: Mapping[str, Any] = MappingProxyType({})  # by the name of a variable, or of an attribute after its dot
    results: tuple[Any, ...] = ()  # of a cache: it may gain more, but these must not change


class Global(NamedTuple):
    """One variable of a module. A function leads only to those that it names."""

    namespace: dict[str, Any]
    name: str


def identity(value: object) -> object:
    return (id(value.namespace), value.name) if type(value) is Global else id(value)


def is_atom(value: object) -> bool:
    kind: type = type(value)
    return _is_atomic(kind)


def are_atoms(values: Iterable[object]) -> bool:
    return all(map(_is_atomic, set(map(type, values))))


@lru_cache(maxsize=1024)
def _is_atomic(kind: type) -> bool:
    return issubclass(kind, _ATOMS + _DESCRIPTORS) or (
        issubclass(kind, Stateless) and kind.user_objects is Stateless.user_objects
    )


def is_constant(namespace: Mapping[str, Any]) -> bool:
    """Whether these are the globals of maskc, of Python or of an installed package."""
    name, file = str(namespace.get("__name__")), namespace.get("__file__")
    if name.partition(".")[0] == "maskc":
        return True
    return file.startswith(_INSTALLED) if isinstance(file, str) else name in sys.stdlib_module_names


def globals_of(names: Names, namespace: dict[str, Any]) -> tuple[Global, ...]:
    """The variables that code with these names can reach in its module, and the modules that it imports."""
    if is_constant(namespace):
        return ()
    own = _variables(namespace) if names.are_unknown else ()
    named = (Global(namespace, name) for name in sorted(names.globals))
    return (*own, *named, *(Global(sys.modules, name) for name in sorted(names.modules)))


def _variables(namespace: dict[str, Any]) -> tuple[Global, ...]:
    return tuple(Global(namespace, name) for name in namespace if not name.startswith("__"))


def contents_of(value: Any) -> Contents:
    kind: type = type(value)
    return _reader(kind)(value)


@lru_cache(maxsize=1024)
def _reader(kind: type) -> Callable[[Any], Contents]:
    if kind in _EXACT:
        return _EXACT[kind]
    if issubclass(kind, Stateless):
        return lambda value: Contents(id(value), value.user_objects())
    if issubclass(kind, type):
        return _class
    if issubclass(kind, ModuleType):
        return _module
    if kind is type(_reader):
        return _cached_function

    # An instance is what its built-in base holds, and its attributes.
    base = next(base for base in kind.__mro__ if not _is_written_in_python(base))
    slots = [
        slot
        for owner in kind.__mro__
        if "__slots__" in vars(owner)
        for slot in vars(owner).values()
        if isinstance(slot, MemberDescriptorType)
    ]

    def read(value: Any) -> Contents:
        attributes = object.__getattribute__(value, "__dict__") if kind.__dictoffset__ else {}
        fields = {f".{name}": attribute for name, attribute in attributes.items()}
        for slot in slots:
            with suppress(AttributeError):
                fields[f".{slot.__name__}"] = slot.__get__(value)
        held = _built_in(value, base)  # last, since asking for __dict__ may have made it
        return Contents(held.label, (kind, *held.items), fields)

    return read


def _is_written_in_python(kind: type) -> bool:
    return not kind.__flags__ & _IMMUTABLE_TYPE and not isinstance(vars(kind).get("__new__"), BuiltinFunctionType)


def _built_in(value: Any, base: Any) -> Contents:
    if base is object:
        return Contents(None)
    if issubclass(base, dict):
        return Contents(None, (*base.keys(value), *base.values(value)))
    if issubclass(base, list | tuple | set | frozenset | deque):
        return Contents(None, tuple(base.__iter__(value)))
    if isinstance(value, random.Random):
        return Contents(base.getstate(value))
    if hasattr(base, "__array_interface__"):
        # A view changes the array that it is a view of.
        objects = value.flat if value.dtype.hasobject else ()
        return Contents((value.shape, value.dtype.str, value.tobytes()), (value.base, *objects))
    with suppress(TypeError, ValueError), memoryview(value) as view:
        return Contents(view.tobytes(), () if view.obj is value else (view.obj,))
    if hasattr(type(value), "hexdigest") and hasattr(value, "digest_size"):
        return Contents(value.digest() if value.digest_size else value.digest(16))
    if isinstance(value, io.IOBase) and not value.closed and value.seekable() and not value.writable():
        with suppress(OSError):
            return Contents((id(value), value.tell()))
    return _opaque(value)


def _opaque(value: Any) -> Contents:
    """An object that is written in C, such as an iterator. Pickling shows its position, where that is supported."""
    with warnings.catch_warnings(action="ignore"), suppress(Exception):
        if isinstance(parts := value.__reduce_ex__(2), tuple):
            return Contents(None, parts[1:3])
    if hasattr(type(value), "__next__"):
        left = value.__length_hint__() if hasattr(value, "__length_hint__") else None
        is_counter = type(value).__name__ == "count"
        return Contents((id(value), left, is_counter and repr(value)), tuple(gc.get_referents(value)))
    return Contents(id(value))


def _function(function: FunctionType) -> Contents:
    code, namespace = function.__code__, function.__globals__
    reached = () if is_constant(namespace) else globals_of(names_in(code), namespace)
    fields = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    fields |= {f".{name}": value for name, value in vars(function).items()}
    return Contents(code, (function.__defaults__, function.__kwdefaults__, *reached), fields)


def _cached_function(function: Any) -> Contents:
    held = () if _is_constant_module(function.__module__) else gc.get_referents(function)
    # An unbounded cache has its results in a dictionary, which is not one of them.
    results = [result for value in held for result in (value.values() if type(value) is dict else [value])]
    return Contents(id(function), (function.__wrapped__,), results=tuple(filterfalse(is_atom, results)))


def _cell(cell: CellType) -> Contents:
    try:
        return Contents(None, (cell.cell_contents,))
    except ValueError:
        return Contents(None, (UNBOUND,))


def _generator(generator: GeneratorType[Any, Any, Any]) -> Contents:
    frame: FrameType | None = generator.gi_frame
    if frame is None:
        return Contents("finished")
    if generator.gi_running or is_language(generator.gi_code):
        return Contents(id(generator))  # a running one is among the frames of the block
    # Only the collector can see the iterators of its `for` statements. Before Python 3.13 it also sees f_locals.
    copied = frame.f_locals
    referents = gc.get_referents(generator)
    # Its function leads to the same cells, and by their names.
    named = {id(cell) for own in referents if type(own) is FunctionType for cell in own.__closure__ or ()}
    held = tuple(value for value in referents if value is not copied and id(value) not in named)
    return Contents((generator.gi_code, frame.f_lasti), held)


def _class(kind: type) -> Contents:
    if _is_constant_module(kind.__module__) and (kind.__module__ != "builtins" or not _is_written_in_python(kind)):
        return Contents(id(kind))
    # Python adds some names of its own when they are first needed.
    fields = {
        f"{kind.__name__}.{name}": value
        for name, value in vars(kind).items()
        if inspect.isfunction(value) or not name.startswith(("__", "_abc_"))
    }
    return Contents(id(kind), kind.__bases__, fields)


@cache
def _is_constant_module(name: str) -> bool:
    # Classes that type() or make_dataclass() make are said to be from the module that called it.
    return name not in ("abc", "types") and name in sys.modules and is_constant(vars(sys.modules[name]))


def _module(module: ModuleType) -> Contents:
    if module is random:
        return Contents(random.getstate())
    if module.__name__ in ("numpy", "numpy.random"):
        return Contents(id(module), (Global(sys.modules, "numpy.random.mtrand"),))
    if module.__name__ == "numpy.random.mtrand":
        return Contents(id(module), (module.get_state(),))
    return Contents(id(module), () if is_constant(vars(module)) else _variables(vars(module)))


def _sequence(values: Any) -> Contents:
    return Contents(None, tuple(values))


def _referents(value: object) -> Contents:
    return Contents(None, tuple(gc.get_referents(value)))


_EXACT: dict[type, Callable[[Any], Contents]] = {
    **dict.fromkeys((list, tuple, set, frozenset, deque), _sequence),
    **dict.fromkeys((property, staticmethod, classmethod, MappingProxyType), _referents),
    **dict.fromkeys((type({}.keys()), type({}.values()), type({}.items())), _referents),
    **dict.fromkeys(
        (BuiltinFunctionType, MethodWrapperType), lambda bound: Contents(bound.__name__, (bound.__self__,))
    ),
    object: lambda sentinel: Contents(id(sentinel)),
    dict: lambda mapping: Contents(None, (*mapping, *mapping.values())),
    Global: lambda variable: Contents(None, (), {variable.name: variable.namespace.get(variable.name, UNBOUND)}),
    MethodType: lambda method: Contents(None, (method.__self__, method.__func__)),
    ReferenceType: lambda reference: Contents(None, (reference(),)),
    FunctionType: _function,
    CellType: _cell,
    GeneratorType: _generator,
}
