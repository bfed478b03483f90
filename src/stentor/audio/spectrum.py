"""The short-time power spectrum that speech finding, effort and the encoders share.

The recipe is Kaldi's, because the neural encoders were trained on it: 25 ms frames every 10 ms,
each with its mean removed, pre-emphasised and windowed.
"""

from functools import cache
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stentor.base.arrays import Floats, Ints

RATE = 16_000
FRAME, HOP, FFT_SIZE = 400, 160, 512
FRAMES_PER_SECOND = RATE // HOP
PREEMPHASIS = 0.97
FREQUENCIES = np.fft.rfftfreq(FFT_SIZE, 1 / RATE)
# Multiplying a spectrum by this undoes the pre-emphasis.
DEEMPHASIS = (np.abs(np.fft.rfft([1, -PREEMPHASIS], FFT_SIZE)) ** -2).astype(np.float32)

Window = Literal["povey", "hamming"]

_FRAMES_AT_ONCE = 256  # keeps the working arrays in the processor's cache


def frames_of(samples: Floats, length: int, hop: int) -> Floats:
    """View samples as whole frames, shape (frames, length)."""
    if len(samples) < length:
        return np.empty((0, length), samples.dtype)
    return sliding_window_view(samples, length)[::hop]


def frames_at(samples: Floats, centres: Ints, length: int) -> Floats:
    """Copy the frames around `centres`, shape (centres, length). The end samples are repeated."""
    return samples.take(centres[:, None] + (np.arange(length) - length // 2), mode="clip")


def power_spectra(samples: Floats, window: Window = "povey") -> Floats:
    """Return float32 power, shape (frames, 257), of samples at `RATE`."""
    frames = frames_of(np.asarray(samples, np.float32), FRAME, HOP)
    power = np.empty((len(frames), len(FREQUENCIES)), np.float32)
    for start in range(0, len(frames), _FRAMES_AT_ONCE):
        chunk = frames[start : start + _FRAMES_AT_ONCE]
        chunk = chunk - chunk.mean(axis=1, keepdims=True)
        padded = np.zeros((len(chunk), FFT_SIZE), np.float32)
        padded[:, 1:FRAME] = chunk[:, 1:] - PREEMPHASIS * chunk[:, :-1]
        padded[:, 0] = (1 - PREEMPHASIS) * chunk[:, 0]
        padded[:, :FRAME] *= _window(window) * FFT_SIZE
        spectrum = np.fft.rfft(padded, norm="forward")  # without a norm, NumPy works in float64
        power[start : start + len(chunk)] = spectrum.real**2 + spectrum.imag**2
    return power


@cache
def band_matrix(edges_hz: tuple[float, ...]) -> Floats:
    """Return the matrix (257, bands) that sums a spectrum between consecutive edges."""
    edges = np.array(edges_hz)
    column = FREQUENCIES[:, None]
    return ((column >= edges[:-1]) & (column < edges[1:])).astype(np.float32)


@cache
def _window(kind: Window) -> Floats:
    return (np.hanning(FRAME) ** 0.85 if kind == "povey" else np.hamming(FRAME)).astype(np.float32)
