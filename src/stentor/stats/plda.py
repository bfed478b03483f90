"""Linear discriminants: LDA, within-class covariance normalisation (Hatch and others 2006), and
probabilistic LDA (Prince and Elder 2007) at full rank.

In PLDA, a speaker is a point y ~ N(mean, between), and each of their vectors is drawn from
N(y, within). All work is done in the basis where `within` is the identity and `between` is
diagonal. `classes` numbers each row's speaker from 0, without gaps. Matrices multiply rows from
the right.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stentor.base.arrays import TINY, Floats, Ints

WITHIN_FLOOR = 1e-6  # of the vectors' mean variance


@dataclass(frozen=True, eq=False)
class Scatter:
    """The classes' `sizes` (K,) and `means` (K, D), and the sum of squares `within` them (D, D)."""

    sizes: Ints
    means: Floats
    within: Floats

    @classmethod
    def of(cls, vectors: Floats, classes: Ints) -> Scatter:
        sizes = np.bincount(classes)
        means = np.zeros((len(sizes), vectors.shape[1]))
        np.add.at(means, classes, vectors)
        means /= sizes[:, None]
        deviations = vectors - means[classes]
        return cls(sizes, means, deviations.T @ deviations)

    @property
    def within_covariance(self) -> Floats:
        """Shrunk towards a multiple of the identity, with a prior weight of D vectors."""
        size, freedom = len(self.within), max(int((self.sizes - 1).sum()), 1)
        variance = np.trace(self.within) / (size * freedom) + 1e-9 * self.means.var() + TINY
        return (self.within + size * variance * np.eye(size)) / (freedom + size)

    @property
    def between_covariance(self) -> Floats:
        deviations = self.means - self.means.mean(axis=0)
        return deviations.T @ deviations / len(deviations)


def whitening(covariance: Floats) -> Floats:
    """Return B, for which Bᵀ · covariance · B = I."""
    return np.linalg.inv(np.linalg.cholesky(covariance)).T


def diagonalise(between: Floats, within: Floats) -> tuple[Floats, Floats]:
    """Diagonalise both: return the basis that whitens `within`, and `between`'s eigenvalues."""
    whiten = whitening(within)
    values, vectors = np.linalg.eigh(whiten.T @ between @ whiten)
    return whiten @ vectors[:, ::-1], values[::-1].clip(0)


def fit_lda(vectors: Floats, classes: Ints, size: int) -> Floats:
    """Return the `size` directions that best tell the classes apart, shape (D, size)."""
    scatter = Scatter.of(vectors, classes)
    return diagonalise(scatter.between_covariance, scatter.within_covariance)[0][:, :size]


def fit_wccn(vectors: Floats, classes: Ints) -> Floats:
    """Return the matrix (D, D) that makes the covariance within classes the identity."""
    return whitening(Scatter.of(vectors, classes).within_covariance)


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
