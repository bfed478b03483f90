"""What about a corpus's recordings makes some of their measures misleading."""

from collections.abc import Iterator, Sequence

import numpy as np

from stentor.papers.lombard2009.analysis.conditions import some
from stentor.papers.lombard2009.analysis.measurements import Measurement

MIN_RECORDINGS = 5
# Half of anybody's untouched recordings spread wider than this, in their peaks and their levels.
NORMALISED_SPREAD_DB = 0.5
# Effort that flattens the broad tilt by one dB per octave raises the level by several decibels.
EFFORT_TILT_DB_PER_OCTAVE, LEAST_DB_PER_TILT = 0.5, 1.0

_CONSEQUENCES = {
    "narrowband": "tilt means nothing on telephone audio, and the means leave it out where the "
    "band ends under 4 kHz",
    "clipped": "clipping lowers levels and flattens tilt",
    "noisy": "noise hides weak speech and flattens tilt",
    "damaged": "their durations are too short",
}


def cautions(measurements: Sequence[Measurement], neutral: str | None) -> Iterator[str]:
    if sign := _sign_of_normalising(measurements, neutral):
        yield f"the recordings look normalised ({sign}), so their energies say little of effort"
    for fault, consequence in _CONSEQUENCES.items():
        if files := [m.file for m in measurements if fault in m.notes]:
            yield (
                f"{len(files)} of {len(measurements)} recordings look {fault} "
                f"({some(files, 1)}): {consequence}"
            )


def _sign_of_normalising(measurements: Sequence[Measurement], neutral: str | None) -> str | None:
    if len(measurements) < MIN_RECORDINGS:
        return None
    peaks, levels = np.array([(m.peak_db, m.level_db) for m in measurements]).T
    for name, values in (("peak", peaks), ("level", levels)):
        if np.ptp(np.percentile(values, [25, 75])) < NORMALISED_SPREAD_DB:
            return f"most have the same {name}"
    tilts = np.array([m.broad_tilt_db_per_octave for m in measurements])
    labels = np.array([m.condition or "" for m in measurements])
    plain = labels == neutral
    if not plain.any():
        return None
    flattest = max((labels == label for label in np.unique(labels)), key=lambda g: tilts[g].mean())
    flattening, rise = (x[flattest].mean() - x[plain].mean() for x in (tilts, levels))
    if flattening > EFFORT_TILT_DB_PER_OCTAVE and rise < LEAST_DB_PER_TILT * flattening:
        return f"speech with a flatter spectrum is hardly louder than {neutral} speech"
    return None
