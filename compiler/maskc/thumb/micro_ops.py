"""What an instruction does, as micro-operations. The checker, the simulator and the timing know only these.

A register is its number. A *port* is a role in which a leakage model sees an operand, such as `first` or `base`.
verifier/checker/Program.h reads these classes as JSON.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

SP, LR, PC = 13, 14, 15
# These are no registers of the core: the flag C as 0 or 1, the flags GE as a byte of ones each, and a value that
# passes from one micro-operation to the next.
CARRY, GE, TEMPORARY = 16, 17, 18
# Each is followed by its opposite.
CONDITIONS = ("eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le")

Opcode = Literal["and", "or", "xor", "add", "sub", "mul", "mulhi", "shl", "shr", "sar", "rotl"]
# What is written besides N and Z: nothing; C and V of a sum; C as the last bit that is shifted out; or perhaps C,
# after a shift by a register, which may be 0, or with a constant, which may be a rotated one.
Carry = Literal["kept", "sum", "shift", "maybe"]


@dataclass(frozen=True)
class Constant:
    value: int


@dataclass(frozen=True)
class Binary:
    opcode: Opcode
    lhs: Expression
    rhs: Expression


Expression = int | Constant | Binary


def registers_in(value: Expression | None) -> set[int]:
    if isinstance(value, Binary):
        return registers_in(value.lhs) | registers_in(value.rhs)
    return {value} if isinstance(value, int) else set()


@dataclass(frozen=True)
class Compute:
    """Writes `values` to the registers `results`. A comparison has a value and no result."""

    kind: str | None  # as in a model's file; None if only the write shows, as when a base is written back
    results: tuple[int, ...] = ()
    values: tuple[Expression, ...] = ()  # none if they are just some function of the ports
    first: int | None = None
    second: int | None = None
    third: int | None = None
    fourth: int | None = None  # with `third`, the 64-bit sum that a product is added to
    shifted: Expression | None = None  # `second`, as it leaves the barrel shifter
    carry: Carry | None = None  # None if it sets no flags
    is_unsigned_product: bool = False  # the results are first * second + that sum, in 64 bits
    carry_out: Expression | None = None  # its bit 0 is the new C
    is_variable_time: bool = False
    old: int | None = None  # the destination, if this encoding reads it like an operand
    is_signed_product: bool = False  # as `is_unsigned_product`, of signed numbers
    is_rounded_product: bool = False  # the result is the signed first * second / 2^32, rounded to the nearest

    @property
    def reads(self) -> list[int]:
        return [register for register in (self.first, self.second, self.third, self.fourth) if register is not None]


@dataclass(frozen=True)
class Access:
    """Moves `register` from or to base + offset + (index << amount). As a base, pc is rounded down to a word."""

    kind: Literal["load", "store"]
    register: int | None  # None for one of the floating-point unit
    base: int
    offset: int = 0
    index: int | None = None
    amount: int = 0
    width: int = 4  # in bytes
    is_multiple: bool = False  # it is one transfer of a push, a pop or the like
    is_signed: bool = False


@dataclass(frozen=True)
class Branch:
    target: Expression
    condition: str | None = None  # such as "eq"
    tested: int | None = None  # if the condition is not on the flags, but on this register against zero
    links: bool = False


@dataclass(frozen=True)
class IfThen:
    """Makes the next instructions conditional."""

    conditions: tuple[str | None, ...]  # one for each; None is "always"


@dataclass(frozen=True)
class Special:
    """Acts on a special register, which no leakage model sees. A read follows the `Compute` that writes `register`."""

    kind: Literal["read", "write", "mask", "unmask", "barrier"]  # the last is `isb`
    name: str | None = None  # such as "primask"
    register: int | None = None


MicroOp = Compute | Access | Branch | IfThen | Special


@dataclass(frozen=True)
class Instruction:
    address: int
    size: int
    text: str
    micro_ops: tuple[MicroOp, ...]
    is_modelled: bool  # if not, they tell only what the timing needs: the kinds, and the registers of an address
    condition: str | None = None  # of its place in an IT block

    @property
    def main(self) -> MicroOp | None:
        """Any others are further transfers, write the base, or jump by what was loaded."""
        return self.micro_ops[0] if self.micro_ops else None

    @property
    def branch(self) -> Branch | None:
        return self.main if isinstance(self.main, Branch) else None

    @property
    def writes(self) -> list[int]:
        loaded = [op.register for op in self.micro_ops if isinstance(op, Access) and op.kind == "load"]
        computed = [register for op in self.micro_ops if isinstance(op, Compute) for register in op.results]
        return [register for register in loaded if register is not None] + computed

    @property
    def is_indirect_jump(self) -> bool:
        if self.micro_ops and isinstance(last := self.micro_ops[-1], Branch):
            return not isinstance(last.target, Constant)
        return PC in self.writes

    @property
    def is_call(self) -> bool:
        return bool(self.branch and self.branch.links)

    @property
    def is_return(self) -> bool:
        op = self.main
        return op == Branch(LR) or (isinstance(op, Access) and op.base == SP and self.is_indirect_jump)

    @property
    def successors(self) -> list[int]:
        """The target of a direct branch, and then the next instruction if that may run too, as after a call."""
        branch, following = self.branch, self.address + self.size
        goes_on = bool(self.condition or (branch and (branch.links or branch.condition)))
        if branch and isinstance(branch.target, Constant):
            return [branch.target.value] + [following] * goes_on
        return [following] * (goes_on or not self.is_indirect_jump)
