"""Probabilistic linear discriminant analysis (Prince and Elder 2007), at full rank.

A speaker is a point y ~ N(mean, between), and each of their vectors is drawn from N(y, within).
All work is done in the basis where `within` is the identity and `between` is diagonal.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stentor.base.arrays import Floats, Ints
from stentor.stats.discriminant import Scatter, diagonalise

WITHIN_FLOOR = 1e-6  # of the vectors' mean variance


@dataclass(frozen=True, eq=False)
class Plda:
    """`mean` (D,), and the covariances `between` and `within` speakers (D, D)."""

    mean: Floats
    between: Floats
    within: Floats

    def scores(self, first: Floats, second: Floats) -> Floats:
        """Return natural-log likelihood ratios (N, S) of one speaker against two.

        `first` has shape (N, D), and `second` (S, D).
        """
        basis, spread = self._diagonal
        x, y = (first - self.mean) @ basis, (second - self.mean) @ basis
        cross = spread / (1 + 2 * spread)
        own = -cross * spread / (1 + spread) / 2
        constant = (np.log1p(spread) - np.log1p(2 * spread) / 2).sum()
        return x @ (cross * y).T + (x**2 @ own)[:, None] + (y**2 @ own + constant)

    @cached_property
    def _diagonal(self) -> tuple[Floats, Floats]:
        return diagonalise(self.between, self.within)


def fit_plda(vectors: Floats, classes: Ints, *, iterations: int = 10) -> Plda:
    """Fit by EM to `vectors` (N, D), whose speakers are numbered from 0 in `classes`."""
    scatter = Scatter.of(vectors, classes)
    model = Plda(scatter.means.mean(axis=0), scatter.between_covariance, scatter.within_covariance)
    floor = WITHIN_FLOOR * np.trace(model.between + model.within) / len(model.mean)
    for _ in range(iterations):
        model = em_step(model, scatter, float(floor))
    return model


def em_step(model: Plda, scatter: Scatter, floor: float = 0.0) -> Plda:
    """Return the re-estimated model. `floor` is added to the variances within speakers."""
    basis, spread = model._diagonal
    back, sizes = np.linalg.inv(basis), scatter.sizes[:, None]
    variances = spread / (1 + sizes * spread)  # of each speaker's posterior, shape (K, D)
    points = model.mean + (sizes * variances * ((scatter.means - model.mean) @ basis)) @ back
    mean = points.mean(axis=0)
    apart, missed = points - mean, scatter.means - points
    between = apart.T @ apart + back.T * variances.sum(axis=0) @ back
    within = scatter.within + (sizes * missed).T @ missed
    within += back.T * (sizes * variances).sum(axis=0) @ back
    return Plda(mean, between / len(points), within / sizes.sum() + floor * np.eye(len(mean)))
