"""The 8-bit graph: how exact it is, and when it is chosen."""

import shutil
from unittest import mock

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stentor
from stentor.audio.augmentation import in_noise, through_telephone
from stentor.audio.speech import load_speech
from stentor.encoders.campplus import installation, quantised
from stentor.encoders.campplus.checkpoint import state_dict
from stentor.encoders.campplus.quantised import rounded, weight_steps
from support import KNOWN, clip


@pytest.fixture(scope="module")
def weights(shared):
    return state_dict((shared / "encoder" / "campplus_cn_en_common.pt").read_bytes())


@pytest.fixture(scope="module")
def graph(weights, exact_campplus):
    """Built even where it is no faster."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(installation, "MIN_INT8_SPEED", 0)
        return installation._int8_graph(weights, exact_campplus.encoder.session.graph)


@pytest.fixture
def folder(installed, graph, home):
    folder = shutil.copytree(installed / "models", home / "models") / "campplus"
    (folder / installation.int8_name()).write_bytes(graph)
    return folder


def test_scores_move_by_a_hundredth_at_most(shared, graph, exact_campplus):
    exact = exact_campplus.encoder
    speech = list(map(load_speech, stentor.read_corpus(shared / "speech" / "emodb")[::14]))
    heard = [*speech, *map(through_telephone, speech), *map(in_noise, speech)]
    features = list(map(exact.features, heard))
    ours, theirs = (each.embed(features) for each in (installation._encoder(graph), exact))
    moved = (ours @ ours.T - theirs @ theirs.T)[np.triu_indices(len(heard), 1)]
    assert 0 < np.sqrt(np.mean(moved**2)) <= 0.01


def test_no_product_saturates(graph):
    """Unsigned weights take kernels that cannot saturate, on any processor."""
    model = onnx.load_from_string(graph)
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.INT8:
            shifted = (onnx.numpy_helper.to_array(tensor).astype(int) + 128).astype(np.uint8)
            tensor.CopyFrom(onnx.numpy_helper.from_array(np.asarray(shifted), tensor.name))
    loud = np.random.default_rng(0).normal(0, 6, (150, 80))
    signed, unsigned = (
        installation._encoder(each).embed([loud]) for each in (graph, model.SerializeToString())
    )
    np.testing.assert_allclose(signed, unsigned, atol=1e-5)


@mock.patch("stentor.encoders.campplus.quantised.saturates", lambda: True)
@given(st.integers(0, 1000))
def test_rounding_keeps_pairs_in_range_and_beats_plain_rounding(seed):
    random = np.random.default_rng(seed)
    kernel = random.normal(1, 1, (8, 32, 1, 1))
    inputs = random.normal(size=(400, 3)) @ random.normal(size=(3, 32))
    exact = kernel / weight_steps(kernel)[:, None, None, None]
    whole = rounded(exact, inputs, 0.5)
    assert np.abs(whole[:, ::2] + whole[:, 1::2]).max() * 255 < 2**15
    ours, plain = (np.std(inputs @ (w - exact)[:, :, 0, 0].T) for w in (whole, exact.round()))
    assert ours < 0.7 * plain


def test_a_graph_that_is_inexact_or_no_faster_is_not_kept(
    weights, graph, exact_campplus, monkeypatch
):
    exact = exact_campplus.encoder.session.graph
    monkeypatch.setattr("stentor.encoders.campplus.ranges.find_ranges", lambda *_: {})
    monkeypatch.setattr(quantised, "quantised_graph", lambda *_: graph)
    for limits in ({"MIN_INT8_SPEED": 100}, {"MIN_INT8_SPEED": 0, "MIN_INT8_COSINE": 0.9999}):
        for name, limit in limits.items():
            monkeypatch.setattr(installation, name, limit)
        assert installation._int8_graph(weights, exact) == b""


def test_a_home_from_another_machine_gets_the_float_graph(folder, monkeypatch, caplog):
    assert stentor.load_model("campplus").encoder.reduced
    monkeypatch.setattr("platform.machine", lambda: "another")
    assert not stentor.load_model("campplus").encoder.reduced
    assert "models install campplus" in caplog.text


def test_one_store_serves_both_graphs(folder, cli):
    cli("enroll", "--from", KNOWN)
    quick, exact = (
        cli("identify", clip("john", "smoke"), "--format", "jsonl", *words).lines[0]
        for words in ([], ["--precision", "float"])
    )
    assert quick["speaker"] == exact["speaker"] == "john"
    assert 0 < abs(quick["candidates"][0]["score"] - exact["candidates"][0]["score"]) < 0.02


def test_compare_takes_the_float_graph_whatever_it_is_given(folder):
    sides = clip("john", "bees"), clip("john", "smoke")
    models = (stentor.load_model("campplus", precision=each) for each in ("auto", "float"))
    quick, exact = (stentor.compare(*sides, model=model).findings[0] for model in models)
    assert quick.score == exact.score
