"""The likelihood ratio of a known speaker against one recording, and how far it holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import ndtr

from stentor.backend.calibration import Bounds, Calibration, Matches
from stentor.backend.profiles import profiles_of
from stentor.backend.scoring import Backend, Scorer
from stentor.backend.voiceprint import Known, Voiceprint
from stentor.encoders.registry import Model
from stentor.evaluation.bootstrap import Interval, reach_of
from stentor.forensics.likeness import Measure, likeness, unlike_modes
from stentor.forensics.matched_conditions import Conditions, Heard
from stentor.forensics.population import SIDES, Population
from stentor.forensics.validation import Validation, validate

# Why a ratio is not validated.
Obstacle = Literal["no-population", "no-trials", "unlike", "too-few", "uninformative"]


@dataclass(frozen=True, eq=False)
class Weight:
    """A ratio, which is validated unless there is an `obstacle`.

    `validation` is None, and the ratio rests on the model's general calibration, unless the
    population gives trials that are like the case. `likeness` tells how like they are.
    """

    known: Sequence[Known]
    probe: Voiceprint
    conditions: Conditions
    score: float
    log10_lr: float
    bounds: Bounds
    validation: Validation | None
    likeness: tuple[Measure, ...]
    obstacle: Obstacle | None

    @cached_property
    def interval(self) -> Interval | None:
        """The 95% interval of a validated `log10_lr`, from resampling the population."""
        if self.validation is None or self.obstacle:
            return None
        profiles = profiles_of([self.known])
        (kind,) = Scorer(Backend(self.validation.model), profiles).match(self.probe).kind
        backends = self.validation.resampled_backends(self.known, int(kind))
        ratios = [Scorer(backend, profiles).score(self.probe)[1][0] for backend in backends]
        reach = reach_of(self.validation.speakers)
        supported = np.log10([self.bounds.lowest, self.bounds.highest])
        low, high = np.quantile(ratios, ndtr([-reach, reach])).clip(*supported).tolist()
        return min(low, self.log10_lr), max(high, self.log10_lr)

    @property
    def cautious_log10_lr(self) -> float | None:
        """The point of the interval that is nearest to a ratio of 1."""
        return min(max(self.interval[0], 0.0), self.interval[1]) if self.interval else None


class Weigher:
    """Weighs comparisons on one population. Those of like conditions share their validation."""

    def __init__(self, model: Model, population: Population | None = None) -> None:
        self._model, self._population = model, population
        self._validations: dict[Conditions, Validation | None] = {}

    def weigh(self, known: Sequence[Heard], questioned: Heard, sex: str | None = None) -> Weight:
        conditions, probe = Conditions.of(known, questioned, sex), questioned.voiceprint
        suspect = [Known(each.voiceprint, "known", sex) for each in known]
        profiles, backend = profiles_of([suspect]), Backend(self._model)
        validation = self._validation(conditions)
        measures: tuple[Measure, ...] = ()
        obstacle: Obstacle | None = "no-trials" if self._population else "no-population"
        if validation:
            trial = Scorer(backend, profiles).match(probe)
            measures = tuple(self._likeness(validation, trial, suspect, probe))
            if all(measure.like for measure in measures):
                backend = validation.backend(suspect)
                obstacle = "uninformative" if validation.intervals else "too-few"
                obstacle = None if validation.informs else obstacle
            else:
                validation, obstacle = None, "unlike"
        (score,), (log10_lr,) = Scorer(backend, profiles).score(probe)
        found = float(score), float(log10_lr), backend.bounds
        return Weight(suspect, probe, conditions, *found, validation, measures, obstacle)

    def _likeness(
        self, validation: Validation, trial: Matches, known: Sequence[Known], probe: Voiceprint
    ) -> Iterator[Measure]:
        assert self._population
        steps = [self._population.imitated(side, validation.conditions) for side in SIDES]
        imitated = all(step.degrades for step in steps)
        calibration, trials = Calibration.of(self._model), validation.trials.matches
        yield from likeness(calibration, trial, trials, imitated=imitated)
        takes = [take for own in validation.takes for take in own]
        enrolled = [take.known.voiceprint for take in takes]
        yield from unlike_modes("known", [each.voiceprint for each in known], enrolled)
        yield from unlike_modes("questioned", [probe], [t.probe for t in takes if t.probe])

    def _validation(self, conditions: Conditions) -> Validation | None:
        if self._population and conditions not in self._validations:
            takes = self._population.takes(conditions)
            self._validations[conditions] = validate(self._model, conditions, takes)
        return self._validations.get(conditions)
