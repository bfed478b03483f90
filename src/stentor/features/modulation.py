"""Modulation depth: how far the bands' levels rise and fall at the rate of syllables.

Noise, reverberation and a limiter all flatten it, whatever their spectrum or their cause.
"""

import numpy as np

from stentor.audio.spectrum import FREQUENCIES
from stentor.base.arrays import Floats, decibels, moving
from stentor.features.filterbank import mel_matrix

LAG_FRAMES = 5
WHOLLY_CLIPPED = 0.02  # with this share of the samples clipped, the treble is all distortion
TELEPHONE_BAND_HZ, TREBLE_HZ = (300, 3_200), (4_200, 7_200)
TREBLE_FLOOR_DB = 36  # under the telephone band; below it lies only what leaks from there


def modulation_db(power: Floats, clipped_fraction: float = 0) -> tuple[float, float]:
    """The mean change of level over 50 ms in `Speech.power`: in the telephone band, and above it.

    The second is near zero where the channel is narrow, whether or not hiss fills the rest.
    Clipping fills it with distortion that follows the syllables, which must not count as voice.
    """
    low, high = TELEPHONE_BAND_HZ
    floor = power[:, (low < FREQUENCIES) & (high > FREQUENCIES)].mean() / 10 ** (
        TREBLE_FLOOR_DB / 10
    )
    treble = mel_matrix(3, low_hz=TREBLE_HZ[0], high_hz=TREBLE_HZ[1])
    return (
        _mean_change(power @ mel_matrix(12, low_hz=low, high_hz=high) + floor / 1000),
        _mean_change((power + floor) @ treble) * max(1 - clipped_fraction / WHOLLY_CLIPPED, 0),
    )


def _mean_change(bands: Floats) -> float:
    levels = moving(decibels(bands), 3).mean(axis=0)
    lag = min(LAG_FRAMES, len(levels) - 1)
    return float(np.abs(levels[lag:] - levels[:-lag]).mean())
