"""Section 2.1: perceptual spectral matching (PSM), and the mel-band energies that it matches.

Spectra here are mel-warped power. Frames are 30 ms long and overlap by half, and frame k is
centred on sample k × hop.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from stentor.audio.spectrum import frames_of
from stentor.base.arrays import TINY, Flags, Floats, Ints, decibels
from stentor.base.errors import OptionError
from stentor.features.linear_prediction import autocorrelation, levinson_durbin
from stentor.features.lp_mfcc import hamming_power, hop_of
from stentor.papers.shout2017.warping import WARPS, warp_spectra

BANDS = 20
ORDER = 12
RELATIVE, PLAIN = "relative", "plain"  # the error that NNLS minimises; the paper's is plain
RANGE = 1e-9  # a band counts as no weaker than this share of its frame

VOICED_BANDS = slice(1, BANDS // 2)  # above rumble, and below frication
VOICED_RANGE_DB = 25  # under the loud frames
FLOOR = 1e-8  # of a voiced frame's mean energy
FRAMES_AT_ONCE = 256  # keeps the working arrays in the processor's cache


@cache
def triangles(bins: int) -> Floats:
    """T, shape (BANDS, bins): equal triangles that overlap by half.

    The outer two peak at 0 and π, so that they all sum to one and Tᵀx is a linear interpolation.
    """
    position = np.linspace(0, BANDS - 1, bins)
    return np.maximum(1 - np.abs(position - np.arange(BANDS)[:, None]), 0)


def band_energies(spectra: Floats) -> Floats:
    """Equation 1: ε = T |S|², shape (frames, BANDS)."""
    return spectra @ triangles(spectra.shape[1]).T


def check_nnls(error: str) -> None:
    if error not in (RELATIVE, PLAIN):
        raise OptionError(t"{'nnls':option} is {RELATIVE} or {PLAIN}, not {error}")


def elementary_spectra(spectra: Floats, wanted: Floats, error: str = RELATIVE) -> Floats:
    """Equations 4 and 5: the x ≥ 0 for which T D Tᵀ x is nearest to the `wanted` energies.

    The paper's `error` is plain. Energies span many decades, so where no exact fit exists it fits
    the first formant and neglects the rest. A relative one divides each band's by its energy.
    """
    from scipy.optimize import nnls

    bank = triangles(spectra.shape[1])
    spectra, wanted = _floored(spectra), _floored(wanted)
    own, shared = spectra @ (bank * bank).T, spectra @ (bank[1:] * bank[:-1]).T
    result = np.empty(wanted.shape)
    for frame, energies in enumerate(wanted):
        coupling = np.diag(own[frame]) + np.diag(shared[frame], 1) + np.diag(shared[frame], -1)
        units = energies if error == RELATIVE else np.full(BANDS, energies.max())
        coupling /= units[:, None]
        scale = coupling.max(axis=0)  # conditions the problem, and leaves its solution as it is
        result[frame] = nnls(coupling / scale, energies / units, maxiter=100 * BANDS)[0] / scale
    return result


def matching_filters(spectra: Floats, wanted: Floats, error: str = RELATIVE) -> Floats:
    """Return the A(z), shape (frames, ORDER + 1), whose inverses give `spectra` those energies.

    They match the shape alone: a polynomial carries no gain.
    """
    upsampled = elementary_spectra(spectra, wanted, error) @ triangles(spectra.shape[1])
    upsampled /= upsampled.max(axis=1, keepdims=True)
    return levinson_durbin(autocorrelation(upsampled, ORDER))[0]


def _floored(power: Floats) -> Floats:
    return power + RANGE * power.mean(axis=1, keepdims=True) + TINY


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
    loud = np.percentile(level[level > level.max() - 40], 90)  # robust to pauses and to impulses
    voiced = level > loud - VOICED_RANGE_DB
    return Bands(energies / (energies[voiced].sum(axis=1).mean() + TINY), voiced)


def _spectra(frames: Floats, rate: int) -> Floats:
    centred = frames - frames.mean(axis=1, keepdims=True, dtype=float)
    power = hamming_power(centred, 1 << (frames.shape[1] - 1).bit_length())
    return warp_spectra(power, WARPS[rate])
