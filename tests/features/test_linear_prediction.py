import numpy as np
import pytest
from scipy.fft import dct
from scipy.linalg import solve_toeplitz
from scipy.signal import freqz, lfilter

from stentor.features.filterbank import mel_matrix
from stentor.features.linear_prediction import levinson_durbin, lp_envelope
from stentor.features.lp_mfcc import lp_mfcc
from support import RATE, samples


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
