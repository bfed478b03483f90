"""Telling a copy of a sound from the same words said again.

Trimming, filtering and waveform codecs keep a sound's phase, and no talker can repeat it. So two
recordings are aligned by cross-correlating their spectrograms, and the test is the phase-locking
value there: the length of the mean unit cross-spectrum, averaged over frequency. A fixed filter or
delay leaves it at 1. A vocoder makes a new waveform, so its copies are not found.
"""

from dataclasses import dataclass

import numpy as np

from stentor.audio.spectrum import FRAMES_PER_SECOND, RATE, frames_of
from stentor.base.arrays import TINY, Flags, Floats, Ints, decibels, quantile, unit

FRAME, HOP = 512, 128
BAND = slice(6, 96)  # 190 to 3000 Hz, which telephones keep
TREND_FRAMES = 9  # the moving mean that takes the channel out of a log spectrogram
TESTED_FRAMES = 100  # 0.8 s of speech
LAGS = 12  # an edited copy has a lag for each of its pieces
SHIFTS = (-HOP // 3, 0, HOP // 3)  # in samples, since a lag is a whole number of hops
CROSSTALK_DB = 12
PHASE_LOCKING = 0.25  # chance is near 0.13; docs/examiner.md has the measurements

_WINDOW = np.hanning(FRAME).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """`detail` is the whitened log spectrogram, shape (frames, bins), and zero outside speech."""

    samples: Floats
    detail: Floats

    @classmethod
    def of(cls, samples: Floats, speech: Flags, *, loudest: bool = False) -> Fingerprint:
        """`samples` are at `RATE`, and `speech` flags their 10 ms frames that hold speech.

        With `loudest`, only the frames near the top level count, which leaves out crosstalk.
        """
        samples = np.pad(samples / (np.abs(samples).max() + TINY), (0, FRAME))
        frames = frames_of(samples, FRAME, HOP)
        blocks = np.array_split(frames, len(frames) // 1024 + 1)
        power = np.concatenate([np.abs(_spectra(block)) ** 2 for block in blocks])
        level = np.log(power + 1e-6 * power.mean() + TINY)
        padded = np.pad(level, ((TREND_FRAMES // 2,) * 2, (0, 0)), "edge")
        trend = sum(padded[i : i + len(level)] for i in range(TREND_FRAMES)) / TREND_FRAMES
        at = np.arange(len(level)) * HOP * FRAMES_PER_SECOND // RATE
        counted = speech.take(at, mode="clip")
        if loudest:
            level_db = decibels(power.sum(axis=1))
            counted &= level_db > quantile(level_db[counted], 0.95) - CROSSTALK_DB
        return cls(samples, unit(level - trend) * counted[:, None])


def is_copy(first: Fingerprint, second: Fingerprint) -> bool:
    """Whether some speech in one is a copy of speech in the other."""
    return phase_locking(first, second) > PHASE_LOCKING


def phase_locking(first: Fingerprint, second: Fingerprint) -> float:
    """The phase-locking value of the best-matching stretch of speech, from 0 to 1."""
    best = 0.0
    for lag in _likely_lags(first.detail, second.detail):
        frames = _best_stretch(first.detail, second.detail, lag)
        own = _phases(first.samples, frames * HOP)
        for shift in SHIFTS:
            cross = own * _phases(second.samples, (frames - lag) * HOP + shift).conj()
            best = max(best, float(np.abs(cross.sum(axis=0)).mean()) / TESTED_FRAMES)
    return best


def _likely_lags(first: Floats, second: Floats) -> list[int]:
    """The highest peaks of the cross-correlation. Frame `i` of `first` meets `i - lag`."""
    size = 1 << (len(first) + len(second)).bit_length()
    ours, theirs = (np.fft.rfft(x.T.copy(), size, norm="ortho") for x in (first, second))
    match = np.fft.irfft((ours * theirs.conj()).sum(axis=0))
    peaks = np.flatnonzero((match > np.roll(match, 1)) & (match >= np.roll(match, -1)))
    highest = peaks[np.argsort(-match[peaks])[:LAGS]]
    return [int(lag if lag < len(first) else lag - size) for lag in highest]


def _best_stretch(first: Floats, second: Floats, lag: int) -> Ints:
    """Up to `TESTED_FRAMES` frames of `first`, where both have speech and are most alike."""
    start = max(lag, 0)
    stop = max(min(len(first), len(second) + lag), start)
    likeness = np.einsum("ij,ij->i", first[start:stop], second[start - lag : stop - lag])
    both = np.flatnonzero(likeness)
    if len(both) > TESTED_FRAMES:
        begin = np.convolve(likeness[both], np.ones(TESTED_FRAMES), "valid").argmax()
        both = both[begin : begin + TESTED_FRAMES]
    return start + both


def _phases(samples: Floats, starts: Ints) -> np.ndarray:
    spectra = _spectra(samples.take(starts[:, None] + np.arange(FRAME), mode="clip"))
    return spectra / (np.abs(spectra) + TINY)


def _spectra(frames: Floats) -> np.ndarray:
    return np.fft.rfft(frames * _WINDOW, norm="ortho")[:, BAND]
