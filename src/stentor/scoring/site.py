"""Learning from a site's labelled recordings, and measuring the result on held-out speakers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stentor.base.arrays import Flags, Floats, Ints, sigmoid
from stentor.base.progress import track
from stentor.engines.catalog import Model
from stentor.scoring.calibration import Correction, circumstances
from stentor.scoring.matching import Matches
from stentor.scoring.profiles import LOUD_LEVEL, is_female, profiles_of
from stentor.scoring.scorer import Backend, Scorer, Site, capped
from stentor.scoring.voiceprint import Known, Voiceprint

FOLDS = 5
OTHERS_PER_PROBE = 40
TRIALS_PER_SPEAKER = 4  # what a speaker's many trials are worth as independent ones
SLOPE_DOUBT, OFFSET_DOUBT = 0.3, 1.5  # standard deviations of the correction's prior


@dataclass(frozen=True, eq=False)
class Take:
    """One recording of a site: whether it can play a known voice, and how it plays a questioned one."""

    known: Known
    enrollable: bool
    probe: Voiceprint | None


@dataclass(frozen=True, eq=False)
class SiteTrials:
    """Same-sex trials. No questioned speaker was known to the backend that scored them.

    `uncorrected` holds natural-log ratios, and `before` the log10 ratios without the site.
    """

    matches: Matches
    uncorrected: Floats
    before: Floats
    known: Ints
    questioned: Ints
    fold: Ints  # by speaker

    @property
    def target(self) -> Flags:
        return self.known == self.questioned


def takes_of(speakers: Sequence[Sequence[Known]]) -> list[list[Take]]:
    """Let every recording play both parts."""
    return [[Take(item, True, item.voiceprint) for item in capped(own)] for own in speakers]


def hold_out(
    model: Model, enrolled: Sequence[Sequence[Known]], speakers: Sequence[Sequence[Take]]
) -> SiteTrials | None:
    """Score each speaker against themselves and others. None unless both kinds of trial arise."""
    recordings = [[take.known for take in own] for own in speakers]
    female = np.array([is_female(own) for own in recordings])
    fold = np.argsort(np.argsort(female, kind="stable")) % FOLDS
    sides = [side for i, own in enumerate(speakers) for side in _sides(i, own)]
    if not sides:
        return None
    owner = np.array([side.speaker for side in sides])
    profiles = profiles_of(side.recordings for side in sides)
    plain = Scorer(Backend(model, enrolled), profiles)
    random = np.random.default_rng(0)
    parts = []
    for held_out in track(np.unique(fold), "Cross-validating", len(np.unique(fold))):
        rest = [recordings[i] for i in np.flatnonzero(fold != held_out)]
        scorer = Scorer(Backend(model, enrolled, Site(rest, Correction())), profiles)
        for i in np.flatnonzero(fold == held_out):
            others = np.flatnonzero((owner != i) & (female[owner] == female[i]))
            for take in speakers[i]:
                own = [s for s in np.flatnonzero(owner == i) if take not in sides[s].occasion]
                among = np.array([*own, *random.permutation(others)[:OTHERS_PER_PROBE]], int)
                if take.probe and len(among):
                    matches = scorer.match(take.probe, among)
                    ratios = scorer.backend.uncorrected(matches), plain.score(take.probe, among)[1]
                    parts.append((matches, *ratios, owner[among], np.full(len(among), i)))
    if not parts:
        return None
    found, *columns = zip(*parts, strict=True)
    trials = SiteTrials(Matches.join(found), *map(np.concatenate, columns), fold=fold)
    return trials if 0 < trials.target.sum() < len(trials.target) else None


@dataclass(frozen=True, eq=False)
class _Side:
    """A known voice, and the takes of its `occasion`, which are never tried against it."""

    speaker: int
    recordings: list[Known]
    occasion: Sequence[Take]


def _sides(speaker: int, takes: Sequence[Take]) -> Iterator[_Side]:
    """Enrol each half of a speaker's takes: calmly, and again with their loud speech."""
    for half in _halves(takes):
        usable = [take.known for take in half if take.enrollable]
        calm = [item for item in usable if item.voiceprint.effort.level < LOUD_LEVEL]
        if calm:
            yield _Side(speaker, calm, half)
        if len(usable) > len(calm):
            yield _Side(speaker, usable, half)


def _halves(takes: Sequence[Take]) -> list[Sequence[Take]]:
    """Part takes by session where that is known, else by sentence, else one by one.

    Beside takes of known sessions, those of unknown ones count as one more session.
    """
    keys: list[object] = [take.known.session for take in takes]
    if not any(keys):
        keys = [take.known.text for take in takes]
        if not all(keys) or len(set(keys)) < 2:
            keys = list(range(len(takes)))
    side = {key: number % 2 for number, key in enumerate(dict.fromkeys(keys))}
    return [[t for t, key in zip(takes, keys, strict=True) if side[key] == h] for h in (0, 1)]


def fit_correction(trials: SiteTrials, chosen: Flags | None = None) -> Correction:
    """Logistic regression with a Gaussian prior at no correction, by Newton's method.

    The data weigh as much as their speakers, so three of them move little and hundreds decide.
    """
    chosen = np.ones(len(trials.target), bool) if chosen is None else chosen
    target, start = trials.target[chosen], trials.uncorrected[chosen].astype(float)
    if target.all() or not target.any():
        return Correction()
    kinds = circumstances(trials.matches[chosen])
    terms = np.hstack([kinds * start[:, None], kinds])
    # Within each kind of trial the classes count equally, as a likelihood ratio requires.
    mass = np.stack([kinds[~target].sum(axis=0), kinds[target].sum(axis=0)])
    share = np.where(mass.min(axis=0) > 0, mass[1] / mass[1].sum() / (mass + 1e-9), 0)
    speakers = len(np.unique(trials.questioned[chosen][target]))
    weight = TRIALS_PER_SPEAKER * speakers * (kinds * share[target.astype(int)]).sum(axis=1)
    precision = np.repeat([SLOPE_DOUBT**-2, OFFSET_DOUBT**-2], kinds.shape[1])
    fitted = np.zeros(len(precision))
    for _ in range(100):
        chance = sigmoid(start + terms @ fitted)
        gradient = terms.T @ (weight * (target - chance)) - precision * fitted
        curvature = (terms.T * (weight * chance * (1 - chance))) @ terms + np.diag(precision)
        step = np.linalg.solve(curvature, gradient)
        fitted += step / max(1, np.abs(step).max() / 0.25)  # short steps cannot overshoot
        if np.abs(step).max() < 1e-7:
            break
    slopes, offsets = fitted.reshape(2, -1).tolist()
    return Correction(tuple(slopes), tuple(offsets))


def cross_validated(trials: SiteTrials) -> Floats:
    """Natural-log ratios, each corrected by a fit that saw neither its questioned speaker nor
    anyone else of that fold."""
    corrected = np.empty(len(trials.target))
    for held_out in np.unique(trials.fold):
        tested = trials.fold[trials.questioned] == held_out
        correction = fit_correction(trials, ~tested & (trials.fold[trials.known] != held_out))
        corrected[tested] = correction.apply(trials.uncorrected[tested], trials.matches[tested])
    return corrected
