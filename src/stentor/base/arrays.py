"""Names for array types, and the few array operations that every layer needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

TINY = 1e-30  # keeps logarithms and divisions finite, and is representable in float32


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length one. Zero vectors stay zero."""
    return vectors / np.sqrt(np.einsum("...i,...i->...", vectors, vectors) + TINY)[..., None]


def decibels(power: Floats) -> Floats:
    return 10 * np.log10(power + TINY)


def sigmoid(values: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(values / 2)


def runs(flags: Flags) -> Ints:
    """Return the start and stop of each run of true values, shape (runs, 2)."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
