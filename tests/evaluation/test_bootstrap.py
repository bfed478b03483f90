from dataclasses import astuple

import numpy as np
import pytest
from scipy.stats import norm
from scipy.stats import t as student

from stentor.evaluation.bootstrap import bootstrap, implied_speakers
from stentor.stats.metrics import measure


def simulate(speakers, repeats, seed=0):
    """Each speaker against each, where some speakers are harder than others."""
    random = np.random.default_rng(seed)
    known, questioned, _ = np.indices((speakers, speakers, repeats)).reshape(3, -1)
    target = known == questioned
    means = np.where(target, random.normal(1, 0.6, speakers)[known], -1)
    return random.normal(means, 0.8), target, known, questioned


@pytest.mark.parametrize(("repeats", "tolerance"), [(5, 1e-6), (90, 4e-3)], ids=["exact", "binned"])
def test_agrees_with_repeating_the_trials_of_drawn_speakers(repeats, tolerance):
    scores, target, known, questioned = trials = simulate(12, repeats)
    random, resampled = np.random.default_rng(3), []
    for _ in range(120):
        drawn = np.bincount(random.integers(12, size=12), minlength=12)
        times = drawn[known] * np.where(target, 1, drawn[questioned])
        resampled.append(astuple(measure(scores.repeat(times), target.repeat(times)))[:4])
    reach = student.ppf(0.95, 11) * np.sqrt(12 / 11)
    found = astuple(bootstrap(*trials, resamples=120, seed=3, confidence=0.9))
    whole = astuple(measure(scores, target))[:4]
    for interval, values, figure in zip(found, np.transpose(resampled), whole, strict=True):
        below = (np.mean(values < figure - 1e-9) + np.mean(values < figure + 1e-9)) / 2
        levels = norm.cdf(2 * norm.ppf(below) + np.array([-reach, reach]))
        assert interval == pytest.approx(np.quantile(values, levels), abs=tolerance)


def test_intervals_cover_the_true_eer():
    truth = norm.cdf(-2 / (1 + 0.8))  # the classes' deviations are 1 and 0.8
    found = [bootstrap(*simulate(20, 6, seed), resamples=80, seed=seed).eer for seed in range(40)]
    assert np.mean([low <= truth <= high for low, high in found]) >= 0.85
    assert np.mean(np.diff(found)) < 0.15


def test_repeating_trials_adds_no_confidence_but_more_speakers_do():
    trials = simulate(10, 4)
    few = bootstrap(*trials, resamples=200)
    repeated = bootstrap(*(np.tile(column, 3) for column in trials), resamples=200)
    np.testing.assert_allclose(astuple(repeated), astuple(few))
    assert np.ptp(bootstrap(*simulate(120, 4), resamples=200).cllr) < np.ptp(few.cllr) / 2


def test_the_seed_decides_and_names_serve_as_labels():
    scores, target, known, questioned = trials = simulate(8, 3)
    named = bootstrap(scores, target, known.astype(str), questioned.astype(str), resamples=60)
    assert named == bootstrap(*trials, resamples=60) != bootstrap(*trials, resamples=60, seed=1)


def test_too_few_speakers_give_no_interval():
    assert bootstrap(*simulate(4, 50)) is None


def test_a_wrong_infinite_ratio_spoils_only_cllr():
    scores, *rest = simulate(8, 3)
    scores[0] = -np.inf
    intervals = bootstrap(scores, *rest, resamples=40)
    assert intervals.cllr == (np.inf, np.inf)
    assert np.isfinite([intervals.eer, intervals.min_cllr, intervals.min_dcf]).all()


def test_same_speaker_trials_join_recordings():
    target = np.array([True, True, False, True, False])
    speakers = implied_speakers(np.array([0, 2, 0, 3, 4]), np.array([1, 1, 3, 4, 5]), target)
    assert speakers.tolist() == [0, 0, 0, 1, 1, 2]
