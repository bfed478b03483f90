import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import welch

from stentor import Recording, Samples
from stentor.audio.speech import load_speech
from stentor.audio.stream import resample
from stentor.papers.shout2017.conversion import (
    apply_filters,
    convert_samples,
    map_samples,
    samples_at,
    with_samples,
)
from stentor.papers.shout2017.mapping import load_mapping
from stentor.papers.shout2017.warping import WARPS
from support import RATE, clip, samples

SPEECH = samples("john", "ferry")


POLES = np.array([0.7 * np.exp(0.9j), 0.6 * np.exp(2j)])


PLANTED = np.r_[np.poly(np.r_[POLES, POLES.conj()]), np.zeros(8)][None]


@given(st.integers(1, 2000), st.floats(-6, 1), st.sampled_from(list(WARPS)))
def test_any_length_and_level_comes_out_as_long_and_unclipped(length, decades, rate):
    noise = np.float32(np.random.default_rng(length).normal(size=length) * 10**decades)
    converted = map_samples(noise, load_mapping().choose(rate))
    assert converted.shape == noise.shape and np.abs(converted).max() < 1


def test_a_flat_filter_changes_nothing_and_unvoiced_frames_are_left_alone():
    quiet, frames = SPEECH / 4, np.arange(40, 60)
    assert apply_filters(quiet, RATE, frames, np.eye(1, 13).repeat(20, 0)) == pytest.approx(
        quiet, abs=1e-6
    )
    changed = np.flatnonzero(apply_filters(quiet, RATE, frames, PLANTED.repeat(20, 0)) != quiet)
    assert 39 * 240 <= changed[0] < 40 * 240 and 59 * 240 < changed[-1] < 60 * 240


def test_switching_filters_does_not_click():
    tone = 0.3 * np.sin(2 * np.pi * 310 * np.arange(RATE) / RATE)
    frames = np.r_[10:20, 21, 30:50]
    filters = np.where(frames[:, None] % 2, PLANTED, np.eye(1, 13) + 0.8 * np.eye(1, 13, 1))
    hz, power = welch(apply_filters(tone, RATE, frames, filters), RATE, nperseg=1024)
    assert power[hz > 1500].sum() < 1e-7 * power.sum()


def test_conversion_flattens_the_tilt_whatever_the_gain():
    loud, soft = (convert_samples((SPEECH * gain, RATE)).samples for gain in (0.1, 0.001))
    assert loud == pytest.approx(soft * 100, abs=1e-5)
    before, after = (np.diff(x).var() / x.var() for x in (SPEECH, loud))
    assert after > 1.2 * before
    assert loud.std() == pytest.approx(0.1 * SPEECH.std(), rel=0.15)


@pytest.mark.parametrize(("rate", "expected"), [(8000, 8000), (11_025, RATE), (44_100, RATE)])
def test_other_rates_are_resampled_to_the_mappings(rate, expected):
    converted = convert_samples(Samples(resample(SPEECH, RATE, rate), rate))
    assert converted.rate == expected
    assert len(converted.samples) == pytest.approx(len(SPEECH) * expected / RATE, abs=2)


@pytest.mark.parametrize("rate", WARPS)
def test_prepared_speech_keeps_its_frames_and_its_level(rate):
    speech = load_speech(Recording(clip("john", "ferry")))
    mapped = map_samples(samples_at(speech, rate), load_mapping().choose(rate))
    converted = with_samples(speech, mapped, rate)
    assert converted.samples.shape == speech.samples.shape
    assert converted.power[speech.loud].sum() == pytest.approx(
        speech.power[speech.loud].sum(), 1e-3
    )
    assert converted.power[:, :10].sum() < 0.7 * speech.power[:, :10].sum()
