"""Choosing public inputs whose calls together take every branch both ways, and naming the code that none reaches.

The search is that of a coverage-guided fuzzer: it changes an input by the values that the code compared it with.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from maskc.binary.image import UnknownInstructionError
from maskc.binary.lines import LineTable
from maskc.binary.linked import RandomSource, load
from maskc.binary.machine import EmulationError
from maskc.contract import Linked
from maskc.errors import MaskcError, Place, cited, failed_call
from maskc.leak.engine import MAX_INSTRUCTIONS, Engine, too_long
from maskc.leak.flow import Edge, Flow
from maskc.leak.inputs import one_call
from maskc.leak.public_inputs import Publics, draw_publics, first_guesses, for_traces, mutations, public_inputs
from maskc.leak.simulator import UndecidedPathError
from maskc.leak.taint import Taint, taint_of
from maskc.lengths import Given
from maskc.thumb.micro_ops import Binary, Constant

_MAX_CALLS, _SEARCH_INSTRUCTIONS = 5000, 150_000_000
_MIN_STEP_LIMIT, _STEP_LIMIT_FACTOR, _UNLIMITED_CALLS = 100_000, 4, 2


@dataclass(frozen=True)
class Gap:
    """Code that never ran, or a branch that went only one way."""

    address: int
    place: Place | None
    never_ran: bool

    def __str__(self) -> str:
        where = f"{self.place.file}:{self.place.line}" if self.place else f"{self.address:#x}"
        return where if self.never_ran else f"one way of the branch at {where}"


@dataclass(frozen=True)
class Coverage:
    paths: list[Publics]  # the inputs that take them
    gaps: list[Gap]  # what all of them together leave out
    gaps_of: list[list[Gap]]  # what each leaves out, if it is tested alone


@dataclass(frozen=True, eq=False)
class _Call:
    publics: Publics
    edges: frozenset[Edge]
    instructions: int
    status: int | None  # None if it was cut short

    @cached_property
    def ran(self) -> frozenset[int]:
        return frozenset(address for edge in self.edges for address in edge)


def cover(linked: Linked, seed: int, given: Given = ()) -> Coverage:
    search = _Search(linked, seed, given)
    chosen = search.fewest_calls()
    gaps = search.gaps(chosen)
    return Coverage([call.publics for call in chosen], gaps, [search.gaps([call]) for call in chosen])


def gaps_of_seed(folder: Linked, seed: int, given: Given = ()) -> list[Gap]:
    """What is left out by calls that all have the seed's own public inputs, as those of a capture do."""
    search = _Search(folder, seed, given)
    own = draw_publics(search.manifest, seed)
    return search.gaps([call for call in search.usable if call.publics == own])


class _Search:
    def __init__(self, linked: Linked, seed: int, given: Given = ()) -> None:
        self._image, manifest = load(linked)
        self.manifest = for_traces(manifest, given)
        self._flow = Flow(self._image, RandomSource.of(self._image, self.manifest).function)
        self._engine = Engine(self._image, self.manifest)
        self.usable: list[_Call] = []  # each took an edge that no usable call before it did
        self._failed: list[_Call] = []  # the same among those that fail
        self._cut: list[_Call] = []
        self._tried: set[Publics] = set()
        self._edge_sets: set[frozenset[Edge]] = set()
        self._queue: deque[_Call] = deque()
        self._instructions = 0
        self._taints: dict[tuple[_Call, bool], Taint] = {}
        self._failures: dict[Edge, bool] = {}
        self._run(seed)

    def _run(self, seed: int) -> None:
        for publics in self._candidates(seed):
            if publics not in self._tried and self._try(publics, self._step_limit()) and self._is_done():
                return
            if len(self._tried) >= _MAX_CALLS or self._instructions >= _SEARCH_INSTRUCTIONS:
                break
        promising = [call for call in self._cut if not call.edges <= _edges(self.usable)]
        for call in promising[:_UNLIMITED_CALLS] if self.usable else ():
            self._try(call.publics, MAX_INSTRUCTIONS)
        if not self.usable:
            raise self._no_usable_call()

    def fewest_calls(self) -> list[_Call]:
        """The latest go first, since the earliest inputs are the most random."""
        chosen = list(self.usable)
        for call in reversed(self.usable):
            if call.edges <= _edges(other for other in chosen if other is not call):
                chosen.remove(call)
        return chosen

    def gaps(self, calls: list[_Call]) -> list[Gap]:
        ran, gaps = _ran(calls), dict[str, Gap]()
        for edge in self._open_edges(calls):
            # Clears and padding may have no line.
            behind = [Gap(at, self._lines.at(at), True) for at in sorted(self._flow.never_ran(edge, ran))]
            for gap in (
                [gap for gap in behind if gap.place] or behind[:1] or [Gap(edge[0], self._lines.at(edge[0]), False)]
            ):
                gaps.setdefault(str(gap), gap)
        return list(gaps.values())

    @cached_property
    def _lines(self) -> LineTable:
        return LineTable(self._image)

    def _is_done(self) -> bool:
        return bool(self.usable) and not self._open_edges(self.usable)

    def _open_edges(self, calls: list[_Call]) -> list[Edge]:
        """The edges that `calls` do not take, although an input may, and that may matter to a secret."""
        taken, known, ran = _edges(calls), _edges(self.usable), _ran(self.usable)
        edges = [edge for address in sorted(_ran(calls)) for edge in self._flow.choices(address) if edge not in taken]
        edges = [edge for edge in edges if edge in known or not self._leads_to_failure(edge)]
        edges = [edge for edge in edges if not self._is_secret_choice(edge[0])]
        edges = [edge for edge in edges if edge[0] not in checks] if (checks := self._checks_of_lengths()) else edges
        if not edges:
            return []
        taints = [self._taint(call, by_public=True) for call in self.usable]
        tainted = set[int]().union(*(taint.operands for taint in taints))
        # Once an input decides one branch, it may decide any other through the constants that each side sets.
        is_steered = any(
            choices and not any(edge not in known and self._leads_to_failure(edge) for edge in choices)
            for choices in (self._flow.choices(at) for at in tainted & ran if not self._is_secret_choice(at))
        )
        # So may a public index, through the word that it overwrites.
        is_indexed = public_inputs(self.manifest) and any(taint.has_tainted_store_address for taint in taints)
        if not is_steered and not is_indexed:
            return []
        # A branch on counters alone, such as the test for an empty loop, matters only if it keeps code from running.
        return [edge for edge in edges if edge in known or edge[0] in tainted or edge[1] not in ran]

    def _is_secret_choice(self, address: int) -> bool:
        """The traces of one path go both ways through an IT block on a share."""
        taints = (self._taint(call, by_public=False) for call in self.usable)
        return self._flow.is_if_then(address) and any(address in taint.operands for taint in taints)

    def _checks_of_lengths(self) -> set[int]:
        """An entry that takes lengths branches on where its arguments lie, and wipes them in loops."""
        if self._image.is_foreign or not any(argument.count_from for argument in self.manifest.arguments):
            return set()
        on_secrets = set[int]().union(*(self._taint(call, by_public=False).operands for call in self.usable))
        return self._flow.wrapper(self._image.address_of(self.manifest.entry), _ran(self.usable), on_secrets)

    def _leads_to_failure(self, edge: Edge) -> bool:
        ran = _ran(self.usable)
        if edge not in self._failures:
            self._failures[edge] = self._flow.only_fails(edge, ran)
        if self._failures[edge]:
            return True
        failed = [call for call in self._failed if edge in call.edges]
        try:
            return bool(failed) and all(self._taint(call, by_public=False).operands <= ran for call in failed)
        except UnknownInstructionError:
            return False

    def _taint(self, call: _Call, by_public: bool) -> Taint:
        if (call, by_public) not in self._taints:
            inputs = one_call(self.manifest, call.publics)
            path, _ = self._engine.attempt(inputs, MAX_INSTRUCTIONS)
            self._taints[call, by_public] = taint_of(self._image, self.manifest, inputs, path, by_public=by_public)
        return self._taints[call, by_public]

    def _step_limit(self) -> int:
        """An input may be a loop's bound, and a huge one seldom shows more than a small one."""
        if not self._tried:
            return MAX_INSTRUCTIONS
        longest = max((call.instructions for call in self.usable), default=MAX_INSTRUCTIONS)
        return min(max(_STEP_LIMIT_FACTOR * longest, _MIN_STEP_LIMIT), MAX_INSTRUCTIONS)

    def _try(self, publics: Publics, limit: int) -> bool:
        """Whether the call took a new edge."""
        try:
            path, status = self._engine.attempt(one_call(self.manifest, publics), limit)
        except EmulationError as error:
            for argument, values in zip(public_inputs(self.manifest), publics, strict=True):
                error.notes.append((None, f"'{argument.name}' was {cited(list(values))}"))
            raise
        self._tried.add(publics)
        self._instructions += len(path) if status is not None else limit
        call = _Call(publics, _edges_along(path), len(path), status)
        peers = self._cut if status is None else self._failed if status else self.usable
        is_new = not peers or not call.edges <= _edges(peers)
        if is_new:
            peers.append(call)
            self._failures = {edge: fails for edge, fails in self._failures.items() if fails}
        # A new combination of old edges may be one step from a condition on two inputs.
        if call.edges not in self._edge_sets and status is not None:
            self._edge_sets.add(call.edges)
            (self._queue.appendleft if is_new else self._queue.append)(call)
        return is_new

    def _candidates(self, seed: int) -> Iterator[Publics]:
        yield from first_guesses(self.manifest, seed)
        while self._queue and public_inputs(self.manifest):
            parent, known = self._queue.popleft(), _edges(self.usable)
            branches = [address for address in sorted(parent.ran, reverse=True) if self._flow.choices(address)]
            for branch in sorted(branches, key=lambda address: known.issuperset(self._flow.choices(address))):
                for found, wanted in self._comparisons(parent, branch):
                    yield from mutations(self.manifest, parent.publics, found, wanted)

    def _comparisons(self, call: _Call, branch: int) -> list[tuple[int, int]]:
        found = self._flow.test_of(branch, {after: before for before, after in sorted(call.edges)})
        if found is None or not found[1].reads or found[0] not in self._taint(call, by_public=True).operands:
            return []
        address, test = found
        self._instructions += call.instructions
        constant = 0
        match test.values:
            case (Binary(opcode, lhs, Constant(value)),) | (Binary(opcode, Constant(value), lhs),) if lhs == test.first:
                constant = -value % 2**32 if opcode == "add" else value
        pairs = []
        for registers in self._engine.registers_at(one_call(self.manifest, call.publics), address):
            first, *others = (registers[own] for own in test.reads)
            pairs += [(first, others[0]), (others[0], first)] if others else [(first, constant)]
        return list(dict.fromkeys(pairs))

    def _no_usable_call(self) -> MaskcError:
        entry = self.manifest.entry
        if not self._failed:
            return too_long(entry)
        error = failed_call(entry, self._failed[0].status or 0)
        if not public_inputs(self.manifest):
            return error
        message = f"no call succeeded on {len(self._tried):,} public inputs, so there is no path to test"
        return UndecidedPathError(message, notes=[(None, error.message), *error.notes])


def _edges(calls: Iterable[_Call]) -> frozenset[Edge]:
    return frozenset[Edge]().union(*(call.edges for call in calls))


def _ran(calls: Iterable[_Call]) -> frozenset[int]:
    return frozenset[int]().union(*(call.ran for call in calls))


def _edges_along(path: NDArray[np.uint32]) -> frozenset[Edge]:
    steps = np.unique(path[:-1].astype(np.uint64) << 32 | path[1:])
    return frozenset(divmod(step, 1 << 32) for step in steps.tolist())
