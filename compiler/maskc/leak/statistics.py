"""Welch's t-test of single samples and of pairs, and its threshold."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scalib.metrics import MTtest, Ttest

from maskc.errors import MaskcError

MAX_PAIRED_SAMPLES = 3000
_SINGLE_THRESHOLD = 4.5


def threshold(tests: int, traces: int) -> float:
    """Keeps the chance of any false alarm at that of one test with the usual 4.5, by Bonferroni's bound."""
    z = -NormalDist().inv_cdf(NormalDist().cdf(-_SINGLE_THRESHOLD) / max(tests, 1))
    # Few traces give Student's heavier tails. These are the first terms of its quantile's expansion.
    freedom = traces // 2 - 1
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


class Outcome:
    """What a test found, wherever its traces came from."""

    singles: NDArray[np.float64]  # t for each sample that is tested
    pairs: NDArray[np.uint32]  # two rows of positions in `singles`
    products: NDArray[np.float64]  # t for each pair
    traces: int

    @property
    def tests(self) -> int:
        return len(self.singles) + len(self.products)

    @property
    def threshold(self) -> float:
        return threshold(self.tests, self.traces)

    @cached_property
    def max_t(self) -> float:
        return float(max(np.abs(t).max(initial=0) for t in (self.singles, self.products)))

    @property
    def leaks(self) -> bool:
        return self.max_t > self.threshold

    def doubts(self, control: Self | None) -> list[str]:
        """Why silence may say nothing of the gadget, even if the control leaks."""
        return []

    def _ranked(self, varying: NDArray[np.intp], test_of: NDArray[np.intp]) -> Iterator[tuple[float, int, int | None]]:
        """Every sample that varies and every pair, by falling |t|. A pair names the first of equal samples."""
        tested = varying[np.unique(test_of, return_index=True)[1]]
        t = np.concatenate([self.singles[test_of], self.products])
        for position in np.argsort(-np.abs(t), kind="stable"):
            if position < len(varying):
                yield float(t[position]), int(varying[position]), None
            else:
                first, second = tested[self.pairs[:, position - len(varying)]]
                yield float(t[position]), int(first), int(second)

    def _largest(self) -> NDArray[np.float64]:
        """For each sample that is tested, the largest |t| that it takes part in."""
        largest = np.abs(self.singles)
        for half in self.pairs:
            np.maximum.at(largest, half, np.abs(self.products))
        return largest


class Statistics:
    """Takes traces a chunk at a time. At order 2 it also tests the centred product of every pair."""

    def __init__(self, samples: int, order: int) -> None:
        paired = samples if order == 2 else 0
        if paired > MAX_PAIRED_SAMPLES:
            raise MaskcError(
                f"test order 2 takes at most {MAX_PAIRED_SAMPLES:,} distinct samples "
                f"({_pairs(MAX_PAIRED_SAMPLES):,} pairs), but these simulated traces have {paired:,} "
                f"({_pairs(paired):,} pairs); use smaller parameters"
            )
        self.pairs = np.array(np.triu_indices(paired), np.uint32)
        self._singles = Ttest(1) if samples else None
        self._products = MTtest(2, self.pairs) if paired else None

    def add(self, traces: NDArray[np.int16], labels: NDArray[np.uint16]) -> None:
        for test in (self._singles, self._products):
            if test is not None:
                test.fit_u(traces, labels)

    def of_singles(self) -> NDArray[np.float64]:
        return np.zeros(0) if self._singles is None else _defined(self._singles.get_ttest()[0])

    def of_pairs(self) -> NDArray[np.float64]:
        return np.zeros(0) if self._products is None else _defined(self._products.get_ttest())


def _pairs(samples: int) -> int:
    return samples * (samples + 1) // 2


def _defined(t: NDArray[np.float64]) -> NDArray[np.float64]:
    """Without variance, equal means give NaN and are no leak. Different means give an infinite t, which stays."""
    return np.where(np.isnan(t), 0.0, t)
