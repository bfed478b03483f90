import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from stentor import StentorError
from stentor.stats.gmm import Gmm, em_step, fit_gmm

seeds = st.integers(0, 10**6)


def planted(seed, frames=500, offset=0.0):
    random = np.random.default_rng(seed)
    gmm = Gmm(
        random.dirichlet([20] * 4), random.normal(offset, 4, (4, 5)), random.uniform(0.5, 2, (4, 5))
    )
    source = random.choice(4, frames, p=gmm.weights)
    return gmm, random.normal(gmm.means[source], np.sqrt(gmm.variances[source]))


@given(seeds, st.sampled_from([0, 1000]))
def test_likelihoods_and_statistics_equal_the_naive_ones(seed, offset):
    gmm, frames = planted(seed, offset=offset)
    densities = norm.logpdf(frames[:, None], gmm.means, np.sqrt(gmm.variances)).sum(axis=2)
    joint = densities + np.log(gmm.weights)
    posteriors, found = softmax(joint, axis=1), gmm.statistics(frames)
    assert gmm.log_likelihoods(frames) == pytest.approx(logsumexp(joint, axis=1), abs=2e-3)
    assert found.counts == pytest.approx(posteriors.sum(axis=0), abs=0.02)
    assert found.sums == pytest.approx(posteriors.T @ frames, rel=1e-3, abs=0.05)
    assert found.squares == pytest.approx(posteriors.T @ frames**2, rel=1e-3)


@given(seeds, st.integers(1, 499))
def test_statistics_add_up(seed, cut):
    gmm, frames = planted(seed)
    parts = gmm.statistics(frames[:cut]) + gmm.statistics(frames[cut:])
    assert parts.sums == pytest.approx(gmm.statistics(frames).sums, abs=0.02)


@given(seeds)
def test_em_never_lowers_the_likelihood(seed):
    gmm, frames, previous = planted(seed)[0], planted(seed + 1)[1], -np.inf
    for _ in range(6):
        gmm, likelihood = em_step(gmm, frames, np.full(5, 0.01))
        assert likelihood > previous - 1e-3
        previous = likelihood


def test_training_recovers_a_planted_mixture_and_repeats():
    gmm, frames = planted(3, 20_000)
    found = fit_gmm(frames, 4, seed=1)
    order, wanted = np.argsort(found.means[:, 0]), np.argsort(gmm.means[:, 0])
    assert found.means[order] == pytest.approx(gmm.means[wanted], abs=0.1)
    assert found.variances[order] == pytest.approx(gmm.variances[wanted], rel=0.1)
    assert found.weights[order] == pytest.approx(gmm.weights[wanted], abs=0.02)
    assert np.array_equal(found.means, fit_gmm(frames, 4, seed=1).means)


def test_map_moves_a_mean_by_its_share_of_the_evidence():
    prior = Gmm(np.array([0.5, 0.5]), np.array([[0.0], [100.0]]), np.ones((2, 1)))
    adapted = prior.adapt(prior.statistics(np.full((48, 1), 2.0)), relevance=16)
    assert adapted.means[:, 0] == pytest.approx([2 * 48 / 64, 100], abs=1e-3)


def test_too_few_frames_are_refused():
    with pytest.raises(StentorError, match="too few"):
        fit_gmm(np.zeros((50, 2)), 64)
