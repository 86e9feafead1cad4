"""The modules that a user's file imports. Each folder has its own, although Python knows a module only by its name."""

from __future__ import annotations

import inspect
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

from maskc.language.locations import shown_name

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_INSTALLED = {"site-packages", "dist-packages"}


def is_users(file: str) -> bool:
    """Whether the file belongs neither to maskc nor to the standard library."""
    is_standard = file.startswith(_STANDARD_LIBRARY) and _INSTALLED.isdisjoint(Path(file).parts)
    return shown_name(file) == file and not is_standard and not file.startswith("<")


def _is_helper(file: str) -> bool:
    return is_users(file) and _INSTALLED.isdisjoint(Path(file).parts)


def file_of(module: ModuleType) -> str | None:
    """Without getattr, which could run a lazy module's code."""
    return vars(module).get("__file__")


def take_helpers(names: Iterable[str]) -> dict[str, ModuleType]:
    """Makes Python forget those of the named modules that are the user's, and not installed."""

    def is_helper(module: object) -> bool:
        if not isinstance(module, ModuleType):
            return False
        # A package without an __init__.py has only folders.
        return any(map(_is_helper, [file] if (file := file_of(module)) else vars(module).get("__path__", ())))

    helpers = [name for name in names if is_helper(sys.modules[name])]
    for name in helpers:
        # inspect remembers a file for each name, and fails if the next module of that name has none.
        vars(inspect).get("_filesbymodname", {}).pop(name, None)
    return {name: sys.modules.pop(name) for name in helpers}


@dataclass
class _Imports:
    search_path: list[str]
    modules: dict[str, ModuleType] = field(default_factory=dict)


class FolderImports:
    """Gives Python the modules and the search path of one folder at a time, and keeps those of the other folders."""

    def __init__(self) -> None:
        self.folder: Path | None = None
        self._folders: dict[Path, _Imports] = {}
        self._shared_path: list[str] = []
        self._shared_modules: set[str] = set()

    def switch_to(self, folder: Path | None) -> None:
        if folder == self.folder:
            return
        if self.folder:
            modules = take_helpers(sys.modules.keys() - self._shared_modules)
            self._folders[self.folder] = _Imports(list(sys.path), modules)
            sys.path[:] = self._shared_path
            sys.meta_path.remove(self)
        self.folder = folder
        if folder:
            self._shared_path, self._shared_modules = list(sys.path), set(sys.modules)
            # The folder comes last, so that none of its files hides a module that maskc has yet to import.
            own = self._folders.setdefault(folder, _Imports([*sys.path, str(folder)]))
            sys.path[:] = own.search_path
            sys.modules.update(own.modules)
            self._shared_modules -= own.modules.keys()
            sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def close(self) -> list[ModuleType]:
        """Makes Python forget the modules of every folder, and returns them."""
        self.switch_to(None)
        return [module for own in self._folders.values() for module in own.modules.values()]

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        """Python asks this first. The folder's module wins over a user's on PYTHONPATH; other folders come last."""
        if path is not None:
            return None
        usual = PathFinder.find_spec(name)
        if usual is None:
            return PathFinder.find_spec(name, [entry for own in self._folders.values() for entry in own.search_path])
        if usual.origin and _is_helper(usual.origin) and usual == PathFinder.find_spec(name, self._shared_path):
            own = PathFinder.find_spec(name, [str(self.folder)])
            return own if own and own.origin else None
        return None
