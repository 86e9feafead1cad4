"""Running the user's Python, so that its faults become one message at the user's line."""

from __future__ import annotations

import linecache
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType

from maskc.driver.files import read_bytes
from maskc.errors import MaskcError, ParameterError, Place
from maskc.language.places import shown_name, span_at, text_at

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


@contextmanager
def running_user_code(fallback: Place | None = None) -> Iterator[None]:
    """What the code prints goes to standard error, since standard output may be JSON."""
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
    except (Exception, SystemExit) as error:
        raise MaskcError(f"{type(error).__name__}: {error}", _users_place(error) or fallback) from error


def _users_place(error: BaseException) -> Place | None:
    place, entry = None, error.__traceback__
    while entry:
        file = entry.tb_frame.f_code.co_filename
        if shown_name(file) == file and not file.startswith((_STANDARD_LIBRARY, "<")):
            place = span_at(entry.tb_frame.f_code, entry.tb_lasti).place
        entry = entry.tb_next
    return place


def load_module(path: Path) -> ModuleType:
    """Runs the file, which may import its neighbours."""
    source = read_bytes(path)
    linecache.checkcache(str(path))
    text_at.cache_clear()
    module = ModuleType(f"maskc_source_{len(sys.modules)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if (folder := str(path.parent.resolve())) not in sys.path:
        sys.path.append(folder)
    with running_user_code(Place(str(path))):
        exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    return module
