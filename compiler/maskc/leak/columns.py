"""Which samples are worth a test.

Most samples never change, and many always equal another one. A pilot run predicts which, and every
trace is then checked against that prediction, so that a rare event is not lost.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from maskc.leak.native import LEFT_OUT

_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


class Columns:
    def __init__(self, pilot: Iterable[NDArray[np.uint8]], samples: int, merge: bool) -> None:
        """With `merge`, samples that are always equal share one test."""
        low, high = np.full(samples, LEFT_OUT, np.uint8), np.zeros(samples, np.uint8)
        hashes = np.zeros(samples, np.uint64)
        for chunk in pilot:
            low, high = np.minimum(low, chunk.min(axis=0)), np.maximum(high, chunk.max(axis=0))
            for trace in chunk:
                hashes += trace
                hashes *= _HASH_FACTOR
                hashes ^= hashes >> 32
        self.left_out = high == LEFT_OUT
        self._constants = low
        self._varies = (low != high) & ~self.left_out
        self._representatives = np.arange(samples)
        if merge:
            varying = np.flatnonzero(self._varies)
            _, first, group = np.unique(hashes[varying], return_index=True, return_inverse=True)
            self._representatives[varying] = varying[first[group]]
        self._index()

    def mispredicted(self, chunk: NDArray[np.uint8]) -> NDArray[np.bool_]:
        """The samples that contradict the pilot run in these traces."""
        low, high = chunk.min(axis=0), chunk.max(axis=0)
        wrong: NDArray[np.bool_] = ((low != self._constants) | (high != self._constants)) & ~self._varies
        copies = self._copies
        wrong[copies] = (chunk.take(copies, axis=1) != chunk.take(self._representatives[copies], axis=1)).any(axis=0)
        wrong[self.left_out] = False
        return wrong

    def separate(self, samples: NDArray[np.bool_]) -> None:
        """Gives each of these a test of its own."""
        self._varies |= samples
        self._representatives[samples] = np.flatnonzero(samples)
        self._index()

    def _index(self) -> None:
        self.varying = np.flatnonzero(self._varies)
        own = self._representatives[self.varying] == self.varying
        self.tested, self._copies = self.varying[own], self.varying[~own]
        self.test_of = np.searchsorted(self.tested, self._representatives[self.varying])  # for each of `varying`
