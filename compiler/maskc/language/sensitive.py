"""What Python must never do with a secret, and how that is explained."""

from __future__ import annotations

from typing import Any, NoReturn

from maskc.errors import CheckFailedError, Note, Place
from maskc.language.locations import current_span, text_at, users_frame
from maskc.language.trace import Traced


class Sensitive(Traced):
    """A value that may depend on a secret or a mask: a Secret, a sharing or a word."""

    __slots__ = ()

    def __bool__(self) -> NoReturn:
        raise self.leak(
            "cannot branch on {secret}: timing and power would reveal it",
            "compute both sides, and write select(condition, a, b); use {declassify} only if it may be public",
        )

    def __index__(self) -> NoReturn:
        raise self.leak(
            "cannot use {secret} as a loop bound or an index: timing and power would reveal it",
            "loop to a public bound and select() the iterations that count, or index a table(values); "
            "use {declassify} only if it may be public",
        )

    def __int__(self) -> NoReturn:
        raise self.unmasking()

    def __format__(self, specification: str) -> str:
        if specification:
            raise self.unmasking()
        return repr(self)

    def __eq__(self, other: object) -> Any:
        if isinstance(other, Sensitive) and type(other).__eq__ is not Sensitive.__eq__:
            return NotImplemented
        raise self.leak(
            "cannot compare {secret}: the result would not be masked",
            "compare Secret(x) for a masked result; use {declassify} only if it may be public",
        )

    def __floordiv__(self, other: object) -> NoReturn:
        raise self.leak(
            "cannot divide with {secret}: the time of a division depends on its operands",
            "a Secret has // and % by a constant, which need no division; for a sharing, write Secret(x)",
        )

    __lt__ = __le__ = __gt__ = __ge__ = __eq__
    __truediv__ = __mod__ = __divmod__ = __rfloordiv__ = __rtruediv__ = __rmod__ = __rdivmod__ = __floordiv__
    __hash__ = None  # type: ignore[assignment]

    def unmasking(self) -> CheckFailedError:
        return self.leak(
            "cannot use {secret} as a public value: that would unmask it",
            "keep it masked; write {declassify} only if it may be public",
        )

    def as_bound(self) -> CheckFailedError:
        return self.leak(
            "cannot use {secret} as a loop bound: the time of the loop would reveal it",
            "loop to the largest value that it can have; use {declassify} only if it may be public",
        )

    def as_index(self) -> CheckFailedError:
        return self.leak(
            "cannot use {secret} as an index: the address would reveal it",
            "only a table() or a Table takes a secret index, or else select() among the elements; "
            "use {declassify} only if it may be public",
        )

    def leak(self, message: str, advice: str) -> CheckFailedError:
        """In both texts, {secret} stands for this value, and {declassify} for the way to make it public."""
        name = self._name()
        is_word = self.node.type.startswith("!mask.word")
        fields = {
            "secret": f"secret '{name}'" if name else "a secret",
            "declassify": "declassify() on its sharing" if is_word else f"declassify({name})",
        }
        notes = [*self._provenance(name), (None, advice.format_map(fields))]
        return CheckFailedError(message.format_map(fields), current_span().place, notes)

    def _name(self) -> str:
        """The user's variable for this value, or else the expression that gave it."""
        node = self.node
        for name, value in users_frame().f_locals.items():
            if value is self and name.isidentifier():
                return name
        if node.origin and node.origin.argument and node.span == node.origin.span:
            return node.origin.argument
        return text_at(node.span)

    def _provenance(self, name: str) -> list[Note]:
        if (origin := self.node.origin) is None:
            return []
        subject = f"'{name}'" if name else "it"
        if origin.argument is None:
            text = f"{subject} depends on a mask, drawn here"
        elif origin.argument == name and self.node.span == origin.span:
            text = f"{subject} is declared secret here"
        else:
            text = f"{subject} depends on '{origin.argument}', declared secret here"
        return [(Place(origin.span.file, origin.span.line), text)]
