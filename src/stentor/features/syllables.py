"""Syllable nuclei, for speech rate without a transcript: voiced peaks of the vowel band's level."""

import numpy as np

from stentor.audio.spectrum import DEEMPHASIS, band_matrix
from stentor.base.arrays import Flags, Floats, Ints, decibels, moving

VOWEL_BAND_HZ = (300, 2_500)  # F1 and F2, without the murmur of nasals and voiced stops
SMOOTHING_FRAMES = 5
MIN_DIP_DB = 2.0  # between two nuclei
RANGE_DB = 25  # under the strongest nucleus


def sonority_db(power: Floats) -> Floats:
    """The smoothed level of the vowel band, in each frame of `power_spectra`."""
    band = (power @ (band_matrix(VOWEL_BAND_HZ)[:, 0] * DEEMPHASIS)).astype(float)
    return moving(decibels(band), SMOOTHING_FRAMES).mean(axis=0)


def syllable_nuclei(power: Floats, voiced: Flags) -> Ints:
    """Return the frames of `power_spectra` at which syllables peak."""
    level = sonority_db(power)
    peaks, top, bottom, rising = [], 0, -np.inf, True
    values = [*level.tolist(), -np.inf]
    for frame, value in enumerate(values):
        if not rising:
            bottom = min(bottom, value)
            top, rising = frame, value > bottom + MIN_DIP_DB
        elif value > values[top]:
            top = frame
        elif value < values[top] - MIN_DIP_DB:
            peaks.append(top)
            bottom, rising = value, False
    nuclei = np.array(peaks, int)
    nuclei = nuclei[moving(voiced.astype(float), SMOOTHING_FRAMES).sum(axis=0)[nuclei] > 0]
    return nuclei[level[nuclei] > level[nuclei].max(initial=-np.inf) - RANGE_DB]
