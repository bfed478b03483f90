from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llreval.cllr import cross_entropy
from llreval.pav_rocch import PAV, ROCCH
from llreval.quick_eval import scoreslabels_2_eer_cllr_mincllr
from scipy.special import logit, ndtr, ndtri

from stentor import StentorError
from stentor.stats.metrics import LN10, costs, measure, rank

some_scores = st.lists(st.integers(-40, 40).map(lambda n: n / 8), min_size=1, max_size=30)


def joined(targets, nontargets):
    scores = np.concatenate([targets, nontargets]).astype(float)
    return scores, np.arange(len(scores)) < len(targets)


@pytest.mark.parametrize("decimals", [0, 1, 9], ids=["many ties", "ties", "no ties"])
@pytest.mark.parametrize(("targets", "nontargets"), [(7, 12), (60, 3000), (900, 40)])
def test_agrees_with_llreval(targets, nontargets, decimals):
    random = np.random.default_rng(targets)
    scores, target = joined(random.normal(1, 2, targets), random.normal(-1, 1, nontargets))
    scores = scores.round(decimals)
    natural = scores * LN10
    eer, cllr, min_cllr = scoreslabels_2_eer_cllr_mincllr(natural, target * 1)
    figures = measure(scores, target)
    assert figures.eer == pytest.approx(eer, abs=1e-5)  # llreval finds it by a search
    assert (figures.cllr, figures.min_cllr) == pytest.approx((cllr, min_cllr))
    for prior in (0.01, 0.3, 0.9):
        risk = ROCCH(PAV(natural, target * 1)).Bayes_error_rate(logit(prior))
        cost = measure(scores, target, dcf_prior=prior).min_dcf
        assert cost == pytest.approx(risk / min(prior, 1 - prior))
        entropy = cross_entropy(natural[target], natural[~target], prior)
        assert rank(scores, target).cross_entropy(prior) == pytest.approx(entropy)


def test_calibrated_gaussians_have_their_closed_forms():
    """Natural-log ratios drawn from N(±d²/2, d²) are calibrated, with an EER of Φ(-d/2)."""
    d = 2.5
    spread = d * ndtri((np.arange(50_000) + 0.5) / 50_000)
    figures = measure(*joined((spread + d * d / 2) / LN10, (spread - d * d / 2) / LN10))
    assert figures.eer == pytest.approx(ndtr(-d / 2), abs=1e-4)
    assert figures.min_cllr == pytest.approx(figures.cllr, abs=1e-3)
    threshold = np.log(99) / d
    best = ndtr(threshold - d / 2) + 99 * ndtr(-threshold - d / 2)
    assert figures.min_dcf == pytest.approx(best, abs=2e-3)


@pytest.mark.parametrize(
    ("targets", "nontargets", "expected"),
    [
        ([0, 0], [0, 0, 0], (0.5, 1, 1, 1)),
        ([1], [-1], (0, np.log2(1.1), 0, 0)),
        ([-1], [1], (0.5, np.log2(11), 1, 1)),
        ([np.inf], [-np.inf], (0, 0, 0, 0)),
        ([-np.inf], [0], (0.5, np.inf, 1, 1)),
        ([-400], [400], (0.5, 400 * np.log2(10), 1, 1)),
    ],
)
def test_closed_forms(targets, nontargets, expected):
    assert astuple(measure(*joined(targets, nontargets)))[:4] == pytest.approx(expected)


@given(some_scores, some_scores)
def test_only_cllr_depends_on_more_than_order(targets, nontargets):
    scores, target = joined(targets, nontargets)
    plain, warped = measure(scores, target), measure(np.exp(scores), target)
    assert astuple(warped)[2:] == astuple(plain)[2:]
    assert plain.eer == warped.eer <= 0.5 + 1e-12
    assert plain.min_cllr <= min(plain.cllr, 1) + 1e-12
    each = costs(scores, target)
    assert plain.cllr == pytest.approx((each[target].mean() + each[~target].mean()) / 2)


@pytest.mark.parametrize(
    ("targets", "nontargets", "cause"),
    [([1], [], "no different-speaker"), ([], [1], "no same-speaker"), ([np.nan], [1], "number")],
)
def test_what_cannot_be_measured_is_refused(targets, nontargets, cause):
    with pytest.raises(StentorError, match=cause):
        measure(*joined(targets, nontargets))
