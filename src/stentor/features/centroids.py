"""Spectral centres of gravity.

Hansen and Varadarajan (2009, section V) take four, from a paper that we lack. Our reading is the
centroid of the power in each of four sub-bands of equal width in mel.
"""

import numpy as np

from stentor.audio.spectrum import FREQUENCIES, RATE, band_matrix
from stentor.base.arrays import TINY, Floats
from stentor.features.filterbank import mel


def centroids(power: Floats, bands: int = 4, *, high_hz: float = RATE / 2) -> Floats:
    """Return each band's centroid in kHz, shape (frames, bands), of `power_spectra`.

    An empty band has its centroid in the middle.
    """
    edges_hz = np.interp(np.linspace(0, mel(high_hz), bands + 1), mel(FREQUENCIES), FREQUENCIES)
    members = band_matrix(tuple(edges_hz))
    weights = power + np.float32(TINY)
    moments = weights @ (members * (FREQUENCIES[:, None] / 1000).astype(np.float32))
    return moments / (weights @ members)
