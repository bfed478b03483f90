"""What a recording's channel did to it, judged from the signal."""

from dataclasses import dataclass

import numpy as np

from stentor.audio.spectrum import FREQUENCIES
from stentor.base.arrays import Floats, decibels, moving, quantile

NARROWBAND_HZ = 4_700
BAND_EDGE_DB = 36  # under the mean pre-emphasised level of the telephone band
NOISY_SNR_DB = 21
CLIPPED_FRACTION = 0.002


@dataclass(frozen=True)
class Quality:
    bandwidth_hz: float
    snr_db: float
    clipped_fraction: float

    @property
    def narrowband(self) -> bool:
        return self.bandwidth_hz < NARROWBAND_HZ

    @property
    def notes(self) -> tuple[str, ...]:
        faults = {
            "narrowband": self.narrowband,
            "noisy": self.snr_db < NOISY_SNR_DB,
            "clipped": self.clipped_fraction > CLIPPED_FRACTION,
        }
        return tuple(name for name, present in faults.items() if present)


def bandwidth_hz(power: Floats) -> float:
    """The highest frequency that still carries sound, from the `power_spectra` of speech."""
    mean = power.mean(axis=0)
    reference = mean[(FREQUENCIES > 300) & (FREQUENCIES < 3400)].mean()
    # The median passes over a whine or a pilot tone.
    level = quantile(moving(mean, 11), 0.5)
    carried = FREQUENCIES[decibels(level) > decibels(reference) - BAND_EDGE_DB]
    return float(carried.max(initial=0))


def clipped_fraction(samples: Floats) -> float:
    """The share of samples piled up at the peak.

    In natural speech, amplitudes get rarer towards the peak. The pile that clipping leaves
    there survives a change of gain, resampling and most codecs.
    """
    size = np.abs(samples)
    rank = int(0.999 * (len(size) - 1))
    peak = np.partition(size, rank)[rank]
    top = np.count_nonzero(size > 0.85 * peak)
    below = np.count_nonzero(size > 0.7 * peak) - top
    return max(int(top - below) - (len(size) - rank), 0) / len(size)
