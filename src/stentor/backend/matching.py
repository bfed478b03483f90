"""Raw scores of one recording against many speakers, with the circumstances of each."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from stentor.backend.compensation import (
    MIN_SPEAKERS,
    NO_COMPENSATION,
    Compensation,
    learn_compensation,
)
from stentor.backend.profiles import Profiles, profiles_of
from stentor.backend.voiceprint import Condition, Known, Voiceprint
from stentor.base.arrays import Flags, Floats, Ints
from stentor.encoders.protocol import Encoder

LEVEL_RANGE = (-0.6, 1.5)  # past these, the estimate says no more
SEVERITY = np.array([0, 0.6, 1], np.float32)  # by `Condition`
SHORTNESS_POWER = -1.5  # of a side's seconds
LOUDER_TOLERANCE, SOFTER_TOLERANCE = 0.1, 0.45  # a low, calm voice reads far below 0


@dataclass(frozen=True, eq=False)
class Matches:
    """Trials, as arrays of one length.

    `gap` is the effort that the speaker's recordings do not cover, and `loudness` the effort
    that they do. `shortness` grows as either side's speech gets shorter. The
    `SEVERITY` of the condition in which the two meet is `shared` if both were recorded in it,
    which makes any two voices more alike, and `degraded` if only one was.
    """

    score: Floats
    gap: Floats
    loudness: Floats
    shortness: Floats
    degraded: Floats
    shared: Floats

    def __getitem__(self, chosen: Flags | Ints) -> "Matches":
        return Matches(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        columns = zip(
            *([getattr(part, f.name) for f in fields(cls)] for part in parts), strict=True
        )
        return cls(*map(np.concatenate, columns))


Compensator = Callable[[Condition], Compensation]


def compensator(speakers: Sequence[Sequence[Known]]) -> Compensator:
    """Learn from `speakers` for each condition, when a recording first needs it."""
    if len(speakers) < MIN_SPEAKERS:
        return lambda condition: NO_COMPENSATION
    profiles = profiles_of(speakers)
    learned: dict[Condition, Compensation] = {}

    def compensation(condition: Condition) -> Compensation:
        if condition not in learned:
            learned[condition] = learn_compensation(speakers, profiles, condition)
        return learned[condition]

    return compensation


class Matcher:
    """Scores recordings against fixed profiles, which are compensated once for each condition."""

    def __init__(self, encoder: Encoder, profiles: Profiles, compensation: Compensator) -> None:
        self._engine, self._profiles, self._compensation = encoder, profiles, compensation
        self._compensated: dict[Condition, tuple[Floats, Floats]] = {}

    def match(self, probe: Voiceprint, among: Ints | None = None) -> Matches:
        """Score every speaker, or those `among`. The probe needs views for their conditions."""
        profiles = self._profiles
        chosen = slice(None) if among is None else among
        calm, loud = profiles.calmest[chosen], profiles.loudest[chosen]
        low, high = profiles.level[calm].clip(*LEVEL_RANGE), profiles.level[loud].clip(*LEVEL_RANGE)
        level = self._level(probe)
        # The 2009 paper switches between a speaker's two models; here they are blended.
        weight = ((level - low) / (high - low + 1e-6)).clip(0, 1) * (calm != loud)
        own = profiles.condition[np.where(weight < 0.5, calm, loud)]
        meeting = np.maximum(own, probe.condition)

        score = np.zeros(len(calm), np.float32)
        for condition in {max(probe.condition, other) for other in profiles.conditions}:
            if (here := meeting == condition).any():
                compensation = self._compensation(condition)
                vector = compensation.apply(probe.as_probe(condition)[None], np.array([level]))
                np.copyto(score, self._blend(vector, condition, among, weight), where=here)
        # The ear and the voiceprint err apart, so the gap is taken from both.
        heard = (_within_range(probe.effort.level) + level) / 2
        seconds = (1 - weight) * profiles.seconds[calm] + weight * profiles.seconds[loud]
        return Matches(
            score,
            gap=np.maximum(heard - high - LOUDER_TOLERANCE, low - heard - SOFTER_TOLERANCE).clip(0),
            loudness=np.clip(level, low, high).clip(0, 1),
            shortness=probe.seconds**SHORTNESS_POWER + seconds**SHORTNESS_POWER,
            degraded=SEVERITY[meeting] * (own != probe.condition),
            shared=SEVERITY[meeting] * (own == probe.condition),
        )

    def _level(self, probe: Voiceprint) -> float:
        shift, level = self._compensation(probe.condition).shift, probe.effort.level
        if shift and not probe.effort.stated:
            level = shift.level(probe.views[probe.condition], level)
        return _within_range(level)

    def _blend(
        self, vector: Floats, condition: Condition, among: Ints | None, weight: Floats
    ) -> Floats:
        """The score against the unit-length blend of two averages, without forming it."""
        rows, overlap = self._rows(condition)
        calm, loud = self._profiles.calmest, self._profiles.loudest
        if among is None:
            scores = self._engine.similarity(vector, rows)[0]
            first, last = scores[calm], scores[loud]
        else:
            wanted = np.concatenate([calm[among], loud[among]])
            first, last = self._engine.similarity(vector, rows[wanted]).reshape(2, -1)
            overlap = overlap[among]
        length = np.sqrt(1 - 2 * weight * (1 - weight) * (1 - overlap))
        return ((1 - weight) * first + weight * last) / length

    def _rows(self, condition: Condition) -> tuple[Floats, Floats]:
        """The compensated averages, and the cosine between each speaker's two."""
        if condition not in self._compensated:
            profiles = self._profiles
            rows = self._compensation(condition).apply(profiles.views[:, condition], profiles.level)
            overlap = np.ones(len(profiles), np.float32)
            both = profiles.calmest != profiles.loudest
            calm, loud = rows[profiles.calmest[both]], rows[profiles.loudest[both]]
            overlap[both] = np.einsum("sd,sd->s", calm, loud).clip(0)
            self._compensated[condition] = rows, overlap
        return self._compensated[condition]


def _within_range(level: float) -> float:
    return min(max(level, LEVEL_RANGE[0]), LEVEL_RANGE[1])
