"""Calibrating for a link, by scoring the same held-out trials clean and as heard over it.

A script's clips come from the same sittings as the enrolments, so their scores promise more than
later recordings keep. The true speaker's lead over an impostor is therefore not taken from them,
but only the share of it that the link leaves. The lead itself comes from the model's calibration,
which knows what another day costs. Impostors gain nothing from a sitting, and are taken as heard.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stentor.backend.calibration import Calibration, Expectation, Matches
from stentor.backend.correction import effort_shares
from stentor.backend.link_map import FOLDS, Pair, folds_of
from stentor.backend.link_scoring import Channel
from stentor.backend.profiles import Profiles, is_female
from stentor.backend.scoring import Backend, Scorer
from stentor.backend.voiceprint import Known
from stentor.base.arrays import Flags, Floats, Ints
from stentor.encoders.registry import Model

MIN_TRIALS = 8  # of each class
SAME_PERSON = 0.6  # an impostor who has this much of the true speaker's lead, when clean, is none
MIN_STRANGERS = 4  # fewer real people cannot show the impostors' spread
OTHER_VOICES = 4  # the trials with warped and synthetic voices count as this many people
FOLD_SPREAD = 0.95  # a fold learns from half the clips, so its scores spread more than in use
LOUD_SPREAD = 1.25  # two shouts over a link vary more than the script, which is mostly calm


class Effect(NamedTuple):
    """What a link does to the scores that the model's calibration expects without it.

    It moves the impostors by `offset`, multiplies the `spread`, and leaves a share, `retention`,
    of the separation. `sitting` is the held-out clean clips' separation over the expected one.
    """

    offset: float
    spread: float
    retention: float
    sitting: float

    def on(self, expected: Expectation, matches: Matches) -> Expectation:
        """Little is common to a calm voice and its shout, and the link takes its toll twice."""
        retention = self.retention ** (1 + effort_shares(matches.gap)[:, 1])
        return expected._replace(
            impostor=expected.impostor + self.offset,
            separation=expected.separation * retention,
            spread=expected.spread * self.spread * LOUD_SPREAD**matches.both_loud,
        )


@dataclass(frozen=True, eq=False)
class Fold:
    """What is `learned` from some clips. The rest are held out, and some are `strangers`' own.

    Each of `sides` lists the clips of one known voice. A stranger's clips make two sides, which
    stand for people who are enrolled after the sound check.
    """

    learned: Flags
    strangers: Flags
    sides: Sequence[Ints]
    backend: Backend
    channel: Channel


def folds(model: Model, pairs: Sequence[Pair]) -> Iterator[Fold]:
    """Each fold keeps some people from the link altogether, and some recordings of the others."""
    family, voice = _numbered([p.family for p in pairs]), _numbered([p.voice for p in pairs])
    part = np.zeros(len(pairs), int)
    for own in _grouped(family):
        sources = [pairs[i].source for i in own]
        part[own] = folds_of(sources) if len(set(sources)) > 1 else np.arange(len(own)) % FOLDS
    for fold in range(FOLDS):
        strangers = family % FOLDS == fold
        learned = ~strangers & (part != fold)
        if learned.sum() < 2:
            continue
        side = np.where(learned, 3 * voice, 3 * voice + 1 + part % 2)
        sides = [own for own in _grouped(side) if learned[own[0]] or strangers[own[0]]]
        enrolled = (own for own in sides if learned[own[0]] and pairs[own[0]].speaker)
        backend = Backend(model, [_known(pairs, own) for own in enrolled])
        channel = Channel(backend, [pairs[i] for i in np.flatnonzero(learned).tolist()])
        yield Fold(learned, strangers, sides, backend, channel)


@dataclass(frozen=True, eq=False)
class Trials:
    """The same trials with clean and with heard probes, and each side's voice by its number.

    A `told` side was in the sound check. In a `real` trial, both are enrolled people's own voices.
    """

    clean: Matches
    heard: Matches
    voices: Ints
    families: Ints
    told: Flags
    real: Flags

    def effect(self, calibration: Calibration, told: bool) -> Effect | None:
        """Of the link on one kind of side. None where there are too few such trials.

        Warped and synthetic voices are less like the enrolled than real strangers are, so the
        impostors are never expected to score lower than they would without the link.
        """
        clean, expected = _residuals(calibration, self.clean)
        heard, linked = _residuals(calibration, self.heard)
        target = (self.voices[:, 0] == self.voices[:, 1]) & (self.told == told)
        impostor = self._different(clean) & (self.told == told)
        if min(target.sum(), impostor.sum()) < MIN_TRIALS:
            return None

        def measured(target: Flags, impostor: Flags) -> Effect:
            sitting, lead = (
                float((own[target].mean() - own[impostor].mean()) / each.separation[target].mean())
                for own, each in ((clean, expected), (heard, linked))
            )
            offset, sitting = float(heard[impostor].mean()), max(sitting, 1)
            spread = FOLD_SPREAD * float(((heard - offset) / linked.spread)[impostor].std())
            return Effect(max(offset, 0), spread, float(np.clip(lead / sitting, 0, 1)), sitting)

        of_all = measured(target, impostor)
        people = len(np.unique(self.families[impostor & self.real, 1]))
        if people < MIN_STRANGERS or (target & self.real).sum() < MIN_TRIALS:
            return of_all._replace(spread=1.0)
        share = people / (people + OTHER_VOICES)
        of_real = measured(target & self.real, impostor & self.real)
        return Effect(*np.average([of_real, of_all], 0, [share, 1 - share]).tolist())

    def _different(self, clean: Floats) -> Flags:
        """The trials between two people. A synthetic voice may be enrolled, or one person twice."""
        different = self.families[:, 0] != self.families[:, 1]
        if different.all():
            return different
        for pair in np.unique(self.voices[different], axis=0):
            rows = (self.voices == pair).all(axis=1)
            if (
                clean[rows].mean()
                > SAME_PERSON * clean[self.families[:, 0] == self.families[:, 1]].mean()
            ):
                different &= ~np.isin(self.families, self.families[rows][0]).all(axis=1)
        return different


def hold_out(model: Model, pairs: Sequence[Pair]) -> Trials | None:
    """Same-sex trials. Of an impostor and the known side, at most one is in the sound check."""
    family, voice = _numbered([p.family for p in pairs]), _numbered([p.voice for p in pairs])
    female = np.array([is_female(_known(pairs, own)) for own in _grouped(voice)])[voice]
    found = []
    for fold in folds(model, pairs):
        first = np.array([own[0] for own in fold.sides])
        told = fold.learned[first]
        profiles = Profiles.of([pairs[i].clean for i in own] for own in fold.sides)
        scorer = Scorer(fold.backend, profiles, same_channel=True)
        matcher = fold.channel.matcher(profiles, [pairs[i].voice for i in first])
        for i in np.flatnonzero(~fold.learned).tolist():
            target = (voice[first] == voice[i]) & [i not in own for own in fold.sides]
            others = (family[first] != family[i]) & (female[first] == female[i])
            if len(among := np.flatnonzero(target | (others & (fold.strangers[i] | ~told)))):
                clean = scorer.match(pairs[i].clean, among)
                heard = matcher.match(fold.channel.probe(pairs[i].heard), among)
                both = np.column_stack([first[among], np.full(len(among), i)])
                found.append((clean, heard, both, told[among]))
    if not found:
        return None
    cleans, heards, boths, tolds = zip(*found, strict=True)
    both, real = np.concatenate(boths), np.array([bool(pair.speaker) for pair in pairs])
    facts = voice[both], family[both], np.concatenate(tolds), real[both].all(axis=1)
    return Trials(Matches.join(cleans), Matches.join(heards), *facts)


def _residuals(calibration: Calibration, matches: Matches) -> tuple[Floats, Expectation]:
    """The standardised scores, less what an impostor is expected to get."""
    expected = calibration.expect(calibration.terms(matches))
    return calibration.standardised(matches.score) - expected.impostor, expected


def _known(pairs: Sequence[Pair], chosen: Ints) -> list[Known]:
    own = [pairs[i] for i in chosen.tolist()]
    return [Known(pair.clean, pair.person, pair.sex if pair.speaker else None) for pair in own]


def _numbered(keys: Sequence[tuple[object, ...]]) -> Ints:
    place = {key: i for i, key in enumerate(sorted(set(keys)))}
    return np.array([place[key] for key in keys])


def _grouped(numbers: Ints) -> list[Ints]:
    return [np.flatnonzero(numbers == number) for number in np.unique(numbers)]
