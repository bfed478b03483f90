import numpy as np
import parselmouth
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dct

from stentor.features.cepstra import cepstra, deltas
from stentor.features.pitch import pitch
from support import RATE, samples


def test_cepstra_equal_scipys_dct():
    energies = np.random.default_rng(0).normal(size=(5, 40))
    assert cepstra(energies, 19) == pytest.approx(dct(energies, norm="ortho")[:, 1:20], abs=1e-5)


def test_the_delta_of_a_ramp_is_its_slope():
    assert deltas(3.0 * np.arange(10)[:, None])[2:-2] == pytest.approx(3)


@given(st.floats(70, 800), st.integers(1, 2))
def test_a_planted_pitch_is_found_even_without_its_fundamental(hz, lowest):
    time = np.arange(RATE // 4) / RATE
    lowest = 1 if hz > 300 else lowest
    voice = sum(np.sin(2 * np.pi * k * hz * time) / k for k in range(lowest, int(4000 / hz)))
    assert pitch(voice, np.arange(5, 15)) == pytest.approx(hz, rel=0.02)


def test_noise_is_unvoiced():
    noise = np.random.default_rng(0).normal(size=RATE)
    assert np.isnan(pitch(noise, np.arange(90))).mean() > 0.95


@pytest.mark.parametrize("voice", ["john", "cori"])
def test_pitch_agrees_with_praat(voice):
    speech = samples(voice, "smoke")
    frames = np.arange(len(speech) // 160 - 3)
    track = parselmouth.Sound(speech.astype(float), RATE).to_pitch()
    theirs = np.array([track.get_value_at_time(0.0125 + frame / 100) for frame in frames])
    ratios = pitch(speech, frames) / theirs
    assert np.isfinite(ratios).sum() > 0.75 * np.isfinite(theirs).sum()
    assert np.mean(np.abs(ratios[np.isfinite(ratios)] - 1) < 0.05) > 0.9
