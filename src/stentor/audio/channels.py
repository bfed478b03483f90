"""Choosing the track and channel that holds the talker.

Channels are never mixed: a mix cancels a voice that is in antiphase, colours one that is
delayed, and blends two people.
"""

from collections.abc import Sequence

import numpy as np

from stentor.audio.spectrum import FRAMES_PER_SECOND, RATE, power_spectra
from stentor.audio.stream import resample
from stentor.audio.vad import detect_speech
from stentor.base.arrays import Floats, decibels, quantile, unit
from stentor.base.errors import RecordingError

ENVELOPE_SECONDS = 0.1  # long enough to hide the delay between two microphones in a room
ENVELOPE_CORRELATION = 0.75
# Two people who talk at once can share an envelope. Their spectra then correlate by about 0.2, and
# one voice through two rooms or codecs by 0.55 or more.
SPECTRAL_CORRELATION = 0.5
BAND = slice(6, 96)  # 190 to 3000 Hz, which telephones keep
OTHER_TALKER_SECONDS = 0.4

Channel = tuple[int, int]  # the index of a track, and of a channel in it


def choose_channel(
    tracks: Floats, rate: int, numbers: Sequence[int], earlier: Channel | None
) -> Channel | None:
    """Return the talker's channel in samples of shape (frames, tracks, channels).

    `numbers` are the tracks' numbers in the file. `earlier` is the choice for the windows before
    this one, and is kept while it has the talker. It is also the answer where no channel has
    speech. Raises `RecordingError` where channels hold different talkers.
    """
    places = [(track, channel) for track, channel in np.ndindex(tracks.shape[1:])]
    window = tracks.reshape(len(tracks), -1)
    if len(places) == 1 or (window == window[:, :1]).all():
        return earlier
    window = _without_mono(window, rate)
    spectra = (power_spectra(resample(column, rate, RATE)) for column in window.T)
    found = dict(enumerate(map(detect_speech, spectra)))
    spoken = {c: a for c, a in found.items() if a.seconds >= OTHER_TALKER_SECONDS}
    if not spoken:
        return earlier
    best = max(spoken, key=lambda c: (round(spoken[c].snr_db), spoken[c].level_db))
    others = [*spoken, *([] if earlier is None else [places.index(earlier)])]
    for other in others:
        if other != best and not _same_talker(window[:, best], window[:, other], rate):
            first, second = sorted((places[best], places[other]))
            raise _different_talkers(first, second, numbers)
    return earlier or places[best]


def _different_talkers(first: Channel, second: Channel, numbers: Sequence[int]) -> RecordingError:
    if first[0] != second[0]:
        which, option = f"sound tracks {numbers[first[0]]} and {numbers[second[0]]}", "track"
    else:
        which, option = f"channels {first[1] + 1} and {second[1] + 1}", "channel"
        which += f" of track {numbers[first[0]]}" if len(numbers) > 1 else ""
    return RecordingError(
        t"{which} hold different talkers; choose one with {option:option}",
        "different-talkers",
        option=option,
    )


def _without_mono(window: Floats, rate: int) -> Floats:
    """Drop the stretches in which all channels play one sound, which would make them seem alike."""
    size = round(ENVELOPE_SECONDS * rate)
    stretches = window[: len(window) // size * size].reshape(-1, size, window.shape[1])
    mono = (stretches == stretches[..., :1]).all(axis=(1, 2)) & stretches.any(axis=(1, 2))
    return np.delete(window, mono.repeat(size).nonzero()[0], axis=0) if mono.any() else window


def _same_talker(first: Floats, second: Floats, rate: int) -> bool:
    return (
        _envelope_correlation(first, second, rate) >= ENVELOPE_CORRELATION
        and _spectral_correlation(first, second, rate) >= SPECTRAL_CORRELATION
    )


def _spectral_correlation(first: Floats, second: Floats, rate: int) -> float:
    """Of the log spectra where both are loud, less each one's level and long-term spectrum."""
    size = round(ENVELOPE_SECONDS * FRAMES_PER_SECOND)
    power = np.array([power_spectra(resample(x, rate, RATE))[:, BAND] for x in (first, second)])
    power = power[:, : power.shape[1] // size * size].reshape(2, -1, size, power.shape[2]).mean(2)
    level = decibels(power.sum(axis=2)).mean(axis=0)
    shapes = decibels(power[:, level > quantile(level, 0.95) - 15])
    shapes -= shapes.mean(axis=1, keepdims=True)
    shapes -= shapes.mean(axis=2, keepdims=True)
    ours, theirs = unit(shapes.reshape(2, -1))
    return float(ours @ theirs)


def _envelope_correlation(first: Floats, second: Floats, rate: int) -> float:
    size = round(ENVELOPE_SECONDS * rate)
    usable = len(first) // size * size
    envelopes = np.array([x[:usable].reshape(-1, size).std(axis=1) for x in (first, second)], float)
    if not envelopes.std(axis=1).all():
        return 0.0
    return float(np.corrcoef(envelopes)[0, 1])
