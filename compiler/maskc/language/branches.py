"""Choices: branches on public values, and `select` on anything."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, overload

from maskc.language.control import Variable, variables_in_reach
from maskc.language.hidden import Hidden
from maskc.language.places import refusal
from maskc.language.public import Int, public_node, test_of
from maskc.language.secret import Operand, Secret, choose
from maskc.language.shares import Shares
from maskc.language.trace import active
from maskc.language.types import REGISTER_BITS, UInt


@contextmanager
def when(condition: Int | int) -> Iterator[None]:
    """Runs the block if the public `condition` is not zero. Only a Variable or an array may change in it."""
    if isinstance(condition, Hidden):
        bool(condition)
    trace, public = active(), Int(public_node(condition)) if not isinstance(condition, Int) else condition
    test = test_of(public)
    variables = variables_in_reach(trace)
    firsts = [variable.value.node for variable in variables]
    taken, _ = trace.open("branch", [])
    yield
    changed = [pair for pair in zip(variables, firsts, strict=True) if pair[0].value.node is not pair[1]]
    trace.close(taken, "scf.yield", [variable.value.node for variable, _ in changed])
    skipped, _ = trace.open("branch", [], taken.span)
    trace.close(skipped, "scf.yield", [first for _, first in changed])
    results = trace.emit("scf.if", [test], [first.type for _, first in changed], body=taken, other_body=skipped)
    for (variable, _), result in zip(changed, results, strict=True):
        variable._rebind(result)
    trace.scopes[-1].last_branch = public, len(trace.log)


def otherwise() -> AbstractContextManager[None]:
    """Runs the block if the `when` straight before it did not."""
    trace = active()
    condition, end = trace.scopes[-1].last_branch or (None, None)
    if condition is None or end != len(trace.log):
        raise refusal("'with otherwise():' must come straight after a 'with when(condition):' block")
    return when(condition == 0)


def require(condition: Int | int, status: int = -1) -> None:
    """Unless the public `condition` holds, the call ends as after a failure of the random source, with `status`."""
    if isinstance(condition, Hidden):
        bool(condition)
    if not isinstance(condition, Int | int):
        raise refusal(f"require() takes a public value, not {type(condition).__name__}")
    if type(status) is not int or not 0 < abs(status) < 2**15:
        raise refusal(f"the status of require() is a constant from -32,767 to 32,767 other than 0, not {status!r}")
    with when(condition == 0):
        active().emit("mask.fail", attributes={"status": f"{status} : i32"})


@overload
def select(condition: Int | int, if_true: Int | int, if_false: Int | int) -> Int: ...  # type: ignore[overload-overlap]
@overload
def select(condition: Operand, if_true: Operand, if_false: Operand) -> Secret: ...
def select(condition: Operand, if_true: Operand, if_false: Operand) -> Secret | Int:
    """One of two values. A secret condition has one bit, and decides no branch."""
    sides = if_true, if_false
    hidden = [Secret(side) for side in sides if not isinstance(side, Int | int)]
    if isinstance(condition, Int | int):
        first: Any = Secret(if_false, hidden[0].type) if hidden else if_false
        second: Any = if_true
        chosen: Variable[Any] = Variable(first)
        with when(condition):
            chosen.value = second
        result: Secret | Int = chosen.value
        return result
    bit = Secret(condition)
    if bit.modulus != 2:
        raise refusal(f"the condition of select() has one bit, but this is {bit.type}; write condition != 0")
    type_ = hidden[0].type if hidden else UInt(max(map(_width_of, sides))).resolve({})
    one, zero = (side % type_.modulus if isinstance(side, int) else Secret(side, type_) for side in sides)
    return choose(bit, one, zero, type_)


def _width_of(public: Secret | Shares | Int | int) -> int:
    if isinstance(public, int) and public < 0:
        raise refusal(f"{public} has no width; write Secret({public}, UInt(bits))")
    return max(public.bit_length(), 1) if isinstance(public, int) else REGISTER_BITS
