"""Calibrating and validating on a relevant population, under the conditions of one comparison."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stentor.backend.calibration import Bounds
from stentor.backend.correction import Correction
from stentor.backend.scoring import Backend, Site
from stentor.backend.site import UNCORRECTED, SiteTrials, Take, empirical_bounds, hold_out
from stentor.backend.voiceprint import Known
from stentor.base.arrays import Flags, Floats, Ints
from stentor.encoders.registry import Model
from stentor.evaluation.bootstrap import Intervals, bootstrap
from stentor.forensics.matched_conditions import Conditions
from stentor.stats.elub import elub
from stentor.stats.metrics import Figures, measure

RESAMPLES = 200
MAX_REFIT_TRIALS = 2_000  # of each class; a resample's correction is fitted on no more


@dataclass(frozen=True, eq=False)
class Validation:
    """Held-out trials of the population, and what they teach.

    `log10_lrs` are the trials' ratios, each from a calibration that had not seen its speaker.
    """

    model: Model
    conditions: Conditions
    takes: Sequence[Sequence[Take]]
    trials: SiteTrials
    unbounded: Floats
    bounds: Bounds

    @property
    def scores(self) -> Floats:
        return self.trials.matches.score

    @property
    def target(self) -> Flags:
        return self.trials.target

    @property
    def speakers(self) -> int:
        """How many were tested against themselves."""
        return self.trials.tested

    @cached_property
    def log10_lrs(self) -> Floats:
        return self.bounds.apply(self.unbounded)

    @cached_property
    def figures(self) -> Figures:
        return measure(self.log10_lrs, self.target)

    @cached_property
    def intervals(self) -> Intervals | None:
        """None where there are too few speakers to resample."""
        return bootstrap(self.log10_lrs, self.target, self.trials.known, self.trials.questioned)

    @property
    def informs(self) -> bool:
        """Whether the whole interval of Cllr is below that of saying nothing."""
        return self.intervals is not None and self.intervals.cllr[1] < 1

    def backend(self, known: Sequence[Known]) -> Backend:
        """The system that was validated, for one known speaker."""
        return Backend(self.model, [known], self._site, self.bounds)

    def resampled_backends(self, known: Sequence[Known], kind: int) -> Iterator[Backend]:
        """The same, as other samples of the population would make it, for one `kind` of trial.

        Each draws the speakers with replacement, and learns the compensation, the correction and
        the bounds again. The trials keep their held-out scores.
        """
        random, count = np.random.default_rng(0), len(self.takes)
        trials, rows = self.trials, self.trials.kinds.get(kind)
        refitted = _thinned(trials, rows, random) if rows is not None else np.empty(0, int)
        pair = np.minimum(trials.known, trials.questioned) * count
        pair += np.maximum(trials.known, trials.questioned)
        by_pair = np.argsort(pair, kind="stable")
        _, starts, sizes = np.unique(pair[by_pair], return_index=True, return_counts=True)
        for _ in range(RESAMPLES):
            drawn = random.integers(count, size=count)
            times = np.bincount(drawn, minlength=count)
            weights = times[trials.known] * np.where(trials.target, 1, times[trials.questioned])
            fitted = refitted.repeat(weights[refitted])
            tested = times[np.unique(trials.questioned[refitted][trials.target[refitted]])].sum()
            ratios, gaps = trials.uncorrected[fitted], trials.matches.gap[fitted]
            correction = Correction.fit(ratios, gaps, trials.target[fitted], int(tested))
            one_each = by_pair[starts + random.integers(sizes)]
            bounds = self._bounds(one_each.repeat(weights[one_each]))
            site = Site([self._site.speakers[i] for i in drawn.tolist()], {kind: correction})
            yield Backend(self.model, [known], site, bounds)

    @cached_property
    def _site(self) -> Site:
        corrections = {kind: self.trials.fit(rows) for kind, rows in self.trials.kinds.items()}
        return Site([[take.known for take in own] for own in self.takes], UNCORRECTED | corrections)

    def _bounds(self, rows: Ints) -> Bounds:
        if len(set(self.target[rows])) < 2:
            return Bounds(1, 1)
        lowest, highest = elub(self.unbounded[rows] / np.log(10), self.target[rows])
        return Bounds(10**lowest, 10**highest)


def validate(
    model: Model, conditions: Conditions, takes: Sequence[Sequence[Take]]
) -> Validation | None:
    """Test the system on a population's `takes`. None unless both kinds of trial arise."""
    trials = hold_out(model, [], takes, enrolments=conditions.enrol) if takes else None
    if trials is None:
        return None
    held_out = trials.cross_validated()
    bounds = empirical_bounds(held_out, trials.known, trials.questioned)
    return Validation(model, conditions, takes, trials, held_out, bounds)


def _thinned(trials: SiteTrials, rows: Flags, random: np.random.Generator) -> Ints:
    classes = (np.flatnonzero(rows & (trials.target == same)) for same in (True, False))
    return np.concatenate([random.permutation(each)[:MAX_REFIT_TRIALS] for each in classes])
