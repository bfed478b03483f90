"""Preparing a recording for recognition: find its speech, set its level, judge its quality."""

import hashlib
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stentor.audio.decode import Audio, decode_windows
from stentor.audio.quality import Quality, bandwidth_hz, clipped_fraction
from stentor.audio.spectrum import FRAME, FRAMES_PER_SECOND, HOP, RATE, power_spectra
from stentor.audio.vad import RANGE_DB, Activity, activity_of, detect_speech
from stentor.base.arrays import Flags, Floats, runs
from stentor.base.errors import RecordingError
from stentor.corpus.recording import Recording

MIN_SPEECH_SECONDS = 0.5
MAX_SPEECH_SECONDS = 300  # more adds nothing to a voiceprint, and this keeps memory bounded
WINDOW_SECONDS = 120
LEVEL_DB = 15.0  # the loud frames' summed spectral power; about -26 dBFS for ordinary speech


@dataclass(frozen=True, eq=False)
class Speech:
    """The speech of one recording, at a fixed level.

    `power` is the `power_spectra` of the kept frames alone, shape (frames, 257). `audio` and
    `activity` cover the pauses too, and `audio.samples * gain` is at the fixed level.
    """

    audio: Audio
    activity: Activity
    power: Floats
    gain: float
    shortened: bool = False

    @property
    def seconds(self) -> float:
        """Net speech."""
        return self.activity.seconds

    @property
    def loud(self) -> Flags:
        """Which rows of `power` are the louder half of the speech."""
        return self.activity.loud[self.activity.kept]

    @property
    def spans(self) -> Floats:
        """The start and end of each kept stretch, in seconds of `audio`; shape (spans, 2)."""
        return runs(self.activity.kept) / FRAMES_PER_SECOND

    @cached_property
    def samples(self) -> Floats:
        """The kept stretches, joined, at the fixed level and `RATE`, with no DC offset."""
        kept = _cut(self.audio.samples, self.activity.kept)
        return (kept - kept.mean()) * np.float32(self.gain)

    @cached_property
    def digest(self) -> bytes:
        """The same for the same decoded sound, whatever file it came in."""
        return hashlib.sha256(self.audio.samples.tobytes()).digest()

    @cached_property
    def quality(self) -> Quality:
        # Resampling leaves a skirt above the band that the file could hold.
        bandwidth = min(bandwidth_hz(self.power), self.audio.format.rate / 2)
        return Quality(bandwidth, self.activity.snr_db, clipped_fraction(self.samples))

    @property
    def notes(self) -> tuple[str, ...]:
        damaged = ("damaged",) if self.audio.damaged else ()
        return self.quality.notes + damaged + (("shortened",) if self.shortened else ())


def load_speech(recording: Recording) -> Speech:
    """Decode and `prepare` a recording of any length.

    Of a long one, only the first `MAX_SPEECH_SECONDS` of speech are used, and noted as
    ``shortened``. The result's `audio` then holds that speech alone, without long pauses.
    """
    with closing(decode_windows(recording, seconds=WINDOW_SECONDS)) as windows:
        held = [next(windows)]
        shortened = False
        for index, window in enumerate(windows):
            if index == 0:
                held = [_without_pauses(held[0])]
            if shortened := sum(part.seconds for part in held) >= MAX_SPEECH_SECONDS:
                break
            held.append(_without_pauses(window))
    joined = np.concatenate([part.samples for part in held])
    limit = MAX_SPEECH_SECONDS * RATE
    speech = prepare(replace(held[-1], samples=joined[:limit], start=0.0))
    return replace(speech, shortened=shortened or len(joined) > limit)


def prepare(
    audio: Audio, *, min_seconds: float = MIN_SPEECH_SECONDS, range_db: float = RANGE_DB
) -> Speech:
    """Find the speech in audio at `RATE`. Raises `RecordingError` if there is too little.

    `min_seconds=0` is for audio that was once taken as speech, such as a store's: where none is
    found now, all that is audible counts.
    """
    peak = float(np.abs(audio.samples).max(initial=0))
    scale = 1 / peak if peak > 1e-20 else 1.0  # so that no gain can overflow or underflow
    power = power_spectra(audio.samples * np.float32(scale))
    activity = detect_speech(power, range_db)
    if min_seconds == 0 and not activity.spoken.any():
        activity = activity_of(power, power.sum(axis=1) > 0, range_db)
    if activity.seconds < min_seconds or not activity.spoken.any():
        found = min(activity.seconds, audio.seconds)
        if found or 0 < audio.seconds < min_seconds:
            amount = f"{found:.2f} s of speech" if found else f"{audio.seconds:.2f} s of audio"
            raise RecordingError(
                f"too short: {amount}, and {min_seconds} s of speech is needed",
                "too-short",
                speech_seconds=found,
                needed_seconds=min_seconds,
            )
        raise RecordingError("no speech found", "no-speech")
    gain = 10 ** ((LEVEL_DB - activity.level_db) / 20)
    return Speech(audio, activity, power[activity.kept] * np.float32(gain**2), gain * scale)


def shorten(speech: Speech, seconds: float) -> Speech:
    """Keep only the first `seconds` of speech. Raises `RecordingError` if that is too little."""
    if speech.seconds <= seconds:
        return speech
    last = np.flatnonzero(speech.activity.spoken)[round(seconds * FRAMES_PER_SECOND) - 1]
    return prepare(replace(speech.audio, samples=speech.audio.samples[: last * HOP + FRAME]))


def _without_pauses(audio: Audio) -> Audio:
    """Keep the speech, and enough around it to measure the noise."""
    spoken = detect_speech(power_spectra(audio.samples)).spoken
    near = np.convolve(spoken, np.ones(FRAMES_PER_SECOND // 2), "same") > 0
    return replace(audio, samples=_cut(audio.samples, near))


def _cut(samples: Floats, frames: Flags) -> Floats:
    offset = (FRAME - HOP) // 2  # each frame stands for the hop around its centre
    parts = [samples[start:stop] for start, stop in runs(frames) * HOP + offset]
    return np.concatenate([samples[:0], *parts])
