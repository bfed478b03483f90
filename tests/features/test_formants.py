import numpy as np
import parselmouth
import pytest

from stentor.features.formants import formants
from vowels import FORMANTS_HZ, RATE, SOURCES, vowel

FRAMES = np.arange(5, 23, 2)


def errors(source, pitches):
    """The mean relative error of F1 to F3: ours, and that of Praat's Burg method."""
    found = []
    for planted in FORMANTS_HZ.values():
        for hz in pitches:
            signal = vowel(planted, hz, source=source, snr_db=45)
            ours = formants(signal, FRAMES, np.full(len(FRAMES), hz))
            burg = parselmouth.Sound(signal, RATE).to_formant_burg()
            theirs = [[burg.get_value_at_time(n, t / 100) for n in (1, 2, 3)] for t in FRAMES]
            found.append(np.abs(np.median([ours, theirs], axis=1) / planted[:3] - 1))
    return np.mean(found, axis=(0, 2))


@pytest.mark.parametrize("source", SOURCES)
def test_planted_formants_are_found_as_well_as_by_praat_at_low_pitch(source):
    ours, praat = errors(source, (100, 160, 220))
    assert ours < min(praat, 0.015)


@pytest.mark.parametrize("source", SOURCES)
def test_the_error_is_under_half_of_praats_at_the_pitch_of_a_shout(source):
    ours, praat = errors(source, (290, 345, 400))
    assert ours < praat / 2


def test_gain_changes_nothing_and_silence_gives_no_formants():
    signal, hz = vowel(FORMANTS_HZ["a"], 200), np.full(len(FRAMES), 200)
    assert formants(signal / 1e4, FRAMES, hz) == pytest.approx(formants(signal, FRAMES, hz), 1e-3)
    assert np.isnan(formants(np.zeros(RATE), FRAMES, hz)).all()
    assert formants(signal, FRAMES[:0], hz[:0]).shape == (0, 3)
