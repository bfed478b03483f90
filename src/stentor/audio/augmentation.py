"""Augmentation: fixed imitations of bad channels, and speed perturbation."""

from dataclasses import replace
from functools import cache

import numpy as np

from stentor.audio.spectrum import FFT_SIZE, FRAME, FREQUENCIES, HOP, RATE, frames_of, power_spectra
from stentor.audio.speech import Speech
from stentor.audio.stream import resample
from stentor.audio.vad import detect_speech
from stentor.base.arrays import TINY, Flags, Floats, decibels, moving
from stentor.base.errors import OptionError

TELEPHONE_RATE = 8_000
TELEPHONE_BAND_HZ = (300, 3_400)
MU = 255  # G.711's companding
NOISE_SNR_DB = 10


def through_telephone(speech: Speech) -> Speech:
    """The same frames, band-limited and coded as 8-bit mu-law."""
    narrow = resample(speech.audio.samples * np.float32(speech.gain), RATE, TELEPHONE_RATE)
    size = 1 << (len(narrow) + 512).bit_length()
    hz = np.fft.rfftfreq(size, 1 / TELEPHONE_RATE).clip(1)
    low, high = TELEPHONE_BAND_HZ
    response = ((1 + (low / hz) ** 8) * (1 + (hz / high) ** 24)) ** -0.5
    narrow = np.fft.irfft(np.fft.rfft(narrow, size) * response)[: len(narrow)]
    full_scale = 2 * np.abs(narrow).max()
    code = np.round(127 * np.log1p(MU * np.abs(narrow) / full_scale) / np.log1p(MU))
    decoded = np.sign(narrow) * np.expm1(code / 127 * np.log1p(MU)) / MU * full_scale
    return _heard_as(speech, resample(decoded, TELEPHONE_RATE, RATE))


def in_noise(speech: Speech, snr_db: float = NOISE_SNR_DB) -> Speech:
    """The same frames in pink noise, which begins where the speech does."""
    samples = (speech.audio.samples - speech.audio.samples.mean()) * np.float32(speech.gain)
    start = round(speech.spans[0, 0] * RATE)
    noise = _pink_noise().take(np.arange(len(samples)) - start, mode="wrap")
    return _heard_as(speech, mix_noise(samples, noise, snr_db, speech.activity.spoken))


def _heard_as(speech: Speech, samples: Floats) -> Speech:
    length = len(speech.audio.samples)
    samples = np.pad(samples[:length], (0, max(length - len(samples), 0)))
    power = power_spectra(samples)[speech.activity.kept]
    return replace(speech, audio=replace(speech.audio, samples=samples), power=power, gain=1.0)


@cache
def _pink_noise() -> Floats:
    size = 1 << 17
    # The raw bits of a seeded generator are the same in every version of NumPy.
    phases = np.random.PCG64(0).random_raw(size // 2 + 1) / 2.0**64
    hz = np.fft.rfftfreq(size, 1 / RATE).clip(30)
    return np.fft.irfft(np.exp(2j * np.pi * phases) / np.sqrt(hz)).astype(np.float32)


def at_speed(speech: Speech, speed: float, *, equalised: bool = False) -> Speech:
    """The speech played `speed` times as fast, which sounds like another person on its channel.

    Resampling moves the channel's colour too. An `equalised` copy gets the original's back.
    """
    samples = resample(speech.samples, round(RATE * speed / 100) * 100, RATE)
    power = power_spectra(samples)
    if equalised:
        gain_db = decibels(speech.power.mean(axis=0)) - decibels(power.mean(axis=0))
        smooth_db = moving(moving(gain_db, 5).mean(axis=0), 5).mean(axis=0)
        size = 1 << (len(samples) + FFT_SIZE).bit_length()
        response = np.interp(np.fft.rfftfreq(size, 1 / RATE), FREQUENCIES, 10 ** (smooth_db / 20))
        shaped = np.fft.irfft(np.fft.rfft(samples, size) * response)
        samples = shaped[: len(samples)].astype(np.float32)
        power = power_spectra(samples)
    every = np.ones(len(power), bool)
    activity = replace(speech.activity, kept=every, spoken=every, loud=every)
    return Speech(replace(speech.audio, samples=samples), activity, power, gain=1.0)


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
