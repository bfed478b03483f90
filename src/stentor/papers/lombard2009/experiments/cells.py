"""The paper's tables and its figure 16, cell by cell, with its figures beside ours."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from stentor.papers.lombard2009.analysis.contrasts import ALL
from stentor.papers.lombard2009.analysis.results import Analysis
from stentor.papers.lombard2009.experiments import published
from stentor.papers.lombard2009.experiments.inset_recognition import (
    ADAPTATION_SECONDS,
    TEST_SECONDS,
    WHOLE,
    Recognition,
    System,
)

LONGEST = ADAPTATION_SECONDS[-1]
UNADAPTED = "no adaptation"
TOO_SMALL = "too small"


@dataclass(frozen=True)
class Cell:
    """Where `value` is None, `lack` says why. `paper` is None where the paper has no such cell.

    Tables I and II hold ratios, III decibels per octave, and the others percentages.
    """

    table: str
    row: str
    column: str
    value: float | None
    paper: float | None
    lack: str = TOO_SMALL


def length_name(test_seconds: int) -> str:
    return "whole recordings" if test_seconds == WHOLE else f"{test_seconds} s"


def analysis_cells(analysis: Analysis) -> Iterator[Cell]:
    """Tables I to III."""
    neutral = analysis.conditions.neutral
    for d in analysis.durations:
        if d.sex == ALL and d.condition != neutral:
            for column, value, figures in (
                ("mean", d.mean_ratio, published.DURATION_RATIO),
                ("variance", d.variance_ratio, published.DURATION_VARIANCE),
            ):
                yield Cell("I", d.condition, column, value, published.of(d.condition, figures))
    for c in analysis.phone_contrasts:
        if c.sex == ALL and c.condition != neutral:
            ratios = published.PHONE_RATIOS.get(c.measure)
            paper = published.of(c.condition, ratios) if ratios else None
            yield Cell("II", c.condition, c.measure, c.change, paper)
    for c in analysis.contrasts:
        if c.measure == "periodogram_tilt_db_per_octave":
            plain = c.condition == neutral
            men = published.NEUTRAL_TILT if plain else published.of(c.condition, published.TILT)
            yield Cell("III", c.condition, c.sex, c.mean, men if c.sex == "m" else None)
    for c in analysis.contrasts:
        if c.measure == "tilt_db_per_octave":
            yield Cell("III", c.condition, f"{c.sex}, dB mean", c.mean, None)


def recognition_cells(result: Recognition, noises: Mapping[str, Sequence[str]]) -> Iterator[Cell]:
    """Tables VII to XII and figure 16. `noises` are those added to each condition."""
    neutral, *others = result.conditions
    eer, length = result.eer_percent, result.longest_test

    for condition in result.conditions:
        for seconds in (*TEST_SECONDS[1:], WHOLE):
            ours = eer(System(), condition, seconds)
            paper = _clean(condition, neutral, seconds) if seconds else None
            yield Cell("VII", condition, length_name(seconds), ours, paper)
    for condition in result.conditions:
        for noise in noises[condition]:
            for seconds in (*TEST_SECONDS[1:], WHOLE):
                ours = eer(System(noise=noise), condition, seconds)
                paper = _noisy(condition, neutral, noise, seconds) if seconds else None
                yield Cell("VIII", f"{condition} + {noise}", length_name(seconds), ours, paper)
    if not others:
        return

    def unadapted(table: str, tests: Sequence[str]) -> Iterator[Cell]:
        for test in tests:
            yield Cell(table, UNADAPTED, test, eer(System(), test, length), _clean(test, neutral))

    def adapted(adaptation: str, test: str, gated: bool) -> float | None:
        return eer(System(adaptation, LONGEST, gated), test, length)

    def matrix(table: str, gated: bool) -> Iterator[Cell]:
        yield from unadapted(table, result.conditions)
        for adaptation in others:
            for test in result.conditions:
                paper = published.adapted_eer(adaptation, None if test == neutral else test, gated)
                yield Cell(table, adaptation, test, adapted(adaptation, test, gated), paper)

    yield from matrix("IX", gated=False)
    yield from unadapted("X", others)
    for adaptation in others:
        for seconds in ADAPTATION_SECONDS:
            enough = result.has(adaptation, seconds)
            for test in others:
                ours = eer(System(adaptation, seconds), test, length) if enough else None
                paper = published.eer_by_adaptation_seconds(adaptation, test, seconds)
                yield Cell("X", f"{adaptation}, {seconds} s", test, ours, paper)
    yield from matrix("XI", gated=True)

    for gated, row in ((False, "adaptation"), (True, "adaptation and detector")):
        for test in result.conditions:
            before = eer(System(), test, length)
            after = _mean(adapted(a, test, gated) for a in (others if test == neutral else [test]))
            gain = 100 * (1 - after / before) if before and after is not None else None
            theirs = published.of(test, published.GAIN[gated])
            paper = published.NEUTRAL_GAIN[gated] if test == neutral else theirs
            yield Cell("XII", row, test, gain, paper, "EER was 0" if before == 0 else TOO_SMALL)

    groups = {
        "neutral": [(a, neutral) for a in others],
        "matched": [(a, a) for a in others],
        "mismatched": [(a, test) for a in others for test in others if test != a],
    }
    for column, pairs in groups.items():
        ours = _mean(eer(System(), test, length) for _, test in pairs)
        yield Cell("figure 16", UNADAPTED, column, ours, _clean(column, "neutral"))
        for gated, row in ((False, "adaptation"), (True, "adaptation and detector")):
            ours = _mean(adapted(adaptation, test, gated) for adaptation, test in pairs)
            yield Cell("figure 16", row, column, ours, published.MEAN_EER[gated][column])


def _clean(condition: str, neutral: str, seconds: int = 12) -> float:
    if condition == neutral:
        return published.NEUTRAL_EER[seconds]
    return published.of(condition, published.CLEAN_EER[seconds])


def _noisy(condition: str, neutral: str, noise: str, seconds: int) -> float:
    if condition == neutral:
        return published.noisy_neutral_eer(noise, seconds)
    return published.of(condition, published.NOISY_EER[seconds])


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
