"""Lasting labels for unknown voices: across the files of an archive, or along a live stream."""

from collections.abc import Mapping, Sequence
from itertools import count

import numpy as np

from stentor.backend.decision import Rule
from stentor.backend.profiles import Profiles
from stentor.backend.scoring import Backend, Scorer
from stentor.backend.voiceprint import Voiceprint
from stentor.encoders.registry import Model

MAX_VOICES = 1_000
KEPT_VOICEPRINTS = 6  # of each voice: the longest


class Voices:
    """Calls unknown people ``voice-1``, ``voice-2`` and so on. It is for one thread.

    A voiceprint takes an earlier label where that person is likelier than not to be its speaker,
    at even odds that it is anyone heard before. Past `capacity`, the voice that has been silent
    the longest is forgotten. No label is used for a second voice.
    """

    def __init__(self, model: Model, capacity: int = MAX_VOICES) -> None:
        self._backend, self._capacity = Backend(model), capacity
        self._heard: dict[str, list[Voiceprint]] = {}  # the latest last
        self._numbers = count(1)

    def label(self, voiceprint: Voiceprint) -> str:
        """Return the label of this voiceprint's speaker, and remember the voiceprint under it."""
        return self.labels([voiceprint])[0]

    def labels(self, voiceprints: Sequence[Voiceprint | None]) -> list[str]:
        """As `label`, for people who are known to differ, such as the voices of one call.

        None stands for somebody who is never heard alone, and always gets a new label.
        """
        heard = {index: each for index, each in enumerate(voiceprints) if each}
        known = self._recognised(heard) if self._heard and heard else {}
        labels = [known.get(i) or f"voice-{next(self._numbers)}" for i in range(len(voiceprints))]
        for index, voiceprint in heard.items():
            own = [*self._heard.pop(labels[index], ()), voiceprint]
            self._heard[labels[index]] = sorted(own, key=lambda each: -each.seconds)[
                :KEPT_VOICEPRINTS
            ]
        while len(self._heard) > self._capacity:
            del self._heard[next(iter(self._heard))]
        return labels

    def _recognised(self, voiceprints: Mapping[int, Voiceprint]) -> dict[int, str]:
        """The likeliest pairs are settled first, and each label is taken once."""
        # Two files may well share a channel, and to assume so can only keep voices apart.
        scorer = Scorer(self._backend, Profiles.of(self._heard.values()), same_channel=True)
        chances = np.array(
            [Rule().posteriors(scorer.score(each)[1]) for each in voiceprints.values()]
        )
        names, found = list(self._heard), {}
        while chances.max() > 0.5:
            row, column = divmod(int(chances.argmax()), len(names))
            found[list(voiceprints)[row]] = names[column]
            chances[row] = chances[:, column] = 0
        return found
