"""The control flow of linked code: where a branch may go, and whether the call then does nothing but fail."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import NamedTuple

from maskc.binary.image import Image, UnknownInstructionError
from maskc.binary.listing import table_targets
from maskc.thumb.micro_ops import PC, SP, Access, Binary, Branch, Compute, Constant, IfThen, Instruction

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
    def __init__(self, image: Image, random_function: int | None) -> None:
        self._image = image
        self._random_function = random_function
        self._polls = set() if image.is_foreign else {hint.address for hint in image.hints if hint.kind == "generator"}

    def at(self, address: int) -> Instruction | None:
        """None for the random source, which is not traced, and for what maskc does not model."""
        try:
            return None if address == self._random_function else self._image.instruction_at(address)
        except UnknownInstructionError:
            return None

    def choices(self, address: int) -> tuple[Edge, ...]:
        """The edges between which the instruction chooses at run time, if any. No input decides a poll."""
        if (instruction := self.at(address)) is None or address in self._polls:
            return ()
        if instruction.branch and instruction.branch.condition:
            return tuple((address, target) for target in instruction.successors)
        if isinstance(op := instruction.main, IfThen) and op.conditions[0]:
            # A path leaves out the instructions whose condition fails.
            first, *_ = block = self._image.block_of(instruction)
            others = (own.address for own in block if own.condition != first.condition)
            return (address, first.address), (address, next(others, block[-1].address + block[-1].size))
        if not instruction.is_indirect_jump or instruction.is_return:
            return ()
        return tuple((address, target) for target in table_targets(self._image, instruction) or [ANYWHERE])

    def is_if_then(self, address: int) -> bool:
        instruction = self.at(address)
        return instruction is not None and isinstance(instruction.main, IfThen)

    def never_ran(self, edge: Edge, ran: Container[int]) -> set[int]:
        """The instructions behind `edge`, as far as they did not run."""
        found, pending = set[int](), [edge[1]]
        while pending:
            address = pending.pop()
            if address in found or address in ran or address in (ANYWHERE, self._random_function):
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
        if edge[1] == ANYWHERE or self._image.is_foreign:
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
            if self.is_if_then(state.address) or (instruction.is_indirect_jump and not instruction.is_return):
                return False
            if instruction.is_return and not state.returns and (0, False) not in state.known:
                return False
            pending += _after(instruction, state)
        return True

    def wrapper(self, entry: int, ran: Container[int], on_secrets: Container[int]) -> set[int]:
        """The instructions of a function, if it leaves all work on secrets to the calls that have run."""
        found, pending = set[int](), [entry]
        while pending:
            if (address := pending.pop()) in found:
                continue
            found.add(address)
            own = self.at(address)
            if own is None or address in on_secrets or (own.is_indirect_jump and not own.is_return):
                return set()
            is_call = own.is_call
            reads_memory = isinstance(op := own.main, Access) and op.kind == "load" and op.base not in (SP, PC)
            if address not in ran and (is_call or reads_memory):
                return set()
            pending += [address + own.size] if is_call else own.successors
        return found

    def _tested(self, edge: Edge) -> frozenset[tuple[int, bool]]:
        branch = self._image.instruction_at(edge[0]).branch
        if branch is None or branch.condition not in ("eq", "ne"):
            return frozenset()
        previous = [own for size in (4, 2) if (own := self.at(edge[0] - size)) and own.size == size]
        register = next((own for own in (branch.tested, *map(_compared_with_zero, previous)) if own is not None), None)
        is_zero = (branch.target == Constant(edge[1])) == (branch.condition == "eq")
        return frozenset() if register is None else frozenset({(register, is_zero)})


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
        case Branch(Constant(), links=True):
            targets, returns = targets[:1], (*returns, targets[1])
        case Branch(condition="eq" | "ne"):
            if (holds := is_equal if op.tested is None else before.get(op.tested)) is not None:
                targets = [targets[holds != (op.condition == "eq")]]
        case _ if instruction.is_return:
            targets, returns = list(returns[-1:]), returns[:-1]
    if isinstance(op, Compute) and op.carry:
        is_equal = before.get(_compared_with_zero(instruction))
    return (_State(target, frozenset(is_zero.items()), is_equal, returns) for target in targets)
