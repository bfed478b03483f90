"""What a link does to embeddings, learned from the same clips before and after it.

    heard = heard mean + slope · (played − played mean) + a ridge regression on the same

The regression is solved in its dual form, since there are fewer clips than dimensions.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from stentor.backend.voiceprint import Condition, Voiceprint
from stentor.base.arrays import TINY, Floats, Ints

RIDGE = 4.0  # in units of a clip's mean squared distance from the clean mean
FOLDS = 4
STARTS = (Condition.CLEAN, Condition.NARROWBAND)
WARPED_WORTH, SYNTHETIC_WORTH = 0.5, 0.25  # of a clip of an enrolled voice

Voice = tuple[str, bool, float]  # a person, whether synthetic, and a speed


@dataclass(frozen=True, eq=False)
class Pair:
    """A clip as it was played and as it was heard. `source` is the recording that it is cut from.

    At a `speed` other than 1, it counts as the voice of somebody who is related to `person`.
    """

    clean: Voiceprint
    heard: Voiceprint
    person: str
    synthetic: bool
    speed: float
    source: int | str
    sex: str | None = None

    @property
    def speaker(self) -> str | None:
        """The enrolled speaker whose own voice this is."""
        return None if self.synthetic or self.speed != 1 else self.person

    @property
    def worth(self) -> float:
        return SYNTHETIC_WORTH if self.synthetic else 1 if self.speed == 1 else WARPED_WORTH

    @property
    def family(self) -> tuple[str, bool]:
        return self.person, self.synthetic

    @property
    def voice(self) -> Voice:
        return self.person, self.synthetic, self.speed


def own_voice(speaker: str) -> Voice:
    return speaker, False, 1.0


def ends_of(pairs: Sequence[Pair], condition: Condition = Condition.CLEAN) -> tuple[Floats, Floats]:
    """The embeddings as played, in one matched condition, and as heard: each (clips, size)."""
    played = np.array([pair.clean.embeddings[condition.key] for pair in pairs])
    return played, np.array([pair.heard.embedding for pair in pairs])


@dataclass(frozen=True, eq=False)
class LinkMap:
    """It starts from the embeddings of the `condition` that is nearer to the link.

    `errors` (clips, size) are what it misses of each clip, if fitted without that one.
    """

    condition: Condition
    played_mean: Floats
    heard_mean: Floats
    slope: float
    played: Floats
    weights: Floats
    errors: Floats

    @classmethod
    def fit(cls, pairs: Sequence[Pair]) -> Self:
        condition = max(STARTS, key=lambda each: np.vdot(*ends_of(pairs, each)))
        played, heard = ends_of(pairs, condition)
        worth = np.array([pair.worth for pair in pairs], np.float32)
        means = worth @ played / worth.sum(), worth @ heard / worth.sum()
        played, heard = (
            np.sqrt(worth)[:, None] * (x - m) for x, m in zip((played, heard), means, strict=True)
        )
        slope = float(np.vdot(played, heard) / (np.vdot(played, played) + TINY))
        inverse = ridge_inverse(played, RIDGE)
        weights = inverse @ (heard - slope * played)
        return cls(condition, *means, slope, played, weights, weights / np.diag(inverse)[:, None])

    def apply(self, vectors: Floats) -> Floats:
        steps = vectors - self.played_mean
        return self.heard_mean + self.slope * steps + (steps @ self.played.T) @ self.weights


def ridge_inverse(rows: Floats, ridge: float) -> Floats:
    """The inverse of the rows' Gram matrix, with `ridge` times its mean diagonal added."""
    kernel = rows @ rows.T
    penalty = ridge * np.trace(kernel) / len(rows) + 1e-6
    return np.linalg.inv(kernel + penalty * np.eye(len(rows))).astype(np.float32)


def folds_of(keys: Sequence[Hashable]) -> Ints:
    """Deal the distinct keys into `FOLDS`, in sorted order, and return each item's fold."""
    place = {key: i for i, key in enumerate(sorted(set(keys), key=repr))}
    return np.array([place[key] % FOLDS for key in keys])
