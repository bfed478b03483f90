"""In-set/out-of-set recognition on one half of the speech (sections VI-A and VII).

The models are trained on one half, and every test is cut from the other.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from stentor.audio.spectrum import FRAMES_PER_SECOND
from stentor.base.arrays import Flags, Floats, Ints
from stentor.encoders.gmm_ubm import GmmUbm
from stentor.papers.lombard2009.classifier.model import COMPONENTS
from stentor.papers.lombard2009.experiments.material import CLEAN, Clip, Half
from stentor.stats.gmm import Gmm, fit_gmm

ENROLMENT_SECONDS = 30
ADAPTATION_SECONDS = (3, 9, 15)
WHOLE = 0  # in place of a test's seconds: one recording
TEST_SECONDS = (WHOLE, 3, 12)
COHORT = 5
GATE_FRAMES_PER_COMPONENT = 30  # a gate with less speech has fewer components


def ucn_lrt(scores: Floats, ubm: Floats, cohort: int = COHORT) -> Floats:
    """Unconstrained cohort normalisation of log likelihoods (tests, in-set speakers).

    The statistic is the best speaker's, less the mean of the next `cohort` best. With one
    speaker enrolled, the `ubm`'s (tests,) stands in for those.
    """
    ranked = np.sort(scores, axis=1)[:, ::-1]
    return ranked[:, 0] - (ranked[:, 1 : cohort + 1].mean(axis=1) if ranked.shape[1] > 1 else ubm)


@dataclass(frozen=True, eq=False)
class Tests:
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


def cut_tests(half: Half, speakers: Sequence[str], noise: str = CLEAN) -> Tests:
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
    return Tests(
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
class Scores:
    """Mean log likelihoods under the models of one condition.

    `speakers` (tests, speakers) is by added noise for the neutral models, and by seconds of
    adaptation for the others. `gate` (draws, tests) is under this condition's half of the detector.
    """

    speakers: Mapping[str | int, Floats]
    gate: Floats


def score_condition(noises: Sequence[str], task: tuple[Fold, str]) -> Scores:
    """Score all the tests against the neutral models, or against those adapted to a condition."""
    fold, condition = task
    tests, models = cut_tests(fold.testing, fold.speakers), fold.neutral_models()
    scores: dict[str | int, Floats] = {}
    if condition == fold.neutral:
        for noise in (CLEAN, *noises):
            scores[noise] = cut_tests(fold.testing, fold.speakers, noise).score_all(models)
        return Scores(scores, _gate_scores(fold, tests, condition, ENROLMENT_SECONDS))
    for seconds in ADAPTATION_SECONDS:
        speech = [fold.speech(condition, speaker, seconds) for speaker in fold.speakers]
        adapted = [fold.encoder.adapt(x, prior) for x, prior in zip(speech, models, strict=True)]
        scores[seconds] = tests.score_all(adapted)
    return Scores(scores, _gate_scores(fold, tests, condition, ADAPTATION_SECONDS[-1]))


def _gate_scores(fold: Fold, tests: Tests, condition: str, seconds: int) -> Floats:
    """The detector of figure 15 hears only what the in-set speakers' own models were given."""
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
        order = sorted(random.permutation(len(sexes)), key=lambda index: sexes[index] or "")
        chosen = np.isin(np.arange(len(sexes)), order[::2])
        draws += [chosen, ~chosen]
    return np.array(draws)
