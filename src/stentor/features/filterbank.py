"""Mel filterbanks, as Kaldi defines them."""

from functools import cache

import numpy as np

from stentor.audio.spectrum import FFT_SIZE, RATE
from stentor.base.arrays import Floats

LOG_FLOOR = float(np.finfo(np.float32).eps)  # Kaldi's


def mel(hz: Floats | float) -> Floats:
    return 1127 * np.log1p(np.asarray(hz) / 700)


@cache
def mel_matrix(
    bands: int,
    *,
    low_hz: float = 20,
    high_hz: float | None = None,
    rate: int = RATE,
    fft_size: int = FFT_SIZE,
) -> Floats:
    """Return triangular filters, shape (fft_size / 2 + 1, bands), evenly spaced in mel."""
    edges = np.linspace(mel(low_hz), mel(high_hz or rate / 2), bands + 2)
    position = mel(np.fft.rfftfreq(fft_size, 1 / rate))[:, None]
    distance = np.abs(position - edges[1:-1]) / (edges[1] - edges[0])
    return np.maximum(1 - distance, 0).astype(np.float32)


def log_mel(power: Floats, filters: Floats) -> Floats:
    """Return natural-log band energies, shape (frames, bands), of power (frames, bins)."""
    return np.log(np.maximum(power @ filters, LOG_FLOOR))
