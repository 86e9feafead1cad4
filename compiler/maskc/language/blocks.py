"""The Python statements that make up the body of a branch or a loop, and how they may be entered and left.

The body is usually that of one `with` or `for`. If a generator yields inside it, it also takes in the body of the
statement that runs the generator, and so on up the stack.
"""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from itertools import dropwhile
from types import FrameType, GeneratorType

from maskc.errors import MaskcError, Place
from maskc.language.bytecode import Graph, graph_of
from maskc.language.frames import FrameState
from maskc.language.liveness import Names, names_in, names_in_statement
from maskc.language.locations import is_contextlib, is_language, span_at
from maskc.language.snapshot import Equivalence
from maskc.language.trace import Scope, Trace


class Block:
    def __init__(self, trace: Trace, kind: str, producer: FrameType | None, *, is_unwrapped: bool = False) -> None:
        """`producer` is the generator whose next item starts the block, if it is not started by an `__enter__`."""
        self._kind = kind
        self._outer = set(trace.scopes)
        self._plain_fors = trace.scopes[0].plain_fors
        self._entries = {frame: _position(frame) for frame in _running()}
        self._used: dict[FrameType, Names] = {}
        owner = next(iter(self._entries))
        for frame, (graph, at) in self._entries.items():
            if is_contextlib(frame) and (not producer or (kind == "branch" and frame.f_code.co_name == "__enter__")):
                producer = None
                continue
            if producer:
                self._require_plain_iteration(frame, producer, is_unwrapped=is_unwrapped)
                is_unwrapped = False
            if at in graph.bodies:
                owner, self._used[frame] = frame, names_in_statement(graph, at)
                if not graph.yields_in(at):
                    break
                producer = frame
            else:
                # `yield from`, or a call that enters the block and leaves it open, as that of an ExitStack does.
                self._used[frame] = names_in(frame.f_code)
                withs = (statement for statement in graph.enclosing(at) if statement in graph.managers)
                producer = frame if producer or any(map(graph.yields_in, withs)) else None
        self.place = self._users_place(owner)

    @classmethod
    def of_with(cls, trace: Trace) -> Block:
        return cls(trace, "branch", None)

    @classmethod
    def of_for(cls, trace: Trace, iterator: FrameType, *, is_unwrapped: bool) -> Block:
        return cls(trace, "loop", iterator, is_unwrapped=is_unwrapped)

    def state(self) -> FrameState:
        return FrameState([frame for frame in self._entries if not is_contextlib(frame)], self._used)

    def change_for_next_iteration(self, before: FrameState) -> str | None:
        """The name of something that has changed since `before`, and may be read by the block or after it."""
        return before.change({frame: _position(frame)[1] for frame in _running()}, Equivalence(self._has_ended))

    def change_for_what_follows(self, before: FrameState) -> str | None:
        """The name of something that has changed since `before`, and may be read after the block."""
        running = {frame: _position(frame)[1] for frame in _running()}
        first, (graph, at) = next(iter(self._entries.items()))
        if graph.name(at) == "FOR_ITER":
            running[first] = graph.successors(at)[-1]
        return before.change(running, Equivalence(self._has_ended, may_end=True))

    def refusal(self, message: str) -> MaskcError:
        return MaskcError(message, self.place)

    def require_no_jump(self) -> None:
        """At the end of the block: the program must go on where it would if the block had been skipped."""
        for frame in _running():
            graph, at = position = _position(frame)
            if self._entries.get(frame) == position:
                continue
            if at in graph.exits and graph.is_jump(at):
                jump = span_at(frame.f_code, graph.instructions[graph.jump_before(at)].offset).place
                raise MaskcError(
                    f"return, break and continue cannot leave the {self._kind} at line {self.place.line}: "
                    "Python would jump whatever the condition; put what is to be skipped under 'with otherwise():', "
                    "and keep a result in a Variable",
                    self._users_place(frame) if is_contextlib(frame) else jump,
                )
            if at not in graph.exits and frame in self._entries:
                keyword = "for" if self._kind == "loop" else "with"
                raise self.refusal(f"this {self._kind} must begin and end in one '{keyword}' statement")

    def is_followed_by(self, frame: FrameType) -> bool:
        """Whether the block is a `with` in this frame, and the frame is now entering the `with` straight after it."""
        first, (graph, at) = next(iter(self._entries.items()))
        if frame is not first or at not in graph.managers:
            return False
        return graph.follows(at, _position(frame)[1])

    def has_more_managers(self) -> bool:
        graph, at = next(iter(self._entries.values()))
        return graph.has_more_managers(at)

    def _has_ended(self, scope: Scope) -> bool:
        return scope not in self._outer

    def _users_place(self, frame: FrameType) -> Place:
        """Where the frame is, or where the user's code called it if it is the library's."""
        callers = dropwhile(lambda inner: inner is not frame, _running())
        shown = next((caller for caller in callers if not _is_library(caller) and not is_contextlib(caller)), frame)
        return span_at(shown.f_code, shown.f_lasti).place

    def _require_plain_iteration(self, consumer: FrameType, producer: FrameType, *, is_unwrapped: bool) -> None:
        """Only a `for` may consume a loop. Anything else would see one item for each tracing, not each iteration."""
        graph, at = self._entries[consumer]
        if graph.name(at) in ("FOR_ITER", "SEND") and at not in graph.comprehensions:
            site = graph, at, producer.f_code
            if is_unwrapped or site in self._plain_fors or (_is_library(consumer) and _is_library(producer)):
                return
            if not _is_wrapped(producer):
                self._plain_fors.add(site)
                return
        subject = "a loop()" if is_language(producer.f_code) else f"a generator that yields inside a {self._kind}"
        raise MaskcError(
            f"{subject} has its items only when the gadget runs, so only a plain 'for' statement can take them, "
            "not zip(), enumerate(), list(), next() or a comprehension; "
            "index an array or a table() with the counter, keep results in an array or a Variable, or use range()",
            self._users_place(consumer),
        )


def is_for_statement(frame: FrameType) -> bool:
    """Whether the iterator that this frame is asking for goes straight to a `for` or a `yield from`."""
    graph, at = _position(frame)
    return graph.name(at) in ("GET_ITER", "GET_YIELD_FROM_ITER")


def _position(frame: FrameType) -> tuple[Graph, int]:
    graph = graph_of(frame.f_code)
    at = graph.at(frame.f_lasti)
    return graph, at + (graph.name(at) == "PRECALL")  # Python 3.11 makes a call in either of two instructions


def _running() -> Iterator[FrameType]:
    """The frames of the gadget that is being traced, from the innermost out, without the language's own."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_globals.get("__name__") != "maskc.language.gadget":
        caller = frame.f_back
        if not is_language(frame.f_code) and not (is_contextlib(frame) and caller and is_language(caller.f_code)):
            yield frame
        frame = caller


def _is_library(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith("maskc.")


def _is_wrapped(frame: FrameType) -> bool:
    """Whether an iterator such as zip() holds the generator of this frame.

    That leaves no frame, and Python does not show the iterator of a `for`, so this has to search the heap.
    """
    generators = [holder for holder in gc.get_referrers(frame) if isinstance(holder, GeneratorType)]
    holders = gc.get_referrers(*generators)
    if tuples := [holder for holder in holders if type(holder) is tuple and all(map(_is_iterator, holder))]:
        holders += [holder for holder in gc.get_referrers(*tuples) if type(holder) is not type(iter(()))]
    return any(_is_iterator(holder) and not isinstance(holder, GeneratorType) for holder in holders)


def _is_iterator(value: object) -> bool:
    return hasattr(type(value), "__next__")
