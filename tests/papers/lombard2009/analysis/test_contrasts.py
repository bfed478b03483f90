import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_1samp

from stentor.papers.lombard2009.analysis.contrasts import holm, t_test


@given(st.integers(2, 40), st.integers(0, 99))
def test_t_test_agrees_with_scipy(size, seed):
    changes = np.random.default_rng(seed).normal(0.3, 1, size)
    ours, theirs = t_test(changes), ttest_1samp(changes, 0)
    assert (ours.low, ours.high, ours.p) == pytest.approx(
        (*theirs.confidence_interval(), theirs.pvalue)
    )


def test_one_speaker_is_no_test():
    result = t_test(np.array([2.0]))
    assert result.mean == 2
    assert np.isnan(result.p)


def test_holm_by_hand():
    adjusted = holm([0.04, np.nan, 0.01, 0.03, 0.9])
    assert adjusted == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.9], nan_ok=True)
