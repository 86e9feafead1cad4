"""Which functions the entries of a library can share, and so must not inline."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence

from maskc.build.names import identifier
from maskc.language.gadget import Module


def shared_subroutines(modules: Sequence[Module]) -> list[list[str]]:
    """For each module, the names that mask-wrap-entry takes.

    A function stays if several entries reach it, unless they all do so through one subroutine. This only decides
    what is inlined: mask-link compares the code itself.
    """
    entries: dict[Hashable, set[int]] = defaultdict(set)
    callers: dict[Hashable, set[Hashable]] = defaultdict(set)
    for number, module in enumerate(modules):
        for call in module.calls:
            entries[call.callee].add(number)
            callers[call.callee].add(call.caller or number)
    shared = {callee for callee in entries if len(entries[callee]) > 1 and len(callers[callee]) > 1}
    # The pass replaces each byte that is not a letter or a digit.
    return [
        sorted({identifier(call.symbol.encode().decode("latin-1")) for call in module.calls if call.callee in shared})
        for module in modules
    ]
