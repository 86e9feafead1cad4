"""What a SOURCE names: a library gadget, a Python file or an MLIR file."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from maskc.build.user_code import imports_of, load_module, running_user_code, use_imports_of
from maskc.errors import MaskcError, Place, unknown
from maskc.files import FileReference, read_text
from maskc.gadgets import FAMILIES, LIBRARY, PARTS
from maskc.language.bindings import load_bindings
from maskc.language.gadget import Gadget, Module
from maskc.language.parameters import Between, Parameter
from maskc.limits import MAX_ELEMENTS

COUNT = Parameter("count", int, 1, Between(1, MAX_ELEMENTS))


@dataclass(frozen=True)
class Source:
    name: str  # finds this source again, from any folder
    gadget: Gadget[Any] | None = None
    file: FileReference | None = None

    @property
    def adds_count(self) -> bool:
        """Whether `count` is the entry's loop around the gadget, not something that the gadget handles itself."""
        return not self.gadget or not (
            self.gadget.signature.takes_arrays or "count" in self.gadget.signature.parameters
        )

    @property
    def parameters(self) -> dict[str, Parameter]:
        self.use_imports()
        with running_user_code(self.gadget.place if self.gadget else None):
            own = self.gadget.signature.parameters if self.gadget else {}
        return own | ({COUNT.name: COUNT} if self.adds_count else {})

    def use_imports(self) -> None:
        """Its functions may import when they are called, long after another folder's file was loaded."""
        if self.file and self.gadget:
            use_imports_of(self.file.path)

    def to_mlir(self, order: int, parameters: Mapping[str, Any]) -> Module:
        if not self.gadget:
            assert self.file
            text = read_text(self.file.path)
            return Module(text, text, _constants_in(text))
        own = {name: parameters[name] for name in self.gadget.signature.parameters}
        # Loaded before the user's code runs, or their files would count among its dependencies.
        load_bindings()
        self.use_imports()
        with running_user_code(self.gadget.place):
            return self.gadget.to_mlir(order, own)


def _constants_in(text: str) -> frozenset[int]:
    """The numbers of up to 64 bits that come before a type, as in `5 : i32`. Only maskc-opt could parse the file."""
    typed = (word for word, following in pairwise(text.split()) if following == ":" and len(word) <= 20)
    return frozenset(int(word) for word in typed if word.removeprefix("-").isdecimal())


def library_gadget(name: str) -> Gadget[Any]:
    if name in PARTS:  # as `maskc kem` and `maskc sign` build some
        return PARTS[name]
    if (full_name := FAMILIES.get(name, name)) not in LIBRARY:
        raise unknown("gadget", name, [*LIBRARY, *FAMILIES])
    return LIBRARY[full_name]


def find_source(text: str) -> Source:
    file = FileReference.parse(text)
    if file is None:
        if "/" in text:
            raise MaskcError("a source file is a .py, an .mlir or a .toml project", Place(text))
        gadget = library_gadget(text)
        return Source(gadget.name, gadget)
    return Source(str(file.absolute()), _gadget_in(file) if file.path.suffix.lower() == ".py" else None, file)


def gadgets_in(path: Path) -> tuple[dict[str, Gadget[Any]], list[str]]:
    """The file's gadgets by name, and the names of the public ones that it declares and does not just import."""
    module = load_module(path)
    gadgets = {name: value for name, value in vars(module).items() if isinstance(value, Gadget)}
    own = [name for name, value in gadgets.items() if value.function.__module__ == module.__name__ and name[0] != "_"]
    return gadgets, own


def _gadget_in(file: FileReference) -> Gadget[Any]:
    (gadgets, own), place = gadgets_in(file.path), Place(str(file.path))
    if file.function:
        if file.function not in gadgets:
            raise unknown("gadget", file.function, gadgets, place)
        return gadgets[file.function]
    if not own:
        raise MaskcError("this file declares no gadget; put @gadget(...) on a function", place)
    if len(own) > 1:
        raise MaskcError(f"say which gadget to build, as FILE:FUNCTION; choose from {', '.join(own)}", place)
    return gadgets[own[0]]


def find_reference(text: str) -> Callable[..., Any]:
    file = FileReference.parse(text)
    if file is None or file.function is None or file.path.suffix.lower() != ".py":
        raise MaskcError(f"a reference is written FILE.py:FUNCTION, not '{text}'")
    with imports_of(file.path):
        functions = {name: value for name, value in vars(load_module(file.path)).items() if callable(value)}
    if file.function not in functions:
        raise unknown("function", file.function, functions, Place(str(file.path)))
    function: Callable[..., Any] = functions[file.function]
    return function
