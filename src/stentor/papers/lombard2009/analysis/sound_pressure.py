"""Sound pressure level, from a calibrator's tone recorded through the same chain as the speech."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from stentor.audio.decode import decode
from stentor.audio.spectrum import DEEMPHASIS, FRAMES_PER_SECOND, power_spectra
from stentor.base.arrays import TINY
from stentor.base.errors import OptionError, RecordingError, Refusal
from stentor.corpus.recording import Recording
from stentor.papers.lombard2009.analysis.spectral_tilt import frame_energies_db
from stentor.papers.lombard2009.conditions import Notes, some

CALIBRATOR_DB = 94.0  # one pascal
MIN_TONE_SECONDS = 0.5
TONE_SHARE = 0.99  # of a frame's power in one spectral line; a clipped tone has less
STEADY_DB = 0.5  # about the median level
_LINE_BINS = 3  # to each side of a line's peak


def spl_offsets_db(
    recordings: Sequence[Recording], tones: Sequence[Recording], tone_db: float, notes: Notes
) -> Sequence[float | None]:
    """Return the sound pressure level of full scale for each recording.

    One tone serves all. Of several, a recording takes the one whose file is named as its session,
    or else as its speaker, and has None if there is neither.
    """
    if not 0 < tone_db < 200:
        raise OptionError(f"a calibration tone of {tone_db:g} dB SPL is not possible")
    offsets: dict[str | None, float] = {}
    for tone in tones:
        if (name := Path(tone.name).stem) in offsets:
            raise OptionError(f"two calibration tones are named {name}")
        try:
            offsets[name] = tone_db - tone_level_db(tone)
        except RecordingError as error:
            raise Refusal(tone.name, error.message).as_error() from None
    owners = {name for r in recordings for name in (r.session, r.speaker)}
    if len(offsets) == 1 and not offsets.keys() & owners:
        return list(offsets.values()) * len(recordings)
    found = [offsets.get(r.session, offsets.get(r.speaker)) for r in recordings]
    if lacking := [r.name for r, offset in zip(recordings, found, strict=True) if offset is None]:
        notes.add(f"no calibration tone is named as the session or speaker of {some(lacking, 1)}")
    return found


def tone_level_db(tone: Recording) -> float:
    """The level in dB of full scale of a recording's steady tone, whatever lies around it."""
    samples = decode(tone).samples
    power = power_spectra(samples) * DEEMPHASIS
    line = np.abs(np.arange(power.shape[1]) - power.argmax(axis=1)[:, None]) <= _LINE_BINS
    share = (power * line).sum(axis=1) / (power.sum(axis=1) + TINY)
    levels = frame_energies_db(samples)[share > TONE_SHARE]
    levels = levels[levels > levels.max(initial=-np.inf) - 20]  # and not the hum in a pause
    steady = levels[np.abs(levels - np.median(levels)) < STEADY_DB] if len(levels) else levels
    if len(steady) < max(MIN_TONE_SECONDS * FRAMES_PER_SECOND, len(levels) / 2):
        raise RecordingError(
            f"a calibration tone needs {MIN_TONE_SECONDS} s of one steady, unclipped frequency"
        )
    return float(10 * np.log10(np.mean(10 ** (steady / 10))))
