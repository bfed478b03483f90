"""Sections IV-D and IV-E: frame energy and spectral tilt."""

import numpy as np

from stentor.audio.spectrum import DEEMPHASIS, FRAME, FREQUENCIES, HOP, frames_of
from stentor.base.arrays import Floats, decibels

TILT_BAND_HZ = (1_000, 4_000)
BROAD_BAND_HZ = (100, 4_000)
LOUD_RANGE_DB, FADE_DB = 25, 10
_ABOVE_FLOOR_DB = 5
_VOWEL_BINS = (FREQUENCIES >= 200) & (FREQUENCIES < 1_000)
_PEAK_FRAMES = 5  # so that a knock does not set the peak
_ENERGY_FRAME = 320  # the paper's 20 ms


def frame_energies_db(samples: Floats) -> Floats:
    """The power, in dB of full scale, of the middle 20 ms of each frame of `power_spectra`."""
    margin = (FRAME - _ENERGY_FRAME) // 2
    frames = frames_of(samples, FRAME, HOP)[:, margin:-margin]
    parts = np.array_split(frames, len(frames) // 1_024 + 1)
    return decibels(np.concatenate([part.var(axis=1, dtype=float) for part in parts]))


def loudness_weights(power: Floats) -> Floats:
    """Weigh the rows of `power_spectra` from 0 to 1 by their strength where vowels are.

    Strength is the mean of the bins' decibels. A filter adds the same to that in every frame,
    so the weights do not depend on the tilt that is to be measured. They fade in, so that no
    single frame tips the result, and start above the noise floor.
    """
    strength = decibels(power[:, _VOWEL_BINS]).mean(axis=1)
    peak = np.sort(strength)[-_PEAK_FRAMES:][0]
    floor = np.percentile(strength, 5) + _ABOVE_FLOOR_DB
    weakest = np.clip(floor, peak - LOUD_RANGE_DB, peak - FADE_DB)
    return ((strength - weakest) / FADE_DB).clip(0, 1)


def mean_periodogram_db(power: Floats) -> Floats:
    """The paper's average of the louder rows of `power_spectra`, without pre-emphasis; (257,).

    At each frequency it follows the strongest few frames: an open vowel at 1 kHz, and a fricative
    at 4 kHz.
    """
    return decibels(np.average(power, axis=0, weights=loudness_weights(power)) * DEEMPHASIS)


def mean_log_periodogram_db(power: Floats) -> Floats:
    """As `mean_periodogram_db`, but averaged in decibels, so that every loud frame counts alike."""
    mean = np.average(decibels(power), axis=0, weights=loudness_weights(power))
    return mean + decibels(DEEMPHASIS)


def tilt_db_per_octave(spectrum_db: Floats, band_hz: tuple[float, float] = TILT_BAND_HZ) -> float:
    """The slope of the least-squares line through a spectrum's bins, against log frequency."""
    low, high = band_hz
    inside = (low <= FREQUENCIES) & (high >= FREQUENCIES)
    return float(np.polyfit(np.log2(FREQUENCIES[inside]), spectrum_db[inside], 1)[0])
