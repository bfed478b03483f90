"""Formants by weighted linear prediction (WLP), which high pitch does not mislead.

Plain linear prediction takes the excitation for stationary noise. In a shout the glottal pulses
dominate its error, and pull the poles towards the nearest harmonics. Here the excitation's
variance changes through the glottal cycle: each sample is weighted down by the residual's power
from just before it to `LOOK_AHEAD` of a period after it, and the fit is repeated. That leaves out
each main excitation and the open phase before it, as quasi-closed-phase analysis does, but needs
no glottal closure instants.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stentor.audio.spectrum import FRAME, HOP, PREEMPHASIS, RATE, frames_at
from stentor.base.arrays import TINY, Floats, Ints

CEILING_HZ, MALE_CEILING_HZ = 5_500, 5_000  # under which an adult has five formants
WINDOW_SECONDS = 0.03
LOOK_AHEAD = 0.33  # of a period
LOOK_BACK = 3  # samples, over which resampling spreads a pulse
VARIANCE_FLOOR = 0.1  # of the frame's mean residual power
REWEIGHTINGS = 3
RIDGE = 1e-5  # of the frame's power, which is well above float32's rounding
# A pole that is broader, or nearer to 0 or to the ceiling, models tilt and not a resonance.
MAX_BANDWIDTH_HZ, EDGE_HZ = 2_000, 90

_FRAMES_AT_ONCE = 48  # keeps the working arrays in the processor's cache


def formants(
    samples: Floats,
    frames: Ints,
    pitch_hz: Floats,
    *,
    ceiling_hz: float = CEILING_HZ,
    count: int = 5,
) -> Floats:
    """Return F1 to F3 in Hz, shape (frames, 3), at voiced `frames` of `power_spectra`.

    The model has `count` resonances under `ceiling_hz`. One that is not found is NaN.
    """
    resampled, rate = _resampled(samples, 2 * ceiling_hz)
    resampled[1:] -= PREEMPHASIS * resampled[:-1]
    order, length = 2 * count, round(WINDOW_SECONDS * rate)
    centres = np.round((frames * HOP + FRAME / 2) * rate / RATE).astype(int)
    periods = rate / pitch_hz
    polynomials = np.empty((len(frames), order + 1))
    for start in range(0, len(frames), _FRAMES_AT_ONCE):
        chunk = slice(start, start + _FRAMES_AT_ONCE)
        segments = frames_at(resampled, centres[chunk], length + order)
        polynomials[chunk] = weighted_lp(segments, order, periods[chunk])
    companions = np.tile(np.eye(order, k=-1), (len(frames), 1, 1))
    companions[:, 0] = -polynomials[:, 1:]
    poles = np.linalg.eigvals(companions)
    hz = np.angle(poles) * rate / (2 * np.pi)
    resonant = np.abs(poles) > np.exp(-np.pi * MAX_BANDWIDTH_HZ / rate)
    resonant &= (hz > EDGE_HZ) & (hz < rate / 2 - EDGE_HZ)
    return np.sort(np.where(resonant, hz, np.nan))[:, :3]


def weighted_lp(segments: Floats, order: int, periods: Floats) -> Floats:
    """Return A(z), shape (frames, order + 1), by the iteratively reweighted covariance method.

    `periods` are the frames' pitch periods in samples.
    """
    length = segments.shape[1] - order
    segments = segments.astype(np.float32)
    delayed = sliding_window_view(segments, length, axis=1)[:, ::-1].copy()  # (frames, lags, n)
    window = np.hanning(length + 2)[1:-1].astype(np.float32)
    window /= window.sum()
    first = np.maximum(np.arange(length) - LOOK_BACK, 0)
    last = np.arange(length) + np.ceil(LOOK_AHEAD * periods[:, None] - 0.5).astype(int)
    last = np.minimum(last, length - 1)
    widths = (last - first).astype(np.float32)
    last += length * np.arange(len(segments))[:, None]  # as indices of the flat array

    def fit(weights: Floats) -> Floats:
        covariance = (delayed * weights[:, None]) @ delayed.mT
        covariance += np.eye(order + 1, dtype=np.float32) * (RIDGE * covariance[:, :1, :1] + TINY)
        predictors = np.linalg.solve(covariance[:, 1:, 1:], covariance[:, 1:, :1])[..., 0]
        return np.hstack([np.ones_like(predictors[:, :1]), -predictors])

    polynomials = fit(window[None])
    for _ in range(REWEIGHTINGS):
        running = np.cumsum((polynomials[:, None] @ delayed)[:, 0] ** 2, axis=1)
        variance = (running.take(last) - running[:, first]) / widths
        relative = variance / (variance @ window + TINY)[:, None]
        polynomials = fit(window / (relative + VARIANCE_FLOOR) ** 2)
    return polynomials


def _resampled(samples: Floats, rate: float) -> tuple[Floats, float]:
    """Resample by FFT, and give the exact rate. A filter's roll-off would take up a pole pair."""
    from scipy.fft import irfft, next_fast_len, rfft

    block = 160  # so that the new rate is a multiple of 100 Hz, and both lengths are quick ones
    blocks = next_fast_len(len(samples) // block + 2, real=True)
    size = blocks * round(block * rate / RATE)
    return irfft(rfft(samples, blocks * block)[: size // 2 + 1], size), RATE * size / blocks / block
