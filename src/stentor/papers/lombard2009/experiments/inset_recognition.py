"""Sections VI and VII: in-set/out-of-set recognition, two-step MAP and the Lombard detector.

Models are trained on one half of the speech and tested on the other, and then the reverse. The
trials of both folds, and of every draw of in-set speakers, are pooled.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stentor.audio.spectrum import FRAMES_PER_SECOND
from stentor.base.arrays import Flags, Floats, Ints
from stentor.base.batch import map_ordered
from stentor.base.display import Result
from stentor.base.progress import track
from stentor.encoders.gmm_ubm import GmmUbm
from stentor.papers.lombard2009.classifier import COMPONENTS
from stentor.papers.lombard2009.experiments.partition import CLEAN, Clip, Half
from stentor.stats.gmm import Gmm, fit_gmm
from stentor.stats.metrics import Ranking, rank

ENROLMENT_SECONDS = 30
ADAPTATION_SECONDS = (3, 9, 15)
WHOLE = 0  # in place of a test's seconds: one recording
TEST_SECONDS = (WHOLE, 3, 12)
COHORT = 5
GATE_FRAMES_PER_COMPONENT = 30  # a gate with less speech has fewer components

ENOUGH_SPEAKERS = 0.75  # the share who must have a duration, for the corpus to count as having it


def ucn_lrt(scores: Floats, ubm: Floats, cohort: int = COHORT) -> Floats:
    """Unconstrained cohort normalisation of log likelihoods (tests, in-set speakers).

    The statistic is the best speaker's, less the mean of the next `cohort` best. With one
    speaker enrolled, the `ubm`'s (tests,) stands in for those.
    """
    ranked = np.sort(scores, axis=1)[:, ::-1]
    return ranked[:, 0] - (ranked[:, 1 : cohort + 1].mean(axis=1) if ranked.shape[1] > 1 else ubm)


@dataclass(frozen=True, eq=False)
class TestSegments:
    """Stretches from `start` to `stop` of the joined frames. The other arrays label each one."""

    encoder: Floats
    classifier: Floats
    start: Ints
    stop: Ints
    speaker: Ints
    condition: NDArray[np.str_]
    seconds: Ints

    def score(self, gmm: Gmm, frames: Floats | None = None) -> Floats:
        """Return each test's mean log likelihood, by default of the encoder's frames."""
        each = gmm.log_likelihoods(self.encoder if frames is None else frames)
        running = np.concatenate([[0], each.cumsum()])
        return (running[self.stop] - running[self.start]) / (self.stop - self.start)

    def score_all(self, models: Sequence[Gmm]) -> Floats:
        return np.column_stack([self.score(model) for model in models])


def cut_tests(half: Half, speakers: Sequence[str], noise: str = CLEAN) -> TestSegments:
    """Join each speaker's speech in each condition, and cut it up once for each test length."""
    clips: list[Clip] = []
    rows, offset = [], 0
    for (condition, speaker), group in half.items():
        if speaker not in speakers or noise not in group[0].encoder:
            continue
        clips += group
        ends = offset + np.cumsum([0, *map(len, group)])
        for seconds in TEST_SECONDS:
            edges = (
                np.arange(offset, ends[-1] + 1, seconds * FRAMES_PER_SECOND) if seconds else ends
            )
            rows += [
                (*span, speakers.index(speaker), condition, seconds) for span in pairwise(edges)
            ]
        offset = ends[-1]
    return TestSegments(
        np.concatenate([clip.encoder[noise] for clip in clips]),
        np.concatenate([clip.classifier["mfcc"] for clip in clips]),
        *map(np.array, zip(*rows, strict=True)),
    )


@dataclass(frozen=True, eq=False)
class Fold:
    """`in_sets` (draws, speakers) flags who is enrolled in each draw. The rest are out of set."""

    training: Half
    testing: Half
    speakers: Sequence[str]
    neutral: str
    in_sets: Flags
    encoder: GmmUbm
    seed: int

    def speech(self, condition: str, speaker: str, seconds: int, *, gate: bool = False) -> Floats:
        """A speaker's first `seconds` of training frames. There may be fewer, or none."""
        nothing = self.training[self.neutral, speaker][0].part(slice(0))
        clips = [nothing, *self.training.get((condition, speaker), ())]
        frames = [clip.classifier["mfcc"] if gate else clip.encoder[CLEAN] for clip in clips]
        return np.concatenate(frames)[: seconds * FRAMES_PER_SECOND]

    def neutral_models(self) -> list[Gmm]:
        enrolments = (self.speech(self.neutral, s, ENROLMENT_SECONDS) for s in self.speakers)
        return [self.encoder.adapt(frames) for frames in enrolments]


@dataclass(frozen=True, eq=False)
class ConditionLikelihoods:
    """Mean log likelihoods under the models of one condition.

    `speakers` (tests, speakers) is by added noise for the neutral models, and by seconds of
    adaptation for the others. `gate` (draws, tests) is under this condition's half of the detector.
    """

    speakers: Mapping[str | int, Floats]
    gate: Floats


def score_condition(noises: Sequence[str], task: tuple[Fold, str]) -> ConditionLikelihoods:
    """Score all the tests against the neutral models, or against those adapted to a condition."""
    fold, condition = task
    tests, models = cut_tests(fold.testing, fold.speakers), fold.neutral_models()
    scores: dict[str | int, Floats] = {}
    if condition == fold.neutral:
        for noise in (CLEAN, *noises):
            scores[noise] = cut_tests(fold.testing, fold.speakers, noise).score_all(models)
        return ConditionLikelihoods(scores, _gate_scores(fold, tests, condition, ENROLMENT_SECONDS))
    for seconds in ADAPTATION_SECONDS:
        speech = [fold.speech(condition, speaker, seconds) for speaker in fold.speakers]
        adapted = [fold.encoder.adapt(x, prior) for x, prior in zip(speech, models, strict=True)]
        scores[seconds] = tests.score_all(adapted)
    return ConditionLikelihoods(
        scores, _gate_scores(fold, tests, condition, ADAPTATION_SECONDS[-1])
    )


def _gate_scores(fold: Fold, tests: TestSegments, condition: str, seconds: int) -> Floats:
    """The detector of figure 15 is trained on the in-set speakers' own training speech alone."""
    speech = [fold.speech(condition, speaker, seconds, gate=True) for speaker in fold.speakers]
    scores = np.full((len(fold.in_sets), len(tests.start)), -np.inf)
    for draw, in_set in enumerate(fold.in_sets):
        frames = np.concatenate([speech[index] for index in np.flatnonzero(in_set)])
        if components := min(COMPONENTS, len(frames) // GATE_FRAMES_PER_COMPONENT):
            gmm = fit_gmm(frames, components, seed=fold.seed)
            scores[draw] = tests.score(gmm, tests.classifier)
    return scores


def draw_in_sets(sexes: Sequence[str | None], rounds: int, seed: int) -> Flags:
    """Deal the speakers into two groups, balanced by sex, `rounds` times. Each is in-set once."""
    random = np.random.default_rng(seed)
    draws = []
    for _ in range(rounds):
        order = sorted(random.permutation(len(sexes)).tolist(), key=lambda i: sexes[i] or "")
        chosen = np.isin(np.arange(len(sexes)), order[::2])
        draws += [chosen, ~chosen]
    return np.array(draws)


class System(NamedTuple):
    """The neutral models, or those adapted on up to `adaptation_seconds` of `adaptation`."""

    adaptation: str | None = None
    adaptation_seconds: int = 0
    gated: bool = False
    noise: str = CLEAN  # added to the tests


@dataclass(frozen=True, eq=False)
class Recognition(Result):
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
    fold: Fold, scores: Mapping[str, ConditionLikelihoods], noises: Sequence[str]
) -> Iterator[tuple[System, TestSegments, Floats, Flags]]:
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
