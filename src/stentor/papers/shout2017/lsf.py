"""Line spectral frequencies (LSFs) of prediction polynomials of even order, and stability.

The LSFs are the angles in (0, π) of the zeros of A(z) ± z⁻⁽ᵖ⁺¹⁾A(1/z), which take turns on the
unit circle exactly when 1 / A(z) is stable. Every array has one row for each frame.
"""

import numpy as np
from numpy.polynomial.chebyshev import cheb2poly

from stentor.base.arrays import Flags, Floats
from stentor.features.linear_prediction import all_pole_power

MAX_RADIUS = 0.98  # a pole nearer to the unit circle would ring audibly
MAX_GAIN = 1e6  # in power; only clustered poles exceed it, and rounding would make those unstable


def to_lsf(polynomials: Floats) -> Floats:
    """Return the rising LSFs (frames, order) of stable polynomials (frames, order + 1)."""
    padded = np.pad(polynomials, ((0, 0), (0, 1)))
    signs = (-1.0) ** np.arange(padded.shape[1])
    # The running sums divide out the zeros that every such pair has at z = -1 and z = 1.
    even = np.cumsum((padded + padded[:, ::-1]) * signs, axis=1) * signs
    odd = np.cumsum(padded - padded[:, ::-1], axis=1)
    return np.sort(np.hstack([_angles(even[:, :-1]), _angles(odd[:, :-1])]), axis=1)


def from_lsf(lsf: Floats) -> Floats:
    """The reverse of `to_lsf`. LSFs out of order give an unstable polynomial."""
    total = np.zeros((len(lsf), lsf.shape[1] + 2))
    for angles, sign in ((lsf[:, 0::2], 1), (lsf[:, 1::2], -1)):
        product = np.zeros_like(total)
        product[:, :2] = 1, sign
        for cosine in np.cos(angles).T:
            before = product.copy()
            product[:, 1:] -= 2 * cosine[:, None] * before[:, :-1]
            product[:, 2:] += before[:, :-2]
        total += product
    return total[:, :-1] / 2


def stabilise(polynomials: Floats) -> Floats:
    """Reflect the poles that lie outside the unit circle, and keep all within `MAX_RADIUS`.

    Reflection leaves the shape of the magnitude response as it was. A filter whose peak is
    above `MAX_GAIN` is damped too.
    """
    result = polynomials.copy()
    for index in np.flatnonzero(~_poles_within(polynomials, MAX_RADIUS)):
        poles = np.roots(polynomials[index])
        radii = np.abs(poles).clip(1e-12)
        radii = np.minimum(np.minimum(radii, 1 / radii), MAX_RADIUS)
        result[index] = np.poly(radii * np.exp(1j * np.angle(poles))).real
    damping = 0.95 ** np.arange(result.shape[1])
    while (steep := all_pole_power(result, 257).max(axis=1) > MAX_GAIN).any():
        result[steep] *= damping
    return result


def _poles_within(polynomials: Floats, radius: float) -> Flags:
    """The Schur-Cohn test: Levinson-Durbin run backwards, which needs no roots."""
    rest = polynomials / radius ** np.arange(polynomials.shape[1])
    within = np.ones(len(rest), bool)
    while rest.shape[1] > 1:
        within &= np.abs(rest[:, -1]) < 1
        reflection = np.where(within, rest[:, -1], 0)[:, None]
        rest = (rest - reflection * rest[:, ::-1])[:, :-1] / (1 - reflection**2)
    return within


def _angles(symmetric: Floats) -> Floats:
    """The zeros of symmetric polynomials, each of which is a Chebyshev series in cos ω."""
    half = symmetric.shape[1] // 2
    series = symmetric[:, half:] * np.r_[1, np.full(half, 2)]
    to_powers = [np.pad(cheb2poly([0] * k + [1]), (0, half - k)) for k in range(half + 1)]
    powers = series @ np.array(to_powers)
    companions = np.tile(np.eye(half, k=-1), (len(powers), 1, 1))
    companions[:, :, -1] = -powers[:, :-1] / powers[:, -1:]
    return np.arccos(np.linalg.eigvals(companions).real.clip(-1, 1))
