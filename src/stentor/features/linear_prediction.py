"""Linear prediction, for many frames at once.

A polynomial is a row [1, a₁, …, aₚ] that stands for A(z) = 1 + a₁z⁻¹ + … + aₚz⁻ᵖ.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from stentor.base.arrays import TINY, Floats

NOISE_FLOOR = 1e-7  # white noise added under each frame's power, which keeps the fit well posed


def autocorrelation(power: Floats, order: int) -> Floats:
    """Return lags 0 to `order`, shape (frames, order + 1), of one-sided spectra (frames, bins)."""
    bins = power.shape[1]
    weights = np.r_[0.5, np.ones(bins - 2), 0.5] / (bins - 1)
    return power @ (_phasors(order, bins).real * weights).T


def levinson_durbin(correlation: Floats) -> tuple[Floats, Floats]:
    """Fit stable all-pole models to autocorrelations of shape (frames, order + 1).

    Returns the polynomials, of the same shape, and the power of the residuals (frames,).
    """
    lags = np.ascontiguousarray(correlation.T, float)
    polynomial = np.zeros_like(lags)
    polynomial[0] = 1
    error = lags[0] * (1 + NOISE_FLOOR) + TINY
    for order in range(1, len(lags)):
        reflection = -np.einsum("ij,ij->j", polynomial[:order], lags[order:0:-1]) / error
        reflection = reflection.clip(NOISE_FLOOR - 1, 1 - NOISE_FLOOR)
        polynomial[1 : order + 1] += reflection * polynomial[order - 1 :: -1]
        error = error * (1 - reflection**2)
    return polynomial.T, error


def all_pole_power(polynomials: Floats, bins: int) -> Floats:
    """Return 1 / |A|² at `bins` even steps from 0 to π, shape (frames, bins)."""
    phasors = _phasors(polynomials.shape[1] - 1, bins)
    real, imaginary = (polynomials @ part.copy() for part in (phasors.real, phasors.imag))
    return 1 / (real**2 + imaginary**2 + TINY)


def lp_envelope(power: Floats, order: int) -> Floats:
    """Smooth power spectra (frames, bins) into those of their all-pole models."""
    polynomials, error = levinson_durbin(autocorrelation(power, order))
    return error[:, None] * all_pole_power(polynomials, power.shape[1])


@cache
def _phasors(order: int, bins: int) -> NDArray[np.complex128]:
    return np.exp(-1j * np.outer(np.arange(order + 1), np.linspace(0, np.pi, bins)))
