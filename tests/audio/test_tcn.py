import numpy as np
import pytest
from scipy import signal

from stentor.audio.spectrum import RATE, power_spectra
from stentor.audio.tcn import BANDS, PITCHES_HZ, Tcn, features
from stentor.base.modelfile import open_model_file
from support import samples

TAPS = ((-1, 0, 1), (-8, -4, 0))


def random_network(random):
    shapes = [(5, 4), (12, 4), (12, 4), (4, 2)]
    weights = tuple(random.normal(size=shape).astype(np.float32) for shape in shapes)
    return Tcn(TAPS, weights, tuple(w[0] / 2 for w in weights))


@pytest.mark.parametrize("steps", [1, 3, 20])
def test_the_network_equals_a_convolution_step_by_step(steps):
    random = np.random.default_rng(steps)
    network, inputs = random_network(random), random.normal(size=(steps, 5)).astype(np.float32)
    first, *blocks, last = zip(network.weights, network.biases, strict=True)
    state = (inputs @ first[0] + first[1]).clip(0)
    for taps, (weights, bias) in zip(TAPS, blocks, strict=True):
        sums = np.tile(bias, (steps, 1))
        for step in range(steps):
            for tap, part in zip(taps, np.split(weights, 3), strict=True):
                if 0 <= step + tap < steps:
                    sums[step] += state[step + tap] @ part
        state = state + sums.clip(0)
    assert network.forward(inputs) == pytest.approx(state @ last[0] + last[1], abs=1e-3)


def test_a_saved_network_is_the_same_to_half_precision(tmp_path):
    network = random_network(np.random.default_rng(0))
    network.to_file("test").save(tmp_path / "network")
    with open_model_file(tmp_path / "network", "test") as file:
        read = Tcn.from_file(file)
    assert read.taps == TAPS
    for ours, theirs in zip(
        read.weights + read.biases, network.weights + network.biases, strict=True
    ):
        assert ours == pytest.approx(theirs, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("gain", [1e-6, 1e4])
def test_the_features_ignore_gain(gain):
    speech = samples("john", "smoke")
    expected = features(power_spectra(speech))
    assert np.abs(features(power_spectra(speech * gain)) - expected).max() < 0.02


@pytest.mark.parametrize("hz", [150, 260, 500])
def test_the_salience_peaks_at_a_planted_pitch(hz):
    wave = signal.sawtooth(2 * np.pi * hz * np.arange(RATE) / RATE)
    salience = features(power_spectra(wave))[:, BANDS:][:, : len(PITCHES_HZ)].mean(axis=0)
    assert PITCHES_HZ[salience.argmax()] == pytest.approx(hz, rel=0.04)
