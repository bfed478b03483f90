"""Validating a system from its scored trials: figures by condition, with intervals."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from stentor.base.arrays import Ints
from stentor.base.data_frames import DataFrame
from stentor.base.display import Results, notebook_page
from stentor.base.errors import OptionError
from stentor.base.files import PathLike, check_outputs, make_folder
from stentor.base.progress import note, track
from stentor.base.tables import column_name
from stentor.evaluation.bootstrap import (
    MIN_SPEAKERS,
    RESAMPLES,
    Intervals,
    bootstrap,
    implied_speakers,
)
from stentor.evaluation.columns import factorize
from stentor.evaluation.results import ConditionFigures, Evaluation
from stentor.evaluation.scores import RATIO_COLUMN, ScoreFile, ScoresInput, read_scores
from stentor.evaluation.trials import SIDES
from stentor.stats.metrics import DCF_PRIOR, Ranking, measure, rank

REVERSED_BELOW = 0.4  # the chance that a same-speaker trial outscores a different-speaker one

MAX_CONDITIONS = 200  # in one column


def score_notes(
    read: ScoreFile, conditions: list[ConditionFigures], ranking: Ranking
) -> Iterator[str]:
    has_ratios, whole = read.column == RATIO_COLUMN, conditions[0]
    if whole.unscored:
        taken = "a likelihood ratio of 1" if has_ratios else "the lowest score"
        yield f"{whole.unscored} of {len(read.target)} trials have no score, and count as {taken}"
    if read.unkeyed:
        yield f"scored trials that are not in the key were left out: {read.unkeyed}"
    if not has_ratios:
        yield f"{read.column} is taken for a raw score, so Cllr is withheld"
    if whole.cllr == np.inf:
        yield "Cllr is infinite, because a ratio of 0 or infinity points the wrong way"
    if ranking.targets @ (ranking.nontargets.cumsum() - ranking.nontargets / 2) < REVERSED_BELOW:
        yield "same-speaker trials score lower than the others; are the scores distances?"
    if one_sided := [c.label for c in conditions if c.eer is None]:
        yield f"no figures without both same- and different-speaker trials: {_some(one_sided)}"


def interval_notes(read: ScoreFile, measured: list[ConditionFigures]) -> Iterator[str]:
    if measured[0].speakers is None:
        yield (
            "there are no intervals, because the speakers are unknown; add known_speaker and "
            "questioned_speaker, or known and questioned"
        )
        return
    if few := [c.label for c in measured if c.eer_low is None]:
        needed = f"same-speaker trials of {MIN_SPEAKERS} speakers"
        yield f"intervals need {needed}, so there are none for: {_some(few)}"
    if len(few) < len(measured) and not all(read.known_speakers + read.questioned_speakers):
        yield (
            "speakers were inferred from the same-speaker trials; "
            "the intervals are too narrow if those leave one person's recordings apart"
        )
    if perfect := [c.label for c in measured if c.eer_high == 0]:
        yield f"the classes do not overlap, so an interval of 0 to 0 is no bound: {_some(perfect)}"


def _some(labels: list[str], most: int = 5) -> str:
    return "; ".join(labels[:most]) + (f"; and {len(labels) - most} more" * (len(labels) > most))


def evaluate(
    scores: ScoresInput,
    *,
    by: str | Sequence[str] = (),
    column: str | None = None,
    key: PathLike | DataFrame | None = None,
    dcf_prior: float = DCF_PRIOR,
    resamples: int = RESAMPLES,
    seed: int = 0,
    report: PathLike | None = None,
    plots: PathLike | None = None,
) -> Evaluation:
    """Measure all trials, and those with each value of each column in `by`.

    `scores` is a file, a data frame, or the result of `score`.
    `column` names a raw score to measure in place of ``log10_lr``; Cllr is then withheld. `key`
    is a trial list that holds the targets. With no `resamples` there are no intervals. `report`
    and `plots` are as in `write_evaluation_report` and `save_evaluation_plots`.
    """
    if not 0 < dcf_prior < 1:
        raise OptionError(f"the prior for minDCF must lie between 0 and 1, not {dcf_prior}")
    # The report may lie in the folder of plots, which is yet to be made.
    if plots is not None:
        make_folder(plots)
    check_outputs([report], [path for path in (scores, key) if isinstance(path, str | os.PathLike)])
    read = read_scores(scores, column=column, key=key)
    has_ratios = read.column == RATIO_COLUMN
    unscored = np.isnan(read.values)
    values = np.where(unscored, 0.0 if has_ratios else -np.inf, read.values)
    subsets = list(_subsets(read, [by] if isinstance(by, str) else by))
    sides = _speakers(read)
    conditions, rankings = Results[ConditionFigures](), {}
    for name, value, rows in track(subsets, "Measuring", len(subsets)):
        target = read.target[rows]
        targets = int(target.sum())
        speakers = None if sides is None else len(np.unique(sides[:, rows]))
        counts = targets, len(rows) - targets, int(unscored[rows].sum()), speakers
        if name is not None and targets in (0, len(rows)):
            conditions.append(ConditionFigures(name, value, *counts))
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
        conditions.append(ConditionFigures(name, value, *counts, **found))
        rankings[conditions[-1]] = rank(values[rows], target)
    notes = list(score_notes(read, conditions, rankings[conditions[0]]))
    notes += interval_notes(read, list(rankings)) if resamples else []
    for message in notes:
        note(message)
    file = read.source
    result = Evaluation(file, read.column, conditions, rankings, notes, dcf_prior, resamples, seed)
    if report is not None or plots is not None:
        from stentor.evaluation.report import save_evaluation_plots, write_evaluation_report

        if report is not None:
            write_evaluation_report(result, report)
        if plots is not None:
            save_evaluation_plots(result, plots)
    return result


def _subsets(read: ScoreFile, by: Sequence[str]) -> Iterator[tuple[str | None, str, Ints]]:
    yield None, "all", np.arange(len(read.target))
    for name in dict.fromkeys(map(column_name, by)):
        if name not in read.cells:
            raise OptionError(f"there is no column {name}; choose from: {', '.join(read.cells)}")
        values, codes = factorize(read.cells[name])
        if len(values) > MAX_CONDITIONS:
            raise OptionError(
                f"{name} has {len(values)} values, and conditions are limited to {MAX_CONDITIONS}"
            )
        for code in sorted(range(len(values)), key=values.__getitem__):
            yield name, values[code], np.flatnonzero(codes == code)


def _speakers(read: ScoreFile) -> Ints | None:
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


@notebook_page.register
def _(evaluation: Evaluation) -> str:
    from stentor.evaluation.report import evaluation_html

    return evaluation_html(evaluation)
