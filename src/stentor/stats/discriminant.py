"""Linear discriminant analysis, and within-class covariance normalisation (Hatch and others 2006).

`classes` numbers each row's speaker from 0, without gaps. Matrices multiply rows from the right.
"""

from dataclasses import dataclass

import numpy as np

from stentor.base.arrays import TINY, Floats, Ints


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
