import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lir import LLRData
from lir.algorithms.bayeserror import elub as reference

from stentor.stats.elub import STEP, elub


@given(st.integers(0, 1000), st.integers(20, 300), st.floats(0.5, 6), st.floats(0.5, 3))
def test_the_bounds_are_those_of_lir(seed, targets, separation, overconfidence):
    random, target = np.random.default_rng(seed), np.arange(6 * targets) < targets
    natural = separation * random.normal(np.where(target, 0.5, -0.5) * separation)
    ratios = overconfidence * natural / np.log(10)
    expected = reference(LLRData(features=ratios.copy(), hypothesis=target.astype(int)))
    assert elub(ratios, target) == pytest.approx(expected, abs=1.01 * STEP)


def test_ratios_that_mislead_are_bounded_at_one():
    target = np.arange(100) < 50
    assert elub(np.where(target, -2.0, 2.0), target) == (0, 0)
