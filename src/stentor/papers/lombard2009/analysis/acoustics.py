"""Section IV in one recording: duration, silence, level, spectral tilt and pitch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stentor.audio.decode import decode
from stentor.audio.spectrum import FRAME, HOP, RATE, power_spectra
from stentor.audio.speech import prepare
from stentor.base.arrays import Floats
from stentor.corpus.recording import Recording
from stentor.features.pitch import pitch
from stentor.papers.lombard2009.analysis.spectral_tilt import (
    BROAD_BAND_HZ,
    frame_energies_db,
    loudness_weights,
    mean_periodogram_db,
    tilt_db_per_octave,
)

MIN_SPEECH_SECONDS = 0.1  # a single word is enough to measure
NEAR_FRAMES = 30


@dataclass(frozen=True)
class Acoustics:
    """Levels are in dB of full scale, as recorded.

    `silence_fraction` is of the whole recording, and `pause_fraction` of the time from the first
    speech to the last. `broad_tilt_db_per_octave` starts at 100 Hz, where the paper's tilt starts
    at 1 kHz. `pitch_hz` is the median, and None if no frame is voiced.
    """

    speech_seconds: float
    silence_fraction: float
    pause_fraction: float
    level_db: float
    peak_db: float
    tilt_db_per_octave: float
    broad_tilt_db_per_octave: float
    pitch_hz: float | None
    bandwidth_hz: float
    notes: tuple[str, ...]


def measure_acoustics(
    recording: Recording, nasals: Sequence[tuple[float, float]] = ()
) -> tuple[Acoustics, Floats]:
    """Return the measures, and the energy in dB of each frame of speech.

    `nasals` are the start and end, in seconds, of the stretches to leave out of the tilt.
    """
    audio = decode(recording)
    speech = prepare(audio, min_seconds=MIN_SPEECH_SECONDS)
    spoken = np.flatnonzero(speech.activity.spoken)
    energies = frame_energies_db(audio.samples)[spoken]

    # The VAD's edges depend a little on the tilt, so the frames around them are candidates too.
    near = np.convolve(speech.activity.spoken, np.ones(2 * NEAR_FRAMES + 1))
    frames = np.flatnonzero(near[NEAR_FRAMES:-NEAR_FRAMES])
    levelled = audio.samples * np.float32(speech.gain)
    power = power_spectra(levelled)[frames]
    oral = np.ones(len(frames), bool)
    for start, stop in np.searchsorted((frames * HOP + FRAME / 2) / RATE, nasals).reshape(-1, 2):
        oral[start:stop] = False
    spectrum = mean_periodogram_db(power[oral] if oral.any() else power)

    pitches = pitch(levelled, frames[loudness_weights(power) > 0.5])
    voiced = pitches[np.isfinite(pitches)]
    acoustics = Acoustics(
        speech_seconds=speech.seconds,
        silence_fraction=1 - len(spoken) / len(speech.activity.spoken),
        pause_fraction=1 - len(spoken) / int(spoken[-1] - spoken[0] + 1),
        level_db=float(10 * np.log10(np.mean(10 ** (energies / 10)))),
        peak_db=float(20 * np.log10(np.abs(audio.samples).max())),
        tilt_db_per_octave=tilt_db_per_octave(spectrum),
        broad_tilt_db_per_octave=tilt_db_per_octave(spectrum, BROAD_BAND_HZ),
        pitch_hz=float(np.median(voiced)) if len(voiced) else None,
        bandwidth_hz=speech.quality.bandwidth_hz,
        notes=speech.notes,
    )
    return acoustics, energies.astype(np.float32)
