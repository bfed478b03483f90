"""The one scoring path: compensate, score, calibrate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from stentor.backend.calibration import WHISPER_FLOOR, Bounds, Calibration, Matches
from stentor.backend.compensation import MIN_SPEAKERS, Compensation, Compensator, compensator
from stentor.backend.correction import CHANNEL_CLASSES, Correction, channel_class, trial_kind
from stentor.backend.profiles import Profiles
from stentor.backend.voiceprint import FAST, SLOW, Condition, Known, Voiceprint
from stentor.base.arrays import Flags, Floats, Ints, unit
from stentor.encoders.protocol import Encoder
from stentor.encoders.registry import Model

Basis = Literal["prior", "enrolments", "site", "soundcheck"]

MAX_SPEAKERS = 400  # of the enrolled, and as many of the site: more teach nothing new
MAX_RECORDINGS = 12  # of one speaker's calm recordings, and as many loud ones
LEVEL_RANGE = (-0.6, 1.5)  # past these, the effort estimate says no more
KEPT_VOICE = 0.45  # of a voice, in a copy that is played a sixth faster or slower
LOUDER_TOLERANCE, SOFTER_TOLERANCE = 0.1, 0.45  # a low, calm voice reads far below 0

_WITH_COPIES = Condition.CLEAN.key, SLOW, FAST


@dataclass(frozen=True, eq=False)
class Site:
    """Labelled recordings of other people, and a correction for each kind of trial that they show.

    A kind whose correction is None did no better with the site, on held-out speakers.
    """

    speakers: Sequence[Sequence[Known]]
    corrections: Mapping[int, Correction | None]


class Backend:
    """All that is learned from the people whom a store knows."""

    def __init__(
        self,
        model: Model,
        enrolled: Sequence[Sequence[Known]] = (),
        site: Site | None = None,
        bounds: Bounds | None = None,
    ) -> None:
        self.model, self.calibration = model, Calibration.of(model)
        self.bounds = bounds or self.calibration.bounds
        self.corrections = site.corrections if site else {}
        self.enrolled = [capped(own) for own in enrolled[:MAX_SPEAKERS]]
        self._site = site.speakers[:MAX_SPEAKERS] if site else ()
        self._compensators: dict[frozenset[int], Compensator] = {}

    def basis(self, kind: int) -> Basis:
        """What the ratio of one kind of trial rests on."""
        if kind in self.corrections:
            return "site"
        return "enrolments" if len(self.enrolled) >= MIN_SPEAKERS else "prior"

    def compensator(self, kind: int | None = None) -> Compensator:
        """Learned from the enrolled, and from the site's recordings like either side of `kind`."""
        classes = frozenset(() if kind is None else divmod(kind, len(CHANNEL_CLASSES)))
        if classes not in self._compensators:
            alike = (
                capped([item for item in own if channel_class(item.voiceprint) in classes])
                for own in (self._site if classes else ())
            )
            self._compensators[classes] = compensator([*self.enrolled, *filter(None, alike)])
        return self._compensators[classes]

    def log_ratios(self, matches: Matches) -> Floats:
        """Natural-log ratios with the site's corrections, before the bounds."""
        found = self.calibration.log_ratios(matches)
        for kind, correction in self.corrections.items():
            if correction and (here := matches.kind == kind).any():
                found[here] = correction.apply(found[here], matches.gap[here])
        return found

    def log10_ratios(self, matches: Matches) -> Floats:
        return self.bounded(self.log_ratios(matches), matches.whisper)

    def bounded(self, log_ratios: Floats, whisper: Flags) -> Floats:
        """Final log10 ratios, from natural-log ones."""
        if whisper.any():
            floored = np.log(WHISPER_FLOOR + (1 - WHISPER_FLOOR) * np.exp(log_ratios))
            log_ratios = np.where(whisper, floored, log_ratios)
        return self.bounds.apply(log_ratios)


class Weighed(NamedTuple):
    """One recording's trials. `via` names the link over which they were scored."""

    matches: Matches
    log10_lrs: Floats
    via: str | None = None


class Scorer:
    """Scores recordings against fixed profiles. Each result depends on its recording alone.

    With `same_channel`, both sides are pieces of one recording. The profiles need self scores,
    but no embeddings of copies, and the backend must know nobody.
    """

    def __init__(self, backend: Backend, profiles: Profiles, *, same_channel: bool = False) -> None:
        self.backend, self.profiles, self._same_channel = backend, profiles, same_channel
        self._matchers: dict[int | None, Matcher] = {}

    def match(self, probe: Voiceprint, among: Ints | None = None) -> Matches:
        """The trials of all speakers, or those `among`, each with the compensation of its kind."""
        matches = self._matcher(None).match(probe, among)
        for kind, correction in self.backend.corrections.items():
            if correction and len(here := np.flatnonzero(matches.kind == kind)):
                found = self._matcher(kind).match(probe, here if among is None else among[here])
                for name, column in vars(found).items():
                    if name != "kind":
                        getattr(matches, name)[here] = column
        return matches

    def weigh(self, probe: Voiceprint, among: Ints | None = None) -> Weighed:
        matches = self.match(probe, among)
        return Weighed(matches, self.backend.log10_ratios(matches))

    def score(self, probe: Voiceprint, among: Ints | None = None) -> tuple[Floats, Floats]:
        """Return the raw scores and log10 likelihood ratios of all speakers, or those `among`."""
        matches, ratios, _ = self.weigh(probe, among)
        return matches.score, ratios

    def _matcher(self, kind: int | None) -> Matcher:
        if kind not in self._matchers:
            encoder, learned = self.backend.model.encoder, self.backend.compensator(kind)
            self._matchers[kind] = Matcher(encoder, self.profiles, learned, self._same_channel)
        return self._matchers[kind]


@dataclass(frozen=True, eq=False)
class _Compensated:
    """Profiles in one matched condition, with the cosine between each speaker's calm and loud."""

    rows: Floats
    imprint: Floats
    self_score: Floats
    overlap: Floats


class Matcher:
    """Raw scores against fixed profiles, which are compensated once for each condition."""

    def __init__(
        self, encoder: Encoder, profiles: Profiles, compensation: Compensator, same_channel: bool
    ) -> None:
        self._encoder, self._profiles, self._compensation = encoder, profiles, compensation
        self._same_channel = same_channel
        self._compensated: dict[Condition, _Compensated] = {}
        self._imprint = imprint(*(unit(profiles.named(name)) for name in _WITH_COPIES))

    def match(self, probe: Voiceprint, among: Ints | None = None) -> Matches:
        profiles = self._profiles
        chosen = slice(None) if among is None else among
        calm, loud = profiles.calmest[chosen], profiles.loudest[chosen]
        if probe.whispered:
            calm = loud = profiles.whispered[chosen]
        low, high = profiles.level[calm].clip(*LEVEL_RANGE), profiles.level[loud].clip(*LEVEL_RANGE)
        level = self._level(probe)
        # The 2009 paper switches between a speaker's two models; here they are blended.
        weight = ((level - low) / (high - low + 1e-6)).clip(0, 1) * (calm != loud)
        nearer = np.where(weight < 0.5, calm, loud)
        matched = np.maximum(profiles.condition[nearer], probe.condition)

        def against(vector: Floats, rows: Floats, wanted: Ints) -> Floats:
            if among is None:
                return self._encoder.similarity(vector[None], rows)[0, wanted]
            return self._encoder.similarity(vector[None], rows[wanted])[0]

        score, cross, own, uncentred = np.zeros((4, len(calm)), np.float32)
        for condition in {max(probe.condition, other) for other in profiles.conditions}:
            if (here := matched == condition).any():
                compensation, known = self._compensation(condition), self._known(condition)
                vectors = np.array([probe.as_probe(condition), probe.embedding])
                vector, plain = compensation.apply(vectors, np.full(2, level))
                first, last = against(vector, known.rows, np.append(calm, loud)).reshape(2, -1)
                # The score against the unit-length blend of two averages, without forming it.
                length = np.sqrt(1 - 2 * weight * (1 - weight) * (1 - known.overlap[chosen]))
                np.copyto(score, ((1 - weight) * first + weight * last) / length, where=here)
                np.copyto(cross, against(plain, known.imprint, nearer), where=here)
                np.copyto(own, known.self_score[nearer], where=here)
                np.copyto(uncentred, compensation.uncentred, where=here)
        quality = profiles.quality[nearer]
        usual = self._compensation(probe.condition).usual
        raw_cross = against(probe.embedding, self._imprint, nearer)
        # Average the acoustic and embedding-based effort estimates; their errors are independent.
        heard = (_within_range(probe.effort.level) + level) / 2
        seconds = (1 - weight) * profiles.seconds[calm] + weight * profiles.seconds[loud]
        shared = self._same_channel | np.isnan(quality[:, 0])
        return Matches(
            score,
            cross_score=np.where(shared, np.nan, cross),
            raw_cross_score=np.where(shared, np.nan, raw_cross),
            self_score=quality[:, 0] if self._same_channel else own,
            known=quality,
            questioned=np.tile(np.array(probe.quality, np.float32), (len(calm), 1)),
            usual=np.tile(np.array(usual, np.float32), (len(calm), 1)),
            levels=np.column_stack([profiles.level[nearer], np.full(len(calm), heard, np.float32)]),
            gap=effort_gap(heard, low, high),
            shortness=1 / probe.seconds + 1 / seconds,
            uncentred=uncentred,
            whisper=profiles.whisper[nearer] | probe.whispered,
            kind=trial_kind(profiles.condition[nearer], quality, probe),
        )

    def _level(self, probe: Voiceprint) -> float:
        shift, level = self._compensation(probe.condition).shift, probe.effort.level
        if shift and not (probe.effort.stated or probe.whispered):
            level = shift.level(probe.embedding, level)
        return _within_range(level)

    def _known(self, condition: Condition) -> _Compensated:
        if condition not in self._compensated:
            self._compensated[condition] = self._compensate(
                condition, self._compensation(condition)
            )
        return self._compensated[condition]

    def _compensate(self, condition: Condition, compensation: Compensation) -> _Compensated:
        profiles = self._profiles
        found = {
            name: compensation.apply(profiles.named(name), profiles.level)
            for name in {condition.key, *_WITH_COPIES}
        }
        rows, (plain, slow, fast) = found[condition.key], [found[name] for name in _WITH_COPIES]
        overlap = np.ones(len(profiles), np.float32)
        both = profiles.calmest != profiles.loudest
        calm, loud = rows[profiles.calmest[both]], rows[profiles.loudest[both]]
        overlap[both] = np.einsum("sd,sd->s", calm, loud).clip(0)
        self_score = self._encoder.paired_similarity(plain, fast)
        return _Compensated(rows, imprint(plain, slow, fast), self_score, overlap)


def imprint(plain: Floats, slow: Floats, fast: Floats) -> Floats:
    """What recordings' copies hold besides the voice: their channel, room and effort."""
    return unit((slow + fast) / 2 - KEPT_VOICE * plain)


def capped(recordings: Sequence[Known]) -> list[Known]:
    """As many of a speaker's recordings as can teach anything. Whispers count only where alone."""
    voiced = [item for item in recordings if not item.voiceprint.whispered] or recordings
    calm = [item for item in voiced if not item.voiceprint.effort.loud]
    loud = [item for item in voiced if item.voiceprint.effort.loud]
    return calm[:MAX_RECORDINGS] + loud[:MAX_RECORDINGS]


def effort_gap(heard: Floats | float, low: Floats, high: Floats) -> Floats:
    """How far a level lies outside the range that a speaker's recordings cover."""
    return np.maximum(heard - high - LOUDER_TOLERANCE, low - heard - SOFTER_TOLERANCE).clip(0)


def _within_range(level: float) -> float:
    return min(max(level, LEVEL_RANGE[0]), LEVEL_RANGE[1])
