"""The comparison that adds the noise and the message itself, against FIPS 203's Compress."""

import random

import numpy as np
import pytest

from maskc.gadgets.schemes.kem_comparison import Window
from support.builds import TARGETS

Q = 3329
PARTS = [(10, False), (11, False), (4, True), (5, True)]


def compress(x, d):
    return (x % Q * 2 ** (d + 1) + Q) // (2 * Q) % 2**d


def is_exact(window):
    """For every coefficient, noise and message near an end of an interval, with the extremes of the shares' errors."""
    n, d, k = window.shares, window.d, window.bits
    c = np.arange(2**d)[:, None]
    total = c * Q // 2**d + np.arange(-(Q >> d) - 8, (Q >> d) + 8)
    for e in range(-2, 3):
        for m in range(1 + window.has_message):
            x = (total - e - 1665 * m) % Q
            noise = 5 * (2 * (e + 2) + m) << k >> 15
            for wraps in (0, n - 1):
                exact = n * window.offset(c) - (x + wraps * Q) * round(2**32 / Q) >> 32 - k
                for lost in (0, n - 1):
                    inside = (exact - lost - noise + (m << k - 1)) % 2**k < window.width
                    if (inside != (compress(total, d) == c)).any():
                        return False
    return True


@pytest.mark.parametrize(("d", "has_message"), PARTS)
def test_no_rounding_error_changes_the_result(d, has_message):
    for shares in range(1, 17):
        assert is_exact(Window.of(shares, d, has_message)), shares
    window = Window.of(4, d, has_message)
    assert not any(is_exact(window._replace(width=window.width + change)) for change in (-4, 4))


@pytest.mark.parametrize(
    ("order", "d", "has_message", "target"),
    [(1, 10, False, "hardened"), (3, 4, True, "host-c"), pytest.param(2, 11, False, "host-c", marks=pytest.mark.long)],
)
def test_each_end_of_an_interval(tmp_path, order, d, has_message, target):
    built = TARGETS[target](
        tmp_path, "_find_mismatches", order=order, entry="f", parameters={"d": d, "bits": 3 + has_message}
    )
    chance = random.Random(d)
    ends = [(x, step) for x in range(Q) for step in (-1, 1) if compress(x + step, d) != compress(x, d)]

    def matches(totals, c):
        added = [chance.randrange(5) + 8 * chance.randrange(1 + has_message) for _ in totals]
        f = [(x - (own % 8 - 2) - 1665 * (own >> 3)) % Q for x, own in zip(totals, added, strict=True)]
        encoded = sum(number << d * i for i, number in enumerate(c)).to_bytes(32 * d, "little")
        inputs = {"found": [0] * 32, "f": f, "added": added, "c": list(encoded)}
        return not any(built.compute(inputs, seed=chance.random())["found"])

    for trial in range(60):
        totals, steps = map(list, zip(*chance.choices(ends, k=256), strict=True))
        c = [compress(x, d) for x in totals]
        assert matches(totals, c)
        # Just outside, or off by a power of two, which only one of the upper bits shows.
        i = chance.randrange(256)
        totals[i] += steps[i] * (1 if trial % 2 else Q >> 1 + trial // 2 % d)
        assert not matches(totals, c)
