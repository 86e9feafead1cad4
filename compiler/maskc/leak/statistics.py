"""Welch's t-test of single samples and of their products, and its threshold."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from maskc.errors import MaskcError
from maskc.leak.centred_products import NearbyTest, Products, default_span
from maskc.leak.settings import MAX_TEST_ORDER
from maskc.leak.side_file import Site

try:
    from scalib.metrics import MTtest, Ttest
except ImportError as error:
    raise MaskcError(f"SCALib does not import: {error}; install it again (see 'maskc doctor')") from error

MAX_PAIRED_SAMPLES = 3000
_MAX_NEARBY_PAIRS = 1 << 26
_SINGLE_THRESHOLD = 4.5
_BATCH_VALUES, _FEWEST_ROWS, _MOST_ROWS = 1 << 24, 16, 1024
_SORTED_FIRST = 4096
_MERGE_WINDOW = 256  # of the equal samples within so many, only the first is multiplied with its neighbours


def threshold(tests: int, traces: int) -> float:
    """Keeps the chance of any false alarm at that of one test with the usual 4.5, by Bonferroni's bound."""
    z = -NormalDist().inv_cdf(NormalDist().cdf(-_SINGLE_THRESHOLD) / max(tests, 1))
    # Few traces give Student's heavier tails. These are the first terms of its quantile's expansion.
    freedom = traces // 2 - 1
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


@dataclass(frozen=True)
class TTestPlan:
    """Which products of samples are tested."""

    order: int = 1
    all_pairs: bool = False
    span: int | None = None  # of a pair, if the user chose it

    @classmethod
    def of(cls, test_order: int | None, span: int | None, masking_order: int | None) -> TTestPlan:
        order = test_order or min(max(masking_order or 1, 1), MAX_TEST_ORDER)
        if span is not None and order == 1:
            raise MaskcError("--span is for products of samples, and test order 1 has none; add --test-order 2")
        return cls(order, all_pairs=test_order is not None and order > 1 and span is None, span=span)

    def spans(self, samples: int) -> dict[int, int]:
        """For each order at which only nearby samples are multiplied."""
        spans = {order: default_span(samples, order) for order in range(2 + self.all_pairs, self.order + 1)}
        if self.span is None:
            return spans
        if samples * min(self.span + 1, samples) > _MAX_NEARBY_PAIRS:
            raise MaskcError(f"--span can be at most {_MAX_NEARBY_PAIRS // samples - 1:,} for {samples:,} samples")
        return {order: self.span if order == 2 else min(self.span, span) for order, span in spans.items()}


@dataclass(frozen=True)
class Sample:
    """A sample or a product of samples, with its t. A number stands for a site that is not known."""

    t: float
    site: Site | int
    others: tuple[Site | int, ...]  # the further factors of a product


@dataclass(frozen=True, kw_only=True)
class TValues:
    plan: TTestPlan
    test_of: NDArray[np.intp]  # for each sample that varies, its position in `singles`
    singles: NDArray[np.float64]  # t for each sample that is tested
    pairs: NDArray[np.uint32]  # with `all_pairs`, two rows of positions in `singles`
    products: NDArray[np.float64]  # t for each of those pairs
    factors: NDArray[np.intp]  # the samples of `nearby`, as positions in `test_of`
    nearby: list[Products]


@dataclass(frozen=True, kw_only=True)
class Outcome(TValues):
    """What a test found, wherever its traces came from."""

    traces: int
    paths: int = 1  # the threshold is corrected for one such test on each path

    @property
    def tests(self) -> int:
        return len(self.singles) + len(self.products) + sum(products.tests for products in self.nearby)

    @property
    def threshold(self) -> float:
        return threshold(self.tests * self.paths, self.traces)

    @cached_property
    def max_t(self) -> float:
        return float(max(np.abs(t).max(initial=0) for t in (self.singles, *self._of_products)))

    @property
    def _of_products(self) -> list[NDArray[np.floating]]:
        return [self.products, *(products.t for products in self.nearby)]

    @property
    def leaks(self) -> bool:
        return self.max_t > self.threshold

    def _ranked(self, varying: NDArray[np.intp], site_of: Callable[[int], Site | int]) -> Iterator[Sample]:
        """Every sample that varies, and the products, by falling |t|. A pair names the first of equal ones."""
        tested = varying[np.unique(self.test_of, return_index=True)[1]] if len(self.products) else varying
        parts = [self.singles[self.test_of], *self._of_products]
        t, starts = np.concatenate(parts), np.cumsum([0, *map(len, parts)])
        for position in _largest_first(t):
            part = int(starts.searchsorted(position, side="right")) - 1
            own = position - starts[part]
            if part == 0:
                samples = varying[[own]]
            elif part == 1:
                samples = tested[self.pairs[:, own]]
            else:
                samples = varying[self.factors[own + np.append(0, self.nearby[part - 2].offsets[own])]]
            site, *others = map(site_of, samples.tolist())
            yield Sample(float(t[position]), site, tuple(others))

    def _largest(self) -> NDArray[np.float64]:
        """For each sample that varies, the largest |t| that it takes part in."""
        largest = np.abs(self.singles)
        for half in self.pairs:
            np.maximum.at(largest, half, np.abs(self.products))
        largest = largest[self.test_of]
        for products in self.nearby:
            largest[self.factors] = np.maximum(largest[self.factors], products.largest)
        return largest


class Statistics:
    """Accumulates traces a chunk at a time. Equal samples share a column, and `test_of` gives each sample's."""

    def __init__(self, test_of: NDArray[np.intp], plan: TTestPlan) -> None:
        samples = int(test_of.max(initial=-1)) + 1
        paired = samples if plan.all_pairs else 0
        if paired > MAX_PAIRED_SAMPLES:
            raise MaskcError(
                f"test order {plan.order} takes at most {MAX_PAIRED_SAMPLES:,} distinct samples "
                f"({_pairs(MAX_PAIRED_SAMPLES):,} pairs), but these simulated traces have {paired:,} "
                f"({_pairs(paired):,} pairs); use smaller parameters, or pair only nearby samples with --span N"
            )
        self._plan, self._test_of = plan, test_of
        self._pairs = np.array(np.triu_indices(paired), np.uint32)
        self._singles = Ttest(1) if samples else None
        self._products = MTtest(2, self._pairs) if paired else None
        self._factors = _factors(test_of if plan.order > 1 else test_of[:0])
        spans = plan.spans(len(self._factors)) if samples else {}
        self._nearby = NearbyTest(test_of[self._factors], spans) if spans else None
        rows = min(max(_BATCH_VALUES // max(samples, 1), _FEWEST_ROWS), _MOST_ROWS)
        self._traces, self._labels, self._held = np.empty((rows, samples), np.int16), np.empty(rows, np.uint16), 0

    def add(self, traces: NDArray[np.int16], labels: NDArray[np.uint16]) -> None:
        """Tests in batches of one size: small ones are slow, and the result must not depend on the chunks."""
        while taken := min(len(labels), len(self._labels) - self._held):
            rows = slice(self._held, self._held + taken)
            self._traces[rows], self._labels[rows], self._held = traces[:taken], labels[:taken], rows.stop
            traces, labels = traces[taken:], labels[taken:]
            if self._held == len(self._labels):
                self._test_batch()

    def _test_batch(self) -> None:
        traces, labels, self._held = self._traces[: self._held], self._labels[: self._held], 0
        for test in (self._singles, self._products):
            if test is not None:
                test.fit_u(traces, labels)
        if self._nearby:
            self._nearby.add(traces, labels)

    def t_values(self) -> TValues:
        if self._held:
            self._test_batch()
        return TValues(
            plan=self._plan,
            test_of=self._test_of,
            singles=np.zeros(0) if self._singles is None else _defined(self._singles.get_ttest()[0]),
            pairs=self._pairs,
            products=np.zeros(0) if self._products is None else _defined(self._products.get_ttest()),
            factors=self._factors,
            nearby=self._nearby.results() if self._nearby else [],
        )


def _largest_first(t: NDArray[np.floating]) -> Iterator[np.intp]:
    """Its positions by falling |t|. A report reads only the first, so the rest are sorted only if they are read."""
    sizes = np.abs(t)
    limit = np.partition(sizes, -_SORTED_FIRST)[-_SORTED_FIRST] if len(t) > _SORTED_FIRST else 0
    for compare in (np.greater_equal, np.less):
        part = np.flatnonzero(compare(sizes, limit))
        yield from part[np.argsort(-sizes[part], kind="stable")]


def _factors(test_of: NDArray[np.intp]) -> NDArray[np.intp]:
    """A sample that equals a much earlier one has other neighbours, so it is a factor again."""
    return np.sort(np.unique(np.arange(len(test_of)) // _MERGE_WINDOW * len(test_of) + test_of, return_index=True)[1])


def _pairs(samples: int) -> int:
    return samples * (samples + 1) // 2


def _defined(t: NDArray[np.float64]) -> NDArray[np.float64]:
    """Without variance, equal means give NaN and are no leak. Different means give an infinite t, which stays."""
    return np.where(np.isnan(t), 0.0, t)
