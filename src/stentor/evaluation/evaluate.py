"""Validating a system from its scored trials: figures by condition, with intervals."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from stentor.base.arrays import Ints
from stentor.base.errors import StentorError
from stentor.base.files import PathLike
from stentor.base.progress import note, track
from stentor.base.tables import column_name
from stentor.evaluation.bootstrap import (
    RESAMPLES,
    Intervals,
    bootstrap,
    implied_speakers,
)
from stentor.evaluation.columns import factorize
from stentor.evaluation.conditions import Condition, interval_notes, score_notes
from stentor.evaluation.scores import RATIO_COLUMN, Scores, read_scores
from stentor.evaluation.trial_formats import SIDES
from stentor.stats.metrics import DCF_PRIOR, Ranking, measure, rank

MAX_CONDITIONS = 200  # in one column


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`conditions` starts with all trials. Those with both classes have `rankings`, to plot."""

    file: str
    column: str
    conditions: list[Condition]
    rankings: dict[Condition, Ranking]
    notes: list[str]
    dcf_prior: float
    resamples: int
    seed: int

    @property
    def has_ratios(self) -> bool:
        """Whether the scores are log10 likelihood ratios, whose calibration can be judged."""
        return self.column == RATIO_COLUMN


def evaluate(
    scores: PathLike,
    *,
    by: str | Sequence[str] = (),
    column: str | None = None,
    key: PathLike | None = None,
    dcf_prior: float = DCF_PRIOR,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Evaluation:
    """Measure a file of scores: all trials, and those with each value of each column in `by`.

    `column` names a raw score to measure in place of ``log10_lr``; Cllr is then withheld. `key`
    is a trial list that holds the targets. With no `resamples` there are no intervals.
    """
    if not 0 < dcf_prior < 1:
        raise StentorError(f"the prior for minDCF must lie between 0 and 1, not {dcf_prior}")
    read = read_scores(scores, column=column, key=key)
    has_ratios = read.column == RATIO_COLUMN
    unscored = np.isnan(read.values)
    values = np.where(unscored, 0.0 if has_ratios else -np.inf, read.values)
    subsets = list(_subsets(read, [by] if isinstance(by, str) else by))
    sides = _speakers(read)
    conditions, rankings = [], {}
    for name, value, rows in track(subsets, "Measuring", len(subsets)):
        target = read.target[rows]
        targets = int(target.sum())
        speakers = None if sides is None else len(np.unique(sides[:, rows]))
        counts = targets, len(rows) - targets, int(unscored[rows].sum()), speakers
        if name is not None and targets in (0, len(rows)):
            conditions.append(Condition(name, value, *counts))
            continue
        figures, intervals = measure(values[rows], target, dcf_prior=dcf_prior), None
        if sides is not None and resamples:
            settings: dict[str, Any] = {
                "resamples": resamples,
                "dcf_prior": dcf_prior,
                "seed": seed,
            }
            intervals = bootstrap(values[rows], target, *sides[:, rows], **settings)
        found = {}
        for figure in (f.name for f in fields(Intervals) if has_ratios or f.name != "cllr"):
            found[figure] = getattr(figures, figure)
            if intervals:
                found[f"{figure}_low"], found[f"{figure}_high"] = getattr(intervals, figure)
        conditions.append(Condition(name, value, *counts, **found))
        rankings[conditions[-1]] = rank(values[rows], target)
    notes = list(score_notes(read, conditions, rankings[conditions[0]]))
    notes += interval_notes(read, list(rankings)) if resamples else []
    for message in notes:
        note(message)
    file = os.fspath(scores)
    return Evaluation(file, read.column, conditions, rankings, notes, dcf_prior, resamples, seed)


def _subsets(read: Scores, by: Sequence[str]) -> Iterator[tuple[str | None, str, Ints]]:
    yield None, "all", np.arange(len(read.target))
    for name in dict.fromkeys(map(column_name, by)):
        if name not in read.cells:
            raise StentorError(f"there is no column {name}; choose from: {', '.join(read.cells)}")
        values, codes = factorize(read.cells[name])
        if len(values) > MAX_CONDITIONS:
            raise StentorError(
                f"{name} has {len(values)} values, and conditions are limited to {MAX_CONDITIONS}"
            )
        for code in sorted(range(len(values)), key=values.__getitem__):
            yield name, values[code], np.flatnonzero(codes == code)


def _speakers(read: Scores) -> Ints | None:
    """Number each trial's two speakers, shape (2, trials). A recording stands in for no name."""
    labels: list[str] = []
    for side, names in zip(SIDES, (read.known_speakers, read.questioned_speakers), strict=True):
        if not all(names):
            files = read.cells.get(side, names)
            names = [n or (f and f"\0{f}") for n, f in zip(names, files, strict=True)]
        labels += names
    if not all(labels):
        return None
    known, questioned = items = factorize(labels)[1].reshape(2, -1)
    return implied_speakers(known, questioned, read.target)[items]
