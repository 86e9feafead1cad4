"""Which names a piece of Python uses, and which it may still read."""

from __future__ import annotations

import dis
import inspect
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from maskc.language.bytecode import Graph, Tag, local_accesses

_GLOBAL_ACCESSES = frozenset({"LOAD_GLOBAL", "STORE_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"})
_REFLECTION = frozenset({"eval", "exec", "globals", "locals", "vars"})


class Names(NamedTuple):
    locals: frozenset[str]
    globals: frozenset[str]
    modules: frozenset[str]  # those that it imports
    private: frozenset[str] = frozenset()  # of a statement: the cells that no closure from outside it can see

    @property
    def are_unknown(self) -> bool:
        """Whether the code can reach variables without naming them."""
        return not _REFLECTION.isdisjoint(self.globals)


def _names(instructions: Iterable[dis.Instruction]) -> Names:
    locals_: set[str] = set()
    globals_: set[str] = set()
    modules: set[str] = set()
    for instruction in instructions:
        locals_.update(name for _, name in local_accesses(instruction))
        if instruction.opname in _GLOBAL_ACCESSES:
            globals_.add(instruction.argval)
        elif instruction.opname == "IMPORT_NAME":
            modules.add(instruction.argval)
        elif isinstance(instruction.argval, CodeType):
            inner = names_in(instruction.argval)
            globals_ |= inner.globals
            modules |= inner.modules
    return Names(frozenset(locals_), frozenset(globals_), frozenset(modules))


@lru_cache(maxsize=4096)
def names_in(code: CodeType) -> Names:
    """The names that a function uses, with the globals of the functions that it defines."""
    return _names(dis.get_instructions(code))


@lru_cache(maxsize=4096)
def names_in_statement(graph: Graph, statement: int) -> Names:
    """The names in the body of a `for` or a `with`, and in what the `for` iterates over."""
    body = _names(graph.instructions[at] for at in graph.bodies[statement])
    tags = () if statement in graph.managers else graph.stacks[statement][-1]
    outside = (graph.instructions[at] for at in graph.stacks.keys() - graph.bodies[statement])
    captured = {
        name
        for instruction in outside
        if "DEREF" not in instruction.opname
        for is_read, name in local_accesses(instruction)
        if is_read
    }
    private = frozenset(graph.code.co_cellvars) - captured
    return Names(body.locals | _tagged(tags, "local"), body.globals | _tagged(tags, "global"), body.modules, private)


def loaded_locals(graph: Graph, at: int) -> frozenset[str]:
    """The locals whose values are on the stack, for the rest of an expression or the next iteration of a `for`."""
    return _tagged((tag for slot in graph.stacks[at] for tag in slot), "local")


def _tagged(tags: Iterable[Tag], kind: str) -> frozenset[str]:
    return frozenset(str(tag.name) for tag in tags if tag.kind == kind)


def live_locals(graph: Graph, at: int, unconditional: frozenset[str]) -> frozenset[str] | None:
    """The locals that may be read, from an instruction on, before they are assigned. None stands for all.

    The body of a `with` may be skipped, as that of a `when` is, unless one of the `unconditional` globals manages it.
    """
    code = graph.code
    if not code.co_flags & inspect.CO_OPTIMIZED or names_in(code).are_unknown:
        return None
    # These outlive the call. A constructor's caller gets `self`, and super() reads it without naming it.
    is_self_used = code.co_name == "__init__" or "__class__" in code.co_freevars
    return _solve(graph, unconditional)[at].union(code.co_freevars, code.co_varnames[:is_self_used])


@lru_cache(maxsize=1024)
def _solve(graph: Graph, unconditional: frozenset[str]) -> dict[int, frozenset[str]]:
    successors = {at: graph.successors(at) for at in graph.stacks}
    for statement, test in graph.managers.items():
        if statement in graph.stacks:
            # Assume that no exception is suppressed. Otherwise any assignment in a `with` could be skipped.
            successors[test] = successors[test][:1]
            if unconditional.isdisjoint(_tagged(graph.manager_of(statement), "global")):
                successors[statement].append(graph.after(statement))
    predecessors = defaultdict(list)
    for at, following in successors.items():
        for successor in (*following, graph.handlers.get(at)):
            predecessors[successor].append(at)

    live: dict[int, frozenset[str]] = dict.fromkeys(graph.stacks, frozenset())
    pending = sorted(graph.stacks)
    while pending:
        at = pending.pop()
        names = frozenset[str]().union(*(live[successor] for successor in successors[at]))
        if graph.name(at) != "LOAD_FAST_AND_CLEAR":
            shadowed = _tagged((tag for slot in graph.stacks[at] for tag in slot), "saved")
            for is_read, name in reversed(local_accesses(graph.instructions[at])):
                if name not in shadowed:
                    names = names | {name} if is_read else names - {name}
        if at in graph.handlers:
            names |= live[graph.handlers[at]]
        if names != live[at]:
            live[at] = names
            pending += predecessors[at]
    return live
