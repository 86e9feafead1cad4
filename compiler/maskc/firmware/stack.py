"""The stack that compiled C needs, from GCC's own account of each frame and each call."""

from __future__ import annotations

import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

FLAG = "-fcallgraph-info=su"  # writes NAME.ci for NAME.c
UNKNOWN_BYTES = 32 * 1024  # a guess, as for edited C that recurses, calls through a pointer or grows its frame

_FRAME = re.compile(r'(?m)^node: \{ title: "([^"]*)" label: ".*\\n(\d+) bytes \(([a-z,]+)\)')
_CALL = re.compile(r'(?m)^edge: \{ sourcename: "([^"]*)" targetname: "([^"]*)"')


def deepest_bytes(call_graph: str) -> int:
    """Of the deepest chain of calls, without the functions of other files, such as maskc_rng_fill."""
    frames = _FRAME.findall(call_graph)
    own = defaultdict(int, {name: int(size) for name, size, _ in frames})
    callees: dict[str, set[str]] = {name: set() for name in own}
    for caller, callee in _CALL.findall(call_graph):
        callees.setdefault(caller, set()).add(callee)
    guess = sum(own.values()) + UNKNOWN_BYTES
    if not frames or "__indirect_call" in call_graph or any(kind == "dynamic" for _, _, kind in frames):
        return guess
    depths: dict[str, int] = {}
    try:
        for name in TopologicalSorter(callees).static_order():
            depths[name] = own[name] + max((depths[callee] for callee in callees.get(name, ())), default=0)
    except CycleError:
        return guess
    return max(depths.values())
