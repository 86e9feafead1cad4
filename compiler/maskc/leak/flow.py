"""The control flow of linked code: where a branch may go, and whether the call then does nothing but fail."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import NamedTuple

from maskc.binary.image import Image
from maskc.leak.engine import FILL
from maskc.thumb.decode import LR, PC, SP, Decoder, Instruction, UnknownInstructionError

Edge = tuple[int, int]  # an instruction's address, and that of the next one to run
ANYWHERE = -1  # the target of an indirect jump

_MAX_STATES = 5000
_MAX_DEPTH = 8
_LOOK_BACK = 64  # instructions between a comparison and its branch


class _State(NamedTuple):
    address: int
    known: frozenset[tuple[int, bool]]  # registers, and whether each is zero
    is_equal: bool | None  # the flag Z
    returns: tuple[int, ...]


class Flow:
    def __init__(self, image: Image) -> None:
        self.decoder = Decoder(image)
        self._fill = image.address_of(FILL)

    def at(self, address: int) -> Instruction | None:
        """None for the random source, which is not traced, and for what maskc does not model."""
        try:
            return None if address == self._fill else self.decoder.at(address)
        except UnknownInstructionError:
            return None

    def choices(self, address: int) -> tuple[Edge, ...]:
        """The edges between which the instruction chooses at run time, if any."""
        if (instruction := self.at(address)) is None:
            return ()
        if _is_conditional(instruction):
            return tuple((address, target) for target in _successors(instruction))
        return ((address, ANYWHERE),) if _jumps(instruction) and not _returns(instruction) else ()

    def never_ran(self, edge: Edge, ran: Container[int]) -> set[int]:
        """The instructions behind `edge`, as far as they did not run."""
        found, pending = set[int](), [edge[1]]
        while pending:
            address = pending.pop()
            if address in found or address in ran or address in (ANYWHERE, self._fill):
                continue
            found.add(address)
            if instruction := self.at(address):
                pending += _successors(instruction)
        return found

    def test_of(self, branch: int, before: dict[int, int]) -> Instruction | None:
        """What sets the flags for a branch, or the branch if it tests a register. `before` has predecessors."""
        instruction = self.at(branch)
        for _ in range(_LOOK_BACK):
            if instruction is None or instruction.sets_flags or instruction.operation in ("cbz", "cbnz"):
                return instruction
            instruction = self.at(before[instruction.address]) if instruction.address in before else None
        return None

    def only_fails(self, edge: Edge, ran: Container[int]) -> bool:
        """Whether the function is sure to return a status other than 0, and new code on the way only wipes.

        It follows which registers are zero, starting with the status that the branch has just tested.
        """
        if edge[1] == ANYWHERE:
            return False
        pending, seen = [_State(edge[1], self._tested(edge), None, ())], set[_State]()
        while pending:
            if (state := pending.pop()) in seen:
                continue
            seen.add(state)
            instruction = self.at(state.address)
            if instruction is None or len(seen) > _MAX_STATES or len(state.returns) > _MAX_DEPTH:
                return False
            if state.address not in ran and not _only_wipes(instruction):
                return False
            if _jumps(instruction) and not _returns(instruction):
                return False
            if _returns(instruction) and not state.returns and (0, False) not in state.known:
                return False
            pending += _after(instruction, state)
        return True

    def _tested(self, edge: Edge) -> frozenset[tuple[int, bool]]:
        branch = self.decoder.at(edge[0])
        is_taken = edge[1] == branch.immediate
        if branch.first is not None:
            return frozenset({(branch.first, is_taken == (branch.operation == "cbz"))})
        for size in (4, 2):
            test = self.at(branch.address - size)
            if test and test.size == size and _tests_zero(test) and branch.condition in ("eq", "ne"):
                assert test.first is not None
                return frozenset({(test.first, is_taken == (branch.condition == "eq"))})
        return frozenset()


def _is_conditional(instruction: Instruction) -> bool:
    return instruction.condition is not None or instruction.operation in ("cbz", "cbnz")


def _jumps(instruction: Instruction) -> bool:
    """To an address in a register or in memory."""
    return instruction.operation == "bx" or (
        instruction.kind == "load" and PC in (*instruction.results, *instruction.register_list)
    )


def _returns(instruction: Instruction) -> bool:
    return _jumps(instruction) and (instruction.first == LR or instruction.base == SP)


def _tests_zero(instruction: Instruction) -> bool:
    return instruction.operation == "cmp" and instruction.immediate == 0


def _successors(instruction: Instruction) -> list[int]:
    following = instruction.address + instruction.size
    if _jumps(instruction):
        return []
    if instruction.kind is not None or instruction.immediate is None:
        return [following]
    return [instruction.immediate] + [following] * (instruction.operation == "bl" or _is_conditional(instruction))


def _only_wipes(instruction: Instruction) -> bool:
    """It may move words and step a pointer, but it reads no argument and combines no two values."""
    if instruction.kind == "load":
        return instruction.base in (SP, PC)
    if instruction.kind in ("alu", "compare"):
        is_clear = instruction.operation == "and" and instruction.first == instruction.second
        return is_clear or (instruction.second is None and instruction.operation in ("add", "sub", "cmp"))
    if instruction.kind == "multiply":
        return instruction.first == instruction.second == instruction.third
    return instruction.kind in (None, "constant", "move", "store")


def _after(instruction: Instruction, state: _State) -> Iterator[_State]:
    is_zero, is_equal = dict(state.known), state.is_equal
    first = None if instruction.first is None else is_zero.get(instruction.first)
    second = None if instruction.second is None or instruction.shift else is_zero.get(instruction.second)
    if instruction.sets_flags:
        is_equal = first if _tests_zero(instruction) else None
    popped = instruction.register_list if instruction.kind == "load" else ()
    for register in (*instruction.results, *popped, *[instruction.base] * (instruction.writeback is not None)):
        is_zero.pop(-1 if register is None else register, None)
    if instruction.kind == "constant" and instruction.first is None:
        is_zero[instruction.results[0]] = instruction.immediate == (2**32 - 1 if instruction.operation == "mvn" else 0)
    elif instruction.operation == "mov" and second is not None:
        is_zero[instruction.results[0]] = second

    targets, returns = _successors(instruction), state.returns
    if instruction.operation == "bl":
        targets, returns = targets[:1], (*returns, targets[1])
    elif _returns(instruction):
        targets, returns = list(returns[-1:]), returns[:-1]
    elif instruction.condition in ("eq", "ne") and is_equal is not None:
        targets = [targets[is_equal != (instruction.condition == "eq")]]
    elif instruction.operation in ("cbz", "cbnz") and first is not None:
        targets = [targets[first != (instruction.operation == "cbz")]]
    return (_State(target, frozenset(is_zero.items()), is_equal, returns) for target in targets)
