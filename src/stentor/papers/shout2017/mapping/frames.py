"""The mapping's view of a recording: mel-band energies and voicing, frame by frame.

Frames are 30 ms long and overlap by half. Frame k is centred on sample k × hop.
"""

from dataclasses import dataclass

import numpy as np

from stentor.audio.spectrum import frames_of
from stentor.base.arrays import TINY, Flags, Floats, Ints, decibels
from stentor.features.lp_mfcc import hamming_power, hop_of
from stentor.papers.shout2017.mapping.psm import BANDS, band_energies
from stentor.papers.shout2017.mapping.warping import WARPS, warp_spectra

VOICED_BANDS = slice(1, BANDS // 2)  # above rumble, and below the hiss of fricatives
VOICED_RANGE_DB = 25  # under the loud frames
FLOOR = 1e-8  # of a voiced frame's mean energy
FRAMES_AT_ONCE = 256  # keeps the working arrays in the processor's cache


@dataclass(frozen=True, eq=False)
class Bands:
    """`energies` (frames, 20), in units of the mean `voiced` frame's total, so free of gain."""

    energies: Floats
    voiced: Flags

    @property
    def logarithms(self) -> Floats:
        """The paper's z."""
        return np.log(self.energies + FLOOR)


def framed(samples: Floats, hop: int, *, lead: int = 0) -> Floats:
    """View samples as frames, each with `lead` earlier samples: (frames, lead + 2 × hop).

    Every sample lies in exactly two frames.
    """
    padded = np.pad(samples, (lead + hop, hop + -len(samples) % hop))
    return frames_of(padded, lead + 2 * hop, hop)


def warped_spectra(samples: Floats, rate: int, chosen: Ints) -> Floats:
    """Return the mel-warped power spectra of the `chosen` frames, shape (chosen, bins)."""
    return _spectra(framed(samples, hop_of(rate))[chosen], rate)


def analyse(samples: Floats, rate: int) -> Bands:
    """Measure every frame. As in the paper, the voiced ones are picked by their energy."""
    frames = framed(samples - samples.mean(), hop_of(rate))
    chunks = (frames[at : at + FRAMES_AT_ONCE] for at in range(0, len(frames), FRAMES_AT_ONCE))
    energies = np.concatenate([band_energies(_spectra(chunk, rate)) for chunk in chunks])
    level = decibels(energies[:, VOICED_BANDS].sum(axis=1))
    loud = np.percentile(level[level > level.max() - 40], 90)  # neither pauses nor a bang move it
    voiced = level > loud - VOICED_RANGE_DB
    return Bands(energies / (energies[voiced].sum(axis=1).mean() + TINY), voiced)


def _spectra(frames: Floats, rate: int) -> Floats:
    centred = frames - frames.mean(axis=1, keepdims=True, dtype=float)
    power = hamming_power(centred, 1 << (frames.shape[1] - 1).bit_length())
    return warp_spectra(power, WARPS[rate])
