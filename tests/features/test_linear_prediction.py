import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dct
from scipy.linalg import solve_toeplitz
from scipy.signal import freqz, lfilter

from stentor.features.filterbank import mel_matrix
from stentor.features.linear_prediction import all_pole_power, levinson_durbin, lp_envelope
from stentor.features.lp_mfcc import lp_mfcc
from stentor.papers.shout2017.mapping.line_spectra import MAX_RADIUS, from_lsf, stabilise, to_lsf
from stentor.papers.shout2017.mapping.warping import (
    WARPS,
    warp_frequencies,
    warp_spectra,
    warped_filter,
)
from support import RATE, samples

reflections = st.lists(st.floats(-0.9, 0.9), min_size=12, max_size=12)


def stable_polynomial(coefficients):
    polynomial = np.ones(1)
    for k in coefficients:
        polynomial = np.r_[polynomial, 0] + k * np.r_[0, polynomial[::-1]]
    return polynomial


def test_levinson_durbin_solves_the_normal_equations():
    noise = np.random.default_rng(0).normal(size=(3, 400))
    lags = np.array([np.correlate(x, x, "full")[399:412] for x in lfilter([1], [1, -0.8], noise)])
    for r, polynomial, error in zip(lags, *levinson_durbin(lags), strict=True):
        assert polynomial[1:] == pytest.approx(-solve_toeplitz(r[:-1], r[1:]), abs=1e-5)
        assert error == pytest.approx(r @ polynomial, rel=1e-5)


def test_an_all_pole_spectrum_is_its_own_envelope():
    power = 3 * np.abs(freqz(1, [1, -1.2, 0.7], 257, include_nyquist=True)[1]) ** 2
    assert lp_envelope(power[None], 12)[0] == pytest.approx(power, rel=1e-3)


def test_lp_mfccs_equal_a_plain_computation():
    speech = samples("john", "ferry")[:RATE].astype(float)
    found = lp_mfcc(speech, RATE, lp_order=12, mel_bands=27)
    assert found.shape == (65, 60)
    frame = lfilter([1, -0.97], 1, speech)[30 * 240 :][:480] * np.hamming(480)
    r = np.correlate(frame, frame, "full")[479:492]
    polynomial = np.r_[1, -solve_toeplitz(r[:-1], r[1:])]
    envelope = (r @ polynomial) / np.abs(np.fft.rfft(polynomial, 512)) ** 2
    expected = dct(np.log(envelope @ mel_matrix(27)), norm="ortho")[1:20]
    assert found[30, :19] == pytest.approx(expected, abs=0.01)
    assert found[30, 19] == pytest.approx(np.log(256 * r[0]), abs=0.01)


@pytest.mark.parametrize("length", [0, 10, 4000])
def test_silence_has_finite_mfccs(length):
    found = lp_mfcc(np.zeros(length), 8000, lp_order=12, mel_bands=27)
    assert len(found) and np.isfinite(found).all()


@given(reflections)
def test_lsfs_round_trip(coefficients):
    polynomial = stable_polynomial(coefficients)[None]
    lsf = to_lsf(polynomial)
    assert (np.diff(lsf, prepend=0, append=np.pi) > 0).all()
    assert from_lsf(lsf) == pytest.approx(polynomial, abs=1e-6)


def test_lsfs_are_the_zeros_of_the_sum_and_the_difference():
    padded = np.r_[stable_polynomial(np.linspace(-0.7, 0.6, 12)), 0]
    angles = np.angle(np.r_[np.roots(padded + padded[::-1]), np.roots(padded - padded[::-1])])
    inside = np.sort(angles[(angles > 1e-6) & (angles < np.pi - 1e-6)])
    assert to_lsf(padded[None, :-1])[0] == pytest.approx(inside)


@given(st.lists(st.floats(-1, 4), min_size=12, max_size=12))
def test_any_lsfs_give_a_stable_filter(lsf):
    polynomial = stabilise(from_lsf(np.array([lsf])))[0]
    # Coinciding poles defeat root finding, so the impulse response is the judge.
    for warp in (0.0, *WARPS.values()):
        response = np.abs(warped_filter(polynomial[None], np.eye(1, 10_000), warp)[0])
        assert response[-100:].max() < 1e-6 * response.max()


def test_reflection_keeps_the_shape_of_the_response_and_spares_stable_filters():
    poles = np.array([1.5 * np.exp(1j), 0.6 * np.exp(2j)])
    both = np.array([np.poly(np.r_[p, p.conj()]) for p in (poles, poles / 2)])
    mended = stabilise(both)
    assert np.abs(np.roots(mended[0])).max() == pytest.approx(1 / 1.5)
    assert np.ptp(np.log(all_pole_power(mended, 65) / all_pole_power(both, 65))[0]) < 1e-9
    assert (mended[1] == both[1]).all()
    assert np.abs(np.roots(stabilise(np.array([[1.0, 0, 1]]))[0])) == pytest.approx(MAX_RADIUS)


def naive_warped_filter(polynomial, signal, warp):
    """A chain of all-pass sections, with the delay-free loop solved at every sample."""
    states, output = np.zeros(len(polynomial)), []

    def taps(y):
        values = [y]
        for k in range(1, len(states)):
            values.append(states[k - 1] + warp * (states[k] - values[-1]))
        return np.array(values)

    for x in signal:
        from_the_past = polynomial @ taps(0.0)
        output.append((x - from_the_past) / (polynomial @ taps(1.0) - from_the_past))
        states = taps(output[-1])
    return np.array(output)


@given(reflections, st.sampled_from([0.0, *WARPS.values()]))
def test_the_fast_warped_filter_equals_a_naive_one(coefficients, warp):
    polynomial = stabilise(stable_polynomial(coefficients)[None])
    signal = np.random.default_rng(0).normal(size=150)
    expected = naive_warped_filter(polynomial[0], signal, warp)
    found = warped_filter(polynomial, signal[None], warp)[0]
    assert found == pytest.approx(expected, abs=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize(("rate", "warp"), WARPS.items())
def test_warping_follows_the_all_pass_and_comes_near_the_mel_scale(rate, warp):
    radians, response = freqz([-warp, 1], [1, -warp], 256)
    warped = warp_frequencies(radians, warp)
    assert warped == pytest.approx(-np.angle(response))
    mel = np.log1p(radians / np.pi * rate / 2000) / np.log1p(rate / 2000)
    assert warped / np.pi == pytest.approx(mel, abs=0.04)
    ramp = warp_frequencies(np.linspace(0, np.pi, 257), warp)
    assert warp_spectra(ramp[None], warp)[0] == pytest.approx(np.linspace(0, np.pi, 257), abs=1e-3)
