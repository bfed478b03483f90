"""Finding speech in a spectrogram.

Every threshold is relative to the recording's own peak and noise floor, so gain changes
nothing. Speech is what stands above the floor and keeps changing its spectral shape: steady
noise does not stand out, and tones and bursts of noise do not change.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stentor.audio.spectrum import FRAMES_PER_SECOND, band_matrix
from stentor.base.arrays import TINY, Flags, Floats, decibels, runs

# The bands lie within the telephone's, so that a channel hardly moves the decision.
BANDS = band_matrix((150, 300, 450, 600, 800, 1000, 1250, 1550, 1900, 2300, 2800, 3400, 8000))
RANGE_DB = 45  # speech reaches this far under its peak
ABOVE_FLOOR_DB = 4
MIN_CONTRAST_DB = 8  # of the peak over the floor
MIN_SHAPE_CHANGE_DB = 2.6
DIGITAL_SILENCE_DB = 110  # under the peak: padding and muting, which say nothing of the noise
MAX_SNR_DB = 60.0
CLICK_DB = 12
TONE_SHARE = 0.97  # of a frame's power, in its two strongest spectral lines
TONE_STEADY_DB = 0.3
# Lengths in frames of 10 ms.
SMOOTHING, MIN_TONE, MIN_BURST, MARGIN, CLOSURE = 7, 6, 8, 3, 10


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


def find_activity(power: Floats) -> Activity:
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
    junk = tones | _widen((energy > smooth + CLICK_DB) & (energy > peak), 1)
    live = ~junk & (smooth > peak - DIGITAL_SILENCE_DB)
    if not live.any():
        return none_found

    # Each band is judged against its own floor, so that a rumble or a hiss hides only itself.
    floor = np.percentile(bands[live], 10, axis=0) + bands[live].max() * 1e-9 + TINY
    contrast = _running_median(decibels((bands / floor).mean(axis=1)))
    noise = np.percentile(contrast[live], 10)
    active = live & (smooth > peak - RANGE_DB) & (contrast > noise + ABOVE_FLOOR_DB)
    if peak - np.percentile(smooth[live], 2) > RANGE_DB:  # no noise to speak of
        active = live & (smooth > peak - RANGE_DB)
    spoken = _without_short_runs(_close_gaps(active), MIN_BURST) & ~junk
    if not spoken.any() or contrast[spoken].max() < noise + MIN_CONTRAST_DB:
        return none_found
    voice_band = decibels(bands[:, :-1].sum(axis=1))
    loud = spoken & (voice_band >= np.median(voice_band[spoken]))
    if _shape_change_db(bands, loud) < MIN_SHAPE_CHANGE_DB:
        return none_found

    total = bands.sum(axis=1)
    level_db = float(decibels(total[loud].mean()))
    snr_db = float(decibels(total[spoken].mean()) - np.percentile(smooth[live], 5))
    kept = _widen(spoken, MARGIN) & ~junk
    return Activity(kept, spoken, loud, level_db, min(snr_db, MAX_SNR_DB))


def _shape_change_db(bands: Floats, loud: Flags) -> float:
    """How much the level-free spectral shape differs among the loud frames."""
    smoothed = sliding_window_view(np.pad(bands[:, :-1], ((2, 2), (0, 0)), "edge"), 5, axis=0)
    levels = smoothed[loud].mean(axis=2)
    shape = decibels(levels / levels.sum(axis=1, keepdims=True).clip(TINY) + 1e-4)
    shape -= shape.mean(axis=1, keepdims=True)
    return float(np.abs(shape - np.median(shape, axis=0)).mean() * np.sqrt(np.pi / 2))


def _tones(power: Floats, energy: Floats) -> Flags:
    """Flag bleeps, dialling and sirens: steady frames with their power in one or two lines."""
    steady = np.abs(np.diff(energy, prepend=energy[0])) < TONE_STEADY_DB
    candidates = np.flatnonzero(_without_short_runs(steady, MIN_TONE))
    rest = power[candidates]
    total = rest.sum(axis=1)
    for _ in range(2):
        line = rest.argmax(axis=1)[:, None] + np.arange(-3, 4)
        np.put_along_axis(rest, line.clip(0, rest.shape[1] - 1), 0, axis=1)
    tonal = np.zeros(len(power), bool)
    tonal[candidates] = rest.sum(axis=1) < (1 - TONE_SHARE) * total
    return _widen(_without_short_runs(tonal, MIN_TONE), 4)


def _running_median(values: Floats) -> Floats:
    windows = sliding_window_view(np.pad(values, SMOOTHING // 2, "reflect"), SMOOTHING)
    return np.sort(windows, axis=1)[:, SMOOTHING // 2]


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
