"""The first-order t-test of a few long traces, from exact sums of every sample.

A pilot run of so few traces would mispredict some of their many samples, and all would be simulated twice.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from maskc.leak.native import LEFT_OUT, MIXED
from maskc.leak.statistics import TTestPlan, TValues

MOST_TRACES = 2 * ((2**15 - 1) // MIXED)  # whose sums fit 16 bits
_BLOCK = 1 << 16


class Sums:
    """Of each sample's distance from the first trace. A block of public work stays at zero, and takes no memory."""

    def __init__(self) -> None:
        self._first = np.zeros(0, np.int8)
        self._counts = np.zeros((2, 1))
        self._blocks: dict[int, tuple[NDArray[np.int16], NDArray[np.int32]]] = {}

    @property
    def left_out(self) -> int:
        return int(np.count_nonzero(self._first >= LEFT_OUT))

    def add(self, traces: NDArray[np.uint8], labels: NDArray[np.uint16]) -> None:
        for trace, label in zip(traces.view(np.int8), labels, strict=True):
            if not self._counts.any():
                self._first = trace.copy()
            self._counts[label] += 1
            for start in range(0, len(trace), _BLOCK):
                own, first = trace[start : start + _BLOCK], self._first[start : start + _BLOCK]
                if (distances := own - first).any():
                    if start not in self._blocks:
                        self._blocks[start] = np.zeros((2, len(own)), np.int16), np.zeros((2, len(own)), np.int32)
                    (sums, squares), wide = self._blocks[start], distances.astype(np.int16)
                    sums[label] += wide
                    squares[label] += wide * wide

    def finish(self) -> tuple[NDArray[np.intp], TValues]:
        """The samples that vary, and their t."""
        varying, singles = [np.zeros(0, np.intp)], [np.zeros(0)]
        for start in sorted(self._blocks):
            sums, squares = self._blocks.pop(start)
            own = np.flatnonzero(squares.any(axis=0) & (self._first[start : start + _BLOCK] < LEFT_OUT))
            means = sums[:, own] / self._counts
            variances = np.maximum(squares[:, own] / self._counts - means**2, 0)
            with np.errstate(divide="ignore"):
                singles.append((means[0] - means[1]) / np.sqrt((variances / self._counts).sum(axis=0)))
            varying.append(start + own)
        samples, t = np.concatenate(varying), np.concatenate(singles)
        del varying, singles
        return samples, TValues(
            plan=TTestPlan(),
            test_of=np.arange(len(t)),
            singles=t,
            pairs=np.zeros((2, 0), np.uint32),
            products=np.zeros(0),
            factors=np.zeros(0, np.intp),
            nearby=[],
        )
