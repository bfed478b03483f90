"""Measures of the voice source: HNR, cepstral peak prominence, H1–H2 and the alpha ratio.

Each gives decibels for voiced frames, whose `pitch_hz` (frames,) is known.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stentor.audio.spectrum import FRAME, HOP, RATE, frames_at
from stentor.base.arrays import TINY, Floats, Ints, decibels

NARROWBAND_FRAME = 1_024  # 64 ms, which resolves the harmonics of the lowest voices
BIN_HZ = RATE / NARROWBAND_FRAME
ALPHA_EDGES_HZ = (50, 1_000, 5_000)
CEPSTRUM_RATE = 10_000  # the cepstrum is that of the spectrum up to half of this
TREND_SECONDS = (0.001, 0.025)  # the quefrencies that the cepstrum's trend line is fitted to
PEAK_TOLERANCE = 0.1  # of the period, within which the first rahmonic is sought
HNR_FRAME = 213  # one period of 75 Hz, as in Praat's cross-correlation method
MAX_HNR_DB = 50

_LAG_REACH, _SEARCH_REACH = 16, 5  # samples to each side of the period
_WINDOW = np.hanning(NARROWBAND_FRAME).astype(np.float32)


def harmonics_to_noise_db(samples: Floats, frames: Ints, pitch_hz: Floats) -> Floats:
    """Boersma's (1993) r / (1 − r), where r is the normalised cross-correlation at the period."""
    periods = np.round(RATE / pitch_hz).astype(int)
    centres = frames * HOP + FRAME // 2 - periods // 2
    own = frames_at(samples, centres, HNR_FRAME).astype(float)
    later = frames_at(samples, centres + periods, HNR_FRAME + 2 * _LAG_REACH).astype(float)
    offset = (own.mean(axis=1, keepdims=True) + later.mean(axis=1, keepdims=True)) / 2
    own, later = own - offset, later - offset
    products = np.einsum("fn,fln->fl", own, sliding_window_view(later, HNR_FRAME, axis=1))
    running = np.cumsum(np.pad(later**2, ((0, 0), (1, 0))), axis=1)
    energies = running[:, HNR_FRAME:] - running[:, :-HNR_FRAME]
    correlation = products / np.sqrt(energies * (own**2).sum(axis=1, keepdims=True) + TINY)
    least = 10 ** (-MAX_HNR_DB / 10)
    r = (correlation @ _interpolator()).max(axis=1).clip(least, 1 - least)
    return decibels(r / (1 - r))


def narrowband_spectra(samples: Floats, frames: Ints) -> Floats:
    """Return power spectra (frames, 513) of 64 ms, centred on `frames` of `power_spectra`."""
    segments = frames_at(samples, frames * HOP + FRAME // 2, NARROWBAND_FRAME)
    centred = segments - segments.mean(axis=1, keepdims=True)
    spectrum = np.fft.rfft(centred * _WINDOW, norm="forward")
    return spectrum.real**2 + spectrum.imag**2


def h1_h2_db(spectra: Floats, pitch_hz: Floats) -> Floats:
    """The first harmonic's power over the second's, with no correction for the formants."""
    return _band_ratio_db(spectra, pitch_hz[:, None] * [0.5, 1.5, 2.5])


def alpha_ratio_db(spectra: Floats) -> Floats:
    """The power from 1 to 5 kHz over that from 50 Hz to 1 kHz, which rises with effort."""
    return -_band_ratio_db(spectra, np.tile(ALPHA_EDGES_HZ, (len(spectra), 1)))


def cepstral_peak_prominence_db(spectra: Floats, pitch_hz: Floats) -> Floats:
    """The first rahmonic's height over the trend line of the power cepstrum, unsmoothed."""
    band = spectra[:, : round(CEPSTRUM_RATE / 2 / BIN_HZ) + 1]
    levels = decibels(band + 1e-10 * band.max(axis=1, keepdims=True))
    first, last = (round(CEPSTRUM_RATE * seconds) for seconds in TREND_SECONDS)
    cepstra = decibels(np.fft.irfft(levels)[:, first:last] ** 2)
    quefrency = np.arange(first, last)
    centred = quefrency - quefrency.mean()
    slopes = cepstra @ centred / (centred @ centred)
    prominence = cepstra - cepstra.mean(axis=1, keepdims=True) - slopes[:, None] * centred
    near = np.abs(quefrency * pitch_hz[:, None] / CEPSTRUM_RATE - 1) <= PEAK_TOLERANCE
    return np.where(near, prominence, 0).max(axis=1)


def _band_ratio_db(spectra: Floats, edges_hz: Floats) -> Floats:
    """The power between the first two of each row's three edges, over that between the last two."""
    running = np.cumsum(spectra, axis=1, dtype=float)
    lower, upper = np.diff(np.take_along_axis(running, (edges_hz // BIN_HZ).astype(int), 1)).T
    return decibels(lower) - decibels(upper)


@cache
def _interpolator() -> Floats:
    """Windowed sincs that take the correlation at whole lags to steps of 1/32 sample."""
    fine = np.linspace(-_SEARCH_REACH, _SEARCH_REACH, 64 * _SEARCH_REACH + 1)
    distance = np.arange(-_LAG_REACH, _LAG_REACH + 1)[:, None] - fine
    inside = np.maximum(1 - (distance / (_LAG_REACH - _SEARCH_REACH)) ** 2, 0)
    kernels = np.sinc(distance) * np.where(inside > 0, np.i0(11 * np.sqrt(inside)), 0)
    return kernels / kernels.sum(axis=0)
