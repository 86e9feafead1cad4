"""Welch's t in plain NumPy, to compare SCALib's with."""

import numpy as np


def welch(values, labels):
    fixed, random = (values[labels == label].astype(float) for label in (0, 1))
    return (fixed.mean(0) - random.mean(0)) / np.sqrt(fixed.var(0) / len(fixed) + random.var(0) / len(random))
