import pickle
from contextlib import suppress
from functools import cache

import kaldi_native_fbank as knf
import numpy as np
import onnx
import pytest
import sherpa_onnx
from hypothesis import given
from hypothesis import strategies as st
from onnx import helper

from planted import MATRIX, SHERPA
from planted import small_onnx_encoder as encoder
from stentor import Recording, StentorError
from stentor.audio.speech import load_speech
from stentor.base.arrays import unit
from stentor.encoders.campplus.checkpoint import state_dict
from stentor.encoders.campplus.plain import plain_graph
from stentor.encoders.onnx_file import load_onnx, with_stated_filterbank
from support import RATE, clip


@cache
def speech():
    return load_speech(Recording(clip("john", "bees")))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("encoders") / "encoder.onnx"

    def save(model):
        path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
        return path

    return save


def embedding(loaded):
    return loaded.embed([loaded.features(speech())])[0]


def sherpas_embedding(path):
    config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=str(path))
    extractor = sherpa_onnx.SpeakerEmbeddingExtractor(config)
    stream = extractor.create_stream()
    stream.accept_waveform(RATE, speech().samples)
    stream.input_finished()
    return unit(np.array(extractor.compute(stream)))


@pytest.mark.parametrize("framework", ["wespeaker", "3d-speaker"])
@pytest.mark.parametrize("normalize_samples", ["0", "1"])
@pytest.mark.parametrize("mean", [{}, {"feature_normalize_type": "global-mean"}])
def test_each_recipe_matches_sherpa_onnx(saved, framework, normalize_samples, mean):
    stated = {"framework": framework, "normalize_samples": normalize_samples, **mean}
    path = saved(encoder(SHERPA | stated))
    loaded = load_onnx(path)
    former = with_stated_filterbank(loaded, path)
    assert (former.recipe == loaded.recipe) == (framework == "3d-speaker")
    np.testing.assert_allclose(embedding(former), sherpas_embedding(path), atol=5e-5)


def test_a_real_network_matches_sherpa_onnx(shared, saved):
    path = saved(
        plain_graph(state_dict((shared / "encoder" / "campplus_cn_en_common.pt").read_bytes()))
    )
    assert embedding(load_onnx(path)) @ sherpas_embedding(path) > 0.99999


@pytest.mark.parametrize("metadata", [None, SHERPA])
def test_wespeakers_networks_get_its_filterbank(saved, metadata):
    options = knf.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0, "hamming"
    options.mel_opts.num_bins = 80
    kaldi = knf.OnlineFbank(options)
    kaldi.accept_waveform(RATE, (speech().samples * 32768).tolist())
    features = np.array([kaldi.get_frame(index) for index in range(kaldi.num_frames_ready)])
    expected = unit(np.maximum((features - features.mean(axis=0)) @ MATRIX, 0).mean(axis=0))
    loaded = pickle.loads(pickle.dumps(load_onnx(saved(encoder(metadata)))))
    assert loaded.size == 16
    np.testing.assert_allclose(embedding(loaded), expected, atol=5e-5)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (b"path,speaker\n", "not an ONNX file"),
        (b"", "cannot tell what filterbank"),
        (encoder(takes="x"), "cannot tell what filterbank"),
        (encoder(bands=40), r"\(batch, frames, 80\)"),
        (encoder(pooled=False), "no single vector"),
        (encoder(SHERPA | {"framework": "nemo"}), "framework 'nemo'"),
        (encoder(SHERPA | {"sample_rate": "8000"}), "sample_rate '8000'"),
        (encoder(SHERPA | {"feature_normalize_type": "per_feature"}), "'per_feature'"),
        (encoder({"framework": "wespeaker", "sample_rate": "16000"}), "normalize_samples"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused_not_guessed(saved, model, cause):
    with pytest.raises(StentorError, match=cause):
        load_onnx(saved(model))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(StentorError, match="no such model file"):
        load_onnx(tmp_path / "absent.onnx")


@pytest.mark.parametrize("in_a_node", [False, True])
def test_weights_in_other_files_are_not_read(saved, tmp_path, monkeypatch, in_a_node):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "weights.bin").write_bytes(MATRIX.tobytes())
    model = encoder()
    tensor = model.graph.initializer[0]
    onnx.external_data_helper.set_external_data(tensor, "weights.bin")
    tensor.ClearField("raw_data")
    if in_a_node:
        model.graph.node.insert(0, helper.make_node("Constant", [], ["matrix"], value=tensor))
        model.graph.ClearField("initializer")
    with pytest.raises(StentorError, match="weights in other files"):
        load_onnx(saved(model))


def test_an_operator_from_elsewhere_is_refused(saved):
    model = encoder()
    model.graph.node[1].domain, model.graph.node[1].op_type = "ai.onnx.contrib", "PyOp"
    with pytest.raises(StentorError, match="cannot run"):
        load_onnx(saved(model))


@given(st.one_of(st.integers(0, 170), st.integers(-220, -1)), st.binary(min_size=1, max_size=3))
def test_a_damaged_file_loads_or_is_refused(saved, place, damage):
    content = bytearray(encoder(SHERPA).SerializeToString())
    start = place % len(content)  # at either end, since the middle is only weights
    content[start : start + len(damage)] = damage
    with suppress(StentorError):
        assert load_onnx(saved(bytes(content))).size == 16


def test_a_missing_device_is_never_a_run_on_the_cpu(saved, monkeypatch):
    path = saved(encoder())
    load_onnx(path)
    import onnxruntime  # only now, with its telemetry off

    with pytest.raises(StentorError, match="choose cpu or cuda"):
        load_onnx(path, device="tpu")
    on_the_cpu = onnxruntime.InferenceSession(str(path), providers=["CPUExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "InferenceSession", lambda *_, **__: on_the_cpu)
    for listed in ([], ["CUDAExecutionProvider"]):  # not installed; installed but not loading
        monkeypatch.setattr(onnxruntime, "get_available_providers", listed.copy)
        with pytest.raises(StentorError, match="onnxruntime-gpu"):
            load_onnx(path, device="cuda")
