import numpy as np
import pytest

from stentor.audio.spectrum import power_spectra
from stentor.features.syllables import syllable_nuclei
from vowels import FORMANTS_HZ, RATE, vowel


@pytest.mark.parametrize("per_second", [2, 4, 7])
def test_each_voiced_swell_is_one_syllable(per_second):
    swells = 0.6 - 0.4 * np.cos(2 * np.pi * per_second * np.arange(2 * RATE) / RATE)
    power = power_spectra(vowel(FORMANTS_HZ["a"], 120, seconds=2) * swells)
    voiced = np.ones(len(power), bool)
    peaks = (np.arange(2 * per_second) + 0.5) * 100 / per_second - 1
    assert syllable_nuclei(power, voiced) == pytest.approx(peaks, abs=2.5)
    voiced[100:] = False
    assert len(syllable_nuclei(power, voiced)) == per_second
