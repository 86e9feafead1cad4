"""Users' names as identifiers of C."""

from __future__ import annotations

import re

from maskc.errors import MaskcError, cited

# The keywords of C and C++, and the names that the header and the runtime rely on.
_TAKEN = re.compile(
    r"""alignas|alignof|and|and_eq|asm|auto|bitand|bitor|bool|break|case|catch|char|class|compl|concept|const|consteval
    |constexpr|constinit|continue|decltype|default|delete|do|double|else|enum|explicit|export|extern|false|float|for
    |friend|goto|if|inline|int|long|mutable|namespace|new|noexcept|not|not_eq|nullptr|operator|or|or_eq|private
    |protected|public|register|requires|restrict|return|short|signed|sizeof|static|static_assert|struct|switch|template
    |this|thread_local|throw|true|try|typedef|typeid|typename|typeof|union|unsigned|using|virtual|void|volatile|while
    |xor|xor_eq|NULL|main|status|v\d+|mem(cpy|move|set)|maskc(_.*)?|MASKC_.*|_.*|\d.*|co_(await|return|yield)
    |(const|dynamic|reinterpret|static)_cast|offsetof|(size|ptrdiff|wchar|max_align|char\d+)_t
    |u?int(_least|_fast)?(\d+|ptr|max)_t|(U?INT(_LEAST|_FAST)?(\d+|PTR|MAX)|SIZE|PTRDIFF|WCHAR|WINT)_(MIN|MAX|C)|""",
    re.VERBOSE,
)
# An entry's header would stand in for these.
_HEADERS = ("stddef", "stdint")
_OWN_MACRO = re.compile(r"[A-Z0-9_]+_(SHARES|INSECURE|STACK_BYTES|\w+_(COUNT|STRIDE))")
_LONGEST_ENTRY = 250  # libENTRY.a is a file's name


def identifier(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]", "_", name)


def _is_free(name: str) -> bool:
    return identifier(name) == name and not _TAKEN.fullmatch(name)


def check_entry(name: str, option: str = "--entry") -> str:
    if not _is_free(name) or name in _HEADERS or len(name) > _LONGEST_ENTRY:
        raise MaskcError(f"{cited(name)} cannot be the name of a C function here; give another with {option}")
    return name


def parameter_names(names: list[str]) -> list[str]:
    """Each name itself where C allows it, and otherwise one made from its position."""
    return [
        name if _is_free(name) and not _OWN_MACRO.fullmatch(name) else f"maskc_argument_{position}"
        for position, name in enumerate(names)
    ]
