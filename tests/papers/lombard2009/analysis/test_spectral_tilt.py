import numpy as np
import pytest

from stentor.audio.spectrum import DEEMPHASIS, FREQUENCIES, RATE, power_spectra
from stentor.papers.lombard2009.analysis.spectral_tilt import (
    frame_energies_db,
    mean_log_periodogram_db,
    mean_periodogram_db,
    tilt_db_per_octave,
)

TIME = np.arange(RATE) / RATE


def tones(*frequencies):
    return sum(np.sin(2 * np.pi * hz * TIME) for hz in frequencies)


@pytest.mark.parametrize("slope", [-12, -6, 0, 3])
def test_tilt_of_noise_with_a_planted_slope(slope):
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(20 * RATE))
    gain = 10 ** (slope * np.log2(np.fft.rfftfreq(20 * RATE, 1 / RATE).clip(200)) / 20)
    power = power_spectra(np.fft.irfft(spectrum * gain))
    assert tilt_db_per_octave(mean_periodogram_db(power)) == pytest.approx(slope, abs=0.1)


def test_frame_energy_of_a_full_scale_sine():
    energies = frame_energies_db(tones(1000))
    assert len(energies) == len(power_spectra(tones(1000)))
    assert energies == pytest.approx(-3.01, abs=0.01)


def test_the_papers_average_follows_the_strongest_frames_and_decibels_count_all_alike():
    flat = 1 / DEEMPHASIS
    steep = flat * np.maximum(FREQUENCIES / 1000, 1) ** (-20 / 10 / np.log10(2))
    power = np.array([flat, steep] * 10)
    assert tilt_db_per_octave(mean_log_periodogram_db(power)) == pytest.approx(-10, abs=0.01)
    assert mean_periodogram_db(power)[128] == pytest.approx(-3.01, abs=0.01)
