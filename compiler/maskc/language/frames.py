"""The state of the Python functions that are running, and what a block of theirs changes in it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from inspect import CO_OPTIMIZED
from types import FrameType
from typing import Any

from maskc.language.bytecode import graph_of
from maskc.language.introspection import UNBOUND, globals_of
from maskc.language.liveness import Names, live_locals, loaded_locals, names_in
from maskc.language.snapshot import Equivalence, Pair, Snapshot

_UNCONDITIONAL = ("domain", "transform")


class FrameState:
    """Saves only what the block can reach, so that its cost does not grow with the rest of the program."""

    def __init__(self, frames: Sequence[FrameType], used: Mapping[FrameType, Names]) -> None:
        """`used` has the frames that run a part of the block, with the names that they use there."""
        self._frames = frames
        self._private = {frame: names.private for frame, names in used.items()}
        self._locals = {frame: dict(frame.f_locals) for frame in frames if frame in used or _cells(frame)}
        roots: list[object] = []
        for frame, names in used.items():
            values = self._locals[frame]
            is_known = frame.f_code.co_flags & CO_OPTIMIZED and not names.are_unknown
            roots += [values.get(name) for name in names.locals] if is_known else values.values()
            roots += globals_of(names, frame.f_globals)
        self._snapshot = Snapshot(roots)

    def change(self, running: Mapping[FrameType, int], equivalence: Equivalence) -> str | None:
        """The name of something that has changed, and that a frame may read if it runs on from this instruction."""
        frames = [frame for frame in self._frames if frame in running]
        now = {frame: dict(frame.f_locals) for frame in frames if frame in self._locals}
        cells, is_rebound = [], False
        for frame, values in now.items():
            for pair in _pairs(self._locals[frame], values):
                if pair.old is not pair.new and not equivalence.decides(pair.old, pair.new):
                    if pair.name in _cells(frame) and pair.name not in self._private.get(frame, ()):
                        cells.append(pair)
                    is_rebound = is_rebound or (live := _live(frame, running[frame])) is None or pair.name in live
        # Most blocks only assign temporaries, and then nothing else needs to be looked at.
        if not is_rebound and self._snapshot.is_intact() and not self._snapshot.difference(cells, equivalence):
            return None
        roots = [pair for frame in frames for pair in self._readable(frame, running[frame])]
        return self._snapshot.difference([*roots, *self._snapshot.globals()], equivalence, cells)

    def _readable(self, frame: FrameType, at: int) -> Iterator[Pair]:
        values, live, loaded = dict(frame.f_locals), _live(frame, at), loaded_locals(graph_of(frame.f_code), at)
        for pair in _pairs(self._locals.get(frame, values), values):
            if live is None or pair.name in live or (pair.name in loaded and pair.name in _cells(frame)):
                yield pair
            elif pair.name in loaded:
                yield Pair(pair.name, pair.old, pair.old)
        for variable in globals_of(names_in(frame.f_code), frame.f_globals):
            yield Pair(variable.name, variable, variable)


def _pairs(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Pair]:
    return (Pair(name, old.get(name, UNBOUND), new.get(name, UNBOUND)) for name in {**old, **new})


def _cells(frame: FrameType) -> tuple[str, ...]:
    """The locals that other functions can see."""
    return frame.f_code.co_cellvars + frame.f_code.co_freevars


def _live(frame: FrameType, at: int) -> frozenset[str] | None:
    unconditional = frozenset(
        name
        for name in _UNCONDITIONAL
        if str(getattr(frame.f_globals.get(name), "__module__", "")).startswith("maskc.language.")
    )
    return live_locals(graph_of(frame.f_code), at, unconditional)
