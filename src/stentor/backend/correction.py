"""Kinds of trial, and the correction that a site's recordings give to the ratios of one kind."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from stentor.backend.voiceprint import Condition, Voiceprint
from stentor.base.arrays import Flags, Floats, Ints, sigmoid

CHANNEL_CLASSES = ("clear", "noisy", "narrowband", "noisy narrowband")
NOISY_MODULATION_DB = 7.0  # with less, noise, reverberation or a limiter has flattened the speech
FULL_GAP = 0.6  # of effort, at which a trial counts wholly as one between efforts

TRIALS_PER_SPEAKER = 4  # what a speaker's many trials are worth as independent ones
FEW_SPEAKERS = 30  # among fewer, holding some out changes the backend, so the trials count less
SLOPE_DOUBT, OFFSET_DOUBT = 0.3, 1.5  # standard deviations of the correction's prior
MIN_SLOPE_FACTOR = 0.2


def channel_class(voiceprint: Voiceprint) -> int:
    """An index into `CHANNEL_CLASSES`."""
    return int(_classes(np.array(voiceprint.condition), np.array(voiceprint.quality)))


def trial_kind(conditions: Ints, qualities: Floats, questioned: Voiceprint) -> Ints:
    """Number each pair of channel classes, given the known sides' conditions and qualities."""
    return _classes(conditions, qualities) * len(CHANNEL_CLASSES) + channel_class(questioned)


def kind_name(kind: int) -> str:
    known, questioned = (CHANNEL_CLASSES[side] for side in divmod(kind, len(CHANNEL_CLASSES)))
    return f"{known} against {questioned}"


def _classes(conditions: Ints, qualities: Floats) -> Ints:
    return 2 * (conditions == Condition.NARROWBAND) + (qualities[..., 1] < NOISY_MODULATION_DB)


def effort_shares(gaps: Floats) -> Floats:
    """How much each trial is one at the same effort, and one between efforts: (trials, 2)."""
    apart = np.minimum(gaps / FULL_GAP, 1)
    return np.column_stack([1 - apart, apart])


@dataclass(frozen=True)
class Correction:
    """A slope and an offset of the log ratio for each of `effort_shares`. Zeros change nothing."""

    slopes: tuple[float, ...] = (0.0, 0.0)
    offsets: tuple[float, ...] = (0.0, 0.0)

    def apply(self, log_ratios: Floats, gaps: Floats) -> Floats:
        shares = effort_shares(gaps)
        factor = np.maximum(1 + shares @ self.slopes, MIN_SLOPE_FACTOR)
        return factor * log_ratios + shares @ self.offsets

    @classmethod
    def fit(cls, log_ratios: Floats, gaps: Floats, target: Flags, speakers: int) -> Self:
        """Logistic regression with a Gaussian prior at no correction.

        The data weigh as much as their `speakers`, so three move little and hundreds decide.
        """
        from scipy.optimize import minimize

        if target.all() or not target.any():
            return cls()
        shares, start = effort_shares(gaps), log_ratios.astype(float)
        terms = np.hstack([shares * start[:, None], shares])
        worth = TRIALS_PER_SPEAKER * speakers**2 / (speakers + FEW_SPEAKERS)
        weight = worth * balanced_weights(gaps, target)
        precision = np.repeat([SLOPE_DOUBT**-2, OFFSET_DOUBT**-2], shares.shape[1])

        def cost(fitted: Floats) -> tuple[float, Floats]:
            odds = start + terms @ fitted
            loss = weight @ np.logaddexp(0, np.where(target, -odds, odds))
            gradient = terms.T @ (weight * (sigmoid(odds) - target)) + precision * fitted
            return loss + precision @ fitted**2 / 2, gradient

        fitted = minimize(cost, np.zeros(len(precision)), jac=True, method="BFGS").x
        slopes, offsets = fitted.reshape(2, -1).tolist()
        return cls(tuple(slopes), tuple(offsets))


def balanced_weights(gaps: Floats, target: Flags) -> Floats:
    """Weights under which the classes count equally at each effort, as a ratio requires."""
    shares = effort_shares(gaps)
    mass = np.stack([shares[~target].sum(axis=0), shares[target].sum(axis=0)])
    each = np.where(mass.min(axis=0) > 0, mass[1] / mass[1].sum() / (mass + 1e-9), 0)
    return (shares * each[target.astype(int)]).sum(axis=1)
