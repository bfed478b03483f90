"""Total variability (Dehak and others 2011): a recording's means are m + Tw, with w ~ N(0, I).

The posterior mean of w is the i-vector. Everything here is in units of the UBM's standard
deviations, which takes the covariances out of every formula.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import chain

import numpy as np

from stentor.base.arrays import Floats, Ints
from stentor.base.progress import track
from stentor.stats.gmm import Gmm, Mapper, Statistics

_VALUES_AT_ONCE = 4_000_000  # of posterior covariances, in one batch
_SUMS_AT_ONCE = 200_000_000  # values in the results of all tasks under way, however many workers


@dataclass(frozen=True, eq=False)
class Centred:
    """The statistics of U recordings: `counts` (U, C), and whitened `offsets` (U, C × D)."""

    counts: Floats
    offsets: Floats


def centre(ubm: Gmm, statistics: Sequence[Statistics]) -> Centred:
    """Stack the `statistics` that `ubm` gave, as offsets from its means."""
    counts = np.array([each.counts for each in statistics])
    sums = np.array([each.sums for each in statistics])
    offsets = (sums - counts[:, :, None] * ubm.means) / np.sqrt(ubm.variances)
    return Centred(counts.astype(np.float32), offsets.reshape(len(counts), -1).astype(np.float32))


@dataclass(frozen=True, eq=False)
class TotalVariability:
    """`matrix` is Σ^(-1/2) T as float32, shape (C, D, R)."""

    matrix: Floats

    @property
    def rank(self) -> int:
        return self.matrix.shape[2]

    def ivectors(self, centred: Centred) -> Floats:
        """Return w = (I + Σ Nc Tcᵀ Tc)⁻¹ Tᵀ F, shape (U, R)."""
        parts = [
            np.linalg.solve(precisions, projected[..., None])[..., 0]
            for precisions, projected in map(self._natural, _batches(centred, self.rank))
        ]
        return np.concatenate(parts)

    def __reduce__(self) -> tuple[type, tuple[Floats]]:
        return type(self), (self.matrix,)  # the cached products are larger than the matrix

    @cached_property
    def _products(self) -> Floats:
        """The upper triangle of each Tcᵀ Tc, shape (C, R (R + 1) / 2)."""
        upper, _ = _triangle(self.rank)
        products = np.empty((len(self.matrix), len(upper)), np.float32)
        for product, block in zip(products, self.matrix, strict=True):
            product[:] = (block.T @ block).take(upper)
        return products

    def _natural(self, centred: Centred) -> tuple[Floats, Floats]:
        """The posteriors' precisions (U, R, R), and their products with the means (U, R)."""
        _, full = _triangle(self.rank)
        packed = centred.counts @ self._products
        packed[:, full.diagonal()] += 1
        return packed.take(full, axis=1), centred.offsets @ self.matrix.reshape(-1, self.rank)


def fit_total_variability(
    blocks: Sequence[Centred],
    rank: int,
    *,
    iterations: int = 10,
    seed: int = 0,
    mapper: Mapper = map,
) -> TotalVariability:
    """Fit T by EM from a random start. Each of `blocks` is one task for `mapper`."""
    components = blocks[0].counts.shape[1]
    shape = (components, blocks[0].offsets.shape[1] // components, rank)
    start = np.random.default_rng(seed).standard_normal(shape, np.float32)
    model = TotalVariability(start * np.float32(0.1 / np.sqrt(rank)))
    for _ in track(range(iterations), "Fitting total variability", iterations):
        model, _ = em_step(model, blocks, mapper)
    return model


def em_step(
    model: TotalVariability, blocks: Sequence[Centred], mapper: Mapper = map
) -> tuple[TotalVariability, float]:
    """Return the re-estimated model, and the log likelihood of the one given.

    The likelihood is per recording, over that of T = 0. The prior is re-estimated too, and
    folded back into T (minimum divergence), which makes EM settle in a few steps.
    """
    wave = max(_SUMS_AT_ONCE // (model.matrix.size + model._products.size), 2)
    waves = (blocks[start : start + wave] for start in range(0, len(blocks), wave))
    parts = chain.from_iterable(mapper(partial(_expectations, model), each) for each in waves)
    totals = next(parts)
    for part in parts:
        for total, value in zip(totals, part, strict=True):
            total += value
    weighted, crossed, second, likelihood = totals
    recordings = sum(len(block.counts) for block in blocks)
    _, full = _triangle(model.rank)
    prior = np.linalg.cholesky(second[full] / recordings)
    ridge = 1e-6 * np.eye(model.rank)  # for a component that no frame reached
    matrix = crossed.reshape(model.matrix.shape)
    for block, moments in zip(matrix, weighted, strict=True):
        block[:] = np.linalg.solve(moments[full] + ridge, block.T).T @ prior
    return TotalVariability(matrix), float(likelihood[0]) / recordings


def _expectations(model: TotalVariability, centred: Centred) -> list[Floats]:
    """Sum N E[wwᵀ], F E[w]ᵀ, E[wwᵀ] and the log likelihood over recordings."""
    upper, _ = _triangle(model.rank)
    means, seconds, likelihood = [], [], np.zeros(1)
    for precisions, projected in map(model._natural, _batches(centred, model.rank)):
        covariances, log_determinants = _invert(precisions)
        mean = (covariances @ projected[..., None])[..., 0]
        likelihood += ((mean * projected).sum(dtype=float) - log_determinants.sum()) / 2
        covariances += mean[:, :, None] * mean[:, None, :]
        means.append(mean)
        seconds.append(covariances.reshape(len(mean), -1).take(upper, axis=1))
    second = np.concatenate(seconds)
    crossed = centred.offsets.T @ np.concatenate(means)
    return [centred.counts.T @ second, crossed, second.sum(axis=0, dtype=float), likelihood]


def _invert(matrices: Floats) -> tuple[Floats, Floats]:
    """Invert positive definite matrices (U, R, R), and give their log determinants.

    Halving by Schur complements turns the work into matrix products, which for a stack of
    small matrices are several times faster than LAPACK's inverse.
    """
    half = matrices.shape[1] // 2
    if half == 0:
        return 1 / matrices, np.log(matrices[:, 0, 0], dtype=float)
    top, top_determinants = _invert(matrices[:, :half, :half])
    gain = top @ matrices[:, :half, half:]
    schur = matrices[:, half:, half:] - matrices[:, half:, :half] @ gain
    bottom, bottom_determinants = _invert(schur)
    corner = -(gain @ bottom)
    inverse = np.empty_like(matrices)
    inverse[:, :half, :half] = top - corner @ gain.mT
    inverse[:, :half, half:], inverse[:, half:, :half] = corner, corner.mT
    inverse[:, half:, half:] = bottom
    return inverse, top_determinants + bottom_determinants


def _batches(centred: Centred, rank: int) -> list[Centred]:
    step = max(_VALUES_AT_ONCE // rank**2, 1)
    parts = (slice(start, start + step) for start in range(0, len(centred.counts), step))
    return [Centred(centred.counts[part], centred.offsets[part]) for part in parts]


@cache
def _triangle(size: int) -> tuple[Ints, Ints]:
    """Indices that pack a flat symmetric matrix as its upper triangle, and that unpack it."""
    rows, columns = np.triu_indices(size)
    full = np.empty((size, size), np.intp)
    full[rows, columns] = full[columns, rows] = np.arange(len(rows))
    return rows * size + columns, full
