"""Pitch by the normalised autocorrelation of Boersma (1993), frame by frame."""

import numpy as np

from stentor.audio.spectrum import FRAME, HOP, RATE
from stentor.base.arrays import TINY, Floats, Ints

MIN_HZ, MAX_HZ = 65, 900
VOICED_STRENGTH = 0.5
OCTAVE_COST = 0.06  # favours a period over its multiples

_LENGTH, _FFT_SIZE = 720, 1024  # three of the longest periods, and room for its lag
_LAGS = np.arange(RATE // MAX_HZ, RATE // MIN_HZ + 1)
_WINDOW = np.hanning(_LENGTH).astype(np.float32)
_WINDOW_CORRELATION = np.correlate(_WINDOW, _WINDOW, "full")[_LENGTH - 1 :] / (_WINDOW @ _WINDOW)
# Rumble is cut, and so are the high harmonics, which jitter blurs.
_HZ = np.fft.rfftfreq(_FFT_SIZE, 1 / RATE)[:256]
_WEIGHTS = (_HZ > 50) / (1 + (_HZ / 1000) ** 4)
_ALL_LAGS = np.arange(_LAGS[-1] + 2)
# Takes a spectrum to its autocorrelation, with the window's own divided out.
_TO_CORRELATION = (
    _WEIGHTS[:, None]
    * np.cos(2 * np.pi / RATE * np.outer(_HZ, _ALL_LAGS))
    / _WINDOW_CORRELATION[_ALL_LAGS]
).astype(np.float32)
_OCTAVE_COSTS = (OCTAVE_COST * np.log2(_LAGS)).astype(np.float32)
_FRAMES_AT_ONCE = 256


def pitch(samples: Floats, frames: Ints) -> Floats:
    """Return the pitch in Hz at the given frames of `power_spectra`, or NaN where unvoiced."""
    padded = np.pad(np.asarray(samples, np.float32), (_LENGTH - FRAME) // 2)
    windows = np.lib.stride_tricks.sliding_window_view(padded, _LENGTH)[::HOP]
    starts = range(0, len(frames), _FRAMES_AT_ONCE)
    parts = [_pitch_of(windows[frames[start : start + _FRAMES_AT_ONCE]]) for start in starts]
    return np.concatenate([np.empty(0), *parts])


def _pitch_of(windows: Floats) -> Floats:
    shaped = (windows - windows.mean(axis=1, keepdims=True)) * _WINDOW
    spectrum = np.fft.rfft(shaped, _FFT_SIZE, norm="forward")[:, : len(_HZ)]
    # Compressing the spectrum keeps a strong first formant from passing for the pitch.
    correlation = (spectrum.real**2 + spectrum.imag**2) ** np.float32(0.7) @ _TO_CORRELATION
    correlation /= correlation[:, :1] + TINY
    before, at, after = (correlation[:, _LAGS[0] + s : _LAGS[-1] + s + 1] for s in (-1, 0, 1))
    merit = np.where((at > before) & (at >= after), at - _OCTAVE_COSTS, -np.inf)
    best = np.arange(len(windows)), merit.argmax(axis=1)
    curvature = np.minimum(before[best] - 2 * at[best] + after[best], -1e-9)
    lag = _LAGS[best[1]] + ((before[best] - after[best]) / (2 * curvature)).clip(-1, 1)
    voiced = np.isfinite(merit[best]) & (at[best] > VOICED_STRENGTH)
    return np.where(voiced, RATE / lag, np.nan)
