"""Diagonal Gaussian mixtures: sufficient statistics, EM and MAP adaptation.

MAP follows Reynolds, Quatieri and Dunn (2000). One addable `Statistics` serves maximum
likelihood, MAP and i-vector training, so chunks and workers simply sum.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from operator import add
from typing import Any, Self

import numpy as np

from stentor.base.arrays import Floats
from stentor.base.errors import CorpusError
from stentor.base.progress import track

VARIANCE_FLOOR = 0.01  # of the data's own variance
MIN_FRAMES_PER_COMPONENT = 10
CHUNK_FRAMES = 32_768  # one worker's task
_FRAMES_AT_ONCE = 2_048  # keeps the posteriors in the processor's cache
_NEGLIGIBLE = -40.0  # a log posterior; lower ones would be denormal floats, which are slow

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


@dataclass(frozen=True, eq=False)
class Statistics:
    """Baum-Welch statistics of orders 0 to 2: `counts` (C,), `sums` (C, D) and `squares` (C, D)."""

    counts: Floats
    sums: Floats
    squares: Floats
    log_likelihood: float

    def __add__(self, other: Statistics) -> Statistics:
        return Statistics(
            self.counts + other.counts,
            self.sums + other.sums,
            self.squares + other.squares,
            self.log_likelihood + other.log_likelihood,
        )


@dataclass(frozen=True, eq=False)
class Gmm:
    """`weights` (C,), `means` (C, D) and `variances` (C, D)."""

    weights: Floats
    means: Floats
    variances: Floats

    def log_likelihoods(self, frames: Floats) -> Floats:
        """Return the log density of each of `frames` (T, D)."""
        return np.concatenate([np.empty(0), *(total for _, _, total in self._posteriors(frames))])

    def statistics(self, frames: Floats) -> Statistics:
        size = self.means.shape[1]
        moments, log_likelihood = np.zeros((len(self.weights), 2 * size + 1)), 0.0
        for powers, posteriors, total in self._posteriors(frames):
            moments += posteriors @ powers
            log_likelihood += float(total.sum(dtype=float))
        counts, sums, squares = moments[:, -1], moments[:, :size], moments[:, size:-1]
        centre = self._centre.astype(float)
        squares = squares + 2 * centre * sums + counts[:, None] * centre**2
        return Statistics(counts, sums + counts[:, None] * centre, squares, log_likelihood)

    def adapt(self, statistics: Statistics, relevance: float) -> Self:
        """MAP-adapt the means alone. This mixture is the prior, and gave the `statistics`."""
        weight = statistics.counts[:, None] + relevance
        return replace(self, means=(statistics.sums + relevance * self.means) / weight)

    def to_arrays(self, prefix: str) -> dict[str, Floats]:
        return {f"{prefix}.{name}": getattr(self, name) for name in _PARAMETERS}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats], prefix: str) -> Self:
        gmm = cls(*(arrays[f"{prefix}.{name}"].astype(float) for name in _PARAMETERS))
        fits = gmm.means.shape == gmm.variances.shape == (len(gmm.weights), gmm.means.shape[-1])
        if not (fits and (gmm.variances > 0).all() and np.isfinite(gmm.means).all()):
            raise ValueError("not the parameters of a mixture")
        return gmm

    @cached_property
    def _centre(self) -> Floats:
        """Subtracted from frames, so that float32 keeps its precision far from the origin."""
        return (self.weights @ self.means).astype(np.float32)

    @cached_property
    def _quadratic(self) -> Floats:
        """The matrix (C, 2D + 1) that takes [x, x², 1] to each component's log joint density."""
        means, precisions = self.means - self._centre, 1 / self.variances
        exponent = (np.log(2 * np.pi * self.variances) + means**2 * precisions).sum(axis=1)
        constant = np.log(self.weights) - exponent / 2
        return np.column_stack([means * precisions, -precisions / 2, constant]).astype(np.float32)

    def _posteriors(self, frames: Floats) -> Iterator[tuple[Floats, Floats, Floats]]:
        """Yield [x, x², 1] (T, 2D + 1), posteriors (C, T) and log densities (T,), by chunk."""
        for start in range(0, len(frames), _FRAMES_AT_ONCE):
            x = np.subtract(frames[start : start + _FRAMES_AT_ONCE], self._centre, dtype=np.float32)
            powers = np.hstack([x, x * x, np.ones((len(x), 1), np.float32)])
            joint = self._quadratic @ powers.T
            top = joint.max(axis=0)
            joint -= top
            np.exp(np.maximum(joint, _NEGLIGIBLE, out=joint), out=joint)
            total = joint.sum(axis=0)
            joint /= total
            yield powers, joint, top + np.log(total)


_PARAMETERS = ("weights", "means", "variances")


def fit_gmm(
    frames: Floats, components: int, *, iterations: int = 20, seed: int = 0, mapper: Mapper = map
) -> Gmm:
    """Fit a mixture to `frames` (T, D) by EM. `mapper` spreads each pass over workers.

    The mixture first grows by splitting, on a random sample that grows with it. `iterations`
    passes over all the frames follow, or fewer once the likelihood has settled.
    """
    if len(frames) < MIN_FRAMES_PER_COMPONENT * components:
        raise CorpusError(
            f"{len(frames)} frames of speech are too few for {components} mixture components; "
            "give more speech, or ask for fewer components"
        )
    random = np.random.default_rng(seed)
    sample = frames[random.permutation(len(frames))[: 400 * components]]
    spread = sample.var(axis=0, dtype=float) + 1e-10
    floor = VARIANCE_FLOOR * spread
    gmm = Gmm(np.ones(1), sample.mean(axis=0, dtype=float)[None], spread[None])
    while len(gmm.weights) < components:
        gmm = _split(gmm, components, random)
        for _ in range(8):
            gmm, _ = em_step(gmm, sample[: max(400 * len(gmm.weights), 8000)], floor, mapper)
    previous = -np.inf
    for _ in track(range(iterations), "Fitting the mixture", iterations):
        gmm, likelihood = em_step(gmm, frames, floor, mapper)
        if likelihood - previous < 1e-3:
            break
        previous = likelihood
    return gmm


def em_step(gmm: Gmm, frames: Floats, floor: Floats, mapper: Mapper = map) -> tuple[Gmm, float]:
    """Return the re-estimated mixture, and the mean log likelihood of the one given."""
    chunks = (frames[start : start + CHUNK_FRAMES] for start in range(0, len(frames), CHUNK_FRAMES))
    total: Statistics = reduce(add, mapper(partial(Gmm.statistics, gmm), chunks))
    counts = np.maximum(total.counts, 1e-6)[:, None]
    starved = counts < 1e-3  # an empty component keeps its parameters
    means = np.where(starved, gmm.means, total.sums / counts)
    variances = np.where(starved, gmm.variances, total.squares / counts - means**2)
    updated = Gmm(counts[:, 0] / counts.sum(), means, np.maximum(variances, floor))
    return updated, total.log_likelihood / len(frames)


def _split(gmm: Gmm, components: int, random: np.random.Generator) -> Gmm:
    """Split the components that cover the most variance, at most doubling their number."""
    mass = gmm.weights * (gmm.variances / (gmm.weights @ gmm.variances)).sum(axis=1)
    chosen = np.argsort(-mass)[: min(components - len(mass), (len(mass) + 1) // 2)]
    step = 0.3 * np.sqrt(gmm.variances[chosen]) * random.choice((-1, 1), gmm.means[chosen].shape)
    weights, means = gmm.weights.copy(), gmm.means.copy()
    weights[chosen] /= 2
    means[chosen] -= step
    return Gmm(
        np.concatenate([weights, weights[chosen]]),
        np.concatenate([means, gmm.means[chosen] + step]),
        np.concatenate([gmm.variances, gmm.variances[chosen]]),
    )
