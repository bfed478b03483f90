import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import subspace_angles
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from stentor.stats import plda, total_variability
from stentor.stats.gmm import Gmm
from stentor.stats.plda import Scatter, fit_lda, fit_wccn
from stentor.stats.total_variability import Centred, TotalVariability, centre

seeds = st.integers(0, 2**16)


def covariance(random, size):
    root = random.normal(size=(size, size))
    return root @ root.T + 0.1 * np.eye(size)


def planted_speakers(random, sizes, size=4):
    truth = plda.Plda(random.normal(size=size), covariance(random, size), covariance(random, size))
    classes = np.repeat(np.arange(len(sizes)), sizes)
    points = random.multivariate_normal(truth.mean, truth.between, len(sizes))
    noise = random.multivariate_normal(np.zeros(size), truth.within, len(classes))
    return truth, points[classes] + noise, classes


def one_speaker(model, vectors):
    """The log density of some vectors that share a speaker, as one large Gaussian."""
    count = len(vectors)
    joint = np.kron(np.ones((count, count)), model.between) + np.kron(np.eye(count), model.within)
    return multivariate_normal(np.tile(model.mean, count), joint).logpdf(np.ravel(vectors))


@given(seeds)
def test_plda_scores_equal_a_direct_gaussian_computation(seed):
    model, vectors, _ = planted_speakers(np.random.default_rng(seed), [2, 3])
    expected = [
        [
            one_speaker(model, [a, b]) - one_speaker(model, [a]) - one_speaker(model, [b])
            for b in vectors[3:]
        ]
        for a in vectors[:3]
    ]
    assert model.scores(vectors[:3], vectors[3:]) == pytest.approx(np.array(expected))


@given(seeds)
def test_plda_em_never_lowers_the_likelihood(seed):
    random = np.random.default_rng(seed)
    _, vectors, classes = planted_speakers(random, [1, 2, 5, 3, 4, 2], size=3)
    model, history = plda.Plda(np.zeros(3), np.eye(3), np.eye(3)), []
    for _ in range(5):
        history.append(sum(one_speaker(model, vectors[classes == k]) for k in range(6)))
        model = plda.em_step(model, Scatter.of(vectors, classes))
    assert (np.diff(history) > -1e-8).all() and history[-1] > history[0]


def test_plda_recovers_planted_covariances():
    truth, vectors, classes = planted_speakers(np.random.default_rng(1), [2, 3] * 4000)
    model = plda.fit_plda(vectors, classes, iterations=500)
    assert model.between == pytest.approx(truth.between, abs=0.3)
    assert model.within == pytest.approx(truth.within, abs=0.3)


def test_lda_spans_what_scikit_learn_finds_and_wccn_whitens():
    _, vectors, classes = planted_speakers(np.random.default_rng(2), [400] * 20, size=6)
    reference = LinearDiscriminantAnalysis(solver="eigen").fit(vectors, classes).scalings_[:, :2]
    assert subspace_angles(fit_lda(vectors, classes, 2), reference).max() < 0.02
    white = vectors @ fit_wccn(vectors, classes)
    within = np.mean([np.cov(white[classes == k].T) for k in range(20)], axis=0)
    assert within == pytest.approx(np.eye(6), abs=0.05)


def planted_recordings(random, count, shape=(5, 4, 3)):
    matrix = 0.5 * random.normal(size=shape)
    counts = random.uniform(0, 20, (count, shape[0]))
    shifts = np.einsum("cdr,ur->ucd", matrix, random.normal(size=(count, shape[2])))
    offsets = counts[..., None] * shifts + np.sqrt(counts)[..., None] * random.normal(
        size=shifts.shape
    )
    return matrix, Centred(np.float32(counts), np.float32(offsets.reshape(count, -1)))


def test_an_ivector_equals_the_textbook_formula():
    random = np.random.default_rng(3)
    ubm = Gmm(np.full(5, 0.2), random.normal(size=(5, 4)), random.uniform(0.5, 2, (5, 4)))
    statistics = ubm.statistics(random.normal(size=(80, 4)))
    t, precision = random.normal(size=(20, 3)), np.diag(1 / ubm.variances.ravel())
    counts = np.diag(np.repeat(statistics.counts, 4))
    first = statistics.sums.ravel() - counts @ ubm.means.ravel()
    expected = np.linalg.inv(np.eye(3) + t.T @ precision @ counts @ t) @ t.T @ precision @ first
    model = TotalVariability(np.float32((np.sqrt(precision) @ t).reshape(5, 4, 3)))
    for copy in (model, pickle.loads(pickle.dumps(model))):
        assert copy.ivectors(centre(ubm, [statistics]))[0] == pytest.approx(expected, abs=1e-4)


@given(seeds)
def test_total_variability_em_never_lowers_the_likelihood(seed):
    random = np.random.default_rng(seed)
    _, block = planted_recordings(random, 30)
    model, history = TotalVariability(np.float32(random.normal(size=(5, 4, 3)))), []
    for _ in range(6):
        model, likelihood = total_variability.em_step(model, [block])
        history.append(likelihood)
    assert (np.diff(history) > -1e-3).all() and history[-1] > history[0]


def test_the_likelihood_of_total_variability_is_the_gaussian_one():
    matrix, block = planted_recordings(np.random.default_rng(4), 6)
    t, expected = matrix.reshape(20, 3), []
    for counts, offsets in zip(block.counts, block.offsets, strict=True):
        n = np.diag(np.repeat(counts, 4)).astype(float)
        with_t = multivariate_normal(cov=n + n @ t @ t.T @ n).logpdf(offsets)
        expected.append(with_t - multivariate_normal(cov=n).logpdf(offsets))
    _, found = total_variability.em_step(TotalVariability(np.float32(matrix)), [block])
    assert found == pytest.approx(np.mean(expected), rel=1e-4)


def test_total_variability_recovers_a_planted_matrix_however_it_is_split():
    matrix, block = planted_recordings(np.random.default_rng(5), 4000)
    halves = [Centred(block.counts[part::2], block.offsets[part::2]) for part in range(2)]
    planted = matrix.reshape(20, 3)
    for blocks in ([block], halves):
        found = total_variability.fit_total_variability(blocks, 3).matrix.reshape(20, 3)
        assert found @ found.T == pytest.approx(planted @ planted.T, abs=0.12)
