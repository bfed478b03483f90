"""Section III, figures 1 to 3: the noises, and waterfall plots of their spectra."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stentor.audio.decode import decode
from stentor.audio.spectrum import DEEMPHASIS, FRAMES_PER_SECOND, RATE, power_spectra
from stentor.base.arrays import Floats, decibels
from stentor.base.display import Result
from stentor.base.errors import OptionError, RecordingError, Refusal
from stentor.corpus.reader import AudioInput, gather

SLICES = 40


@dataclass(frozen=True, eq=False)
class Waterfall(Result):
    """Mean spectra `levels_db` (slices, 257), centred at `seconds` (slices,)."""

    seconds: Floats
    levels_db: Floats


def waterfall(samples: Floats) -> Waterfall:
    power = power_spectra(samples) * DEEMPHASIS
    slices = np.array_split(np.arange(len(power)), min(SLICES, len(power)))
    return Waterfall(
        np.array([frames.mean() for frames in slices]) / FRAMES_PER_SECOND,
        decibels(np.array([power[frames].mean(axis=0) for frames in slices])),
    )


def read_noises(noises: AudioInput) -> dict[str, Floats]:
    """Decode noise recordings, by file name without its ending."""
    decoded: dict[str, Floats] = {}
    for recording in gather(noises):
        if (name := Path(recording.name).stem) in decoded:
            raise OptionError(f"two noise recordings are named {name}")
        try:
            decoded[name] = decode(recording).samples
        except RecordingError as error:
            raise Refusal(recording.name, error.message).as_error() from None
        if len(decoded[name]) < RATE // 2 or not np.ptp(decoded[name]):
            raise OptionError(f"{recording.name}: half a second of noise is needed")
    return decoded


def pink_noise(seed: int, seconds: int = 20) -> Floats:
    """The one noise of the paper's three that needs no recording."""
    spectrum = np.fft.rfft(np.random.default_rng(seed).standard_normal(seconds * RATE))
    hz = np.fft.rfftfreq(seconds * RATE, 1 / RATE)
    return np.fft.irfft(spectrum * (hz >= 20) / np.sqrt(hz.clip(20))).astype(np.float32)
