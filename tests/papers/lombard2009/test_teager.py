import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stentor.audio.spectrum import HOP, RATE
from stentor.papers.lombard2009.teager import envelope_area, teager_energy, teo_cb_auto_env

TIME = np.arange(RATE) / RATE


def tones(*frequencies):
    return sum(np.sin(2 * np.pi * hz * TIME) for hz in frequencies)


@given(st.floats(0.1, 10), st.floats(0.05, 3))
def test_teager_energy_of_a_sinusoid(amplitude, radians):
    energy = teager_energy(amplitude * np.cos(radians * np.arange(50) + 1))
    assert energy == pytest.approx((amplitude * np.sin(radians)) ** 2)


def test_envelope_area_against_a_plain_loop():
    frames = np.random.default_rng(0).standard_normal((5, 200)) + 0.5
    for frame, area in zip(frames, envelope_area(frames), strict=True):
        curve = np.append(np.correlate(frame, frame, "full")[199:], 0) / (frame @ frame)
        peaks = [k for k in range(1, 200) if curve[k - 1] < curve[k] >= curve[k + 1]]
        knots = [0, *peaks, 200]
        assert area == pytest.approx(np.trapezoid(curve[knots], knots) / 100, abs=1e-4)


def test_a_steady_harmonic_fills_the_area_and_noise_does_not():
    steady = teo_cb_auto_env(tones(1000))
    noise = teo_cb_auto_env(np.random.default_rng(0).standard_normal(RATE))
    assert steady.shape == (RATE // HOP, 16)
    assert steady[10:-10, 8] == pytest.approx(1, abs=0.01)
    assert noise[:, 8:].mean() < 0.8


@given(st.integers(0, 3000))
def test_one_teager_row_to_a_hop(length):
    areas = teo_cb_auto_env(np.zeros(length))
    assert len(areas) == length // HOP
    assert np.isfinite(areas).all()
