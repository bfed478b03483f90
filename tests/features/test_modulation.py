import numpy as np
import pytest

from stentor.audio.augmentation import at_speed, through_telephone
from stentor.audio.spectrum import FREQUENCIES, power_spectra
from stentor.audio.speech import load_speech
from stentor.features.modulation import modulation_db
from stentor.recognition.script import speech_in
from support import samples, spoken


def test_a_planted_rise_is_measured_at_any_gain():
    power = np.ones(len(FREQUENCIES)) * 10 ** (0.02 * np.arange(40))[:, None]  # 0.2 dB a frame
    for gain in (1, 1e-6):
        assert modulation_db(gain * power) == pytest.approx((1, 1), abs=0.02)


def test_a_narrow_band_shows_through_hiss():
    speech = load_speech(spoken("john", "bees"))
    narrow = through_telephone(speech).samples
    hiss = np.random.default_rng(0).normal(0, narrow.std() / 30, len(narrow))
    assert modulation_db(speech.power)[1] > 4
    assert modulation_db(power_spectra(narrow))[1] < 1
    assert modulation_db(power_spectra(narrow + hiss))[1] < 1


def test_an_equalised_copy_keeps_the_channels_band_edge():
    speech = through_telephone(load_speech(spoken("john", "bees")))
    above = (FREQUENCIES > 3_900) & (FREQUENCIES < 4_200)
    plain, equalised = (at_speed(speech, 7 / 6, equalised=choice) for choice in (False, True))
    assert len(plain.power) == pytest.approx(len(speech.power) * 6 / 7, abs=5)
    assert equalised.power[:, above].mean() < plain.power[:, above].mean() / 5


def test_the_treble_of_clipped_speech_is_not_taken_for_voice():
    clipped = speech_in(np.clip(30 * samples("john", "bees"), -1, 1))
    assert modulation_db(clipped.power)[1] > 4
    assert modulation_db(clipped.power, clipped.quality.clipped_fraction)[1] < 1
