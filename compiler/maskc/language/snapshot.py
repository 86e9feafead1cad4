"""Python's objects as they were at one moment, and whether a program could tell them from what they are now."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from inspect import ismemberdescriptor
from operator import is_
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from maskc.language.introspection import (
    UNBOUND,
    VALUES,
    Contents,
    Global,
    Stateless,
    are_atoms,
    contents_of,
    identity,
    is_atom,
)
from maskc.language.public import Int
from maskc.language.trace import Node, Scope, Traced

_IMMUTABLE = (tuple, frozenset, MethodType)
_INSPECTORS = ("hasattr", "getattr", "vars", "dir", "AttributeError")  # these see an attribute without using its value


class Pair(NamedTuple):
    """What a variable or a part of it held at the snapshot, and what it holds now."""

    name: str
    old: Any
    new: Any


class Scoped(Stateless):
    """An object of the language that is refused after the scope that made it has ended."""

    __slots__ = ("scope",)

    scope: Scope


class Snapshot:
    """All that can be reached from some roots. Whatever else exists is taken not to change."""

    def __init__(self, roots: Iterable[object]) -> None:
        # Each object is kept alive here, so that its id is not reused.
        self._saved: dict[object, tuple[Any, Contents]] = {}
        pending = list(roots)
        while pending:
            value = pending.pop()
            if not is_atom(value) and (key := identity(value)) not in self._saved:
                contents = contents_of(value)
                self._saved[key] = value, contents
                pending += [*contents.fields.values(), *contents.results]
                if not are_atoms(contents.items):
                    pending += contents.items

    def is_intact(self) -> bool:
        """A quick test. If it fails, `difference` tells whether anything that matters has changed."""
        for value, old in self._saved.values():
            if type(value) is not tuple:
                new = contents_of(value)
                if old.label != new.label or old.fields.keys() != new.fields.keys():
                    return False
                if not (_are_same(old.items, new.items) and _are_same(old.fields.values(), new.fields.values())):
                    return False
        return True

    def globals(self) -> list[Pair]:
        return [Pair(value.name, value, value) for value, _ in self._saved.values() if type(value) is Global]

    def difference(
        self, roots: Sequence[Pair], equivalence: Equivalence, rebound_cells: Sequence[Pair] = ()
    ) -> str | None:
        """The name of something that differs, unless the old roots and the new lead to isomorphic graphs.

        A frame does not expose its cell objects, so the snapshot may lack them. `rebound_cells` has their old values.
        """
        forward: dict[object, object] = {}
        backward: dict[object, object] = {}
        seen: dict[tuple[object, object], Pair] = {}
        added: list[str] = []  # attributes that are new
        is_inspected = False
        pending = list(reversed(roots))
        while pending:
            pair: Pair = pending.pop()
            name, old, new = pair.name, pair.old, pair.new
            is_inspected = is_inspected or (type(old) is Global and old.name in _INSPECTORS)
            if old is UNBOUND and "." in name and not isinstance(new, ModuleType):
                added.append(name)
            if (verdict := equivalence.decides(old, new)) is not None:
                if verdict:
                    continue
                return name
            if (keys := (identity(old), identity(new))) in seen:
                continue
            seen[keys] = pair
            # Two names for one list must not become names for two equal lists.
            if not isinstance(old, (*_IMMUTABLE, Traced)) and (
                forward.setdefault(*keys) != keys[1] or backward.setdefault(keys[1], keys[0]) != keys[0]
            ):
                return name
            before, now = self._before(name, old, rebound_cells), contents_of(new)
            if before.label != now.label or len(before.items) != len(now.items):
                return name
            pending += _fields(pair, before, now)
            if not (are_atoms(before.items) and all(map(is_, before.items, now.items))):
                pending += [Pair(name, *items) for items in zip(before.items, now.items, strict=True)]
            pending += [Pair(f"{name}()", result, result) for result in before.results]
        return added[0] if added and is_inspected else None

    def _before(self, name: str, value: Any, rebound_cells: Sequence[Pair]) -> Contents:
        if saved := self._saved.get(identity(value)):
            return saved[1]
        contents = contents_of(value)
        if type(value) is CellType:
            for cell in rebound_cells:
                if cell.name == name and cell.new is contents.items[0]:
                    return Contents(None, (cell.old,))
        return contents


def _fields(owner: Pair, before: Contents, now: Contents) -> Iterator[Pair]:
    for field in {**before.fields, **now.fields}:
        old, new = before.fields.get(field, UNBOUND), now.fields.get(field, UNBOUND)
        if not field.startswith("."):
            yield Pair(field, old, new)
        elif type(owner.old).__module__.startswith("maskc.language."):
            yield Pair(owner.name, old, new)
        elif old is not UNBOUND:
            yield Pair(owner.name + field, old, new)
        elif not isinstance(inherited := getattr(type(owner.old), field[1:], UNBOUND), cached_property):
            yield Pair(owner.name + field, UNBOUND if ismemberdescriptor(inherited) else inherited, new)


def _are_same(olds: Collection[object], news: Collection[object]) -> bool:
    if len(olds) != len(news):
        return False
    return all(map(is_, olds, news)) or all(identity(a) == identity(b) for a, b in zip(olds, news, strict=True))


class Equivalence(NamedTuple):
    """When two values of the running program count as the same.

    A value from a scope that has ended is refused wherever it is used, so all such values of one type are equivalent.
    With `may_end`, such a value may also replace a usable one, or none. That is sound only if every later use is
    traced, and so refused.
    """

    has_ended: Callable[[Scope], bool] = lambda _: False
    may_end: bool = False

    def decides(self, old: Any, new: Any) -> bool | None:
        """Whether the two are the same, or None if that depends on their contents."""
        if old is new:
            return True if is_atom(old) else None
        if old is UNBOUND:
            return isinstance(new, ModuleType) or (self.may_end and self._is_unusable(new))
        if type(old) is not type(new):
            return False
        if isinstance(old, Int):
            return self.decides(old.node, new.node)
        if isinstance(old, Node | Scoped):
            is_alike = not isinstance(old, Node) or old.type == new.type
            return is_alike and self._is_unusable(new) and (self.may_end or self._is_unusable(old))
        if isinstance(old, VALUES):
            return bool(old == new)
        return False if is_atom(old) and not isinstance(old, Traced) else None

    def _is_unusable(self, value: object) -> bool:
        value = value.node if isinstance(value, Traced) else value
        return isinstance(value, Node | Scoped) and self.has_ended(value.scope)


class ReachableState:
    """The state that a function can read or change: its closure, its defaults, its globals and all that they hold."""

    def __init__(self, function: object) -> None:
        self._root = Pair(function.__name__ if isinstance(function, FunctionType) else "function", function, function)
        self._snapshot = Snapshot([function])

    def change(self) -> str | None:
        return None if self._snapshot.is_intact() else self._snapshot.difference([self._root], Equivalence())
