"""Fitting a site, and testing it on speakers whom the backend has not seen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stentor.backend.calibration import Bounds, Matches
from stentor.backend.correction import CHANNEL_CLASSES, Correction, balanced_weights, channel_class
from stentor.backend.profiles import deal, is_female, profiles_of
from stentor.backend.scoring import Backend, Scorer, Site, capped
from stentor.backend.voiceprint import Known, Voiceprint
from stentor.base.arrays import Flags, Floats, Ints
from stentor.base.progress import track
from stentor.effort.estimate import Effort
from stentor.encoders.registry import Model
from stentor.stats.elub import elub

FOLDS = 5
BOUND_DRAWS = 21
OTHERS_PER_PROBE = 40
COST_DEVIATION = 0.3  # about how far `SiteTrials.cost` varies from one speaker to another
UNCORRECTED = dict.fromkeys(range(len(CHANNEL_CLASSES) ** 2), Correction())

# From some recordings of a speaker, the sets of them to enrol.
Enrolments = Callable[[list[Known]], list[list[Known]]]


@dataclass(frozen=True, eq=False)
class Take:
    """One recording as a known voice, and as a questioned one if it can play that part."""

    known: Known
    probe: Voiceprint | None


@dataclass(frozen=True, eq=False)
class SiteTrials:
    """Same-sex trials, with each side's speaker by number.

    `uncorrected` holds natural-log ratios with the site's compensation, and `baselines` (trials,
    backends) those that other backends gave. `fold` is by speaker.
    """

    matches: Matches
    uncorrected: Floats
    baselines: Floats
    known: Ints
    questioned: Ints
    fold: Ints

    @property
    def target(self) -> Flags:
        return self.known == self.questioned

    @property
    def tested(self) -> int:
        """How many speakers were tried against themselves."""
        return len(np.unique(self.questioned[self.target]))

    @property
    def kinds(self) -> dict[int, Flags]:
        """The trials of each kind that has both classes. Whispers are a mode of their own."""
        voiced = np.where(self.matches.whisper, -1, self.matches.kind)
        found = {kind: voiced == kind for kind in np.unique(voiced[voiced >= 0]).tolist()}
        return {kind: rows for kind, rows in found.items() if len(set(self.target[rows])) == 2}

    def fit(self, rows: Flags) -> Correction:
        speakers = len(np.unique(self.questioned[rows & self.target]))
        ratios, gaps = self.uncorrected[rows], self.matches.gap[rows]
        return Correction.fit(ratios, gaps, self.target[rows], speakers)

    def cross_validated(self) -> Floats:
        """Natural-log ratios, each corrected by a fit that saw nobody of its questioned fold."""
        corrected = self.uncorrected.astype(float)
        for rows in self.kinds.values():
            for held_out in np.unique(self.fold):
                tested = self.fold[self.questioned] == held_out
                correction = self.fit(rows & ~tested & (self.fold[self.known] != held_out))
                here = rows & tested
                corrected[here] = correction.apply(corrected[here], self.matches.gap[here])
        return corrected

    def cost(self, log_ratios: Floats, rows: Flags) -> float:
        """Twice Cllr in nats, with the classes balanced at each effort."""
        wrong = np.where(self.target, -log_ratios, log_ratios)[rows]
        weights = balanced_weights(self.matches.gap[rows], self.target[rows])
        return float(weights @ np.logaddexp(0, wrong))


@dataclass(frozen=True, eq=False)
class SiteFit:
    """A site's corrections, and its held-out trials' natural-log ratios without and with them."""

    corrections: dict[int, Correction | None]
    trials: SiteTrials
    before: Floats
    after: Floats


def fit_site(
    model: Model, enrolled: Sequence[Sequence[Known]], speakers: Sequence[Sequence[Known]]
) -> SiteFit | None:
    """Learn for each kind of trial that the speakers show, where that does better held out.

    It has to beat the backend that knows the enrolled alone. They may be nothing like the site,
    which would flatter it, so it must also be no worse, beyond chance, than knowing nobody.
    A handful of speakers get no such allowance, since for them it would excuse anything.
    """
    baselines = [Backend(model), Backend(model, enrolled)]
    trials = hold_out(model, enrolled, takes_of(speakers), baselines=baselines)
    if trials is None:
        return None
    after, before = trials.cross_validated(), trials.baselines[:, -1].astype(float)
    corrections: dict[int, Correction | None] = {}
    helped = np.zeros(len(after), bool)
    for kind, rows in trials.kinds.items():
        plain, enrolled_alone = (trials.cost(ratios, rows) for ratios in trials.baselines.T)
        people = len(np.unique(trials.questioned[rows]))
        chance = COST_DEVIATION / np.sqrt(people) if people >= FOLDS else 0
        helped[rows] = better = trials.cost(after, rows) < min(enrolled_alone, plain + chance)
        corrections[kind] = trials.fit(rows) if better else None
    return SiteFit(corrections, trials, before, np.where(helped, after, before))


def empirical_bounds(log_ratios: Floats, known: Ints, questioned: Ints) -> Bounds:
    """ELUB, where each pair of speakers counts once, since its trials are not independent.

    The bounds are the median over draws of one trial from each pair.
    """
    random = np.random.default_rng(0)
    pair = np.minimum(known, questioned) * (max(known.max(), questioned.max()) + 1)
    pair = pair + np.maximum(known, questioned)
    found = []
    for _ in range(BOUND_DRAWS):
        order = random.permutation(len(pair))
        drawn = order[np.unique(pair[order], return_index=True)[1]]
        found.append(elub(log_ratios[drawn] / np.log(10), known[drawn] == questioned[drawn]))
    return Bounds(*(10 ** np.median(found, axis=0)).tolist())


@dataclass(frozen=True, eq=False)
class _Side:
    """A known voice, and the takes of its `occasion`, which are never tried against it."""

    speaker: int
    recordings: list[Known]
    occasion: Sequence[Take]
    turn: tuple[int, int]  # a backend takes in the sides of one turn together


def takes_of(speakers: Sequence[Sequence[Known]]) -> list[list[Take]]:
    """Let every recording play both parts. A questioned one comes with no label of its effort."""

    def unlabelled(found: Voiceprint) -> Voiceprint:
        return replace(found, effort=Effort.detected(found.effort.heard, found.effort.pitch_hz))

    return [
        [
            Take(item, unlabelled(item.voiceprint))
            for alike in _by_class(own)
            for item in capped(alike)
        ]
        for own in speakers
    ]


def _by_class(recordings: Sequence[Known]) -> list[list[Known]]:
    groups: dict[int, list[Known]] = {}
    for item in recordings:
        groups.setdefault(channel_class(item.voiceprint), []).append(item)
    return [groups[key] for key in sorted(groups)]


def calm_and_whole(recordings: list[Known]) -> list[list[Known]]:
    """Enrol each class of channel calmly, and again with its loud speech, as stores hold both."""
    sets = []
    for alike in _by_class(recordings):
        calm = [item for item in alike if not item.voiceprint.effort.loud]
        sets += [calm, alike] if len(calm) < len(alike) else [calm]
    return sets


def hold_out(
    model: Model,
    enrolled: Sequence[Sequence[Known]],
    speakers: Sequence[Sequence[Take]],
    *,
    enrolments: Enrolments = calm_and_whole,
    baselines: Sequence[Backend] = (),
) -> SiteTrials | None:
    """Score each speaker against themselves and others. None unless both kinds of trial arise.

    Each trial is scored as it would be in use: the backend knows the known side's recordings,
    and nothing else of the questioned speaker.
    """
    recordings = [[take.known for take in own] for own in speakers]
    female = np.array([is_female(own) for own in recordings])
    fold = deal(female, FOLDS)
    sides = [side for i, own in enumerate(speakers) for side in _sides(i, own, enrolments)]
    if not sides:
        return None
    owner = np.array([side.speaker for side in sides])
    profiles = profiles_of(side.recordings for side in sides)
    rivals = [Scorer(backend, profiles) for backend in baselines]
    random = np.random.default_rng(0)
    parts = []

    def play(scorer: Scorer, speaker: int, take: Take, among: Ints) -> None:
        if take.probe and len(among):
            matches = scorer.match(take.probe, among)
            ratios = [rival.backend.log_ratios(rival.match(take.probe, among)) for rival in rivals]
            columns = np.reshape(ratios, (len(rivals), len(among))).T
            pairs = owner[among], np.full(len(among), speaker)
            parts.append((matches, scorer.backend.log_ratios(matches), columns, *pairs))

    for held_out in track(np.unique(fold), "Cross-validating", len(np.unique(fold))):
        site = Site([recordings[i] for i in np.flatnonzero(fold != held_out).tolist()], UNCORRECTED)
        scorer = Scorer(Backend(model, enrolled, site), profiles)
        for i in np.flatnonzero(fold == held_out).tolist():
            others = np.flatnonzero((fold[owner] != held_out) & (female[owner] == female[i]))
            for take in speakers[i]:
                play(scorer, i, take, random.permutation(others)[:OTHERS_PER_PROBE])
        tested = [(s, side) for s, side in enumerate(sides) if fold[side.speaker] == held_out]
        for turn in sorted({side.turn for _, side in tested}):
            now = [(s, side) for s, side in tested if side.turn == turn]
            known = [*(side.recordings for _, side in now), *enrolled]
            scorer = Scorer(Backend(model, known, site), profiles)
            for s, side in now:
                for take in speakers[side.speaker]:
                    if take not in side.occasion:
                        play(scorer, side.speaker, take, np.array([s]))
    if not parts:
        return None
    found, *rest = zip(*parts, strict=True)
    uncorrected, others_ratios, knowns, questioned = map(np.concatenate, rest)
    trials = SiteTrials(Matches.join(found), uncorrected, others_ratios, knowns, questioned, fold)
    return trials if 0 < trials.target.sum() < len(trials.target) else None


def _sides(speaker: int, takes: Sequence[Take], enrolments: Enrolments) -> Iterator[_Side]:
    for number, half in enumerate(_halves(takes)):
        for kind, recordings in enumerate(enrolments([take.known for take in half])):
            if recordings:
                yield _Side(speaker, recordings, half, (number, kind))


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
