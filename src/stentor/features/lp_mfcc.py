"""The frames and the MFCCs of Ramírez López and others (2017), section 3.1."""

import numpy as np

from stentor.audio.spectrum import PREEMPHASIS, frames_of
from stentor.base.arrays import Floats
from stentor.features.cepstra import cepstra, with_deltas
from stentor.features.filterbank import LOG_FLOOR, log_mel, mel_matrix
from stentor.features.linear_prediction import lp_envelope

HOP_SECONDS = 0.015  # half of a frame
CEPSTRA = 19  # the first twenty, without c₀
SIZE = 3 * (CEPSTRA + 1)

_FRAMES_AT_ONCE = 512  # keeps the working arrays in the processor's cache


def hop_of(rate: int) -> int:
    return round(HOP_SECONDS * rate)


def hamming_power(frames: Floats, fft_size: int) -> Floats:
    """Return the power spectra (frames, fft_size / 2 + 1) of Hamming-windowed frames."""
    padded = np.zeros((len(frames), fft_size), frames.dtype)
    np.multiply(frames, np.hamming(frames.shape[1]), out=padded[:, : frames.shape[1]])
    spectrum = np.fft.rfft(padded)
    return spectrum.real**2 + spectrum.imag**2


def lp_mfcc(samples: Floats, rate: int, *, lp_order: int, mel_bands: int) -> Floats:
    """Return 19 cepstra of the LP spectrum and the log energy, with Δ and ΔΔ: (frames, 60).

    Frames are 30 ms long, and overlap by half. There is always at least one.
    """
    hop = hop_of(rate)
    emphasised = np.zeros(max(len(samples), 2 * hop), np.float32)
    emphasised[: len(samples)] = samples
    emphasised[1:] -= PREEMPHASIS * emphasised[:-1]
    frames = frames_of(emphasised, 2 * hop, hop)
    fft_size = 1 << (2 * hop + lp_order - 1).bit_length()  # so that no lag wraps around
    filters = mel_matrix(mel_bands, rate=rate, fft_size=fft_size)
    static = np.empty((len(frames), CEPSTRA + 1), np.float32)
    for start in range(0, len(frames), _FRAMES_AT_ONCE):
        chunk = slice(start, start + _FRAMES_AT_ONCE)
        power = hamming_power(frames[chunk], fft_size)
        static[chunk, :-1] = cepstra(log_mel(lp_envelope(power, lp_order), filters), CEPSTRA)
        static[chunk, -1] = np.log(power.sum(axis=1) + LOG_FLOOR)
    return with_deltas(static, 2)
