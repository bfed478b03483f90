"""Trials among a site's labelled speakers, each scored by a backend that has not seen them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stentor.backend.calibration import Correction, Matches
from stentor.backend.profiles import deal, is_female, profiles_of
from stentor.backend.scoring import Backend, Scorer, Site, capped
from stentor.backend.voiceprint import Known, Voiceprint
from stentor.base.arrays import Flags, Floats, Ints
from stentor.base.progress import track
from stentor.effort.estimate import Effort
from stentor.encoders.registry import Model

FOLDS = 5
OTHERS_PER_PROBE = 40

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

    `uncorrected` holds natural-log ratios. `baselines` (trials, backends) holds the log10 ratios
    that other backends gave. `fold` is by speaker.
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

    return [[Take(item, unlabelled(item.voiceprint)) for item in capped(own)] for own in speakers]


def calm_and_whole(recordings: list[Known]) -> list[list[Known]]:
    """Enrol calmly, and again with the loud speech too, since a store holds both kinds."""
    calm = [item for item in recordings if not item.voiceprint.effort.loud]
    return [calm, recordings] if len(calm) < len(recordings) else [calm]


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
            ratios = [rival.score(take.probe, among)[1] for rival in rivals]
            columns = np.reshape(ratios, (len(rivals), len(among))).T
            pairs = owner[among], np.full(len(among), speaker)
            parts.append((matches, scorer.backend.uncorrected(matches), columns, *pairs))

    for held_out in track(np.unique(fold), "Cross-validating", len(np.unique(fold))):
        site = Site(
            [recordings[i] for i in np.flatnonzero(fold != held_out).tolist()], Correction()
        )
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
