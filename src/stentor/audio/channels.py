"""Choosing the channel that holds the talker.

Channels are never mixed: a mix cancels a voice that is in antiphase, colours one that is
delayed, and blends two people.
"""

import numpy as np

from stentor.audio.spectrum import RATE, power_spectra
from stentor.audio.stream import resample
from stentor.audio.vad import detect_speech
from stentor.base.arrays import Floats
from stentor.base.errors import RecordingError

ENVELOPE_SECONDS = 0.1  # long enough to hide the delay between two microphones in a room
SAME_TALKER_CORRELATION = 0.75
OTHER_TALKER_SECONDS = 0.4


def choose_channel(window: Floats, rate: int, earlier: int | None) -> int | None:
    """Return the talker's channel in samples of shape (frames, channels).

    `earlier` is the choice for the windows before this one, and is kept while it has the talker.
    It is also the answer where no channel has speech. Raises `RecordingError` where channels
    hold different talkers.
    """
    if (window == window[:, :1]).all():
        return earlier
    spectra = (power_spectra(resample(column, rate, RATE)) for column in window.T)
    found = dict(enumerate(map(detect_speech, spectra)))
    spoken = {c: a for c, a in found.items() if a.seconds >= OTHER_TALKER_SECONDS}
    if not spoken:
        return earlier
    best = max(spoken, key=lambda c: (round(spoken[c].snr_db), spoken[c].level_db))
    others = [*spoken, *([] if earlier is None else [earlier])]
    for other in others:
        if _envelope_correlation(window[:, best], window[:, other], rate) < SAME_TALKER_CORRELATION:
            first, second = sorted((best + 1, other + 1))
            raise RecordingError(
                f"channels {first} and {second} hold different talkers; choose one with `channel=`"
            )
    return best if earlier is None else earlier


def _envelope_correlation(first: Floats, second: Floats, rate: int) -> float:
    size = round(ENVELOPE_SECONDS * rate)
    usable = len(first) // size * size
    envelopes = np.array([x[:usable].reshape(-1, size).std(axis=1) for x in (first, second)], float)
    if not envelopes.std(axis=1).all():
        return 0.0
    return float(np.corrcoef(envelopes)[0, 1])
