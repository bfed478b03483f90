"""The equal error rates of sections VI and VII: both halves, every draw of in-set speakers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from stentor.audio.spectrum import FRAMES_PER_SECOND
from stentor.base.arrays import Flags, Floats
from stentor.base.batch import map_ordered
from stentor.base.progress import track
from stentor.papers.lombard2009.experiments.inset import (
    ADAPTATION_SECONDS,
    TEST_SECONDS,
    Fold,
    Scores,
    Tests,
    cut_tests,
    score_condition,
    ucn_lrt,
)
from stentor.papers.lombard2009.experiments.material import CLEAN
from stentor.stats.metrics import Ranking, rank

ENOUGH_SPEAKERS = 0.75  # the share who must have a duration, for the corpus to count as having it


class System(NamedTuple):
    """The neutral models, or those adapted on up to `adaptation_seconds` of `adaptation`."""

    adaptation: str | None = None
    adaptation_seconds: int = 0
    gated: bool = False
    noise: str = CLEAN  # added to the tests


@dataclass(frozen=True, eq=False)
class Recognition:
    """`rankings` are by system, test condition and test seconds, where the corpus has enough.

    `seconds` are the amounts of speech in each speaker's halves, by condition.
    """

    conditions: Sequence[str] = ()
    speakers: int = 0
    seconds: Mapping[str, Floats] = field(default_factory=dict)
    rankings: Mapping[tuple[System, str, int], Ranking] = field(default_factory=dict)

    def has(self, condition: str, seconds: float) -> bool:
        amounts = self.seconds.get(condition)
        return amounts is not None and bool(np.mean(amounts >= seconds) >= ENOUGH_SPEAKERS)

    def eer_percent(self, system: System, condition: str, test_seconds: int) -> float | None:
        ranking = self.rankings.get((system, condition, test_seconds))
        return None if ranking is None else 100 * ranking.eer()

    @property
    def longest_test(self) -> int:
        """The paper's 12 s if every condition has them, and otherwise the most that they have."""
        return max(s for s in TEST_SECONDS if all(self.has(c, s) for c in self.seconds))


def recognise(
    folds: Sequence[Fold],
    conditions: Sequence[str],
    noises: Sequence[str],
    executor: Executor | None = None,
) -> Recognition:
    """Pool the trials of all folds and draws. The first of `conditions` is the neutral one."""
    amounts = defaultdict(list)
    for fold in folds:
        for (condition, speaker), clips in fold.testing.items():
            if speaker in fold.speakers:
                amounts[condition].append(sum(map(len, clips)) / FRAMES_PER_SECOND)
    # A condition of one speaker would have that one voice on both sides of every error rate.
    seconds = {c: np.array(amounts[c]) for c in conditions if len(amounts[c]) > len(folds)}
    tasks = [(fold, condition) for fold in folds for condition in seconds]
    results = map_ordered(partial(score_condition, noises), tasks, executor)
    scored = list(track(results, "Recognising speakers", len(tasks)))

    rankings: dict[tuple[System, str, int], Ranking] = {}
    recognition = Recognition(conditions, len(folds[0].speakers), seconds, rankings)
    trials = defaultdict(list)
    for index, fold in enumerate(folds):
        own = dict(zip(seconds, scored[index * len(seconds) :], strict=False))
        for system, tests, statistic, target in _runs(fold, own, noises):
            for condition in seconds:
                for length in TEST_SECONDS:
                    chosen = (tests.condition == condition) & (tests.seconds == length)
                    if chosen.any() and recognition.has(condition, length):
                        trials[system, condition, length].append(
                            (statistic[chosen], target[chosen])
                        )
    for key, runs in trials.items():
        rankings[key] = rank(*map(np.concatenate, zip(*runs, strict=True)))
    return recognition


def _runs(
    fold: Fold, scores: Mapping[str, Scores], noises: Sequence[str]
) -> Iterator[tuple[System, Tests, Floats, Flags]]:
    """Yield each system's statistic for every test, and whether it is in-set, draw by draw."""
    neutral = scores[fold.neutral]
    for noise in (CLEAN, *noises):
        tests = cut_tests(fold.testing, fold.speakers, noise)
        ubm = tests.score(fold.encoder.ubm)
        for draw, in_set in enumerate(fold.in_sets):
            target = in_set[tests.speaker]
            plain = ucn_lrt(neutral.speakers[noise][:, in_set], ubm)
            yield System(noise=noise), tests, plain, target
            for condition, adapted in scores.items():
                if noise != CLEAN or condition == fold.neutral:
                    continue
                for seconds in ADAPTATION_SECONDS:
                    statistic = ucn_lrt(adapted.speakers[seconds][:, in_set], ubm)
                    yield System(condition, seconds), tests, statistic, target
                gated = np.where(adapted.gate[draw] > neutral.gate[draw], statistic, plain)
                yield System(condition, seconds, gated=True), tests, gated, target
