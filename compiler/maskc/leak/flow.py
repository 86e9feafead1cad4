"""The control flow of linked code: where a branch may go, and whether the call then does nothing but fail."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import NamedTuple

from maskc.binary.image import FILL, Image, UnknownInstructionError
from maskc.thumb.micro_ops import LR, PC, SP, Access, Binary, Branch, Compute, Constant, Instruction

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
        self._image = image
        self._fill = image.address_of(FILL)

    def at(self, address: int) -> Instruction | None:
        """None for the random source, which is not traced, and for what maskc does not model."""
        try:
            return None if address == self._fill else self._image.instruction_at(address)
        except UnknownInstructionError:
            return None

    def choices(self, address: int) -> tuple[Edge, ...]:
        """The edges between which the instruction chooses at run time, if any."""
        if (instruction := self.at(address)) is None:
            return ()
        if instruction.branch and instruction.branch.condition:
            return tuple((address, target) for target in instruction.successors)
        return ((address, ANYWHERE),) if instruction.is_indirect_jump and not _returns(instruction) else ()

    def never_ran(self, edge: Edge, ran: Container[int]) -> set[int]:
        """The instructions behind `edge`, as far as they did not run."""
        found, pending = set[int](), [edge[1]]
        while pending:
            address = pending.pop()
            if address in found or address in ran or address in (ANYWHERE, self._fill):
                continue
            found.add(address)
            if instruction := self.at(address):
                pending += instruction.successors
        return found

    def test_of(self, branch: int, before: dict[int, int]) -> tuple[int, Compute] | None:
        """The comparison that decides a branch, and its address. `before` has each instruction's predecessor."""
        instruction = self.at(branch)
        for _ in range(_LOOK_BACK):
            if instruction is None:
                break
            match op := instruction.main:
                case Compute(carry=str()):
                    return instruction.address, op
                case Branch(tested=int(register)):
                    return instruction.address, Compute("compare", first=register)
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
            if instruction.is_indirect_jump and not _returns(instruction):
                return False
            if _returns(instruction) and not state.returns and (0, False) not in state.known:
                return False
            pending += _after(instruction, state)
        return True

    def _tested(self, edge: Edge) -> frozenset[tuple[int, bool]]:
        branch = self._image.instruction_at(edge[0]).branch
        if branch is None or branch.condition not in ("eq", "ne"):
            return frozenset()
        previous = [own for size in (4, 2) if (own := self.at(edge[0] - size)) and own.size == size]
        register = next((own for own in (branch.tested, *map(_compared_with_zero, previous)) if own is not None), None)
        is_zero = (branch.target == Constant(edge[1])) == (branch.condition == "eq")
        return frozenset() if register is None else frozenset({(register, is_zero)})


def _returns(instruction: Instruction) -> bool:
    op = instruction.main
    return op == Branch(LR) or (isinstance(op, Access) and op.base == SP and instruction.is_indirect_jump)


def _compared_with_zero(instruction: Instruction) -> int | None:
    match instruction.main:
        case Compute(results=(), values=(Binary("sub", int(register), Constant(0)),)):
            return register
    return None


def _only_wipes(instruction: Instruction) -> bool:
    """It may move words and step a pointer, but it reads no argument and combines no two values."""
    match op := instruction.main:
        case Access(kind="load"):
            return op.base in (SP, PC)
        case Compute(kind="alu" | "compare", values=(Binary("add" | "sub", int(), Constant()),)):
            return True
        case Compute(kind="alu" | "compare", values=(Binary("and"),)):
            return op.first == op.second
        case Compute(kind="multiply"):
            return op.first == op.second == op.third
    return not isinstance(op, Compute) or op.kind in ("constant", "move")


def _after(instruction: Instruction, state: _State) -> Iterator[_State]:
    before: dict[int | None, bool] = dict(state.known)
    is_zero = {register: value for register, value in state.known if register not in instruction.writes}
    is_equal, targets, returns = state.is_equal, instruction.successors, state.returns
    match op := instruction.main:
        case Compute(results=(result,), values=(Constant(value),)):
            is_zero[result] = value == 0
        case Compute(results=(result,), values=(int(source),)) if source in before:
            is_zero[result] = before[source]
        case Branch(links=True):
            targets, returns = targets[:1], (*returns, targets[1])
        case Branch(condition="eq" | "ne"):
            if (holds := is_equal if op.tested is None else before.get(op.tested)) is not None:
                targets = [targets[holds != (op.condition == "eq")]]
        case _ if _returns(instruction):
            targets, returns = list(returns[-1:]), returns[:-1]
    if isinstance(op, Compute) and op.carry:
        is_equal = before.get(_compared_with_zero(instruction))
    return (_State(target, frozenset(is_zero.items()), is_equal, returns) for target in targets)
