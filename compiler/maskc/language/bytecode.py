"""The control flow graph of a Python function, and its `for` and `with` statements.

This reads bytecode, because a function's text may be missing or out of date.
"""

from __future__ import annotations

import dis
import re
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Literal, NamedTuple


class Tag(NamedTuple):
    """Where a value on Python's stack comes from.

    A `statement` is the iterator of a `for` or the manager of a `with`, and is named by its first instruction.
    `saved` is a local that an inlined comprehension has put aside, to use its name for something else.
    """

    kind: Literal["local", "global", "statement", "saved"]
    name: str | int


Stack = tuple[frozenset[Tag], ...]

_NOTHING: frozenset[Tag] = frozenset()
_MANAGER_SLOTS = 2 if sys.version_info >= (3, 14) else 1  # from 3.14 on, a method and its object are apart
_JUMPS = frozenset({*dis.hasjrel, *dis.hasjabs})
_GOTOS = frozenset({"JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT"})
_ENDS = frozenset({"RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE"})
_FILLERS = frozenset({"NOP", "EXTENDED_ARG", "NOT_TAKEN"})
_COLLECTORS = frozenset({"LIST_APPEND", "SET_ADD", "MAP_ADD"})
_NO_RESULT = (
    "POP_",
    "STORE_",
    "DELETE_",
    "JUMP_IF_",
    "END_FOR",
    "END_ASYNC_FOR",
    "IMPORT_STAR",
    "FOR_ITER",
    *_COLLECTORS,
)
_LOCAL_ACCESS = re.compile(r"(LOAD|STORE|DELETE)_(?:FAST|DEREF|CLOSURE|CLASSDEREF|FROM_DICT_OR_DEREF)")


def local_accesses(instruction: dis.Instruction) -> list[tuple[bool, str]]:
    """For each local that it accesses, in order: whether it is read, and its name."""
    verbs = _LOCAL_ACCESS.findall(instruction.opname)
    names = instruction.argval if len(verbs) > 1 else [instruction.argval]
    return [(verb == "LOAD", name) for verb, name in zip(verbs, names, strict=False)]


class Graph:
    """Instructions are named by their position in `instructions`."""

    def __init__(self, code: CodeType) -> None:
        bytecode = dis.Bytecode(code)
        self.code = code
        self.instructions = list(bytecode)
        self._offsets = [instruction.offset for instruction in self.instructions]
        self.handlers: dict[int, int] = {}
        self._handler_depths: dict[int, tuple[int, int]] = {}  # the slots that are kept, and those that are pushed
        for entry in bytecode.exception_entries:  # type: ignore[attr-defined]
            handler = self.at(entry.target)
            self.handlers |= dict.fromkeys(range(self.at(entry.start), self.at(entry.end - 1) + 1), handler)
            self._handler_depths[handler] = entry.depth, 1 + entry.lasti

        self.managers: dict[int, int] = {}  # for each `with`, its test of whether to suppress an exception
        self.stacks: dict[int, Stack] = {}  # before each instruction that can be reached
        self._follow_stacks()

        self.bodies: defaultdict[int, list[int]] = defaultdict(list)
        self.exits: dict[int, int] = {}  # each call of __exit__ without an exception, and its `with`
        self.comprehensions: set[int] = set()  # each `for` that fills a list, a set or a dictionary
        for at, stack in self.stacks.items():
            for statement in _statements(stack):
                self.bodies[statement].append(at)
            if self.name(at) == "CALL":
                for statement in self.managers.keys() & _statements(self._stack_after(at, at + 1)[-1:]):
                    self.exits[at] = statement
            elif self.name(at) in _COLLECTORS:
                after = self._stack_after(at, at + 1)
                self.comprehensions.update(_statements(after[len(after) + 1 - self.instructions[at].argval :]))

    def at(self, offset: int) -> int:
        """The instruction that a frame with this `f_lasti` is running."""
        return max(bisect_right(self._offsets, offset) - 1, 0)

    def name(self, at: int) -> str:
        return self.instructions[at].opname

    def successors(self, at: int) -> list[int]:
        """Without exceptions. The target of a jump is the last."""
        instruction = self.instructions[at]
        following = [] if instruction.opname in _ENDS or instruction.opname in _GOTOS else [at + 1]
        return [*following, self.at(instruction.argval)] if instruction.opcode in _JUMPS else following

    def enclosing(self, at: int) -> list[int]:
        """The `for` and `with` statements around an instruction, from the outside in."""
        return list(_statements(self.stacks[at]))

    def manager_of(self, statement: int) -> frozenset[Tag]:
        """Where the manager of a `with` comes from."""
        return self.stacks[statement][-_MANAGER_SLOTS]

    def yields_in(self, statement: int) -> bool:
        return any(self.name(at) == "YIELD_VALUE" for at in self.bodies[statement])

    def after(self, statement: int) -> int:
        """The instruction after a `with`. It is found on the path that suppresses an exception, which always exists."""
        at = self.successors(self.managers[statement])[-1]
        while statement in self.enclosing(at):
            at = self.successors(at)[-1]
        return at

    def is_jump(self, exit_call: int) -> bool:
        """Whether this exit of a `with` goes anywhere but to what follows the statement.

        CPython duplicates short tails of code, so two places count as one if the same instructions run from both.
        """
        pending, seen = [(exit_call + 2, self.after(self.exits[exit_call]))], set()
        while pending:
            one, other = pair = tuple(map(self._first_effect, pending.pop()))
            if one != other and pair not in seen:
                seen.add(pair)
                if self._effect(one) != self._effect(other):
                    return True
                pending += zip(self.successors(one), self.successors(other), strict=True)
        return False

    def jump_before(self, exit_call: int) -> int:
        """An instruction on the line of the return, break or continue that this exit belongs to."""
        cleanup = {self.instructions[at].positions for at in self.exits}
        earlier = (at for at in range(exit_call, 0, -1) if self.instructions[at].positions not in cleanup)
        return next(earlier, exit_call)

    def follows(self, statement: int, call: int) -> bool:
        """Whether `call` gives the manager of a `with` that is the next statement after the `with` at `statement`."""
        at, depth = self._first_effect(self.after(statement)), len(self.stacks[self.after(statement)])
        while at < call and len(self.successors(at)) == 1 and len(self.stacks[at + 1]) > depth:
            at += 1
        entry = next((entry for entry in sorted(self.managers) if entry > call), call)
        return at == call and all(len(self.stacks[at]) > depth for at in range(call, entry + 1)) and entry != call

    def has_more_managers(self, statement: int) -> bool:
        """Whether this is the `a` of `with a, b:`. Only source positions tell that from two nested statements."""
        inner = min((at for at in self.bodies[statement] if at in self.managers), default=None)
        if inner is None:
            return False
        first, second = (self.instructions[at].positions or dis.Positions() for at in (statement, inner))
        if first.lineno == second.lineno:
            return True
        # From Python 3.13 on the positions are the managers', which are aligned if they are on several lines.
        is_next = all(len(self.stacks[at]) > len(self.stacks[statement + 2]) for at in range(statement + 3, inner))
        return is_next and first.col_offset is not None and first.col_offset == second.col_offset

    def _first_effect(self, at: int) -> int:
        seen = set()
        while (self.name(at) in _FILLERS or self.name(at) in _GOTOS) and at not in seen:
            seen.add(at)
            at = self.successors(at)[-1]
        return at

    def _effect(self, at: int) -> object:
        instruction = self.instructions[at]
        if instruction.opcode in _JUMPS:
            return instruction.opname.replace("_FORWARD", "").replace("_BACKWARD", "")
        return local_accesses(instruction) or (instruction.opname, instruction.arg)

    def _follow_stacks(self) -> None:
        for at in range(len(self.instructions) - 1):
            handler = self.handlers.get(at + 1)
            is_entry = self.name(at) == "BEFORE_WITH" or (
                self.name(at - 1) == "LOAD_SPECIAL" and self.instructions[at - 1].argrepr == "__enter__"
            )
            if is_entry and handler is not None:
                tests = (test for test in range(handler, len(self.instructions)) if len(self.successors(test)) == 2)
                self.managers[at] = next(tests)
        pending: list[tuple[int, Stack]] = [(0, ())]
        while pending:
            at, stack = pending.pop()
            if (known := self.stacks.get(at)) is not None:
                stack = tuple(old | new for old, new in zip(known, stack, strict=True))
                if stack == known:
                    continue
            self.stacks[at] = stack
            if (handler := self.handlers.get(at)) is not None:
                kept, pushed = self._handler_depths[handler]
                pending.append((handler, (*stack, *[_NOTHING] * kept)[:kept] + (_NOTHING,) * pushed))
            pending += [(successor, self._stack_after(at, successor)) for successor in self.successors(at)]

    def _stack_after(self, at: int, successor: int) -> Stack:
        instruction, stack = self.instructions[at], list(self.stacks[at])
        name, argument = instruction.opname, instruction.argval
        effect = dis.stack_effect(instruction.opcode, instruction.arg, jump=successor != at + 1)
        if name == "FOR_ITER":
            stack[-1] |= {Tag("statement", at)}
        if at in self.managers:
            kept = len(stack) + effect - 1 - _MANAGER_SLOTS
            stack[kept:] = [frozenset({Tag("statement", at)}), *[_NOTHING] * _MANAGER_SLOTS]
        elif name == "LOAD_FAST_AND_CLEAR":
            stack.append(frozenset({Tag("saved", argument)}))
        elif name.startswith(("LOAD_FAST", "STORE_FAST", "LOAD_DEREF", "LOAD_CLOSURE")):
            for is_read, local in local_accesses(instruction):
                stack = [*stack, frozenset({Tag("local", local)})] if is_read else stack[:-1]
        elif name == "LOAD_GLOBAL":
            stack += [frozenset({Tag("global", argument)})] * effect
        elif name == "COPY":
            stack.append(stack[-argument])
        elif name == "SWAP":
            stack[-1], stack[-argument] = stack[-argument], stack[-1]
        elif name == "RETURN_GENERATOR":
            stack.append(_NOTHING)  # what the first next() sends
        elif effect >= 0:
            stack += [_NOTHING] * effect
        elif name.startswith(_NO_RESULT):
            del stack[effect:]
        else:
            stack[effect - 1 :] = [_NOTHING.union(*stack[effect - 1 :])]
        return tuple(stack)


def _statements(stack: Stack) -> Iterator[int]:
    return (tag.name for slot in stack for tag in slot if isinstance(tag.name, int))


graph_of = lru_cache(maxsize=1024)(Graph)
