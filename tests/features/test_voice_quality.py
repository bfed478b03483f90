import numpy as np
import parselmouth
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stentor.features import voice_quality as vq
from vowels import FORMANTS_HZ, RATE, vowel

FRAMES = np.arange(10, 40)


def harmonics(hz, levels_db):
    time = np.arange(RATE // 2) / RATE
    return sum(
        10 ** (db / 20) * np.cos(2 * np.pi * n * hz * time + n) for n, db in levels_db.items()
    )


@given(st.floats(80, 600), st.floats(-15, 25))
def test_h1_h2_is_the_planted_difference(hz, difference):
    spectra = vq.narrowband_spectra(harmonics(hz, {1: 0, 2: -difference, 3: 5}), FRAMES)
    assert vq.h1_h2_db(spectra, np.full(30, hz)) == pytest.approx(difference, abs=0.3)


def test_the_alpha_ratio_sets_1_to_5_khz_against_what_lies_below():
    spectra = vq.narrowband_spectra(harmonics(400, {1: 0, 5: -12, 15: 0}), FRAMES)
    assert vq.alpha_ratio_db(spectra) == pytest.approx(-12, abs=0.05)


@pytest.mark.parametrize("hz", [97, 233, 391])
@pytest.mark.parametrize("snr_db", [8, 20, 32])
def test_hnr_is_the_planted_ratio(hz, snr_db):
    signal = vowel(FORMANTS_HZ["e"], hz, seconds=0.5, snr_db=snr_db)
    found = np.median(vq.harmonics_to_noise_db(signal, FRAMES, np.full(30, hz * 1.01)))
    assert found == pytest.approx(snr_db, abs=1.5)


@pytest.mark.parametrize("hz", [110, 350])
def test_cpp_falls_with_noise_as_praats_does(hz):
    ours, theirs = [], []
    for snr_db in (30, 20, 10):
        signal = vowel(FORMANTS_HZ["a"], hz, seconds=0.5, snr_db=snr_db)
        spectra = vq.narrowband_spectra(signal, FRAMES)
        ours.append(np.median(vq.cepstral_peak_prominence_db(spectra, np.full(30, hz))))
        call = parselmouth.praat.call
        cepstra = call(parselmouth.Sound(signal, RATE), "To PowerCepstrogram", 60, 0.01, 5000, 50)
        settings = 60, 600, 0.05, "Parabolic", 0.001, 0, "Straight", "Least squares"
        theirs.append(call(cepstra, "Get CPPS", False, 0.001, 0.00001, *settings))
    assert (np.diff(ours) < 0).all()
    assert ours == pytest.approx(theirs, abs=3)
