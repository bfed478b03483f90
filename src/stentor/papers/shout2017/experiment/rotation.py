"""Section 3.3's design: circular rotation, and closed-set identification within one sex."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stentor.base.arrays import Floats
from stentor.papers.shout2017.experiment.utterances import Heard, Listener
from stentor.papers.shout2017.mapping.distances import distance_db, long_term_spectrum

ROTATIONS = 12
UTTERANCES = 12  # enrolled, and as many tested


@dataclass(frozen=True)
class Split:
    """Which of a speaker's utterances are enrolled, and which are tested."""

    enrolled: tuple[int, ...]
    tested: tuple[int, ...]


def splits(count: int) -> list[Split]:
    """Halve `count` utterances, and turn the halves round by one utterance at a time."""
    half = count // 2
    turns = ([(turn + step) % count for step in range(count)] for turn in range(count))
    return [Split(tuple(order[:half]), tuple(order[half : 2 * half])) for order in turns][
        :ROTATIONS
    ]


@dataclass(frozen=True, eq=False)
class Side:
    """Some of a speaker's utterances, in one rotation: `pooled` (size,) and `single` (N, size).

    `distances` are those of their frames to the real shouts, and `spectrum` is their long-term one.
    """

    pooled: Floats
    single: Floats
    distances: Floats
    spectrum: Floats

    @classmethod
    def of(cls, listener: Listener, heard: Sequence[Heard]) -> "Side":
        return cls(
            listener.pool(heard),
            np.array([each.voiceprint for each in heard]),
            np.concatenate([each.distances for each in heard]),
            long_term_spectrum(each.shares for each in heard),
        )

    def long_term_distance_db(self, other: "Side") -> float:
        return float(distance_db(self.spectrum, other.spectrum))


def identify(
    listener: Listener, speaker: int, tests: Sequence[Side], enrolled: Sequence[Sequence[Side]]
) -> tuple[list[bool], list[bool]]:
    """Say which of one speaker's pooled tests, and which single ones, find that `speaker`.

    `tests` has a side for each rotation, and `enrolled` has such a list for every speaker. A rival
    with fewer rotations starts theirs again. A tie is a miss.
    """
    pooled, single = [], []
    for turn, test in enumerate(tests):
        profiles = np.array([sides[turn % len(sides)].pooled for sides in enrolled])
        scores = listener.encoder.similarity(np.vstack([test.pooled, test.single]), profiles)
        hits = scores[:, speaker] > np.delete(scores, speaker, axis=1).max(axis=1)
        pooled.append(bool(hits[0]))
        single += hits[1:].tolist()
    return pooled, single
