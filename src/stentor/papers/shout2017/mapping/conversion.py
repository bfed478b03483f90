"""Converting speech in memory: figure 3 of the paper."""

from dataclasses import replace

import numpy as np

from stentor.audio.decode import Audio, decode
from stentor.audio.spectrum import RATE, power_spectra
from stentor.audio.speech import WINDOW_SECONDS, Speech, prepare
from stentor.audio.stream import open_audio, resample
from stentor.base.arrays import TINY, Floats
from stentor.base.errors import RecordingError, StentorError
from stentor.corpus.reader import AudioLike, gather
from stentor.corpus.recording import Samples
from stentor.papers.shout2017.mapping.frames import analyse
from stentor.papers.shout2017.mapping.model import MappingInput, Predictor, load_mapping
from stentor.papers.shout2017.mapping.synthesis import apply_filters

_FRAMES_AT_ONCE = 4_096


def map_samples(samples: Floats, predictor: Predictor) -> Floats:
    """Filter the voiced frames of mono samples that are at the predictor's rate."""
    bands = analyse(samples, predictor.rate)
    frames = np.flatnonzero(bands.voiced)
    parts = np.array_split(bands.logarithms[frames], len(frames) // _FRAMES_AT_ONCE + 1)
    filters = np.concatenate([predictor.filters(part) for part in parts])
    return apply_filters(samples, predictor.rate, frames, filters)


def convert_samples(
    audio: AudioLike,
    mapping: MappingInput = None,
    *,
    speaker: str | None = None,
    sex: str | None = None,
) -> Samples:
    """Convert one file, or samples with their rate. The result is mono, at the mapping's rate.

    `speaker` or `sex` picks the group of a mapping that has several, in place of the recording's
    own label. Raises `RecordingError` if the recording is unreadable, or holds no speech.
    """
    recording, *others = gather([audio])
    if others:
        raise StentorError("give one recording, or use convert for several")
    with open_audio(recording) as stream:
        rate = stream.format.rate
    chosen = load_mapping(mapping).choose(
        rate, speaker=speaker or recording.speaker, sex=sex or recording.sex
    )
    decoded = decode(recording, rate=chosen.rate)
    _check_for_speech(decoded)
    return Samples(map_samples(decoded.samples, chosen), chosen.rate, recording.name)


def convert_speech(speech: Speech, predictor: Predictor) -> Speech:
    """Convert prepared speech, ready for an encoder. See `SpectralMapping.choose`."""
    converted = map_samples(samples_at(speech, predictor.rate), predictor)
    return with_samples(speech, converted, predictor.rate)


def samples_at(speech: Speech, rate: int) -> Floats:
    """The whole recording, at the fixed level and at `rate`."""
    return resample(speech.audio.samples * speech.gain, RATE, rate)


def with_samples(speech: Speech, samples: Floats, rate: int) -> Speech:
    """Put a filtered copy in the place of the recording. Its frames and its level stay."""
    length = len(speech.audio.samples)
    samples = resample(samples, rate, RATE)[:length]
    samples = np.pad(samples, (0, length - len(samples)))
    power = power_spectra(samples)[speech.activity.kept]
    gain = float(np.sqrt(speech.power[speech.loud].sum() / (power[speech.loud].sum() + TINY)))
    audio = replace(speech.audio, samples=samples)
    return replace(speech, audio=audio, power=power * np.float32(gain**2), gain=gain)


def _check_for_speech(audio: Audio) -> None:
    """Raise `RecordingError` unless some part holds speech. The first part usually settles it."""
    *earlier, last = np.array_split(audio.samples, int(audio.seconds // WINDOW_SECONDS) + 1)
    for part in (*earlier, last):
        try:
            prepare(replace(audio, samples=resample(part, audio.rate, RATE), rate=RATE))
        except RecordingError:
            if part is last:
                raise
        else:
            return
