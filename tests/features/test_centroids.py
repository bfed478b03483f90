import numpy as np
import pytest

from stentor.audio.spectrum import RATE, power_spectra
from stentor.features.centroids import centroids

TIME = np.arange(RATE) / RATE


def tones(*frequencies):
    return sum(np.sin(2 * np.pi * hz * TIME) for hz in frequencies)


def test_each_centroid_finds_the_tone_in_its_band():
    found = centroids(power_spectra(tones(300, 1200, 2500, 6000)))
    assert found.mean(axis=0) == pytest.approx([0.3, 1.2, 2.5, 6.0], abs=0.01)


def test_centroids_of_silence_are_finite_and_ordered():
    assert (np.diff(centroids(np.zeros((2, 257), np.float32))) > 0).all()
