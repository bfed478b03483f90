from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.signal import lfilter, welch

from stentor import Recording, Samples, StentorError, read_corpus
from stentor.audio.decode import decode
from stentor.audio.stream import resample
from stentor.features.filterbank import mel_matrix
from stentor.features.linear_prediction import all_pole_power
from stentor.papers.shout2017 import psm
from stentor.papers.shout2017.conversion import apply_filters, convert_samples, map_samples
from stentor.papers.shout2017.dtw import match
from stentor.papers.shout2017.experiment import distance_db, frame_distance_db
from stentor.papers.shout2017.mapping import load_mapping
from stentor.papers.shout2017.psm import analyse
from stentor.papers.shout2017.training import find_pairs, train_mapping
from stentor.papers.shout2017.warping import WARPS
from support import RATE, samples

SPEECH = samples("john", "ferry")


@given(arrays(float, (4, psm.BANDS), elements=st.floats(-40, 20)), st.sampled_from(list(WARPS)))
def test_every_predicted_filter_is_stable(inputs, rate):
    for polynomial in load_mapping().choose(rate).filters(inputs):
        assert np.abs(np.roots(polynomial)).max() < 0.99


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
