"""Synthetic vowels with planted formants, from a source-filter model."""

import numpy as np
from scipy.signal import lfilter, resample_poly

RATE = 16_000
OVERSAMPLING = 4  # so that a period need not be a whole number of samples at RATE
BANDWIDTHS_HZ = (70, 90, 130, 200, 250)
FORMANTS_HZ = {
    "i": (350, 2300, 3000, 3800, 4700),
    "e": (520, 1950, 2650, 3650, 4600),
    "a": (800, 1250, 2650, 3600, 4600),
    "o": (560, 950, 2550, 3500, 4500),
    "u": (400, 950, 2400, 3450, 4500),
    "æ": (720, 1750, 2550, 3600, 4600),
}
SOURCES = ("impulses", "rosenberg", "lf")


def glottal_source(kind, pitch_hz, seconds):
    """The derivative of the glottal flow. `pitch_hz` is a number, or has one for each sample."""
    count = round(seconds * RATE) * OVERSAMPLING
    hz = np.repeat(pitch_hz, count // np.size(pitch_hz))
    phase = np.cumsum(hz / (RATE * OVERSAMPLING)) % 1
    if kind == "impulses":
        pulses = resample_poly(1.0 * (np.diff(phase, prepend=1) < 0), 1, OVERSAMPLING)
        return lfilter([1, -1], np.poly([0.97, 0.97]), pulses)
    if kind == "rosenberg":
        opening, closing = (
            0.5 - 0.5 * np.cos(np.pi * phase / 0.4),
            np.cos(np.pi * (phase - 0.4) / 0.32),
        )
        wave = np.diff(np.select([phase < 0.4, phase < 0.56], [opening, closing]), prepend=0)
    else:  # Liljencrants and Fant's shape: a growing sinusoid, and an exponential return
        opened = np.exp(3.5 * phase) * np.sin(np.pi * phase / 0.48)
        peak = np.exp(3.5 * 0.65) * np.sin(np.pi * 0.65 / 0.48)
        wave = np.where(phase < 0.65, opened, peak * np.exp(-(phase - 0.65) / 0.02))
    return resample_poly(wave - wave.mean(), 1, OVERSAMPLING)


def vowel(formants_hz, pitch_hz, *, source="lf", seconds=0.3, snr_db=40.0, seed=0):
    signal = glottal_source(source, pitch_hz, seconds)
    for hz, bandwidth in zip(formants_hz, BANDWIDTHS_HZ, strict=False):
        pole = np.exp((2j * hz - bandwidth) * np.pi / RATE)
        signal = lfilter([1], np.poly([pole, pole.conjugate()]).real, signal)
    noise = np.random.default_rng(seed).standard_normal(len(signal))
    return 0.1 * (signal / signal.std() + noise * 10 ** (-snr_db / 20))
