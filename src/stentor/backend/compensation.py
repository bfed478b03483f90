"""Nuisance compensation: centring, the effort shift, and nuisance attribute projection (NAP).

Three things are learned from the speakers that a store knows: their centre, which holds the
language and the room; the shift from calm to loud speech; and the directions in which
recordings and channels vary the most. Each is trusted in step with the amount of data behind it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from stentor.backend.profiles import Profiles, is_female, profiles_of
from stentor.backend.voiceprint import Condition, Known, QualityMeasures
from stentor.base.arrays import TINY, Flags, Floats, unit

MIN_SPEAKERS = 2  # what one speaker shows is their own voice, which must not be removed
CENTRE_SPEAKERS = 2  # n speakers earn n / (n + 2) of their mean
# Variance that is added along what the data show, as a share of an even spread of 1.
WITHIN_SHARE, WITHIN_RECORDINGS = 0.12, 50
BETWEEN_SHARE, BETWEEN_SPEAKERS = 0.3, 200
SEX_SHIFT_SHARE, CHANNEL_SHARE = 0.1, 0.3
NAP_RANK = 96
MIN_LEVEL_STEP = 0.3  # between a speaker's two averages, for them to show the shift


@dataclass(frozen=True, eq=False)
class Shift:
    """The change in a voiceprint from level 0 to level 1, and where level 0 lies along it."""

    vector: Floats
    origin: float
    speakers: int

    def level(self, vector: Floats, heard: float) -> float:
        """Read the effort from the voiceprint, which sees anger that is hardly louder.

        One speaker's shift is mostly their own, so then the level `heard` stands alone.
        """
        along = float(vector @ self.vector / (self.vector @ self.vector)) - self.origin
        trust = 1 - self.speakers**-2
        return trust * along + (1 - trust) * heard


@dataclass(frozen=True, eq=False)
class Compensation:
    """The NAP is soft: `removed` says how much goes of each orthonormal row of `directions`."""

    centre: Floats
    shift: Shift | None
    directions: Floats
    removed: Floats
    uncentred: float  # the share of the centre that stays
    usual: QualityMeasures = field(default_factory=QualityMeasures)  # the mean, in the centre

    @property
    def nuisance(self) -> Floats:
        """Rows from which `soft_nap` would learn the same."""
        variances = ((1 - self.removed) ** -2 - 1) / len(self.centre)
        return self.directions * np.sqrt(variances.clip(0))[:, None]

    def apply(self, vectors: Floats, levels: Floats) -> Floats:
        """Return compensated unit vectors, given rows of voiceprints and their efforts."""
        if self is NO_COMPENSATION:
            return unit(vectors)
        centred = vectors - self.centre
        if self.shift:
            loud = levels > 0
            centred[loud] -= levels[loud, None] * self.shift.vector
        centred -= (centred @ self.directions.T * self.removed) @ self.directions
        return unit(centred)


NO_COMPENSATION = Compensation(np.empty(0), None, np.empty(0), np.empty(0), 1.0)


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


def learn_compensation(
    speakers: Sequence[Sequence[Known]], profiles: Profiles, condition: Condition
) -> Compensation:
    """Learn from several speakers' voiceprints, and their `profiles`, in one condition."""
    rows = profiles.embeddings[condition.key]
    count = len(profiles)
    shift = learn_shift(profiles, rows, np.ones(count, bool))
    calm = rows[profiles.calmest]
    if shift:
        calm = calm - profiles.level[profiles.calmest, None].clip(0) * shift.vector
    centre = calm.sum(axis=0) / (count + CENTRE_SPEAKERS)

    residuals = np.array(
        [
            v.embeddings[condition.key] - rows[last if v.effort.loud else first]
            for own, first, last in zip(speakers, profiles.calmest, profiles.loudest, strict=True)
            for v in (item.voiceprint for item in own)
        ]
    )
    freedom = len(residuals) - len(rows)
    within = WITHIN_SHARE * freedom / (freedom + WITHIN_RECORDINGS) / (np.sum(residuals**2) + 1e-6)
    between = BETWEEN_SHARE / (count + BETWEEN_SPEAKERS)
    nuisance = [residuals * np.sqrt(within), (calm - centre) * np.sqrt(between)]
    if condition is not Condition.CLEAN:
        nuisance.append(_augmentation_residuals(speakers) * np.sqrt(CHANNEL_SHARE))
    if shift:
        nuisance += shift_nuisance(speakers, profiles, rows)
    directions, removed = soft_nap(np.vstack(nuisance, dtype=np.float32))
    uncentred = CENTRE_SPEAKERS / (count + CENTRE_SPEAKERS)
    usual = _mean_of_measured(profiles.quality[profiles.calmest])
    return Compensation(centre.astype(np.float32), shift, directions, removed, uncentred, usual)


def _mean_of_measured(quality: Floats) -> QualityMeasures:
    measured = quality[~np.isnan(quality[:, 0])]
    return QualityMeasures(*measured.mean(axis=0).tolist()) if len(measured) else QualityMeasures()


def shift_nuisance(
    speakers: Sequence[Sequence[Known]], profiles: Profiles, rows: Floats
) -> list[Floats]:
    """Women and men shift differently, and nobody by just the amount removed."""
    female = np.array([is_female(own) for own in speakers])
    shifts = (learn_shift(profiles, rows, sex) for sex in (female, ~female))
    return [np.sqrt(SEX_SHIFT_SHARE) * each.vector[None] for each in shifts if each]


def soft_nap(nuisance: Floats) -> tuple[Floats, Floats]:
    """The directions, and the shares to remove, that whiten an even spread plus these rows'."""
    variances, directions = _leading_directions(nuisance)
    return directions, 1 - (1 + nuisance.shape[1] * variances) ** -0.5


def _augmentation_residuals(speakers: Sequence[Sequence[Known]]) -> Floats:
    """How imitated channels move the recordings, which is also how unseen ones tend to."""
    voiceprints = [item.voiceprint for own in speakers for item in own]
    moves = np.array(
        [
            v.embeddings[worse.key] - v.embedding
            for v in voiceprints
            for worse in tuple(Condition)[1:]
        ]
    )
    moves = moves[moves.any(axis=1)]
    trust = len(moves) / (len(moves) + WITHIN_RECORDINGS)
    return moves * np.sqrt(trust / (np.sum(moves**2) + 1e-6))


def learn_shift(profiles: Profiles, rows: Floats, among: Flags) -> Shift | None:
    """Regress the change in each speaker's voiceprint on the change in their level."""
    steps = profiles.level[profiles.loudest] - profiles.level[profiles.calmest]
    both = among & (steps >= MIN_LEVEL_STEP)
    calm, loud, steps = profiles.calmest[both], profiles.loudest[both], steps[both]
    vector = steps @ (rows[loud] - rows[calm]) / (steps @ steps + TINY)
    if vector @ vector < 1e-6:
        return None
    origin = np.mean(rows[calm] @ vector / (vector @ vector) - profiles.level[calm])
    return Shift(vector.astype(np.float32), float(origin), len(steps))


def _leading_directions(rows: Floats) -> tuple[Floats, Floats]:
    """The largest eigenvalues of rowsᵀ·rows and their vectors, by subspace iteration."""
    basis = rows[:: -(-len(rows) // (2 * NAP_RANK))].T
    for _ in range(2):
        basis = np.linalg.qr(rows.T @ (rows @ basis)).Q
    projected = rows @ basis
    variances, rotation = np.linalg.eigh(projected.T @ projected)
    leading = slice(-NAP_RANK, None)
    return variances[leading].clip(0), np.ascontiguousarray((basis @ rotation[:, leading]).T)
