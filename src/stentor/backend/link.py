"""Links that a sound check describes, and a scorer that uses the one a recording came over."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from stentor.backend.calibration import Calibration, Matches
from stentor.backend.link_calibration import Effect, hold_out
from stentor.backend.link_detection import Detector
from stentor.backend.link_map import Pair, own_voice
from stentor.backend.link_scoring import Channel
from stentor.backend.profiles import Profiles
from stentor.backend.scoring import Backend, Matcher, Scorer, Weighed
from stentor.backend.voiceprint import Voiceprint
from stentor.base.arrays import Flags, Floats, Ints
from stentor.encoders.registry import Model

MIN_CLIPS, MIN_PEOPLE = 12, 3
FLOOR = 0.07  # the chance that the link is not as it was checked, and the score means nothing
UNTOLD_RETENTION = 0.75  # of those in the sound check, where no trials show it for the others


class Link:
    """One sound check. Each part is learned from its clips when a recording first needs it."""

    def __init__(self, name: str, model: Model, pairs: Sequence[Pair]) -> None:
        self.name, self.model, self.pairs = name, model, pairs

    @property
    def usable(self) -> bool:
        """Erasures can leave too few clips to learn from."""
        return len(self.pairs) >= MIN_CLIPS and len({p.family for p in self.pairs}) >= MIN_PEOPLE

    @cached_property
    def detector(self) -> Detector:
        return Detector.fit(self.pairs)

    @cached_property
    def effects(self) -> dict[bool, Effect]:
        """By whether the known speaker was in the sound check. Untested, a link tells nothing."""
        calibration, trials = Calibration.of(self.model), hold_out(self.model, self.pairs)
        told, untold = (trials and trials.effect(calibration, kind) for kind in (True, False))
        told = told or untold or Effect(0, 1, 0, 1)
        untold = untold or told._replace(retention=UNTOLD_RETENTION * told.retention)
        return {True: told, False: untold}

    def log_ratios(self, calibration: Calibration, matches: Matches, told: Flags) -> Floats:
        """Natural-log ratios of a `Channel`'s matches, before the bounds."""
        effect = Effect(*np.array([self.effects[False], self.effects[True]])[told.astype(int)].T)
        expected = effect.on(calibration.expect(calibration.terms(matches)), matches)
        found = calibration.log_ratios_of(calibration.standardised(matches.score), expected)
        return np.logaddexp(np.log(FLOOR), np.log1p(-FLOOR) + found)


class LinkScorer(Scorer):
    """Scores as a `Scorer` does, except for recordings that came over one of the `links`.

    With `forced`, every recording came over the first, whatever it sounds like.
    """

    def __init__(
        self,
        backend: Backend,
        profiles: Profiles,
        names: Sequence[str],
        links: Sequence[Link] = (),
        *,
        forced: bool = False,
    ) -> None:
        super().__init__(backend, profiles)
        self._names, self._links, self._forced = names, links, forced
        self._heard: dict[Link, tuple[Channel, Matcher, Flags]] = {}

    def link_of(self, probe: Voiceprint) -> Link | None:
        """Where several links would do, the nearest is taken."""
        if self._forced and self._links:
            return self._links[0]
        near = [(d, link) for link in self._links if (d := link.detector.distance(probe)) < 1]
        return min(near, key=lambda pair: pair[0])[1] if near else None

    def weigh(self, probe: Voiceprint, among: Ints | None = None) -> Weighed:
        if (link := self.link_of(probe)) is None:
            return super().weigh(probe, among)
        if link not in self._heard:
            channel, voices = Channel(self.backend, link.pairs), list(map(own_voice, self._names))
            self._heard[link] = (
                channel,
                channel.matcher(self.profiles, voices),
                channel.told(voices),
            )
        channel, matcher, told = self._heard[link]
        matches = matcher.match(channel.probe(probe), among)
        chosen = told if among is None else told[among]
        ratios = link.log_ratios(self.backend.calibration, matches, chosen)
        return Weighed(matches, self.backend.bounded(ratios, matches.whisper), link.name)
