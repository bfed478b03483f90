"""Finding speech in a spectrogram.

Every threshold is relative to the recording's own peak and noise floor, so gain changes
nothing. Speech is what stands above the floor and keeps changing its spectral shape: steady
noise does not stand out, and tones and bursts of noise do not change.
"""

from dataclasses import dataclass

import numpy as np

from stentor.audio.spectrum import FRAMES_PER_SECOND, band_matrix
from stentor.base.arrays import TINY, Flags, Floats, decibels, moving, quantile, runs

# The bands lie within the telephone's, so that a channel hardly moves the decision.
BANDS = band_matrix((150, 300, 450, 600, 800, 1000, 1250, 1550, 1900, 2300, 2800, 3400, 8000))
RANGE_DB = 45  # speech reaches this far under its peak
ABOVE_FLOOR_DB = 4
MIN_SHAPE_CHANGE_DB = 1.5  # bursts of one noise reach 1.1
MIN_LIVELINESS = 13  # shape change times swing: a crowd's babble has about 9, clean speech 70
FLOOR_BIAS = 1.8  # steady noise has about this much more power than its quietest frames
DIGITAL_SILENCE_DB = 110  # under the peak: padding and muting, which say nothing of the noise
MAX_SNR_DB = 60.0
CLICK_DB = 15
TONE_SHARE = 0.97  # of a frame's power, in its two strongest spectral lines
TONE_STEADY_DB = 0.3
# Lengths in frames of 10 ms.
SMOOTHING, MARGIN, CLOSURE, SYLLABLE = 7, 3, 10, 10
MIN_TONE, MIN_BURST, MIN_ABOVE_FLOOR, MIN_PAUSE = 6, 8, 4, 25


@dataclass(frozen=True, eq=False)
class Activity:
    """Flags by frame, each set within the one before.

    `kept` is speech with short margins, `spoken` is speech with its stop closures, and `loud`
    is its vowels. `level_db` is the mean power of the loud frames.
    """

    kept: Flags
    spoken: Flags
    loud: Flags
    level_db: float
    snr_db: float

    @property
    def seconds(self) -> float:
        return int(self.spoken.sum()) / FRAMES_PER_SECOND


def detect_speech(power: Floats, range_db: float = RANGE_DB) -> Activity:
    """Find the speech in `power_spectra`. Where there is none, no frame is flagged."""
    nothing = np.zeros(len(power), bool)
    none_found = Activity(nothing, nothing, nothing, -np.inf, 0.0)
    if len(power) < MIN_BURST:
        return none_found
    bands = power @ BANDS
    energy = decibels(bands.sum(axis=1))
    smooth = _running_median(energy)
    tones = _tones(power, energy)
    if tones.all():
        return none_found
    peak = smooth[~tones].max()
    junk = tones | _clicks(energy, peak)
    audible = ~junk & (smooth > peak - range_db)
    if not audible.any():
        return none_found

    # Each band is judged against its own floor, so that a rumble or a hiss hides only itself.
    # Only a long stretch at the floor is noise: in unbroken speech, the floor is soft speech.
    floor = quantile(bands[audible], 0.1) + bands[audible].max() * 1e-6 + TINY
    contrast = _running_median(decibels((bands / floor).mean(axis=1)))
    at_floor = audible & (contrast < quantile(contrast[audible], 0.1) + ABOVE_FLOOR_DB)
    above_floor = _without_short_runs(~at_floor, MIN_ABOVE_FLOOR)
    noise = _without_short_runs(~above_floor, MIN_PAUSE)
    spoken = _without_short_runs(_close_gaps(audible & ~noise), MIN_BURST) & ~junk
    if not spoken.any():
        return none_found
    voice_band = decibels(bands[:, :-1].sum(axis=1))
    loud = spoken & (voice_band >= quantile(voice_band[spoken], 0.5))
    settled = moving(bands, 5).mean(axis=0)
    if not _is_speech(settled[:, :-1], spoken, loud):
        return none_found

    first, last = np.flatnonzero(audible)[[0, -1]]
    live = (smooth > peak - DIGITAL_SILENCE_DB)[first : last + 1]
    noise_power = quantile(bands[first : last + 1][live], 0.03).sum() * FLOOR_BIAS
    total = bands.sum(axis=1)
    snr_db = min(float(decibels(total[spoken].mean()) - decibels(noise_power)), MAX_SNR_DB)
    kept = _widen(spoken, MARGIN) & ~junk
    return Activity(kept, spoken, loud, float(decibels(total[loud].mean())), snr_db)


def _is_speech(bands: Floats, spoken: Flags, loud: Flags) -> bool:
    """One voice swings in level from syllable to syllable, and its vowels differ in shape."""
    levels = decibels(bands + 1e-4 * bands.sum(axis=1, keepdims=True))
    shape = levels[loud] - levels[loud].mean(axis=1, keepdims=True)
    shape_change = np.abs(shape - quantile(shape, 0.5)).mean()
    talk = levels[spoken]
    step = min(SYLLABLE, len(talk) - 1)
    swing = np.sort(np.abs(talk[step:] - talk[:-step]).mean(axis=0))[-3:].mean()
    return bool(shape_change >= MIN_SHAPE_CHANGE_DB and shape_change * swing >= MIN_LIVELINESS)


def _clicks(energy: Floats, peak: float) -> Flags:
    """Flag frames louder than the speech, with nothing like them 30 ms before or after."""
    alone = energy > moving(energy, 7)[[0, -1]].max(axis=0) + CLICK_DB
    return _widen(alone & (energy > peak), 1)


def _tones(power: Floats, energy: Floats) -> Flags:
    """Flag bleeps, dialling and sirens: steady frames with their power in one or two lines."""
    steady = np.abs(np.diff(energy, prepend=energy[0])) < TONE_STEADY_DB
    candidates = np.flatnonzero(_without_short_runs(steady, MIN_TONE))
    tonal = np.zeros(len(power), bool)
    if not len(candidates):
        return tonal
    rest = power[candidates]
    total = rest.sum(axis=1)
    for _ in range(2):
        line = rest.argmax(axis=1)[:, None] + np.arange(-3, 4)
        np.put_along_axis(rest, line.clip(0, rest.shape[1] - 1), 0, axis=1)
    tonal[candidates] = rest.sum(axis=1) < (1 - TONE_SHARE) * total
    return _widen(_without_short_runs(tonal, MIN_TONE), 4)


def _running_median(values: Floats) -> Floats:
    # At the ends, mirrored: a click in the first frame must not count four times.
    half = SMOOTHING // 2
    mirrored = np.concatenate([values[half:0:-1], values, values[-2 : -half - 2 : -1]])
    return np.sort(moving(mirrored, SMOOTHING)[:, half:-half].T)[:, half]


def _widen(flags: Flags, frames: int) -> Flags:
    return np.convolve(flags, np.ones(2 * frames + 1))[frames : frames + len(flags)] > 0


def _without_short_runs(flags: Flags, shortest: int) -> Flags:
    result = np.zeros_like(flags)
    found = runs(flags)
    for start, stop in found[found[:, 1] - found[:, 0] >= shortest]:
        result[start:stop] = True
    return result


def _close_gaps(flags: Flags) -> Flags:
    result = flags.copy()
    for start, stop in runs(flags).ravel()[1:-1].reshape(-1, 2):
        if stop - start <= CLOSURE:
            result[start:stop] = True
    return result
