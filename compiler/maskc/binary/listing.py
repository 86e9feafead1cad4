"""The instructions that a call can reach, as far as the code shows."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from maskc.binary.image import Image, UnknownInstructionError
from maskc.thumb.decode import decode
from maskc.thumb.micro_ops import PC, Access, Branch, Compute, Constant, Instruction

_NOWHERE = 2**32 - 2  # has no instruction
_MOST_CASES = 4096


class Listing:
    """An instruction that is not modelled is left out, so the checker stops there."""

    def __init__(self, image: Image, starts: list[int], not_followed: int | None = None) -> None:
        self._image = image
        self.running: dict[int, Instruction] = {}
        self._targets: dict[int, list[int]] = {}
        # With the rest of its IT block, if an instruction is in one.
        pending: list[tuple[int, tuple[Instruction, ...]]] = [(address, ()) for address in starts]
        contexts: dict[int, set[tuple[int, ...]]] = {}
        calls_anything = False
        while pending:
            address, block = pending.pop()
            is_new = address not in contexts
            contexts.setdefault(address, set()).add(tuple(own.address for own in block))
            if not is_new or address == not_followed:
                continue
            try:
                instruction = block[0] if block else image.instruction_at(address)
                rest = block[1:] or tuple(image.block_of(instruction))
            except UnknownInstructionError:
                continue
            self.running[address] = instruction
            following = address + instruction.size
            pending += [(own, rest if own == following else ()) for own in instruction.successors]
            if instruction.is_indirect_jump and not instruction.is_return:
                self._targets[address] = targets = table_targets(image, instruction)
                if not targets and not calls_anything:
                    targets, calls_anything = sorted(image.functions), True
                pending += [(own, ()) for own in targets]
        # Only data that is taken for code, or a jump into an IT block, gives one address two meanings.
        for address in [address for address, own in contexts.items() if len(own) > 1]:
            self.running.pop(address, None)
        self._reached = contexts.keys() - {not_followed}

    @property
    def shadows(self) -> dict[int, Instruction]:
        """What follows a jump and never runs. The processor decodes it even so."""
        found = {}
        for address in sorted({own.address + own.size for own in self.running.values()} - self._reached):
            with suppress(UnknownInstructionError):
                found[address] = _squashed(self._image, address)
        return found

    def within_function(self, instruction: Instruction) -> list[int]:
        """Its successors, where a call is one step."""
        if instruction.is_call:
            return [instruction.address + instruction.size]
        leaves = [_NOWHERE] * bool(instruction.condition and instruction.is_return)
        return [*self._targets.get(instruction.address, leaves), *instruction.successors]


def _squashed(image: Image, address: int) -> Instruction:
    """It keeps its operands, but stops the checker if a jump ever leads to it.

    In foreign code it may be anything. Bytes that are no instruction read no register.
    """
    stop = Branch(Constant(_NOWHERE))
    own = decode(image.bytes_at(address, 4), address) if image.is_foreign else image.instruction_at(address)
    if own is None:
        return Instruction(address, 2, "", (stop,), is_modelled=False)
    op = own.main
    if isinstance(op, Access) and op.register is None:
        op = replace(op, register=op.base)
    return replace(own, micro_ops=(op, stop) if isinstance(op, Access | Compute) else (stop,))


def table_targets(image: Image, jump: Instruction) -> list[int]:
    """Where a `switch` may lead. Its table follows the jump, and ends where instructions begin again."""
    op, start = jump.main, jump.address + jump.size
    is_relative = isinstance(op, Access) and op.base == PC and op.register != PC
    if not isinstance(op, Access) or op.index is None or not (is_relative or op.amount == 2):
        return []
    start += 0 if is_relative else -start % 4
    end = min([start + _MOST_CASES * op.width, *(own for own in image.code_starts if own > start)])
    targets: dict[int, None] = {}
    position = start
    while position < end and (entry := image.bytes_at(position, op.width)):
        value, position = int.from_bytes(entry, "little"), position + op.width
        target = start + 2 * value if is_relative else value - 1
        if target % 2 or not image.bytes_at(target, 2) or start <= target < position:
            break
        targets[target] = None
        end = min(end, target) if target > start else end
    return list(targets)
