"""Perceptual spectral matching: section 2.1 of the paper. Spectra here are mel-warped power."""

from functools import cache

import numpy as np

from stentor.base.arrays import TINY, Floats
from stentor.features.linear_prediction import autocorrelation, levinson_durbin

BANDS = 20
ORDER = 12
RANGE = 1e-9  # a band counts as no weaker than this share of its frame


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


def elementary_spectra(spectra: Floats, wanted: Floats) -> Floats:
    """Equations 4 and 5: the x ≥ 0 for which T D Tᵀ x is nearest to the `wanted` energies.

    Each band's error is relative to its wanted energy. Energies span many decades, and the plain
    error would fit the first formant and ignore the rest.
    """
    from scipy.optimize import nnls

    bank = triangles(spectra.shape[1])
    spectra, wanted = _floored(spectra), _floored(wanted)
    own, shared = spectra @ (bank * bank).T, spectra @ (bank[1:] * bank[:-1]).T
    result = np.empty(wanted.shape)
    for frame, energies in enumerate(wanted):
        coupling = np.diag(own[frame]) + np.diag(shared[frame], 1) + np.diag(shared[frame], -1)
        coupling /= energies[:, None]
        scale = coupling.max(axis=0)
        result[frame] = nnls(coupling / scale, np.ones(BANDS), maxiter=100 * BANDS)[0] / scale
    return result


def matching_filters(spectra: Floats, wanted: Floats) -> Floats:
    """Return the A(z), shape (frames, ORDER + 1), whose inverses give `spectra` those energies.

    They match the shape alone: a polynomial carries no gain.
    """
    upsampled = elementary_spectra(spectra, wanted) @ triangles(spectra.shape[1])
    upsampled /= upsampled.max(axis=1, keepdims=True)
    return levinson_durbin(autocorrelation(upsampled, ORDER))[0]


def _floored(power: Floats) -> Floats:
    return power + RANGE * power.mean(axis=1, keepdims=True) + TINY
