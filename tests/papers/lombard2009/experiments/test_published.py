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
