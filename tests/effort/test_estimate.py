import numpy as np
import pytest
from scipy import ndimage, signal

import stentor
from stentor.effort.estimate import fit_discriminant
from support import RATE, faster, samples


def detected(sound):
    (result,) = stentor.detect((sound, RATE))
    return result


def test_the_level_ignores_gain_and_rises_with_pitch_and_brightness():
    speech = samples("john", "smoke")
    assert detected(speech * 1e-3).level == pytest.approx(detected(speech).level, abs=0.01)
    assert detected(np.diff(faster(speech, 1.4))).level > detected(speech).level + 0.5


def respoken(speech, source):
    """The broad spectrum of each 4 ms of speech, which holds no harmonics, on another source."""
    envelope = np.abs(signal.stft(speech, nperseg=64)[2])
    envelope = ndimage.gaussian_filter(envelope, (0.7, 3))
    return signal.istft(envelope * signal.stft(source, nperseg=64)[2], nperseg=64)[1]


def gliding(hz, size):
    return 2 * np.pi * np.cumsum(hz(np.arange(size) / RATE)) / RATE


def overdriven(speech):
    band = signal.butter(4, (400, 2_600), "band", fs=RATE, output="sos")
    narrow = signal.sosfilt(band, speech)
    return signal.sosfilt(band, np.tanh(6 * narrow / narrow.std()))


def under_a_siren(speech):
    phase = gliding(lambda time: 950 + 350 * np.sin(3 * time), len(speech))
    return speech + speech.std() * (np.sin(phase) + 0.4 * np.sin(2 * phase))


def in_hiss(speech):
    return speech + 0.6 * speech.std() * np.random.default_rng(0).normal(size=len(speech))


def in_a_hall(speech):
    tail = np.random.default_rng(0).normal(size=RATE) * np.exp(-7 * np.arange(RATE) / RATE)
    return signal.fftconvolve(speech, tail)


@pytest.mark.parametrize("voice", ["john", "ljspeech"])
@pytest.mark.parametrize("channel", [overdriven, under_a_siren, in_hiss, in_a_hall])
def test_a_bad_channel_makes_neither_a_shout_nor_a_whisper(voice, channel):
    speech = samples(voice, "smoke")
    found = detected(channel(speech))
    assert found.level == pytest.approx(detected(speech).level, abs=0.35)
    assert not {"whisper", "scream"} & set(found.notes)


@pytest.mark.parametrize("channel", [np.asarray, in_hiss])
def test_a_whisper_is_noted(channel):
    speech = samples("ljspeech", "smoke")
    whisper = respoken(speech, np.random.default_rng(0).normal(size=len(speech)))
    assert "whisper" in detected(channel(whisper)).notes


def test_a_scream_is_noted():
    speech = samples("cori", "smoke")
    phase = gliding(lambda time: 720 + 60 * np.sin(9 * time) + 30 * np.sin(23 * time), len(speech))
    assert (
        "scream" in detected(respoken(speech, sum(np.cos(k * phase) for k in range(1, 10)))).notes
    )
    assert detected(speech).notes == ()


def test_the_discriminant_puts_the_classes_at_zero_and_one():
    random = np.random.default_rng(0)
    normal, shouted = random.normal(size=(500, 3)), random.normal([2, 1, 0], size=(500, 3))
    detector = fit_discriminant(normal, shouted)
    assert [detector.level(c.mean(axis=0)) for c in (normal, shouted)] == pytest.approx([0, 1])
    assert detector.weights == pytest.approx([0.4, 0.2, 0], abs=0.05)


def levels(folder, copies=None):
    recordings = stentor.read_corpus(folder)
    heard = {path.stem: path for path in (folder / copies).iterdir()} if copies else {}
    found = stentor.detect([heard.get(r.path.stem, r.path) for r in recordings])
    values, efforts = np.array([r.level for r in found]), np.array([r.effort for r in recordings])
    return {effort: values[efforts == effort] for effort in set(efforts)}


@pytest.mark.parametrize(("copies", "least"), [(None, 0.93), ("phone", 0.85), ("noise", 0.85)])
def test_shouts_are_told_on_a_corpus_that_it_never_saw(shared, copies, least):
    found = levels(shared / "speech" / "ravdess", copies)
    assert (np.mean(found["normal"] < 0.5) + np.mean(found["shouted"] >= 0.5)) / 2 >= least


def test_the_level_rises_with_true_effort(shared):
    found = levels(shared / "speech" / "avid")
    means = [found[effort].mean() for effort in ("soft", "normal", "raised", "shouted")]
    assert means == sorted(means)
    assert means[0] < 0
