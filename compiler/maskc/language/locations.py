"""Which line of the user's source is being traced."""

from __future__ import annotations

import ast
import inspect
import linecache
import sys
import textwrap
from functools import lru_cache
from itertools import islice
from pathlib import Path
from types import CodeType, FrameType
from typing import NamedTuple

from maskc.errors import MaskcError, Place

_LONGEST_QUOTE = 60
_LANGUAGE = str(Path(__file__).parent)
_PACKAGE = Path(__file__).parent.parent


class Span(NamedTuple):
    """Lines and columns count from 1."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int

    @property
    def place(self) -> Place:
        return Place(self.file, self.line, self.column)


def shown_name(file: str) -> str:
    """Library files are named the same wherever maskc is installed."""
    path = Path(file)
    return path.relative_to(_PACKAGE.parent).as_posix() if path.is_relative_to(_PACKAGE) else file


def span_at(code: CodeType, offset: int) -> Span:
    return _span_at(code, code.co_filename, offset)


@lru_cache(maxsize=4096)
def _span_at(code: CodeType, file: str, offset: int) -> Span:
    """Equal code in two files compares equal, so the file is part of the key."""
    line, end_line, column, end_column = next(islice(code.co_positions(), max(offset, 0) // 2, None))
    line = line or code.co_firstlineno
    return Span(shown_name(file), line, (column or 0) + 1, end_line or line, (end_column or 0) + 1)


@lru_cache(maxsize=4096)
def text_at(span: Span) -> str:
    """The source text of an expression, if it is short and on one line."""
    file = _PACKAGE.parent / span.file if span.file.startswith(f"{_PACKAGE.name}/gadgets/") else span.file
    line = linecache.getline(str(file), span.line).encode()
    text = line[span.column - 1 : span.end_column - 1].decode(errors="replace")
    return text if span.line == span.end_line and len(text) <= _LONGEST_QUOTE else ""


def _definition(code: CodeType) -> tuple[ast.FunctionDef | None, int]:
    """A function's syntax, as far as its source can be read, and the number of the line before it."""
    try:
        lines, first = inspect.getsourcelines(code)
        tree = ast.parse(textwrap.dedent("".join(lines)))
    except (OSError, SyntaxError):
        return None, 0
    return next((node for node in tree.body if isinstance(node, ast.FunctionDef)), None), first - 1


def argument_spans(code: CodeType) -> dict[str, Span]:
    """Where each argument of a function is declared."""
    function, offset = _definition(code)
    numbers = {argument.arg: offset + argument.lineno for argument in function.args.args} if function else {}
    return {name: Span(shown_name(code.co_filename), line, 1, line, 1) for name, line in numbers.items()}


def return_place(code: CodeType) -> Place | None:
    """The `return` that ends a function, unless it has others."""
    function, offset = _definition(code)
    returns = [node for node in ast.walk(function) if isinstance(node, ast.Return)] if function else []
    return Place(shown_name(code.co_filename), offset + returns[0].lineno) if len(returns) == 1 else None


def is_language(code: CodeType) -> bool:
    return code.co_filename.startswith(_LANGUAGE)


def is_contextlib(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__") == "contextlib"


def users_frame() -> FrameType:
    frame: FrameType = sys._getframe(1)
    while frame.f_back and (is_language(frame.f_code) or is_contextlib(frame)):
        frame = frame.f_back
    return frame


def current_span() -> Span:
    frame = users_frame()
    return span_at(frame.f_code, frame.f_lasti)


def refusal(message: str) -> MaskcError:
    return MaskcError(message, current_span().place)
