"""Welch's t-test of the centred products of nearby samples. A sample's product with itself is a higher moment.

The sums are bands of matrix products. SCALib's MTtest takes 1.5 ns for a pair and 20 ns for a triple, and BLAS about
0.2 ns for either, which buys a much longer span.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# For each order: the products that start at one sample, and limits on their total, which bound the memory.
_PER_SAMPLE, _FEWEST, _MOST = 512, 1 << 19, 1 << 23
_SEGMENT_VALUES = 1 << 18  # what fits the cache
_NARROW_BLOCK, _WIDE_BLOCK = 16, 64
# Below this, rounding errors would dominate the variance of a product, and so its t.
_LEAST_RELATIVE_VARIANCE = 0.01


def default_span(samples: int, order: int) -> int:
    each = min(max(_PER_SAMPLE * samples, _FEWEST), _MOST) // max(samples, 1)
    return max(1, each - 1 if order == 2 else (math.isqrt(8 * each + 1) - 3) // 2)


@dataclass(frozen=True)
class Products:
    """Of `order` samples, the first and last of which are at most `span` apart."""

    order: int
    span: int
    tests: int
    t: Floats  # for each sample, that of the worst product that starts there
    offsets: NDArray[np.int32]  # and how far behind it the other factors lie
    largest: Floats  # for each sample, the largest |t| that it takes part in

    @property
    def is_complete(self) -> bool:
        return self.span >= len(self.t) - 1


class NearbyTest:
    """Both sets have one centre, the mean of the first batch. So a product is a plain function of its trace, and
    has one distribution in both sets unless its factors leak."""

    def __init__(self, columns: NDArray[np.intp], spans: dict[int, int]) -> None:
        """`columns` are the samples in the order of time, and `spans` has the span for each order."""
        self._columns = columns
        self._spans = {order: min(span, len(columns) - 1) for order, span in spans.items()}
        self._centre: Floats | None = None
        self._counts = [0, 0]
        # By the offsets of all factors but the last: for each set the sums and those of squares, by sample and last.
        self._sums = {
            leading: np.zeros((2, 2, len(columns), span - leading[-1] + 1), np.float32)
            for order, span in self._spans.items()
            for leading in ([(0,)] if order == 2 else [(0, second) for second in range(span + 1)])
        }

    def results(self) -> list[Products]:
        return [self._products(order) for order in self._spans]

    def add(self, traces: NDArray[np.int16], labels: NDArray[np.uint16]) -> None:
        if self._centre is None:
            self._centre = traces.mean(axis=0).astype(np.float32)
        reach = max(self._spans.values())
        length = max(_SEGMENT_VALUES // len(traces), 2 * reach)
        for label in np.unique(labels).tolist():
            own = traces[labels == label]
            self._counts[label] += len(own)
            for start in range(0, len(self._columns), length):
                columns = self._columns[start : start + length + reach]
                values = own.take(columns, axis=1) - self._centre[columns]
                for power, factors in enumerate((values, np.square(values))):
                    self._add_segment(factors, (label, power, slice(start, start + length)))

    def _add_segment(self, values: Floats, where: tuple[int, int, slice]) -> None:
        # Zeros follow the last sample, and give products whose t is 0.
        padded = np.pad(values, [(0, 0), (0, max(self._spans.values()) + _WIDE_BLOCK)])
        for leading, sums in self._sums.items():
            target = sums[where]
            samples, width = target.shape
            whole = samples + -samples % _block(width)
            left = padded[:, :whole]
            if len(leading) > 1:
                left = left * padded[:, leading[-1] : leading[-1] + whole]
            target += _band(left, padded[:, leading[-1] : leading[-1] + whole + width - 1], width)[:samples]

    def _products(self, order: int) -> Products:
        samples, span = len(self._columns), self._spans[order]
        worst, largest = np.zeros(samples, np.float32), np.zeros(samples + span, np.float32)
        offsets = np.zeros((samples, order - 1), np.int32)
        for leading, part, t in self._t_values(order):
            size = np.abs(t)
            last, most = size.argmax(axis=1), size.max(axis=1)
            rows = np.flatnonzero(most > np.abs(worst[part]))
            worst[part][rows] = t[rows, last[rows]]
            offsets[part][rows] = leading[-1]
            offsets[part][rows, -1] += last[rows]
            for offset, values in [*((at, most) for at in leading), *enumerate(size.T, leading[-1])]:
                own = largest[part.start + offset :][: len(values)]
                np.maximum(own, values, out=own)
        tests = sum((samples - apart) * (1 if order == 2 else apart + 1) for apart in range(span + 1))
        return Products(order, span, tests, worst, offsets, largest[:samples])

    def _t_values(self, order: int) -> Iterator[tuple[tuple[int, ...], slice, NDArray[np.float64]]]:
        counts = np.array(self._counts, np.float64).reshape(2, 1, 1)
        for leading, sums in self._sums.items():
            length = max(_SEGMENT_VALUES // sums.shape[-1], 1)
            for start in range(0, len(self._columns), length) if len(leading) == order - 1 else ():
                part = slice(start, start + length)
                means, squares = sums[:, 0, part] / counts, sums[:, 1, part] / counts
                variances = np.maximum(squares - means**2, _LEAST_RELATIVE_VARIANCE * squares)
                # Products are skewed, so a small set may miss their tail. The pooled variance does not.
                error = np.maximum((variances / counts).sum(axis=0), (variances / counts[::-1]).sum(axis=0))
                yield leading, part, (means[0] - means[1]) / np.sqrt(np.where(error > 0, error, np.inf))


def _block(width: int) -> int:
    """A block's product is larger than its band, but small blocks are slow."""
    return _NARROW_BLOCK if width <= _WIDE_BLOCK else _WIDE_BLOCK


def _band(left: Floats, right: Floats, width: int) -> Floats:
    """At [i, d], the sum over the traces of left[:, i] * right[:, i + d]."""
    block = _block(width)
    lefts = sliding_window_view(left, block, axis=1)[:, ::block].transpose(1, 2, 0)
    rights = sliding_window_view(right, block + width - 1, axis=1)[:, ::block].transpose(1, 0, 2)
    full = lefts @ rights
    blocks, rows, columns = full.strides
    return as_strided(full, (len(full), block, width), (blocks, rows + columns, columns)).reshape(-1, width)
