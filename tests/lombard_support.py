"""Speech with planted effects, for the tests of the 2009 paper."""

import numpy as np

from support import RATE


def filtered(x, gain_db):
    """Apply a gain in dB that is a function of frequency in Hz."""
    hz = np.fft.rfftfreq(len(x), 1 / RATE)
    return np.fft.irfft(np.fft.rfft(x) * 10 ** (gain_db(hz) / 20), len(x)).astype(np.float32)


def tilted(x, db_per_octave):
    return filtered(x, lambda hz: db_per_octave * np.log2(hz.clip(100) / 1000))
