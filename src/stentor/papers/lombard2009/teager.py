"""TEO-CB-Auto-Env (Zhou, Hansen and Kaiser 2001): how regular the excitation is, band by band.

Each critical band is isolated by a Gabor filter. A single steady harmonic has a constant Teager
energy, whose autocorrelation falls in a straight line and encloses half the frame's length.
Anything less regular encloses less.
"""

from itertools import pairwise

import numpy as np

from stentor.audio.spectrum import FRAME, HOP, RATE, frames_of
from stentor.base.arrays import TINY, Floats

BAND_EDGES_HZ = np.array(
    [100, 200, 300, 400, 510, 630, 770, 920, 1080, 1270, 1480, 1720, 2000, 2320, 2700, 3150, 3700]
)
_DECIMATION = 2  # the feature is defined at 8 kHz
_FRAME, _HOP = FRAME // _DECIMATION, HOP // _DECIMATION
_TAIL = 1_024  # of silence, in which the narrowest filter stops ringing


def teager_energy(samples: Floats) -> Floats:
    """Return x[n]² − x[n−1]·x[n+1] along the last axis, which loses its two ends."""
    return samples[..., 1:-1] ** 2 - samples[..., :-2] * samples[..., 2:]


def teo_cb_auto_env(samples: Floats) -> Floats:
    """Return areas from 0 to 1, shape (len(samples) // HOP, 16), of samples at `RATE`."""
    from scipy.fft import next_fast_len

    count = len(samples) // HOP
    size = next_fast_len((len(samples) + _TAIL) // _DECIMATION, real=True)
    padded = np.pad(np.asarray(samples, np.float32), ((FRAME - HOP) // 2, 0))
    spectrum = np.fft.rfft(padded, size * _DECIMATION)[: size // 2 + 1]
    hz = np.fft.rfftfreq(size, _DECIMATION / RATE)
    areas = np.empty((count, len(BAND_EDGES_HZ) - 1), np.float32)
    for band, (low, high) in enumerate(pairwise(BAND_EDGES_HZ)):
        gabor = np.exp2(-0.5 * ((2 * hz - low - high) / (high - low)) ** 2)  # 3 dB down at an edge
        energy = teager_energy(np.fft.irfft(spectrum * gabor, size))
        areas[:, band] = envelope_area(frames_of(energy, _FRAME, _HOP)[:count])
    return areas


def envelope_area(frames: Floats) -> Floats:
    """The area under the envelope of each row's normalised autocorrelation, over half its length.

    The envelope joins the curve's two ends and its peaks by straight lines.
    """
    if not len(frames):
        return np.empty(0)
    length = frames.shape[1]
    scaled = frames / (np.abs(frames).max(axis=1, keepdims=True) + TINY)
    spectrum = np.fft.rfft(scaled.astype(np.float32), 2 * length)
    curve = np.fft.irfft(spectrum.real**2 + spectrum.imag**2)[:, : length + 1]
    curve /= curve[:, :1] + TINY
    knots = np.ones(curve.shape, bool)
    knots[:, 1:-1] = (curve[:, 1:-1] > curve[:, :-2]) & (curve[:, 1:-1] >= curve[:, 2:])
    envelope = np.interp(np.arange(curve.size), np.flatnonzero(knots), curve[knots])
    # A curve without peaks sags below the line between its ends, and is its own envelope.
    smooth = knots.sum(axis=1, keepdims=True) == 2
    return np.trapezoid(np.where(smooth, curve, envelope.reshape(curve.shape))) / (length / 2)
