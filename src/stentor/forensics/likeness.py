"""Whether a population, as imitated, is like the case in the calibration's own quality measures.

In each measure, the case must lie within a range about the mean of the population's trials. It is
narrower on the side where the case is the worse, since the population then flatters the method.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from stentor.backend.calibration import (
    CLEAN_CROSS_SCORE,
    CLEAN_MODULATION_DB,
    CLEAN_TREBLE_DB,
    Calibration,
    Matches,
)
from stentor.backend.voiceprint import Voiceprint
from stentor.base.arrays import Floats

# The range's reach, in standard deviations of the population.
WORSE_REACH, BETTER_REACH = 2, 3
# Of the cross score, where both sides' channel is imitated. A vocoder passes for a telephone in the
# other measures, and in this one it lies only about two standard deviations away.
IMITATED_REACH = 1
MODES = ("whisper", "scream")

Whose = Literal["known", "questioned", "pair"]


@dataclass(frozen=True)
class Measure:
    """The case's `value`, and the range that the population vouches for.

    An end is infinite where the population is clean, since nothing counts as cleaner than clean.
    """

    side: Whose
    name: str
    value: float
    low: float
    high: float

    @property
    def like(self) -> bool:
        return self.low <= self.value <= self.high


class _Scale(NamedTuple):
    """`worse` is the sign of a change for the worse. No spread counts as under `least_spread`."""

    worse: int
    clean: float
    least_spread: float


def likeness(
    calibration: Calibration, case: Matches, population: Matches, *, imitated: bool
) -> Iterator[Measure]:
    """Compare the one trial of the `case` with the population's."""
    scales = {
        "self_score": _Scale(1, calibration.clean_self_score, 0.05),
        "modulation_db": _Scale(-1, CLEAN_MODULATION_DB, 0.5),
        "treble_db": _Scale(-1, CLEAN_TREBLE_DB, 0.5),
        "cross_score": _Scale(1, CLEAN_CROSS_SCORE, 0.05),
        "effort_gap": _Scale(1, 0, 0.1),
    }
    own = _measures(calibration, case)
    for (side, name), values in _measures(calibration, population).items():
        worse, clean, least_spread = scales[name]
        mean, step = float(values.mean()), worse * max(float(values.std()), least_spread)
        worst = mean + step * (
            IMITATED_REACH if imitated and name == "cross_score" else WORSE_REACH
        )
        best = mean - step * BETTER_REACH
        # Past clean, a measure makes no difference to the calibration.
        best = -worse * np.inf if worse * (best - clean) <= 0 else best
        worst = clean if worse * (worst - clean) < 0 else worst
        yield Measure(side, name, float(own[side, name][0]), min(best, worst), max(best, worst))


def unlike_modes(
    side: Whose, case: Sequence[Voiceprint], population: Sequence[Voiceprint]
) -> Iterator[Measure]:
    """Each of `MODES` that most of the case's recordings have and few of the population's do."""
    for mode in MODES:
        own, others = (float(np.mean([mode in v.notes for v in x])) for x in (case, population))
        if own >= 0.5 > others:
            yield Measure(side, mode, own, -np.inf, others)


def _measures(calibration: Calibration, trials: Matches) -> dict[tuple[Whose, str], Floats]:
    sides: dict[Whose, Floats] = {"known": trials.known, "questioned": trials.questioned}
    found = {}
    for side, quality in sides.items():
        found[side, "self_score"] = calibration.standardised(quality[:, 0])
        found[side, "modulation_db"], found[side, "treble_db"] = quality[:, 1], quality[:, 2]
    found["pair", "cross_score"] = calibration.standardised(trials.raw_cross_score)
    found["pair", "effort_gap"] = trials.gap
    return found
