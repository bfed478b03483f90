"""Sending clips through a real channel: join them into a script, and find them at the far end.

A vocoder keeps no waveform, so clips are found by how their bands' levels rise and fall. Each
clip's best places are candidates, and the Viterbi algorithm chooses among them. The clips must
come in order, and any change of their delay beyond a clock's drift has a cost. So a clip that was
lost is not mistaken for another take of its sentence.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stentor.audio.spectrum import FRAMES_PER_SECOND, HOP, RATE, band_matrix, power_spectra
from stentor.base.arrays import TINY, Flags, Floats, Ints, quantile
from stentor.base.errors import RecordingError

LEAD_SECONDS = 1.5  # of silence at each end, for a key to be pressed and let go
GAP_SECONDS = (0.5, 0.8)  # uneven, so that only one delay fits a run of clips
MARGIN_SECONDS = 0.15  # of each gap stays with a clip that is found, for echoes and error
PEAK, LOUD_RMS = 0.89, 0.1  # of a clip in the script

BAND_EDGES_HZ = tuple(np.geomspace(300 + 700, 3_200 + 700, 21) - 700)  # even in mel
FLOOR_DB = 30  # under a band's loud frames; below it a channel leaves only its own noise
TREND_FRAMES = 31  # what changes more slowly belongs to the channel and its gain control
CANDIDATES = 8
MIN_CORRELATION = 0.3
JUMP_COST = 0.2  # in correlation
JITTER_FRAMES, MAX_DRIFT = 3, 0.005
STRETCH_FRAMES, MIN_STRETCH_SHARE = 60, 0.35  # each stretch needs this of its clip's correlation
# A clip needs this of the median clip's correlation: in a run of clips at one delay, and alone.
IN_RUN_SHARE, ALONE_SHARE = 0.6, 0.9
MIN_RUN, MIN_SHARE_IN_RUNS = 3, 0.6  # other speech gives likenesses too, but not at one delay


def join_clips(clips: Sequence[Floats]) -> Floats:
    """The script: mono clips at `RATE`, in order, at one level and with silence between them."""
    starts = _starts(clips)
    script = np.zeros(starts[-1] + len(clips[-1]) + round(LEAD_SECONDS * RATE), np.float32)
    for start, clip in zip(starts, clips, strict=True):
        rms = np.sqrt(quantile(_frame_power(clip), 0.9))
        gain = min(LOUD_RMS / (rms + TINY), PEAK / (np.abs(clip).max() + TINY))
        script[start : start + len(clip)] = clip * gain
    return script


def find_clips(
    clips: Sequence[Floats], recorded: Floats, *, min_share: float = 0.5
) -> list[Floats | None]:
    """Cut each of `clips` out of a far-end recording of their script, at `RATE`.

    A clip that was lost, even in part, gives None. A silent one only keeps the others' times.
    Raises `RecordingError` if this is not the script, or holds under `min_share` of the clips.
    """
    places = locate_clips(clips, recorded)
    found, played = sum(p is not None for p in places), sum(bool(clip.any()) for clip in clips)
    if not found:
        raise RecordingError(
            "it is not a recording of the script: none of the script's clips can be heard in it",
            "not-the-script",
        )
    if found < min_share * played:
        raise RecordingError(
            f"it holds too little of the script: {found} of {played} clips came through whole, "
            f"and {int(np.ceil(min_share * played))} are needed; "
            "record this script from its start to its end"
        )
    margin = round(MARGIN_SECONDS * RATE)
    return [
        None if place is None else recorded[max(place - margin, 0) : place + len(clip) + margin]
        for clip, place in zip(clips, places, strict=True)
    ]


def locate_clips(clips: Sequence[Floats], recorded: Floats) -> list[int | None]:
    """The sample of `recorded` at which each clip starts, or None where it is not there whole."""
    places: list[int | None] = [None] * len(clips)
    patterns = [_pattern(clip) for clip in clips]
    longest = max(map(len, patterns))
    if len(recorded) < RATE or not longest:
        return places
    heard = _Searched(_pattern(recorded), longest)
    candidates = [
        _Candidate(index, frame, frame - start // HOP, len(pattern), correlation)
        for index, (pattern, start) in enumerate(zip(patterns, _starts(clips), strict=True))
        for frame, correlation in heard.peaks(pattern)
    ]
    path = _best_path(candidates)
    steps = np.diff([each.delay for each in path]), np.diff([each.frame for each in path])
    runs = np.cumsum([0, *~_steady(*steps)])
    in_run = np.bincount(runs)[runs] >= min(MIN_RUN, len(clips))
    if not path or in_run.mean() < MIN_SHARE_IN_RUNS:
        return places
    typical = np.median([each.correlation for each in path])
    for each, vouched in zip(path, in_run, strict=True):
        clear = each.correlation >= typical * (IN_RUN_SHARE if vouched else ALONE_SHARE)
        if clear and heard.is_whole(patterns[each.clip], each):
            places[each.clip] = each.frame * HOP
    return places


def _frame_power(clip: Floats) -> Floats:
    padded = np.pad(clip, (0, -len(clip) % (2 * HOP)))
    return np.square(padded).reshape(-1, 2 * HOP).mean(axis=1)


def _starts(clips: Sequence[Floats]) -> Ints:
    low, high = GAP_SECONDS
    sizes = np.array([len(clip) for clip in clips])
    gaps = low + (high - low) * (np.cumsum(sizes) * (5**0.5 - 1) / 2 % 1)
    lengths = sizes + np.round(gaps * RATE).astype(int)
    return round(LEAD_SECONDS * RATE) + np.cumsum(lengths) - lengths


def _pattern(samples: Floats) -> Floats:
    """Each band's log level about its trend, shape (frames, bands)."""
    scale = np.float32(1 / (np.abs(samples).max(initial=0) + 1e-20))
    step = 60 * RATE  # a minute at a time, so that no whole spectrogram is held
    parts = (samples[i : i + step + 2 * HOP] * scale for i in range(0, len(samples), step))
    bands = np.concatenate([power_spectra(part) @ band_matrix(BAND_EDGES_HZ) for part in parts])
    if not len(bands):
        return bands
    levels = np.log(bands + _loud_level(bands) * 10 ** (-FLOOR_DB / 10) + 1e-12)
    half = TREND_FRAMES // 2
    sums = np.cumsum(np.pad(levels, ((half + 1, half), (0, 0)), "edge"), axis=0, dtype=float)
    return (levels - (sums[TREND_FRAMES:] - sums[:-TREND_FRAMES]) / TREND_FRAMES).astype(np.float32)


def _loud_level(bands: Floats) -> Floats:
    """The mean of each band over the frames that hold sound, however long the silences are."""
    total = bands.sum(axis=1)
    return bands[total >= quantile(total, 0.98) / 100].mean(axis=0)


class _Candidate(NamedTuple):
    clip: int
    frame: int
    delay: int
    frames: int
    correlation: float


class _Searched:
    """A long pattern, in overlapping blocks, for normalised cross-correlation by the FFT."""

    def __init__(self, pattern: Floats, longest: int) -> None:
        self._pattern, self._size = pattern, 1 << (4 * longest).bit_length()
        self._step = self._size - longest
        starts = range(0, len(pattern), self._step)
        self._blocks = np.array(
            [np.fft.rfft(pattern[i : i + self._size], self._size, axis=0) for i in starts]
        )
        self._energy = np.cumulative_sum(
            np.square(pattern).sum(axis=1), dtype=float, include_initial=True
        )

    def peaks(self, pattern: Floats) -> list[tuple[int, float]]:
        """The frames at which `pattern` fits best, half a second apart, with the correlations."""
        frames = len(pattern)
        if not 0 < frames <= len(self._pattern):
            return []
        spectrum = np.fft.rfft(pattern, self._size, axis=0).conj()
        products = np.fft.irfft(np.einsum("bfd,fd->bf", self._blocks, spectrum), self._size)
        energy = self._energy[frames:] - self._energy[:-frames]
        own = float(np.square(pattern).sum())
        fit = products[:, : self._step].ravel()[: len(energy)]
        fit = fit / np.sqrt((energy + own / 1000) * own + TINY)
        found: list[tuple[int, float]] = []
        while len(found) < CANDIDATES and fit[best := int(fit.argmax())] > MIN_CORRELATION:
            found.append((best, float(fit[best])))
            fit[max(best - FRAMES_PER_SECOND // 2, 0) : best + FRAMES_PER_SECOND // 2] = 0
        return found

    def is_whole(self, pattern: Floats, found: _Candidate) -> bool:
        """Whether every stretch in which the clip has speech was heard."""
        heard = self._pattern[found.frame : found.frame + len(pattern)]
        window = np.ones(min(STRETCH_FRAMES, len(pattern)))
        shared, own, other = (
            np.convolve(np.einsum("fd,fd->f", a, b), window, "valid")
            for a, b in ((pattern, heard), (pattern, pattern), (heard, heard))
        )
        fit = (shared / np.sqrt(own * other + TINY))[own >= own.mean() / 2]
        return bool(fit.min() >= MIN_STRETCH_SHARE * found.correlation)


def _steady(delay_changes: Floats, frames_apart: Floats) -> Flags:
    return np.abs(delay_changes) <= JITTER_FRAMES + MAX_DRIFT * frames_apart


def _best_path(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    """The candidates, in the order of their clips, with the most correlation less jumps' costs."""
    if not candidates:
        return []
    clip, frame, delay, frames, correlation = np.array(candidates).T
    total, before = correlation - MIN_CORRELATION, np.full(len(candidates), -1)
    for i in range(len(candidates)):
        steady = _steady(delay[i] - delay[:i], frame[i] - frame[:i])
        earlier = (clip[:i] < clip[i]) & (frame[:i] + frames[:i] <= frame[i])
        gains = np.where(earlier, total[:i] - JUMP_COST * ~steady, 0)
        if gains.max(initial=0) > 0:
            before[i] = gains.argmax()
            total[i] += gains.max()
    path = [int(total.argmax())]
    while before[path[-1]] >= 0:
        path.append(int(before[path[-1]]))
    return [candidates[i] for i in reversed(path)]
