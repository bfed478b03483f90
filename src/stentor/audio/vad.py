"""Voice activity detection.

A learned network gives each frame its log odds of being speech. A stretch of likely frames counts
when its odds add up to enough evidence, which a note of music or a bark seldom gathers.
docs/vad.md has the training and the figures.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from stentor.audio.spectrum import FRAMES_PER_SECOND, HOP, band_matrix, power_spectra
from stentor.audio.tcn import FEATURE_STEPS, STEP, Tcn, features
from stentor.base.arrays import Flags, Floats, decibels, moving, quantile, runs
from stentor.base.files import SHIPPED
from stentor.base.modelfile import open_model_file

KIND = "voice-activity-detector"
NETWORK_FILE = SHIPPED / "vad.safetensors"

MIN_EVIDENCE = 60.0  # the summed log odds of an utterance's frames
RANGE_DB = 45  # speech reaches this far under its peak
FAINTEST_DB = 80  # under the loudest sound: the network would listen to a codec's residue too
INTRUSION_DB = 12  # over the peak of the speech: a click, or the edge of a bleep
# Lengths in frames of 10 ms: around speech, of a stop's closure, and of a pause in an utterance.
MARGIN, CLOSURE, PAUSE = 3, 10, 30
SMOOTHING = 7

BANDS = band_matrix((150, 300, 450, 600, 800, 1000, 1250, 1550, 1900, 2300, 2800, 3400, 8000))
FLOOR_BIAS = 1.8  # steady noise has about this much more power than its quietest frames
DIGITAL_SILENCE_DB = 110  # under the peak: padding and muting, which say nothing of the noise
MAX_SNR_DB = 60.0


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


def speech_log_odds(power: Floats) -> Floats:
    """Return the natural log odds that each frame of `power_spectra` is speech."""
    return shipped_network()(power)[:, 0]


class VadStream:
    """`speech_log_odds` for samples at `RATE` that arrive block by block, in flat memory.

    Joined, the results are those of the whole. Each frame's comes at most 0.4 s after its start.
    Until then it is in `provisional`, as it would be if the sound ended here.
    """

    def __init__(self) -> None:
        self.provisional: Floats = np.empty(0, np.float32)
        self._samples = np.empty(0, np.float32)  # those that later frames still need
        self._power = power_spectra(self._samples)
        self._past = shipped_network().blank_past()
        self._answered = 0  # of the frames held

    def push(self, samples: Floats) -> Floats:
        """Return the log odds of the frames that these samples settle, which may be none."""
        self._samples = np.append(self._samples, np.asarray(samples, np.float32))
        power = power_spectra(self._samples)
        self._samples = self._samples[len(power) * HOP :]
        self._power = np.concatenate([self._power, power])
        return self._answer((len(self._power) // STEP - shipped_network().steps_ahead) * STEP)

    def finish(self) -> Floats:
        """Return the log odds of the last frames, once the sound has ended."""
        return self._answer(len(self._power))

    def _answer(self, stop: int) -> Floats:
        stop, inputs = max(stop, self._answered), features(self._power)[self._answered // STEP :]
        settled = stop - self._answered
        outputs = shipped_network().forward(inputs, self._past, settled // STEP)
        odds = outputs[:, 0].repeat(STEP)[: len(self._power) - self._answered]
        odds, self.provisional = odds[:settled], odds[settled:]
        spent = max(stop - FEATURE_STEPS * STEP, 0)
        self._power, self._answered = self._power[spent:], stop - spent
        return odds


def detect_speech(power: Floats, range_db: float = RANGE_DB) -> Activity:
    """Find the speech in `power_spectra`. Where there is none, no frame is flagged."""
    return activity_of(power, utterances(speech_log_odds(power)), range_db)


def utterances(log_odds: Floats) -> Flags:
    """Flag the likely frames of each utterance that has `MIN_EVIDENCE`."""
    likely = log_odds > 0
    for start, stop in runs(_close_gaps(likely, PAUSE)):
        if log_odds[start:stop].clip(0).sum() < MIN_EVIDENCE:
            likely[start:stop] = False
    return likely


def activity_of(power: Floats, speech: Flags, range_db: float = RANGE_DB) -> Activity:
    """Measure the frames flagged as `speech`, less those over `range_db` under their peak."""
    bands = power @ BANDS
    total = bands.sum(axis=1)
    level = decibels(total)
    smooth = np.sort(moving(level, SMOOTHING).T)[:, SMOOTHING // 2]
    speech = speech & (smooth > smooth.max(initial=-np.inf) - FAINTEST_DB)
    inner = moving(speech, SMOOTHING).all(axis=0)
    peak = smooth[inner if inner.any() else speech].max(initial=-np.inf)
    audible, fitting = smooth > peak - range_db, level < peak + INTRUSION_DB
    spoken = _close_gaps(speech & audible, CLOSURE) & fitting
    if not spoken.any():
        return Activity(spoken, spoken, spoken, -np.inf, 0.0)
    kept = moving(spoken, 2 * MARGIN + 1).any(axis=0) & fitting
    voice_band = bands[:, :-1].sum(axis=1)
    loud = spoken & (voice_band >= quantile(voice_band[spoken], 0.5))

    first, last = np.flatnonzero(audible)[[0, -1]]
    live = (smooth > peak - DIGITAL_SILENCE_DB)[first : last + 1]
    noise_power = quantile(bands[first : last + 1][live], 0.03).sum() * FLOOR_BIAS
    snr_db = min(float(decibels(total[spoken].mean()) - decibels(noise_power)), MAX_SNR_DB)
    return Activity(kept, spoken, loud, float(decibels(total[loud].mean())), snr_db)


@cache
def shipped_network() -> Tcn:
    with open_model_file(NETWORK_FILE, KIND) as file:
        return Tcn.from_file(file)


def _close_gaps(flags: Flags, longest: int) -> Flags:
    result = flags.copy()
    for start, stop in runs(flags).ravel()[1:-1].reshape(-1, 2):
        if stop - start <= longest:
            result[start:stop] = True
    return result
