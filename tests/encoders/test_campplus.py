import io
import os
import pickle
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import kaldi_native_fbank as knf
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from stentor import Recording, StentorError
from stentor.audio.decode import decode
from stentor.audio.spectrum import power_spectra
from stentor.audio.speech import load_speech
from stentor.base.arrays import unit
from stentor.base.errors import RecordingError
from stentor.encoders import neural
from stentor.encoders.campplus.checkpoint import state_dict
from stentor.encoders.campplus.plain import plain_graph
from stentor.encoders.registry import NAMED
from stentor.encoders.session import Session
from stentor.features.filterbank import log_mel, mel_matrix
from support import RATE, TEXTS, clip, samples

CHECKPOINT_NAME = NAMED["campplus"].download.file


def embedding(encoder, features):
    return encoder.embed([features])[0]


@pytest.fixture(scope="module")
def encoder(exact_campplus):
    return exact_campplus.encoder


@pytest.fixture(scope="module")
def plain(shared):
    weights = state_dict((shared / "encoder" / CHECKPOINT_NAME).read_bytes())
    return neural.NeuralEncoder(Session(plain_graph(weights), "plain"), neural.Recipe(), 192)


def filterbank(audio):
    return log_mel(power_spectra(audio), mel_matrix(80))


def talk(frames):
    spoken = np.concatenate([samples("john", text) for text in TEXTS])
    return np.resize(filterbank(spoken), (frames, 80))


def in_new_process(folder, code):
    environment = {**os.environ, "STENTOR_HOME": str(folder)}
    line = [sys.executable, "-c", f"from stentor import load_model\n{code}"]
    return subprocess.run(line, env=environment, capture_output=True, text=True, check=True).stdout


def test_the_filterbank_is_kaldis():
    options = knf.FbankOptions()
    options.frame_opts.dither = 0
    options.mel_opts.num_bins = 80
    kaldi = knf.OnlineFbank(options)
    kaldi.accept_waveform(RATE, samples("john", "bees").tolist())
    expected = [kaldi.get_frame(index) for index in range(kaldi.num_frames_ready)]
    np.testing.assert_allclose(filterbank(samples("john", "bees")), expected, atol=5e-3)


@pytest.mark.parametrize("corpus", ["ravdess", "nemo", "emodb"])
def test_whole_files_match_the_peer(shared, encoder, corpus):
    peer = np.load(shared / "speech" / corpus / "peer.npz")
    for path, expected in zip(peer["paths"][::40], peer["embeddings"][::40], strict=True):
        audio = decode(Recording(shared / "speech" / corpus / path))
        assert embedding(encoder, filterbank(audio.samples)) @ unit(np.float64(expected)) > 0.9999


@settings(max_examples=6)
@given(st.integers(neural.MIN_FRAMES, 700))
@example(199)
@example(200)  # the last length of one stretch
@example(201)
@example(403)
def test_the_fast_graph_equals_the_plain_one_at_any_length(encoder, plain, frames):
    features = talk(frames)
    np.testing.assert_allclose(embedding(encoder, features), embedding(plain, features), atol=2e-5)


def test_voiceprints_tell_voices_apart(encoder):
    john, again, other = (
        embedding(encoder, encoder.features(load_speech(Recording(clip(*key)))))
        for key in [("john", "bees"), ("john", "ferry"), ("ljspeech", "bees")]
    )
    assert (john.shape, john.dtype) == ((encoder.size,), np.float32)
    assert john @ john == pytest.approx(1, abs=1e-5)
    assert john @ again > john @ other + 0.3


def test_results_depend_on_neither_threads_nor_order(encoder):
    batch = [talk(frames) for frames in (60, 333, 128, 90, 251, 77)]
    alone = [embedding(encoder, features) for features in batch]
    np.testing.assert_array_equal(encoder.embed(batch), alone)
    fresh = pickle.loads(pickle.dumps(encoder))  # and the `home` fixture holds no model
    with ThreadPoolExecutor(4) as pool:
        assert len({id(opened) for opened in pool.map(Session.open, [fresh.session] * 4)}) == 1
        np.testing.assert_array_equal(
            list(pool.map(partial(embedding, fresh), batch[::-1])), alone[::-1]
        )


def test_long_speech_is_the_mean_of_equal_pieces(encoder, monkeypatch):
    features = talk(450)
    expected = unit(encoder.embed(np.split(features, 3)).sum(axis=0))
    monkeypatch.setattr(neural, "CHUNK_FRAMES", 200)
    np.testing.assert_allclose(embedding(encoder, features), expected, atol=1e-6)


def test_memory_is_flat_over_lengths_and_bounded_for_long_speech(installed):
    printed = in_new_process(
        installed,
        """
import numpy as np, psutil
encoder, rng = load_model("campplus").encoder, np.random.default_rng(0)
for lengths in [range(100, 10, -9), range(11, 100), [9_000]]:
    for frames in lengths:
        encoder.embed([rng.normal(size=(frames, 80))])
    print(psutil.Process().memory_info().rss / 1e6)
""",
    )
    warm, varied, long = map(float, printed.split())
    assert varied - warm < 10
    assert long - warm < 130


def test_loading_needs_no_builder_and_turns_telemetry_off(installed, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    code = """
import os, sys
load_model("campplus").encoder.session.open()
print({"onnx", "pooch"} & set(sys.modules), os.environ["ORT_DISABLE_TELEMETRY"])
"""
    assert in_new_process(installed, code) == "set() 1\n"


@pytest.mark.parametrize(
    ("features", "cause"), [(np.ones((4, 80)), "too short"), (np.full((50, 80), np.nan), "usable")]
)
def test_unusable_features_are_refused(encoder, features, cause):
    with pytest.raises(RecordingError, match=cause):
        embedding(encoder, features)


def test_a_checkpoint_cannot_run_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps({"weight": MakesFolder()}))
    with pytest.raises(StentorError, match="not a tensor"):
        state_dict(content.getvalue())
    assert not (tmp_path / "made").exists()
