import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import freqz

from planted import reflections, stable_polynomial
from stentor.papers.shout2017.lsf import stabilise
from stentor.papers.shout2017.warping import WARPS, warp_frequencies, warp_spectra, warped_filter


def naive_warped_filter(polynomial, signal, warp):
    """A chain of all-pass sections, with the delay-free loop solved at every sample."""
    states, output = np.zeros(len(polynomial)), []

    def taps(y):
        values = [y]
        for k in range(1, len(states)):
            values.append(states[k - 1] + warp * (states[k] - values[-1]))
        return np.array(values)

    for x in signal:
        from_the_past = polynomial @ taps(0.0)
        output.append((x - from_the_past) / (polynomial @ taps(1.0) - from_the_past))
        states = taps(output[-1])
    return np.array(output)


@given(reflections, st.sampled_from([0.0, *WARPS.values()]))
def test_the_fast_warped_filter_equals_a_naive_one(coefficients, warp):
    polynomial = stabilise(stable_polynomial(coefficients)[None])
    signal = np.random.default_rng(0).normal(size=150)
    expected = naive_warped_filter(polynomial[0], signal, warp)
    found = warped_filter(polynomial, signal[None], warp)[0]
    assert found == pytest.approx(expected, abs=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize(("rate", "warp"), WARPS.items())
def test_warping_follows_the_all_pass_and_comes_near_the_mel_scale(rate, warp):
    radians, response = freqz([-warp, 1], [1, -warp], 256)
    warped = warp_frequencies(radians, warp)
    assert warped == pytest.approx(-np.angle(response))
    mel = np.log1p(radians / np.pi * rate / 2000) / np.log1p(rate / 2000)
    assert warped / np.pi == pytest.approx(mel, abs=0.04)
    ramp = warp_frequencies(np.linspace(0, np.pi, 257), warp)
    assert warp_spectra(ramp[None], warp)[0] == pytest.approx(np.linspace(0, np.pi, 257), abs=1e-3)
