"""Choosing inputs whose calls together take every branch both ways, and naming the code that none reaches.

The search is that of a coverage-guided fuzzer: it changes an input by the values that the code compared it with. If
the code declassifies, its secrets may decide the path too, so they are among those inputs.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from maskc.binary.image import UnknownInstructionError
from maskc.binary.lines import LineTable
from maskc.binary.linked import RandomSource, load
from maskc.binary.machine import EmulationError
from maskc.build.reference import Reference
from maskc.contract import Linked
from maskc.errors import ExitStatus, MaskcError, Place, cited, failed_call
from maskc.leak.declassified import declassified_registers
from maskc.leak.engine import MAX_INSTRUCTIONS, Engine, too_long
from maskc.leak.flow import Edge, Flow
from maskc.leak.inputs import one_call
from maskc.leak.public_inputs import Publics, first_guesses, for_traces, mutations, public_inputs
from maskc.leak.secret_inputs import (
    SAMPLES_OF_LENGTHS,
    Secrets,
    first_secrets,
    other_secrets,
    secret_inputs,
    typical_secrets,
)
from maskc.leak.taint import Taint, taint_of
from maskc.lengths import Given, largest_lengths
from maskc.thumb.micro_ops import Binary, Constant

_MAX_CALLS, _SEARCH_INSTRUCTIONS = 5000, 150_000_000
_MIN_STEP_LIMIT, _STEP_LIMIT_FACTOR, _UNLIMITED_CALLS = 100_000, 4, 2
# The draws of secrets that look for a loop which repeats, and when it is enough that all calls were alike.
_MOST_DRAWS, _FEWEST_DRAWS, _ENOUGH_INSTRUCTIONS = 256, 4, 10_000_000
_LAST_DRAWS = 1024  # for a branch that is still open
_SHORTER = 0.9  # of the length of a call that it replaces
_STEPS_AT_ONCE = 1 << 22
_REPEATS = 3  # so an attempt follows one that itself followed another

Repeats = frozenset[int]  # address << 32 | n, if that instruction ran n times or more


class UndecidedPathError(MaskcError):
    status = ExitStatus.UNDECIDED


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
    secrets: list[Secrets]  # which do so through the values that are declassified
    gaps: list[Gap]  # what all of them together leave out
    gaps_of: list[list[Gap]]  # what each leaves out, if it is tested alone


@dataclass(frozen=True, eq=False)
class _Call:
    publics: Publics
    secrets: Secrets
    edges: frozenset[Edge]
    repeats: Repeats  # only while those are sought
    instructions: int
    status: int | None  # None if it was cut short

    @cached_property
    def ran(self) -> frozenset[int]:
        return frozenset(address for edge in self.edges for address in edge)

    def adds_to(self, others: list[_Call]) -> bool:
        repeats = Repeats().union(*(call.repeats for call in others))
        return not (self.edges <= _edges(others) and self.repeats <= repeats)


def cover(linked: Linked, seed: int, given: Given = (), *, has_source: bool = False, retries: bool = True) -> Coverage:
    """With `retries`, it also looks for a call that repeats its work, and does so no more often than it must."""
    search = _Search(linked, seed, given, has_source, retries)
    chosen = search.fewest_calls()
    paths, secrets = [call.publics for call in chosen], [call.secrets for call in chosen]
    return Coverage(paths, secrets, search.gaps(chosen), [search.gaps([call]) for call in chosen])


def gaps_of_seed(folder: Linked, seed: int, given: Given = ()) -> list[Gap]:
    """What is left out by calls that all have the seed's own public inputs, as those of a capture do."""
    search = _Search(folder, seed, given, has_source=False, retries=False)
    return search.gaps([search.first] if search.first.status == 0 else [])


class _Search:
    first: _Call  # with the seed's own public inputs

    def __init__(self, linked: Linked, seed: int, given: Given, has_source: bool, retries: bool) -> None:
        self._image, manifest = load(linked)
        self._declassifies = bool(declassified_registers(self._image))
        reference = Reference.of(manifest) if has_source and self._declassifies else None
        self._sampler = reference.sample if reference and reference.sampler else None
        self.manifest = for_traces(manifest, given)
        self._flow = Flow(self._image, RandomSource.of(self._image, self.manifest).function)
        self._engine = Engine(self._image, self.manifest)
        self.usable: list[_Call] = []  # each adds to the usable calls before it
        self._failed: list[_Call] = []  # the same among those that fail
        self._cut: list[_Call] = []
        self._tried: set[int] = set()  # their hashes
        self._repeats: set[Repeats] = set()  # of the calls that succeed
        self._edge_sets: set[frozenset[Edge]] = set()
        self._queue: deque[_Call] = deque()
        self._instructions = 0
        self._taints: dict[tuple[_Call, bool], Taint] = {}
        self._failures: dict[Edge, bool] = {}
        self._room = MAX_INSTRUCTIONS  # for a call whose repeats count
        self._seeks_repeats = retries and self._declassifies
        self._samples_lengths = False  # then a long call is meant to be long
        self._run(seed)

    def _run(self, seed: int) -> None:
        is_new = False
        for publics, secrets in self._candidates(seed):
            if hash((publics, secrets)) not in self._tried:
                is_new |= self._try(publics, secrets, self._step_limit())
            if is_new and not self._seeks_repeats:
                if self._is_done():
                    return
                is_new = False
            is_spent = len(self._tried) >= _MAX_CALLS or self._instructions >= _SEARCH_INSTRUCTIONS
            if is_spent and not self._seeks_repeats:
                break
        promising = [call for call in self._cut if not call.edges <= _edges(self.usable)]
        for call in promising[:_UNLIMITED_CALLS] if self.usable else ():
            self._try(call.publics, call.secrets, MAX_INSTRUCTIONS)
        if not self.usable:
            raise self._no_usable_call()

    def fewest_calls(self) -> list[_Call]:
        """The latest go first, since the earliest inputs are the most random. Among retries, the longest do."""
        chosen, latest_first = list(self.usable), self.usable[::-1]
        for call in sorted(latest_first, key=lambda call: -call.instructions) if self._declassifies else latest_first:
            if not call.adds_to([other for other in chosen if other is not call]):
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

    @property
    def _can_steer(self) -> bool:
        return self._declassifies or bool(public_inputs(self.manifest))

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
        is_indexed = self._can_steer and any(taint.has_tainted_store_address for taint in taints)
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
            inputs = one_call(self.manifest, call.publics, call.secrets)
            path, _ = self._engine.attempt(inputs, MAX_INSTRUCTIONS)
            self._taints[call, by_public] = taint_of(self._image, self.manifest, inputs, path, by_public=by_public)
        return self._taints[call, by_public]

    def _step_limit(self) -> int:
        """An input may be a loop's bound, and a huge one seldom shows more than a small one."""
        if not self._tried or self._samples_lengths:
            return MAX_INSTRUCTIONS
        longest = max((call.instructions for call in self.usable), default=MAX_INSTRUCTIONS)
        limit = self._room if self._seeks_repeats else _STEP_LIMIT_FACTOR * longest
        return min(max(limit, _MIN_STEP_LIMIT), MAX_INSTRUCTIONS)

    def _try(self, publics: Publics, secrets: Secrets, limit: int) -> bool:
        """Whether the call did anything new."""
        try:
            path, status = self._engine.attempt(one_call(self.manifest, publics, secrets), limit)
        except EmulationError as error:
            for argument, values in zip(public_inputs(self.manifest), publics, strict=True):
                error.notes.append((None, f"'{argument.name}' was {cited(list(values))}"))
            raise
        self._tried.add(hash((publics, secrets)))
        self._instructions += len(path) if status is not None else limit
        edges, repeats = _edges_along(path)
        repeats = repeats if self._seeks_repeats and status == 0 else frozenset()
        call = _Call(publics, secrets, edges, repeats, len(path), status)
        if len(self._tried) == 1:
            self.first = call
        peers = self._cut if status is None else self._failed if status else self.usable
        is_new = not peers or call.adds_to(peers)
        if status == 0 and self._declassifies:
            self._repeats.add(repeats)
            # Further attempts would only make the test slower.
            self._room = min(self._room, max(_REPEATS * len(path), _MIN_STEP_LIMIT))
            peers[:] = [
                replace(own, repeats=frozenset()) if own.instructions > self._room and own.repeats else own
                for own in peers
            ]
            is_new = call.adds_to(peers)
            longer = [own for own in peers if len(path) < _SHORTER * own.instructions and not own.adds_to([call])]
            peers[:] = [own for own in peers if own not in longer]
            is_new |= bool(longer)
        if is_new:
            peers.append(call)
            self._failures = {edge: fails for edge, fails in self._failures.items() if fails}
        # A new combination of old edges may be one step from a condition on two inputs.
        if call.edges not in self._edge_sets and status is not None:
            self._edge_sets.add(call.edges)
            (self._queue.appendleft if is_new else self._queue.append)(call)
        return is_new

    def _candidates(self, seed: int) -> Iterator[tuple[Publics, Secrets]]:
        def publics_for(number: int) -> Publics:
            calls = self.usable or self._failed or self._cut
            return calls[number % len(calls)].publics

        starts = [first_secrets(self.manifest)]
        if self._seeks_repeats:
            # Zeros often declassify zeros, which would blank every share that they are multiplied with.
            starts.insert(0, typical_secrets(self.manifest, seed))
        guesses = ((publics, secrets) for publics in first_guesses(self.manifest, seed) for secrets in starts)
        draws = other_secrets(self.manifest, seed, self._sampler, publics_for) if self._declassifies else iter(())
        yield (first := next(guesses))
        if self._sampler and largest_lengths(self.manifest):
            self._samples_lengths = True
            yield from islice(draws, 2 * SAMPLES_OF_LENGTHS)  # every other draw is a sample
            self._samples_lengths = False
        for drawn, draw in enumerate(islice(draws, _MOST_DRAWS * self._seeks_repeats), 1):
            yield draw
            enough = _ENOUGH_INSTRUCTIONS if len(self._repeats) < 2 else 2 * _SEARCH_INSTRUCTIONS
            if drawn >= _FEWEST_DRAWS and self._instructions >= enough:
                break
        if self._seeks_repeats:
            self._seeks_repeats, self._instructions = False, 0
            yield first  # for no new call, since the search may be done
        yield from islice(draws, _FEWEST_DRAWS)
        yield from guesses
        yield from self._mutations()
        yield from islice(draws, _LAST_DRAWS)

    def _mutations(self) -> Iterator[tuple[Publics, Secrets]]:
        secret_arguments = secret_inputs(self.manifest)
        while self._queue and self._can_steer:
            parent, known = self._queue.popleft(), _edges(self.usable)
            branches = [address for address in sorted(parent.ran, reverse=True) if self._flow.choices(address)]
            for branch in sorted(branches, key=lambda address: known.issuperset(self._flow.choices(address))):
                for found, wanted in self._comparisons(parent, branch):
                    for publics in mutations(public_inputs(self.manifest), parent.publics, found, wanted):
                        yield publics, parent.secrets
                    if self._declassifies:
                        for secrets in mutations(secret_arguments, parent.secrets, found, wanted):
                            yield parent.publics, secrets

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
        for registers in self._engine.registers_at(one_call(self.manifest, call.publics, call.secrets), address):
            first, *others = (registers[own] for own in test.reads)
            pairs += [(first, others[0]), (others[0], first)] if others else [(first, constant)]
        return list(dict.fromkeys(pairs))

    def _no_usable_call(self) -> MaskcError:
        entry = self.manifest.entry
        if not self._failed:
            return too_long(entry)
        error = failed_call(entry, self._failed[0].status or 0)
        if not self._can_steer:
            return error
        inputs = "inputs" if self._declassifies else "public inputs"
        message = f"no call succeeded on {len(self._tried):,} {inputs}, so there is no path to test"
        advice = "give inputs that succeed with --inputs, or give the gadget a sample"
        return UndecidedPathError(
            message, notes=[(None, error.message), *error.notes, *[(None, advice)] * self._declassifies]
        )


def _edges(calls: Iterable[_Call]) -> frozenset[Edge]:
    return frozenset[Edge]().union(*(call.edges for call in calls))


def _ran(calls: Iterable[_Call]) -> frozenset[int]:
    return frozenset[int]().union(*(call.ran for call in calls))


def _edges_along(path: NDArray[np.uint32]) -> tuple[frozenset[Edge], Repeats]:
    steps, counts = np.zeros(0, np.uint64), np.zeros(0, np.intp)
    for start in range(0, len(path), _STEPS_AT_ONCE):
        part = path[start : start + _STEPS_AT_ONCE + 1]
        own, times = np.unique(part[:-1].astype(np.uint64) << 32 | part[1:], return_counts=True)
        steps, counts = np.append(steps, own), np.append(counts, times)
    addresses, numbers = np.unique(steps >> 32, return_inverse=True)
    runs = np.bincount(numbers, counts)
    repeats = np.concatenate([addresses[runs >= n] << 32 | n for n in range(2, _REPEATS + 1)])
    return frozenset(divmod(step, 1 << 32) for step in np.unique(steps).tolist()), frozenset(repeats.tolist())
