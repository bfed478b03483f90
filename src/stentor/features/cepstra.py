"""Cepstra and their time derivatives."""

from functools import cache

import numpy as np

from stentor.base.arrays import Floats


def cepstra(log_energies: Floats, count: int, *, first: int = 1) -> Floats:
    """Return `count` coefficients, from `first`, of the orthonormal DCT-II of each row."""
    return log_energies @ _dct_matrix(log_energies.shape[1])[:, first : first + count]


def deltas(features: Floats, width: int = 2) -> Floats:
    """The regression slope over `width` frames to each side, with the ends repeated."""
    padded = np.pad(features, ((width, width), (0, 0)), "edge")
    steps = range(-width, width + 1)
    slope = np.zeros_like(features)
    for step in steps:
        slope += step * padded[width + step : width + step + len(features)]
    return slope / sum(step * step for step in steps)


def with_deltas(features: Floats, order: int) -> Floats:
    """Append `order` successive derivatives to features of shape (frames, size)."""
    parts = [features]
    for _ in range(order):
        parts.append(deltas(parts[-1]))
    return np.hstack(parts)


@cache
def _dct_matrix(bands: int) -> Floats:
    basis = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(bands)))
    return (basis / np.linalg.norm(basis, axis=0)).astype(np.float32)
