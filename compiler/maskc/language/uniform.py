"""First-order permutations that draw randomness only once: Toffoli gates on a uniformly shared state.

Daemen, Dobraunig, Eichlseder, Gross, Mendel, Primas, "Protecting against Statistical Ineffective Fault Attacks",
TCHES 2020. Nothing here is trusted: the prover finds the gates and the state in the circuit.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from maskc.language.arrays import Array, Packed, position
from maskc.language.bindings import memref, scf
from maskc.language.control import Variable, domain
from maskc.language.locations import refusal
from maskc.language.public import Int, public_node
from maskc.language.secret import Secret
from maskc.language.shares import Shares
from maskc.language.trace import Traced, active
from maskc.language.types import REGISTER_BITS, ArrayOf, Bool, UInt
from maskc.language.words import Rng, Word, word_type

# A longer loop over an array of sharings is taken for one whose iterations can be proved apart.
MOST_ITERATIONS = 8
# The shares of x and of y that the steps of a gate multiply.
STEPS = (0, 0), (0, 1), (1, 1), (1, 0)


class OneShare(Traced):
    """One share of each word of a `UniformState`, read and written at public indices."""

    __slots__ = ("_bits", "_length")

    def __init__(self, bits: int, length: int) -> None:
        self._bits, self._length = bits, length
        self.node = active().emit_one(memref.AllocaOp, f"memref<{length}x{word_type(self._stored_bits)}>", [], [])

    @property
    def _stored_bits(self) -> int:
        """A narrow load would put its neighbours on the bus."""
        return max(self._bits, REGISTER_BITS)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Word]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Int | int) -> Word:
        node = active().emit_one(memref.LoadOp, word_type(self._stored_bits), self.node, [position(index, len(self))])
        return _sized(Word(node, 1 << self._stored_bits), self._bits)

    def __setitem__(self, index: Int | int, word: Word) -> None:
        if not isinstance(word, Word) or word.modulus != 1 << self._bits:
            given = f"one of {word.bits}" if isinstance(word, Word) else type(word).__name__
            raise refusal(f"a share of this state holds words of {self._bits} bits, not {given}")
        node = _sized(word, self._stored_bits).node
        active().emit(memref.StoreOp, None, node, self.node, [position(index, len(self))])
        self.node.inherit([node])


class UniformState:
    """A copy of an array of Boolean sharings, with a fresh mask on each word. It exists only at order 1.

    `scratch` more words follow those of the array, and start as zeros.
    """

    def __init__(self, source: Array[Any] | Packed, *, scratch: int = 0) -> None:
        _require_two_shares("UniformState")
        if not isinstance(element := _element_of(source), Bool | UInt):
            given = source.type if isinstance(source, Array) else type(source).__name__
            raise refusal(f"a UniformState is made from an array of Bool or UInt, not from {given}")
        if not isinstance(scratch, int) or scratch < 0:
            raise refusal("the scratch words of a UniformState are counted by a constant, from 0 on")
        self._length, self._type = len(source), Bool(element.bits)
        bits = self._type.bits
        ArrayOf(self._type, self._length + scratch).resolve({})
        self._shares = [OneShare(bits, self._length + scratch) for _ in range(2)]

        def refresh(index: Int | int) -> None:
            first, second = _boolean(source[index])
            with domain():
                mask = Rng().word(bits)
                self._shares[0][index] = first ^ mask
            with domain():
                self._shares[1][index] = second ^ mask

        _for_each_index(self._length, refresh)
        self._guard = Variable(Rng().word(bits))

    def sharewise(self, function: Callable[..., Iterable[Word] | None], *operands: Shares) -> list[Shares]:
        """Calls `function(words, ...)` for each share, in one domain, with that share of the state and of the operands.

        The function must be linear. If it returns words, the result is their sharings.
        """
        given = [list(self._checked("sharewise", operand)) for operand in operands]
        results = []
        for share, words in enumerate(self._shares):
            with domain():
                returned = function(words, *(operand[share] for operand in given))
                results.append(_words_in(returned))
        return [Shares(words) for words in zip(*results, strict=True)]

    def chi(self, row: Sequence[Shares], rotations: Sequence[int] | None = None) -> list[Shares]:
        """row[i] ^ ~row[i + 1] & row[i + 2] for each i, in a cycle of odd length.

        With `rotations`, operand i and result i stand for their words rotated left by rotations[i].
        """
        words = [list(self._checked("chi", operand)) for operand in row]
        size = len(words)
        if size < 3 or size % 2 == 0:
            raise refusal(f"chi is a permutation only on an odd number of words, from 3 on, but got {size}")
        amounts = [0] * size if rotations is None else list(rotations)
        if len(amounts) != size or not all(isinstance(amount, int) for amount in amounts):
            raise refusal(f"chi takes a constant rotation for each of its {size} words")
        words.append([self._guard.value] * 2)
        _run(_domains_of_chi(size), words, [*amounts, amounts[0]], inverts=True)
        self._guard.value = words[size][0]
        return [Shares(word) for word in words[:size]]

    def copy_to(self, target: Array[Any] | Packed) -> None:
        """Writes the words of the state, without the scratch words."""
        if not isinstance(target, Array | Packed) or len(target) != self._length:
            raise refusal(f"this state is copied to an array of {self._length} elements")

        def copy(index: Int | int) -> None:
            target[index] = Shares(words[index] for words in self._shares)

        _for_each_index(self._length, copy)

    def _checked(self, method: str, operand: Shares) -> Shares:
        if not isinstance(operand, Shares) or operand.type != self._type:
            given = operand.type if isinstance(operand, Shares) else type(operand).__name__
            raise refusal(f"{method} of this state takes sharings of {self._type}, not {given}")
        return operand


def toffoli(target: Shares, x: Shares, y: Shares) -> Shares:
    """Shares of target ^ x & y, with no randomness. The three must be shared uniformly and independently."""
    _require_two_shares("toffoli")
    operands = target, x, y
    if not all(isinstance(own, Shares) and isinstance(own.type, Bool) and own.type == target.type for own in operands):
        raise refusal("toffoli needs three Bool sharings of one width")
    words = [list(operand) for operand in operands]
    _run(_steps(0, 1, 2), words, [0] * len(words), inverts=False)
    return Shares(words[0])


class _Step(NamedTuple):
    """Adds x_i y_j to share i of the target, or without x just y_i. The three are positions in a list of words."""

    target: int
    x: int | None
    y: int
    i: int
    j: int


def _steps(target: int, x: int, y: int, order: Sequence[tuple[int, int]] = STEPS) -> list[list[_Step]]:
    """A gate, with a domain for each step."""
    return [[_Step(target, x, y, i, j)] for i, j in order]


def _domains_of_chi(size: int) -> list[list[_Step]]:
    """The word after those of the row is the guard, a sharing of zero.

    No order of the gates leaves the operands of the word `last` as they were, so the guard gathers its product first.
    """
    last, guard = size - 2, size
    *others, final = ((i, (i + 1) % size, (i + 2) % size) for i in [*range(0, size, 2), *range(1, last, 2)])
    gates = [_steps(*gate) for gate in [(guard, size - 1, 0), *others]]
    # The final gate has `last` for y. Each share of that takes the guard's in the step that reads it last.
    gates.append(_steps(*final, [(0, 0), (1, 0), (1, 1), (0, 1)]))
    for share, steps in enumerate(gates[-1][1::2]):
        steps.append(_Step(last, None, guard, share, share))
    domains = gates[0]
    for first, *rest in gates[1:]:
        # A gate ends with share 1 of its target and of x, and the next begins with share 0 of all its words.
        ending, beginning = domains[-1][-1], first[0]
        if {ending.target, ending.x} & {beginning.target, beginning.x, beginning.y}:
            domains.append([])
        domains[-1] += first
        domains += rest
    return domains


def _run(domains: list[list[_Step]], words: list[list[Word]], rotations: Sequence[int], *, inverts: bool) -> None:
    """With `inverts`, the gates take ~x for x."""
    for steps in domains:
        with domain():
            for target, x, y, i, j in steps:
                term = words[y][j]
                if x is not None:
                    factor = _rotated(words[x][i], rotations[x] - rotations[y])
                    term &= ~factor if inverts and i == 0 else factor
                words[target][i] ^= _rotated(term, rotations[y] - rotations[target])


def _rotated(word: Word, amount: int) -> Word:
    return word.rotl(amount) if amount % word.bits else word


def _sized(word: Word, bits: int) -> Word:
    return word if word.bits == bits else word.resize(bits)


def _element_of(source: object) -> object:
    if isinstance(source, Packed):
        return getattr(source[0], "type", None)
    return source.type.element if isinstance(source, Array) else None


def _boolean(element: Secret | Shares) -> Shares:
    return element.shares(Bool) if isinstance(element, Secret) else element


def _words_in(returned: object) -> list[Word]:
    words: list[Any] = [] if returned is None else list(returned) if isinstance(returned, Iterable) else [None]
    if not all(isinstance(word, Word) for word in words):
        raise refusal("the function of a state's sharewise returns a list of words, or nothing")
    return words


def _for_each_index(length: int, body: Callable[[Int | int], None]) -> None:
    """Runs `body` on each index, in a short loop."""
    trace, step = active(), -(-length // MOST_ITERATIONS)
    bounds = [public_node(bound) for bound in (0, length // step, 1)]
    scope, (counter,) = trace.open("loop", ["i32"])
    for offset in range(step):
        body(Int(counter) * step + offset)
    trace.close(scope, scf.YieldOp, [])
    trace.emit(scf.ForOp, [], *bounds, [], bodies=[scope])
    for index in range(length - length % step, length):
        body(index)


def _require_two_shares(name: str) -> None:
    if (order := active().shares - 1) != 1:
        raise refusal(f"{name} works only at order 1, not at order {order}; use secand or the plain style there")
