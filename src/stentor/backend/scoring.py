"""The one scoring path: compensate, score, calibrate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from stentor.backend.calibration import Bounds, Correction, Matches, prior_for
from stentor.backend.compensation import MIN_SPEAKERS, Compensator, compensator
from stentor.backend.impostor_statistics import impostor_statistics
from stentor.backend.profiles import Profiles
from stentor.backend.voiceprint import Condition, Known, Voiceprint
from stentor.base.arrays import Floats, Ints
from stentor.encoders.protocol import Encoder
from stentor.encoders.registry import Model

Basis = Literal["prior", "enrolments", "site"]

MAX_SPEAKERS = 400  # of the enrolled, and as many of the site: more teach nothing new
MAX_RECORDINGS = 12  # of one speaker's calm recordings, and as many loud ones
LEVEL_RANGE = (-0.6, 1.5)  # past these, the estimate says no more
SEVERITY = np.array([0, 0.6, 1], np.float32)  # by `Condition`
SHORTNESS_POWER = -1.5  # of a side's seconds
LOUDER_TOLERANCE, SOFTER_TOLERANCE = 0.1, 0.45  # a low, calm voice reads far below 0


class Matcher:
    """Raw scores against fixed profiles, which are compensated once for each condition."""

    def __init__(self, encoder: Encoder, profiles: Profiles, compensation: Compensator) -> None:
        self._engine, self._profiles, self._compensation = encoder, profiles, compensation
        self._compensated: dict[Condition, tuple[Floats, Floats]] = {}

    def match(self, probe: Voiceprint, among: Ints | None = None) -> Matches:
        """Score every speaker, or those `among`. The probe needs their conditions' embeddings."""
        profiles = self._profiles
        chosen = slice(None) if among is None else among
        calm, loud = profiles.calmest[chosen], profiles.loudest[chosen]
        low, high = profiles.level[calm].clip(*LEVEL_RANGE), profiles.level[loud].clip(*LEVEL_RANGE)
        level = self._level(probe)
        # The 2009 paper switches between a speaker's two models; here they are blended.
        weight = ((level - low) / (high - low + 1e-6)).clip(0, 1) * (calm != loud)
        own = profiles.condition[np.where(weight < 0.5, calm, loud)]
        matched = np.maximum(own, probe.condition)

        score = np.zeros(len(calm), np.float32)
        for condition in {max(probe.condition, other) for other in profiles.conditions}:
            if (here := matched == condition).any():
                compensation = self._compensation(condition)
                vector = compensation.apply(probe.as_probe(condition)[None], np.array([level]))
                np.copyto(score, self._blend(vector, condition, among, weight), where=here)
        # Average the acoustic and embedding-based effort estimates; their errors are independent.
        heard = (_within_range(probe.effort.level) + level) / 2
        seconds = (1 - weight) * profiles.seconds[calm] + weight * profiles.seconds[loud]
        return Matches(
            score,
            gap=np.maximum(heard - high - LOUDER_TOLERANCE, low - heard - SOFTER_TOLERANCE).clip(0),
            loudness=np.clip(level, low, high).clip(0, 1),
            shortness=probe.seconds**SHORTNESS_POWER + seconds**SHORTNESS_POWER,
            degraded=SEVERITY[matched] * (own != probe.condition),
            shared=SEVERITY[matched] * (own == probe.condition),
        )

    def _level(self, probe: Voiceprint) -> float:
        shift, level = self._compensation(probe.condition).shift, probe.effort.level
        if shift and not probe.effort.stated:
            level = shift.level(probe.embedding, level)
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
            rows = self._compensation(condition).apply(
                profiles.embeddings[condition.key], profiles.level
            )
            overlap = np.ones(len(profiles), np.float32)
            both = profiles.calmest != profiles.loudest
            calm, loud = rows[profiles.calmest[both]], rows[profiles.loudest[both]]
            overlap[both] = np.einsum("sd,sd->s", calm, loud).clip(0)
            self._compensated[condition] = rows, overlap
        return self._compensated[condition]


def _within_range(level: float) -> float:
    return min(max(level, LEVEL_RANGE[0]), LEVEL_RANGE[1])


@dataclass(frozen=True, eq=False)
class Site:
    """Labelled recordings of other people, and the correction that was fitted on them."""

    speakers: Sequence[Sequence[Known]]
    correction: Correction


class Backend:
    """All that is learned from the people whom a store knows."""

    def __init__(
        self, model: Model, enrolled: Sequence[Sequence[Known]] = (), site: Site | None = None
    ) -> None:
        others = site.speakers if site else ()
        speakers = [capped(own) for own in (*enrolled[:MAX_SPEAKERS], *others[:MAX_SPEAKERS])]
        self.model = model
        self.compensation = compensator(speakers)
        self.basis: Basis = (
            "site" if site else "enrolments" if len(speakers) >= MIN_SPEAKERS else "prior"
        )
        self._prior = prior_for(model)
        self._impostors = impostor_statistics(model.encoder, speakers)
        self._correction = site.correction if site else Correction()
        self.bounds = Bounds(
            highest=self._prior.pairs + self._impostors.pairs,
            lowest=1 / (self._prior.targets + len(others)),
        )

    def uncorrected(self, matches: Matches) -> Floats:
        """Natural-log ratios, before the site's correction and the bounds."""
        widening = self._prior.widening(self._impostors)
        return self._prior.log_ratios(matches, self._impostors.speakers, widening)

    def log10_ratios(self, matches: Matches) -> Floats:
        return self.bounds.apply(self._correction.apply(self.uncorrected(matches), matches))


class Scorer:
    """Scores recordings against fixed profiles. Each result depends on its recording alone."""

    def __init__(self, backend: Backend, profiles: Profiles) -> None:
        self.backend, self.profiles = backend, profiles
        self.match = Matcher(backend.model.encoder, profiles, backend.compensation).match

    def score(self, probe: Voiceprint, among: Ints | None = None) -> tuple[Floats, Floats]:
        """Return the raw scores and log10 likelihood ratios of all speakers, or those `among`."""
        matches = self.match(probe, among)
        return matches.score, self.backend.log10_ratios(matches)


def capped(recordings: Sequence[Known]) -> list[Known]:
    calm = [item for item in recordings if not item.voiceprint.effort.loud]
    loud = [item for item in recordings if item.voiceprint.effort.loud]
    return calm[:MAX_RECORDINGS] + loud[:MAX_RECORDINGS]
