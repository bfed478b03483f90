"""Speakers' profiles: their calm, loud and whispered recordings, each averaged apart."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from stentor.backend.voiceprint import Condition, Embeddings, Known, QualityMeasures, Voiceprint
from stentor.base.arrays import Flags, Floats, Ints
from stentor.effort.estimate import LOUD_LEVEL

FEMALE_PITCH_HZ = 160
# One long recording is still one occasion, so its weight levels off past this many seconds.
OCCASION_SECONDS = 10.0


@dataclass(frozen=True, eq=False)
class Average:
    """The mean of some voiceprints."""

    embeddings: Embeddings
    level: float
    seconds: float
    condition: Condition
    whisper: bool
    quality: QualityMeasures


def averages(voiceprints: Sequence[Voiceprint]) -> list[Average]:
    """Return those that one speaker has of a calm, a loud and a whispered average, in order."""
    modes = [2 if v.whispered else int(v.effort.loud) for v in voiceprints]
    return [
        _average([v for v, own in zip(voiceprints, modes, strict=True) if own == mode])
        for mode in sorted(set(modes))
    ]


def _average(voiceprints: Sequence[Voiceprint]) -> Average:
    seconds = np.array([v.seconds for v in voiceprints])
    levels = np.array([v.effort.level for v in voiceprints])
    # Among loud recordings, a shout shows more of how someone shouts than a raised voice does.
    weights = seconds / (seconds + OCCASION_SECONDS) * levels.clip(LOUD_LEVEL, 1) ** 3
    weights /= weights.sum()
    embeddings = {}
    for name in {name for v in voiceprints for name in v.embeddings}:
        has = np.array([name in v.embeddings for v in voiceprints])
        vectors = [v.embeddings[name] for v in voiceprints if name in v.embeddings]
        embeddings[name] = np.average(vectors, 0, weights[has]).astype(np.float32)
    qualities = np.array([v.quality for v in voiceprints])
    measured = ~np.isnan(qualities[:, 0])
    # A few measured recordings cannot speak for many that were kept without their audio.
    enough = weights[measured].sum() >= 0.5
    quality = np.average(qualities[measured], 0, weights[measured]).tolist() if enough else ()
    return Average(
        embeddings,
        float(weights @ levels),
        float(seconds.sum()),
        min(v.condition for v in voiceprints),
        voiceprints[0].whispered,
        QualityMeasures(*quality),
    )


@dataclass(frozen=True, eq=False)
class Profiles:
    """Many speakers' averages, a row each: speaker by speaker, in the order of `averages`.

    Each of `embeddings` has shape (rows, size), with zeros in a row that lacks it. `owner` gives
    each row's speaker from 0, and `quality` holds `QualityMeasures` by row.
    """

    owner: Ints
    embeddings: Embeddings
    level: Floats
    seconds: Floats
    condition: Ints
    whisper: Flags
    quality: Floats

    @classmethod
    def of(cls, speakers: Iterable[Sequence[Voiceprint]]) -> Self:
        rows = [(i, row) for i, voiceprints in enumerate(speakers) for row in averages(voiceprints)]
        embeddings: dict[str, Floats] = {}
        for index, (_, row) in enumerate(rows):
            for name, vector in row.embeddings.items():
                if name not in embeddings:
                    embeddings[name] = np.zeros((len(rows), len(vector)), np.float32)
                embeddings[name][index] = vector
        return cls(
            np.array([owner for owner, _ in rows], int),
            embeddings,
            np.array([row.level for _, row in rows], np.float32),
            np.array([row.seconds for _, row in rows], np.float32),
            np.array([row.condition for _, row in rows], int),
            np.array([row.whisper for _, row in rows], bool),
            np.array([row.quality for _, row in rows], np.float32),
        )

    def take(self, speakers: Ints) -> Profiles:
        """Those of some speakers, whose numbers must ascend."""
        bounds = zip(self.calmest[speakers].tolist(), self._last[speakers].tolist(), strict=True)
        rows = np.array([row for first, last in bounds for row in range(first, last + 1)])
        return Profiles(
            np.searchsorted(speakers, self.owner[rows]),
            {name: each[rows] for name, each in self.embeddings.items()},
            self.level[rows],
            self.seconds[rows],
            self.condition[rows],
            self.whisper[rows],
            self.quality[rows],
        )

    def __len__(self) -> int:
        return len(self.calmest)

    @cached_property
    def calmest(self) -> Ints:
        """Each speaker's first row."""
        return np.flatnonzero(np.diff(self.owner, prepend=-1))

    @cached_property
    def loudest(self) -> Ints:
        """Each speaker's last row that is no whisper, or else their only one."""
        return np.maximum(self._last - self.whisper[self._last], self.calmest)

    @cached_property
    def whispered(self) -> Ints:
        """Each speaker's whispered row, or else their first."""
        return np.where(self.whisper[self._last], self._last, self.calmest)

    @cached_property
    def _last(self) -> Ints:
        return np.flatnonzero(np.diff(self.owner, append=-1))

    def named(self, name: str) -> Floats:
        """The embeddings of one name, or zeros where no row has it."""
        found = self.embeddings.get(name)
        return np.zeros_like(self.embeddings[Condition.CLEAN.key]) if found is None else found

    @cached_property
    def conditions(self) -> frozenset[Condition]:
        return frozenset(map(Condition, np.flatnonzero(np.bincount(self.condition)).tolist()))


def is_female(recordings: Sequence[Known]) -> bool:
    """A speaker's labelled sex, or else a guess from the pitch of their calmest recording.

    It serves only to choose which speakers are compared with which, and is never shown.
    """
    if labelled := [item.sex for item in recordings if item.sex]:
        return labelled[0] == "f"
    efforts = [item.voiceprint.effort for item in recordings]
    calm = [e.pitch_hz for e in efforts if not e.loud] or [e.pitch_hz / 1.6 for e in efforts]
    return sorted(calm)[len(calm) // 2] > FEMALE_PITCH_HZ


def deal(female: Flags, folds: int) -> Ints:
    """Give each speaker a fold, with the sexes spread evenly."""
    return np.argsort(np.argsort(female, kind="stable")) % folds


def by_speaker(known: Iterable[Known]) -> dict[str, list[Known]]:
    """Group recordings, with the speakers in order of name."""
    groups: dict[str, list[Known]] = {}
    for item in known:
        groups.setdefault(item.speaker, []).append(item)
    return dict(sorted(groups.items()))


def profiles_of(speakers: Iterable[Sequence[Known]]) -> Profiles:
    return Profiles.of([item.voiceprint for item in items] for items in speakers)
