"""Choices: branches on public values, and `select` on anything."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple, NoReturn, overload

from maskc.language.bindings import mask, scf
from maskc.language.blocks import Block
from maskc.language.compounds import C, Compound
from maskc.language.control import Variable, visible_variables
from maskc.language.introspection import Stateless
from maskc.language.locations import current_span, refusal, users_frame
from maskc.language.public import Int, public_node, test_of
from maskc.language.secret import Operand, Secret, multiplex
from maskc.language.sensitive import Sensitive
from maskc.language.shares import Shares
from maskc.language.trace import Trace, active
from maskc.language.types import REGISTER_BITS, UInt


@contextmanager
def _branch(condition: Int | int) -> Iterator[Int]:
    """An scf.if that carries the Variables. It checks nothing of the Python in its block."""
    trace, public = active(), condition if isinstance(condition, Int) else Int(public_node(condition))
    test = test_of(public)
    variables = visible_variables(trace)
    initials = [variable._value.node for variable in variables]
    taken, _ = trace.open("branch", [])
    yield public
    changed = [pair for pair in zip(variables, initials, strict=True) if pair[0]._value.node is not pair[1]]
    trace.close(taken, scf.YieldOp, [variable._value.node for variable, _ in changed])
    skipped, _ = trace.open("branch", [], taken.span)
    trace.close(skipped, scf.YieldOp, [first for _, first in changed])
    results = trace.emit(scf.IfOp, [first.type for _, first in changed], test, bodies=[taken, skipped])
    for (variable, _), result in zip(changed, results, strict=True):
        variable._rebind(result)


class _ClosedWhen(NamedTuple):
    """A `when` block, as an `otherwise` needs it."""

    condition: Int
    is_taken: bool | None
    block: Block
    end: int  # the length of the trace's log when it ended


class Branch(Stateless):
    """Made by `when()` and `otherwise()`."""

    def __init__(self, keyword: str, condition: Int | int, is_taken: bool | None) -> None:
        self._keyword = keyword
        self._condition = condition
        self._is_taken = is_taken  # None if only the running gadget knows
        self._entered: list[AbstractContextManager[None]] = []
        self._scope = active().scopes[-1]
        self._scope.unentered[self] = current_span().place

    def __enter__(self) -> None:
        self._scope.unentered.pop(self, None)
        self._entered.append(self._trace(active()))
        self._entered[-1].__enter__()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        # After an exception the scope stays open, so the gadget is refused even if that is caught.
        entered = self._entered.pop()
        if kind is None:
            entered.__exit__(None, None, None)

    def __bool__(self) -> NoReturn:
        raise refusal(f"Python cannot test {self._keyword}(); write 'with when(condition):' and 'with otherwise():'")

    @contextmanager
    def _trace(self, trace: Trace) -> Iterator[None]:
        block = Block(trace, "branch", None)
        with _branch(self._condition) as condition:
            scope = trace.scopes[-1]
            scope.statement = block.place
            # A block that always runs is ordinary Python.
            before = None if self._is_taken else block.state()
            yield
            trace.require_innermost(scope)
            if before:
                block.require_no_jump()
                if name := block.change_for_what_follows(before):
                    raise block.refusal(
                        f"'{name}' changes under {self._keyword}(), but Python runs this block whatever the condition; "
                        "keep it in a Variable or an array, write select(condition, a, b), "
                        "or use 'if' for a condition that Python knows"
                    )
        ended = _ClosedWhen(condition, self._is_taken, block, len(trace.log))
        trace.scopes[-1].last_branch = ended if self._keyword == "when" else None


def when(condition: Int | int) -> Branch:
    """Runs the block if the public `condition` is not zero. Only a Variable or an array may change in it."""
    if isinstance(condition, Sensitive):
        bool(condition)  # raises the error for a branch on a secret
    return Branch("when", condition, condition % 2**REGISTER_BITS != 0 if isinstance(condition, int) else None)


def otherwise() -> Branch:
    """Runs the block if the `when` straight before it did not."""
    trace = active()
    last: _ClosedWhen | None = trace.scopes[-1].last_branch
    if last is None or last.end != len(trace.log) or not last.block.is_followed_by(users_frame()):
        raise refusal(
            "'with otherwise():' must come straight after a 'with when(condition):' block; "
            "anywhere else, write 'with when(condition == 0):'"
        )
    if last.block.has_more_managers():
        raise refusal(
            "otherwise() cannot tell which part of the 'with' before it is meant; "
            "write one condition, as in 'with when((a != 0) & (b != 0)):', or nest the blocks"
        )
    return Branch("otherwise", last.condition == 0, None if last.is_taken is None else not last.is_taken)


def require(condition: Int | int, status: int = -1) -> None:
    """Unless the public `condition` holds, the call ends as after a failure of the random source, with `status`."""
    if isinstance(condition, Sensitive):
        bool(condition)  # raises the error for a branch on a secret
    if not isinstance(condition, Int | int):
        raise refusal(f"require() takes a public value, not {type(condition).__name__}")
    if type(status) is not int or not 0 < abs(status) < 2**15:
        raise refusal(f"the status of require() is a constant from -32,767 to 32,767 other than 0, not {status!r}")
    with _branch(condition == 0):
        active().emit(mask.FailOp, None, status)


@overload
def select(condition: Int | int, if_true: Int | int, if_false: Int | int) -> Int: ...  # type: ignore[overload-overlap]
@overload
def select(condition: Operand, if_true: Operand, if_false: Operand) -> Secret: ...
@overload
def select(condition: Operand, if_true: C, if_false: C | Int | int) -> C: ...
@overload
def select(condition: Operand, if_true: Int | int, if_false: C) -> C: ...
def select(condition: Operand, if_true: Any, if_false: Any) -> Secret | Int | Compound:
    """One of two values. A secret condition has one bit, and decides no branch."""
    sides = if_true, if_false
    for side in sides:
        if isinstance(side, Compound):
            return _select_parts(condition, *map(side.type.operand, sides))
    secrets = [Secret(side) for side in sides if not isinstance(side, Int | int)]
    if isinstance(condition, Int | int):
        first: Any = Secret(if_false, secrets[0].type) if secrets else if_false
        second: Any = if_true
        chosen: Variable[Any] = Variable(first)
        with _branch(condition):
            chosen.value = second
        result: Secret | Int = chosen.value
        return result
    bit = Secret(condition)
    if bit.modulus != 2:
        raise refusal(f"the condition of select() has one bit, but this is {bit.type}; write condition != 0")
    type_ = secrets[0].type if secrets else UInt(max(map(_width_of, sides))).resolve({})
    one, zero = (side % type_.modulus if isinstance(side, int) else Secret(side, type_) for side in sides)
    return multiplex(bit, one, zero, type_)


def _select_parts(condition: Operand, if_true: Compound, if_false: Compound) -> Compound:
    if if_true.is_secret or if_false.is_secret or not isinstance(condition, Int | int):
        if_true, if_false = if_true.masked(), if_false.masked()
    return if_true.with_parts(select(condition, *pair) for pair in zip(if_true.parts, if_false.parts, strict=True))


def _width_of(public: Secret | Shares | Int | int) -> int:
    if isinstance(public, int) and public < 0:
        raise refusal(f"{public} has no width; write SInt(bits)({public}), or Secret({public}, UInt(bits))")
    return max(public.bit_length(), 1) if isinstance(public, int) else REGISTER_BITS
