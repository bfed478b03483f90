"""Fitting a site's correction to the prior, and cross-validating the fit."""

import numpy as np

from stentor.backend.calibration import Correction, circumstances
from stentor.backend.holdout import SiteTrials
from stentor.base.arrays import Flags, Floats, sigmoid

TRIALS_PER_SPEAKER = 4  # what a speaker's many trials are worth as independent ones
FEW_SPEAKERS = 30  # among fewer, holding some out changes the backend, so the trials count less
SLOPE_DOUBT, OFFSET_DOUBT = 0.3, 1.5  # standard deviations of the correction's prior


def fit_correction(trials: SiteTrials, chosen: Flags | None = None) -> Correction:
    """Logistic regression with a Gaussian prior at no correction.

    The data weigh as much as their speakers, so three of them move little and hundreds decide.
    """
    from scipy.optimize import minimize

    chosen = np.ones(len(trials.target), bool) if chosen is None else chosen
    target, start = trials.target[chosen], trials.uncorrected[chosen].astype(float)
    if target.all() or not target.any():
        return Correction()
    kinds = circumstances(trials.matches[chosen])
    terms = np.hstack([kinds * start[:, None], kinds])
    # Within each kind of trial the classes count equally, as a likelihood ratio requires.
    mass = np.stack([kinds[~target].sum(axis=0), kinds[target].sum(axis=0)])
    share = np.where(mass.min(axis=0) > 0, mass[1] / mass[1].sum() / (mass + 1e-9), 0)
    speakers = len(np.unique(trials.questioned[chosen][target]))
    worth = TRIALS_PER_SPEAKER * speakers**2 / (speakers + FEW_SPEAKERS)
    weight = worth * (kinds * share[target.astype(int)]).sum(axis=1)
    precision = np.repeat([SLOPE_DOUBT**-2, OFFSET_DOUBT**-2], kinds.shape[1])

    def cost(fitted: Floats) -> tuple[float, Floats]:
        odds = start + terms @ fitted
        loss = weight @ np.logaddexp(0, np.where(target, -odds, odds)) + precision @ fitted**2 / 2
        return loss, terms.T @ (weight * (sigmoid(odds) - target)) + precision * fitted

    fitted = minimize(cost, np.zeros(len(precision)), jac=True, method="BFGS").x
    slopes, offsets = fitted.reshape(2, -1).tolist()
    return Correction(tuple(slopes), tuple(offsets))


def cross_validated(trials: SiteTrials) -> Floats:
    """Natural-log ratios, each corrected by a fit that saw nobody of its questioned fold."""
    corrected = np.empty(len(trials.target))
    for held_out in np.unique(trials.fold):
        tested = trials.fold[trials.questioned] == held_out
        correction = fit_correction(trials, ~tested & (trials.fold[trials.known] != held_out))
        corrected[tested] = correction.apply(trials.uncorrected[tested], trials.matches[tested])
    return corrected
