"""Adding noise to speech at a chosen signal-to-noise ratio."""

import numpy as np

from stentor.audio.spectrum import FRAME, HOP, frames_of, power_spectra
from stentor.audio.vad import detect_speech
from stentor.base.arrays import TINY, Flags, Floats
from stentor.base.errors import OptionError


def add_noise(samples: Floats, noise: Floats, snr_db: float, random: np.random.Generator) -> Floats:
    """Add a random stretch of `noise`, looped if need be. Both are at 16 kHz.

    The ratio is to the power of the speech alone, so that pauses do not change it.
    """
    if not np.any(noise):
        raise OptionError("the noise recording is silent")
    stretch = noise.take(random.integers(len(noise)) + np.arange(len(samples)), mode="wrap")
    return mix_noise(samples, stretch, snr_db, detect_speech(power_spectra(samples)).spoken)


def mix_noise(samples: Floats, noise: Floats, snr_db: float, spoken: Flags) -> Floats:
    """Add `noise` of the same length, `snr_db` under the power of the `spoken` frames."""
    frames = frames_of(samples, FRAME, HOP)[spoken] if spoken.any() else samples[None]
    gain = np.sqrt(frames.var(axis=1).mean() / (noise.var() + TINY)) * 10 ** (-snr_db / 20)
    return (samples + gain * noise).astype(np.float32)
