from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.signal import lfilter, welch

from stentor import Recording, Samples, StentorError, read_corpus
from stentor.audio.decode import decode
from stentor.audio.speech import load_speech
from stentor.audio.stream import resample
from stentor.features.filterbank import mel_matrix
from stentor.features.linear_prediction import all_pole_power
from stentor.papers.shout2017.mapping import psm
from stentor.papers.shout2017.mapping.alignment import align, match
from stentor.papers.shout2017.mapping.conversion import convert_samples, convert_speech, map_samples
from stentor.papers.shout2017.mapping.distances import distance_db, frame_distance_db
from stentor.papers.shout2017.mapping.frames import analyse, warped_spectra
from stentor.papers.shout2017.mapping.model import load_mapping
from stentor.papers.shout2017.mapping.pairs import find_pairs
from stentor.papers.shout2017.mapping.synthesis import apply_filters
from stentor.papers.shout2017.mapping.training import train_mapping
from stentor.papers.shout2017.mapping.warping import WARPS, warped_filter
from support import RATE, clip, samples

POLES = np.array([0.7 * np.exp(0.9j), 0.6 * np.exp(2j)])
PLANTED = np.r_[np.poly(np.r_[POLES, POLES.conj()]), np.zeros(8)][None]
SPEECH = samples("john", "ferry")


def voiced_spectra():
    return warped_spectra(SPEECH, RATE, np.flatnonzero(analyse(SPEECH, RATE).voiced))


def test_nnls_recovers_a_planted_elementary_spectrum_over_many_decades():
    spectra, planted = voiced_spectra()[::10], np.geomspace(0.01, 100, psm.BANDS)
    wanted = psm.band_energies(spectra * (planted @ psm.triangles(257)))
    assert np.abs(np.log(psm.elementary_spectra(spectra, wanted) / planted)).max() < 0.05


def test_psm_recovers_a_planted_filter_from_spectra():
    spectra, response = voiced_spectra(), all_pole_power(PLANTED, 257)
    found = psm.matching_filters(spectra, psm.band_energies(spectra * response))
    assert distance_db(np.log(all_pole_power(found, 257)), np.log(response)).max() < 0.4
    assert np.median(found, axis=0) == pytest.approx(PLANTED[0], abs=0.02)


@pytest.mark.parametrize("rate", WARPS)
def test_psm_recovers_a_planted_filter_from_audio(rate):
    source = resample(SPEECH, RATE, rate)
    target = warped_filter(PLANTED, source[None], WARPS[rate])[0]
    matched = match(source, np.r_[np.zeros(rate // 1000 * 90), target], rate)
    assert np.median(matched.filters, axis=0) == pytest.approx(PLANTED[0], abs=0.05)
    oracle = apply_filters(source, rate, matched.frames, matched.filters)
    before, after = (frame_distance_db(analyse(x, rate), matched).mean() for x in (source, oracle))
    assert after < before / 4


def test_dtw_follows_a_planted_change_of_tempo_under_a_tilt():
    source = analyse(SPEECH, RATE)
    taken = (np.linspace(0, 1, 500) ** 1.5 * (len(source.voiced) - 1)).round().astype(int)
    tilted = source.energies[taken] * np.geomspace(0.3, 10, psm.BANDS)
    partners = align(source, replace(source, energies=tilted, voiced=source.voiced[taken]))
    assert np.mean(np.abs(taken[partners] - np.arange(len(partners)))[source.voiced] <= 1) > 0.95


@given(arrays(float, (4, psm.BANDS), elements=st.floats(-40, 20)), st.sampled_from(list(WARPS)))
def test_every_predicted_filter_is_stable(inputs, rate):
    for polynomial in load_mapping().choose(rate).filters(inputs):
        assert np.abs(np.roots(polynomial)).max() < 0.99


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
    converted = convert_speech(speech, load_mapping().choose(rate))
    assert converted.samples.shape == speech.samples.shape
    assert converted.power[speech.loud].sum() == pytest.approx(
        speech.power[speech.loud].sum(), 1e-3
    )
    assert converted.power[:, :10].sum() < 0.7 * speech.power[:, :10].sum()


def test_a_damaged_mapping_file_is_refused(tmp_path):
    file = load_mapping().to_file()
    damaged = [replace(file, arrays={**file.arrays, n: a[:-1]}) for n, a in file.arrays.items()]
    damaged += [
        replace(file, arrays={**file.arrays, n: a * np.nan}) for n, a in file.arrays.items()
    ]
    for junk in ([], [["a", []]], [["a", [44_100]]], 3, None):
        damaged.append(replace(file, settings={**file.settings, "groups": junk}))
    for each in damaged:
        each.save(tmp_path / "m.safetensors")
        with pytest.raises(StentorError, match="damaged"):
            load_mapping(tmp_path / "m.safetensors")


def test_the_mapping_learns_a_planted_tilt():
    texts, tilt = ("ferry", "valves", "bees"), ([1, -0.8], 1)
    corpus = [
        Recording(Samples(x, RATE), speaker="john", text=text, effort=effort)
        for text in texts
        for effort, x in (
            ("a", samples("john", text)),
            ("b", lfilter(*tilt, samples("john", text))),
        )
    ]
    mapping = train_mapping(corpus, source="a", target="b", rates=[RATE], components=2).mapping
    unheard = samples("john", "smoke")
    matched = match(unheard, lfilter(*tilt, unheard), RATE)
    converted = convert_samples((unheard, RATE), mapping).samples
    before, after = (frame_distance_db(analyse(x, RATE), matched) for x in (unheard, converted))
    assert after.mean() < before.mean() / 3


@pytest.mark.parametrize("rate", WARPS)
def test_on_held_out_pairs_the_oracle_halves_the_distance_and_training_cuts_it(shared, rate):
    corpus, unheard = read_corpus(shared / "speech" / "emodb"), ("emodb03", "emodb08", "emodb15")
    mapping = train_mapping([r for r in corpus if r.speaker not in unheard], rates=[rate]).mapping
    distances = []
    for pair in find_pairs([r for r in corpus if r.speaker in unheard], "normal", "shouted"):
        normal, shout = (decode(recording, rate=rate).samples for recording in pair)
        matched = match(normal, shout, rate)
        oracle = apply_filters(normal, rate, matched.frames, matched.filters)
        versions = normal, oracle, map_samples(normal, mapping.choose(rate))
        distances.append([frame_distance_db(analyse(x, rate), matched).mean() for x in versions])
    plain, oracle, trained = np.mean(distances, axis=0)
    assert oracle < plain / 2 and trained < 0.85 * plain


def test_the_shipped_mapping_brings_ravdess_a_quarter_closer_to_its_shouts(shared):
    def spectrum(signals):
        powers = [welch(signal, nperseg=512)[1] for signal in signals]
        return np.log(np.mean([p / p.sum() for p in powers], axis=0) @ mel_matrix(20))

    corpus, distances = read_corpus(shared / "speech" / "ravdess"), []
    for speaker in sorted({r.speaker for r in corpus}):
        normal, shouted = (
            [decode(r).samples for r in corpus if (r.speaker, r.effort) == (speaker, effort)]
            for effort in ("normal", "shouted")
        )
        converted = [convert_samples((signal, RATE)).samples for signal in normal]
        distances.append([distance_db(spectrum(x), spectrum(shouted)) for x in (normal, converted)])
    before, after = np.mean(distances, axis=0)
    assert after < 0.75 * before


def test_the_documented_command_rebuilds_the_shipped_mapping(shared):
    rebuilt = train_mapping(shared / "speech" / "emodb", seed=0).mapping
    for rate in WARPS:
        bands = analyse(resample(SPEECH, RATE, rate), rate)
        ours, shipped = (
            np.log(all_pole_power(m.choose(rate).filters(bands.logarithms[bands.voiced]), 65))
            for m in (rebuilt, load_mapping())
        )
        assert distance_db(ours, shipped).mean() < 0.5
