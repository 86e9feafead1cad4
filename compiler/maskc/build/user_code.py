"""Running the user's Python, so that its faults become one message at the user's line."""

from __future__ import annotations

import io
import linecache
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from types import ModuleType

from maskc.build.user_imports import FolderImports, file_of, is_users, take_helpers
from maskc.errors import MaskcError, ParameterError, Place, nearest
from maskc.files import read_text
from maskc.language.locations import span_at, text_at

IS_RUNNING = ContextVar("user_code", default=False)

_IMPORTS = [FolderImports()]  # and one more inside each own_imports()
_NUMBERS = count()


@contextmanager
def running_user_code(fallback: Place | None = None) -> Iterator[None]:
    """What the code prints goes to standard error, since standard output may be JSON."""
    token = IS_RUNNING.set(True)
    try:
        with redirect_stdout(sys.stderr):
            yield
    except ParameterError:
        raise
    except MaskcError as error:
        error.place = error.place or _users_place(error)
        raise
    except SyntaxError as error:
        place = Place(error.filename, error.lineno, error.offset or None) if error.filename else fallback
        raise MaskcError(error.msg, place) from error
    except RecursionError as error:
        message = f"calls or expressions are nested deeper than Python's limit of {sys.getrecursionlimit():,}"
        raise MaskcError(message, _users_place(error) or fallback) from error
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise MaskcError(_described(error), _users_place(error) or fallback) from error
    finally:
        IS_RUNNING.reset(token)


def _described(error: BaseException) -> str:
    known: list[str] = dir(error.obj) if isinstance(error, AttributeError) else []
    if isinstance(error, NameError):
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        known = [*frame.f_locals, *frame.f_globals, *frame.f_builtins]
    name = getattr(error, "name", None)
    meant = isinstance(name, str) and nearest(name, (other for other in known if other != name and other[:1] != "_"))
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    return f"{text}; did you mean '{meant}'?" if meant else text


def _users_place(error: BaseException) -> Place | None:
    place, entry = None, error.__traceback__
    while entry:
        file = entry.tb_frame.f_code.co_filename
        if is_users(file):
            place = span_at(entry.tb_frame.f_code, entry.tb_lasti).place
        entry = entry.tb_next
    return place


@contextmanager
def own_imports() -> Iterator[set[Path]]:
    """Undoes the user's imports at the end of the block. The set then holds the files that were run or imported."""
    files: set[Path] = set()
    with imports_of(None):
        modules, search_path = set(sys.modules), list(sys.path)
        _IMPORTS.append(FolderImports())
        try:
            yield files
        finally:
            helpers = [*_IMPORTS.pop().close(), *take_helpers(sys.modules.keys() - modules).values()]
            sys.path[:] = search_path
            files.update(Path(file).resolve() for file in map(file_of, helpers) if file)


def use_imports_of(file: Path | None) -> None:
    """From now on, an import gives the modules of this file's folder."""
    _IMPORTS[-1].switch_to(file.parent.resolve() if file else None)


@contextmanager
def imports_of(file: Path | None) -> Iterator[None]:
    """Within the block, an import gives the modules of this file's folder."""
    imports = _IMPORTS[-1]
    before = imports.folder
    use_imports_of(file)
    try:
        yield
    finally:
        imports.switch_to(before)


def load_module(path: Path) -> ModuleType:
    """Runs the file, which may import its neighbours."""
    source = read_text(path)
    # Diagnostics must quote the lines that ran, even if the file changes.
    linecache.cache[str(path)] = (len(source), None, io.StringIO(source).readlines(), str(path))
    text_at.cache_clear()
    module = ModuleType(f"maskc_source_{next(_NUMBERS)}")
    module.__file__ = str(path.absolute())  # as in Python, so a path made from it outlasts a change of directory
    use_imports_of(path)
    sys.modules[module.__name__] = module
    with running_user_code(Place(str(path))):
        exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    return module
