from statistics import fmean

import numpy as np
import pytest

from stentor.papers.lombard2009.experiments import published


def test_the_papers_figures_agree_with_its_own_averages():
    assert fmean(published.CLEAN_EER[12]) == pytest.approx(26.92, abs=0.01)
    for gated, means in published.MEAN_EER.items():
        diagonal = [published.adapted_eer(name, name, gated) for name in published.NAMES]
        assert fmean(diagonal) == pytest.approx(means["matched"], abs=0.01)
        gains = 100 - 100 * np.divide(diagonal, published.CLEAN_EER[12])
        assert gains == pytest.approx(published.GAIN[gated], abs=0.05)


def test_table_eleven_gives_the_three_means_of_the_papers_text():
    names = published.NAMES
    neutral = [published.adapted_eer(a, None, True) for a in names]
    others = [published.adapted_eer(a, t, True) for a in names for t in names if t != a]
    assert (round(fmean(neutral), 2), round(fmean(others), 1)) == (8.57, 14.7)
    assert (neutral[-1], others[-1]) == (8.45, 10.8)
