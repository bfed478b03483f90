"""The one scoring path: compensate, score, calibrate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from stentor.backend.calibration import Bounds, Correction
from stentor.backend.compensation import MIN_SPEAKERS
from stentor.backend.impostors import survey
from stentor.backend.matching import Matcher, Matches, compensator
from stentor.backend.priors import prior_for
from stentor.backend.profiles import Profiles
from stentor.backend.voiceprint import Known, Voiceprint
from stentor.base.arrays import Floats, Ints
from stentor.encoders.registry import Model

Basis = Literal["prior", "enrolments", "site"]

MAX_SPEAKERS = 400  # of the enrolled, and as many of the site: more teach nothing new
MAX_RECORDINGS = 12  # of one speaker's calm recordings, and as many loud ones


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
        self._survey = survey(model.encoder, speakers)
        self._correction = site.correction if site else Correction()
        self.bounds = Bounds(
            highest=self._prior.pairs + self._survey.pairs,
            lowest=1 / (self._prior.targets + len(others)),
        )

    def uncorrected(self, matches: Matches) -> Floats:
        """Natural-log ratios, before the site's correction and the bounds."""
        widening = self._prior.widening(self._survey)
        return self._prior.log_ratios(matches, self._survey.speakers, widening)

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
