"""Mel warping: every delay z⁻¹ becomes the all-pass D(z) = (z⁻¹ − λ) / (1 − λz⁻¹)."""

from functools import cache

import numpy as np
from numpy.polynomial.polynomial import polymul, polypow

from stentor.base.arrays import Floats

WARPS = {8_000: 0.31, 16_000: 0.42}  # the λ that comes closest to the mel scale, by sample rate


def warp_frequencies(radians: Floats, warp: float) -> Floats:
    """Return where frequencies in [0, π] lie on the warped axis. A `warp` of −λ undoes λ."""
    return radians + 2 * np.arctan2(warp * np.sin(radians), 1 - warp * np.cos(radians))


def warp_spectra(power: Floats, warp: float) -> Floats:
    """Interpolate spectra (frames, bins) at as many even steps of the warped axis."""
    last = power.shape[1] - 1
    position = warp_frequencies(np.linspace(0, np.pi, last + 1), -warp) * last / np.pi
    below = position.astype(int).clip(0, last - 1)
    share = (position - below).clip(0, 1)
    return power[:, below] * (1 - share) + power[:, below + 1] * share


def warped_filter(polynomials: Floats, signals: Floats, warp: float) -> Floats:
    """Pass each row of `signals` through its own warped all-pole filter 1 / A(D(z)), from rest.

    Multiplied above and below by (1 − λz⁻¹)ᵖ, that is an ordinary filter: each warped pole q
    moves to (q + λ) / (1 + λq), and gains a zero at λ. So this is exact, and needs neither the
    poles themselves nor a loop over samples.
    """
    from scipy.signal import lfilter

    terms = _delay_powers(polynomials.shape[1] - 1, warp)
    filtered = np.empty(signals.shape)
    for row, denominator in enumerate(polynomials @ terms):
        filtered[row] = lfilter(terms[0], denominator, signals[row])
    return filtered


@cache
def _delay_powers(order: int, warp: float) -> Floats:
    """Row k holds the coefficients of D(z)ᵏ (1 − λz⁻¹)ᵖ."""
    terms = np.zeros((order + 1, order + 1))
    for k, row in enumerate(terms):
        term = polymul(polypow([-warp, 1], k), polypow([1, -warp], order - k))
        row[: len(term)] = term
    return terms
