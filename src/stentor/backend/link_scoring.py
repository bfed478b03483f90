"""Scoring over a link: the speakers' profiles as heard over it, and its own compensation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stentor.backend.compensation import (
    NO_COMPENSATION,
    Compensation,
    learn_shift,
    shift_nuisance,
    soft_nap,
)
from stentor.backend.link_detection import Axis
from stentor.backend.link_map import LinkMap, Pair, Voice, ends_of, own_voice
from stentor.backend.profiles import Profiles, profiles_of
from stentor.backend.scoring import Backend, Matcher
from stentor.backend.voiceprint import Condition, QualityMeasures, Voiceprint
from stentor.base.arrays import Flags, Floats
from stentor.effort.estimate import LOUD_LEVEL

OWN_CLIPS = 2  # n clips of a speaker earn n / (n + 2) of what the map misses of them
CLEAN_SHARE = 0.3  # is added, since a regression on single clips keeps too little of a person
ERROR_SHARE = 0.25  # variance along the map's errors, as a share of an even spread of 1
SCRIPT_CENTRE = (
    0.5  # how far the script's mean stands in for a centre that few speakers cannot give
)
FAR_END = (0.3, 0.7)  # between these shares of the link's mark, a profile is partly from there


class Channel:
    """All that some `pairs` teach of a link, for the people whom `backend` knows."""

    def __init__(self, backend: Backend, pairs: Sequence[Pair]) -> None:
        self._encoder = backend.model.encoder
        self._map, self._axis = LinkMap.fit(pairs), Axis.fit(*ends_of(pairs))
        played, heard = ends_of(pairs, self._map.condition)
        self._missed: dict[tuple[Voice, bool], list[Floats]] = {}
        for pair, missed in zip(pairs, heard - self._map.apply(played), strict=True):
            self._missed.setdefault((pair.voice, pair.clean.effort.loud), []).append(missed)
        self._level = float(np.mean([p.heard.effort.heard - p.clean.effort.heard for p in pairs]))
        usual = np.array([(p.clean.quality, p.heard.quality) for p in pairs], np.float32).mean(0)
        self._usual_quality, self._quality = usual[0], usual[1] - usual[0]
        self._compensation = self._compensation_of(backend)

    def _compensation_of(self, backend: Backend) -> Compensation:
        """The store's own as mapped, which also damps the directions in which the map errs.

        The effort shift is learned again, since shouts may have been enrolled from the far end.
        """
        clean, errors = backend.compensator()(self._map.condition), self._map.errors
        nuisance = [errors * np.sqrt(ERROR_SHARE / (np.sum(errors**2) + 1e-6))]
        mean, shift = self._map.played_mean, None
        if clean is not NO_COMPENSATION:
            nuisance.append(clean.nuisance)
            mean = clean.centre + clean.uncentred * mean
        if clean.shift:
            voices = [own_voice(own[0].speaker) for own in backend.enrolled]
            heard = self._heard(profiles_of(backend.enrolled), voices)
            rows = heard.embeddings[Condition.CLEAN.key]
            shift = learn_shift(heard, rows, np.ones(len(heard), bool))
            nuisance += shift_nuisance(backend.enrolled, heard, rows)
        uncentred = clean.uncentred * (1 - SCRIPT_CENTRE)
        return Compensation(self._mapped(mean), shift, *soft_nap(np.vstack(nuisance)), uncentred)

    def _mapped(self, vectors: Floats) -> Floats:
        return self._map.apply(vectors) + CLEAN_SHARE * (vectors - self._map.played_mean)

    def told(self, voices: Sequence[Voice]) -> Flags:
        """Which voices were in the sound check."""
        heard = {voice for voice, _ in self._missed}
        return np.array([voice in heard for voice in voices])

    def matcher(self, profiles: Profiles, voices: Sequence[Voice]) -> Matcher:
        """Scores a `probe` against `profiles`, whose speakers have these `voices`."""
        heard = self._heard(profiles, voices)
        return Matcher(self._encoder, heard, lambda _: self._compensation, same_channel=True)

    def _heard(self, profiles: Profiles, voices: Sequence[Voice]) -> Profiles:
        clean = profiles.embeddings[Condition.CLEAN.key]
        rows = self._mapped(profiles.embeddings[self._map.condition.key])
        for row in np.flatnonzero(self.told(voices)[profiles.owner] & ~profiles.whisper).tolist():
            key = voices[int(profiles.owner[row])], bool(profiles.level[row] >= LOUD_LEVEL)
            if missed := self._missed.get(key):
                rows[row] += np.sum(missed, axis=0) / (len(missed) + OWN_CLIPS)
        # What was enrolled from the far end, such as a confirmed shout, needs no map.
        far = np.interp(self._axis.share(clean), FAR_END, (0, 1)).astype(np.float32)[:, None]
        return replace(
            profiles,
            embeddings={Condition.CLEAN.key: (1 - far) * rows + far * clean},
            condition=0 * profiles.condition,
            quality=self._without_link(profiles.quality, far),
        )

    def probe(self, heard: Voiceprint) -> Voiceprint:
        """With the effort and the quality that it would have had without the link."""
        effort = heard.effort
        if not (effort.stated or heard.whispered):
            effort = effort.detected(effort.heard - self._level, effort.pitch_hz)
        return replace(
            heard,
            embeddings={Condition.CLEAN.key: heard.embedding},
            condition=Condition.CLEAN,
            effort=effort,
            quality=QualityMeasures(*self._without_link(np.array(heard.quality), 1).tolist()),
        )

    def _without_link(self, quality: Floats, share: Floats | float) -> Floats:
        return np.where(np.isnan(quality), self._usual_quality, quality - share * self._quality)
