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


def decibels(power: Floats | np.floating[Any]) -> Floats:
    return 10 * np.log10(power + TINY)


def sigmoid(values: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(values / 2)


def quantile(values: Floats, share: float) -> Any:
    """The value at `share` of the way through the sorted first axis, interpolated.

    NumPy's own takes ten times as long on a recording's few hundred frames.
    """
    ordered = np.sort(values, axis=0)
    index, part = divmod(share * (len(ordered) - 1), 1)
    below, above = ordered[int(index)], ordered[min(int(index) + 1, len(ordered) - 1)]
    return below + (above - below) * part


def moving[T: np.generic](values: NDArray[T], width: int) -> NDArray[T]:
    """Return (width, *values.shape): each row's neighbours, with the ends repeated."""
    offsets = np.arange(width)[:, None] - width // 2
    return values.take(offsets + np.arange(len(values)), axis=0, mode="clip")


def runs(flags: Flags) -> Ints:
    """Return the start and stop of each run of true values, shape (runs, 2)."""
    padded = np.zeros(len(flags) + 2, bool)
    padded[1:-1] = flags
    return (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2)
