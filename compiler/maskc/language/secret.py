"""What Python must never do with a secret."""

from __future__ import annotations

from typing import NoReturn

from maskc.language.places import refusal
from maskc.language.trace import Traced


class Secret(Traced):
    def __bool__(self) -> NoReturn:
        raise refusal("cannot branch on a secret: timing and power would reveal it")

    def __index__(self) -> NoReturn:
        raise refusal("a secret cannot be a loop bound or an index: timing and power would reveal it")

    def __eq__(self, other: object) -> NoReturn:
        raise refusal("cannot compare secrets: the result would not be masked")

    def __floordiv__(self, other: object) -> NoReturn:
        raise refusal("cannot divide a secret: the time of a division depends on its operands")

    __lt__ = __le__ = __gt__ = __ge__ = __eq__
    __truediv__ = __mod__ = __rfloordiv__ = __rtruediv__ = __rmod__ = __floordiv__
    __hash__ = None  # type: ignore[assignment]
