import numpy as np
import pytest

import stentor
from stentor.effort.estimate import fit_detector
from support import RATE, faster, samples


def detected(signal):
    (result,) = stentor.detect((signal, RATE))
    return result


def test_the_level_ignores_gain_and_rises_with_pitch_and_brightness():
    speech = samples("john", "smoke")
    assert detected(speech * 1e-3).level == pytest.approx(detected(speech).level, abs=0.01)
    assert detected(np.diff(faster(speech, 1.4))).level > detected(speech).level + 0.5


def test_whispers_and_screams_are_noted():
    speech = samples("ljspeech", "smoke")
    from scipy.signal import istft, stft

    spectrum = stft(speech, nperseg=64)[2]  # too coarse for harmonics
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(spectrum.shape))
    assert "whisper" in detected(istft(np.abs(spectrum) * phases, nperseg=64)[1]).notes
    assert "scream" in detected(faster(samples("cori", "smoke"), 3.2)).notes
    assert detected(speech).notes == ()


def test_the_discriminant_puts_the_classes_at_zero_and_one():
    random = np.random.default_rng(0)
    normal, shouted = random.normal(size=(500, 3)), random.normal([2, 1, 0], size=(500, 3))
    detector = fit_detector(normal, shouted)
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
