"""Welch's t-test of single samples and of pairs, and its threshold."""

from __future__ import annotations

from statistics import NormalDist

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
