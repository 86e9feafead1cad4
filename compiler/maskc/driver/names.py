"""Users' names as identifiers of C."""

from __future__ import annotations

import re

from maskc.errors import MaskcError

# The keywords of C and C++, and the names that the header and the runtime rely on.
_TAKEN = re.compile(
    r"""alignas|alignof|and|and_eq|asm|auto|bitand|bitor|bool|break|case|catch|char|class|compl|concept|const|consteval
    |constexpr|constinit|continue|decltype|default|delete|do|double|else|enum|explicit|export|extern|false|float|for
    |friend|goto|if|inline|int|long|mutable|namespace|new|noexcept|not|not_eq|nullptr|operator|or|or_eq|private
    |protected|public|register|requires|restrict|return|short|signed|sizeof|static|static_assert|struct|switch|template
    |this|thread_local|throw|true|try|typedef|typeid|typename|typeof|union|unsigned|using|virtual|void|volatile|while
    |xor|xor_eq|NULL|main|status|v\d+|mem(cpy|move|set)|size_t|u?int\d+_t|maskc(_.*)?|_.*|\d.*|""",
    re.VERBOSE,
)


def identifier(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]", "_", name)


def check_entry(name: str, option: str = "--entry") -> str:
    if identifier(name) != name or _TAKEN.fullmatch(name):
        raise MaskcError(f"'{name}' cannot be the name of a C function here; give another with {option}")
    return name


def parameter_names(names: list[str]) -> list[str]:
    """Each name itself where C allows it, and otherwise one made from its position."""
    return [
        name if identifier(name) == name and not _TAKEN.fullmatch(name) else f"maskc_argument_{position}"
        for position, name in enumerate(names)
    ]
