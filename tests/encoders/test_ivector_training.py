import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from stentor import Recording, Samples, StentorError
from stentor.audio.augmentation import through_telephone
from stentor.audio.speech import load_speech
from stentor.base.arrays import unit
from stentor.base.batch import local_pool
from stentor.base.modelfile import open_model_file
from stentor.encoders.ivector import KIND, PRESETS, IVector, IVectorSettings
from stentor.encoders.training import ivector
from stentor.encoders.training.ivector import fit_ivector
from support import RATE, SEXES, TEXTS, clip, embedding, samples

CORPUS = [Recording(clip(v, t), speaker=v, sex=sex) for v, sex in SEXES.items() for t in TEXTS[:3]]
SHORT = IVectorSettings(segment_seconds=1.0)


@pytest.fixture(scope="module")
def encoder():
    return fit_ivector(CORPUS, SHORT)


def voiceprints(encoder, text):
    return np.array(
        [embedding(encoder, load_speech(Recording(clip(voice, text)))) for voice in SEXES]
    )


def assert_recognises(encoder):
    profiles = unit(sum(voiceprints(encoder, text) for text in TEXTS[:3]))
    for text in TEXTS[3:]:
        assert list(encoder.similarity(voiceprints(encoder, text), profiles).argmax(1)) == [0, 1, 2]


def read(path):
    with open_model_file(path, KIND) as file:
        return IVector.from_file(file)


def test_default_sizes_suit_a_tiny_corpus(encoder):
    assert (encoder.settings.components, encoder.settings.lda_size, encoder.size) == (4, 2, 2)
    assert_recognises(encoder)


def test_the_papers_front_end_with_a_ubm_per_sex():
    paper = PRESETS["shout-2017"]
    assert (paper.components, paper.rank, paper.lda_size) == (512, 450, 200)
    small = fit_ivector(CORPUS, replace(paper, components=7, rank=6, lda_size=2, segment_seconds=1))
    assert small.ubm.means.shape == (7, 60) and small.ubm.weights[:3].sum() == pytest.approx(0.5)
    speech = load_speech(CORPUS[0])
    assert len(paper.features(speech)) == pytest.approx(speech.audio.seconds / 0.015, abs=2)
    assert_recognises(small)


def test_a_corpus_too_large_for_memory_is_sampled_and_then_read_again(monkeypatch):
    monkeypatch.setattr(ivector, "MAX_SEGMENTS", 24)
    assert_recognises(fit_ivector(CORPUS, SHORT))


def test_telephone_copies_teach_the_model_that_channel(encoder):
    taught = fit_ivector(CORPUS, replace(SHORT, telephone_copies=True))
    calls = [through_telephone(load_speech(Recording(clip(voice, "smoke")))) for voice in SEXES]

    def agreement(model):
        return np.sum(voiceprints(model, "smoke") * [embedding(model, call) for call in calls]) / 3

    assert agreement(taught) > max(agreement(encoder), 0.8)


def test_the_number_of_workers_changes_nothing(encoder):
    with local_pool(1) as pool:
        again = fit_ivector(CORPUS, SHORT, executor=pool)
    assert again.variability.matrix == pytest.approx(encoder.variability.matrix, abs=1e-3)


def test_a_voiceprint_is_of_unit_length_and_free_of_gain(encoder):
    speech = samples("cori", "smoke")
    loud, soft = (
        embedding(encoder, load_speech(Recording(Samples(speech * g, RATE)))) for g in (1, 1e-3)
    )
    assert loud.dtype == np.float32 and np.linalg.norm(loud) == pytest.approx(1)
    assert loud == pytest.approx(soft, abs=1e-3)


def test_the_engine_survives_a_file_and_a_pickle(encoder, tmp_path):
    encoder.to_file().save(tmp_path / "m")
    prints = voiceprints(encoder, "smoke")
    for copy in (read(tmp_path / "m"), pickle.loads(pickle.dumps(encoder))):
        assert copy.settings == encoder.settings
        assert voiceprints(copy, "smoke") == pytest.approx(prints, abs=1e-5)
        assert copy.similarity(prints, prints) == pytest.approx(encoder.similarity(prints, prints))


def test_a_damaged_file_is_refused(encoder, tmp_path):
    file = encoder.to_file()
    for name, array in file.arrays.items():
        replace(file, arrays={**file.arrays, name: array[:-1]}).save(tmp_path / "m")
        with pytest.raises(StentorError, match="damaged"):
            read(tmp_path / "m")


def test_the_engine_imports_no_slow_library():
    code = "import sys, stentor.encoders.ivector; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("recordings", "settings", "message"),
    [
        (CORPUS[:6], SHORT, "at least 3 speakers, and there is usable speech of 2"),
        ([*CORPUS[:6], Recording("gone.wav", speaker="x")], SHORT, "usable speech of 2"),
        ([*CORPUS, Recording("a.wav")], SHORT, "a.wav has no speaker"),
        (CORPUS, PRESETS["shout-2017"], "at least 201 speakers, and there are 3"),
        (CORPUS, IVectorSettings(rank=400), "ask for a lower rank"),
        (CORPUS[::3], IVectorSettings(segment_seconds=60), "two or more of each"),
        ([replace(r, sex="f") for r in CORPUS], IVectorSettings(per_sex=True), "has sex m"),
    ],
)
def test_what_is_missing_is_named(recordings, settings, message):
    with pytest.raises(StentorError, match=message):
        fit_ivector(recordings, settings)


@pytest.mark.parametrize("bad", [{"rank": 0}, {"rate": 44_100}, {"rank": 5, "lda_size": 6}])
def test_impossible_settings_are_refused(bad):
    with pytest.raises(StentorError):
        IVectorSettings(**bad)
