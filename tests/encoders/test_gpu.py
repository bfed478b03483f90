"""The GPU's path, run on PyTorch's CPU build."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import stentor
from stentor.encoders.campplus.checkpoint import state_dict
from support import KNOWN, ROOT


@pytest.fixture(scope="module")
def on_torch(torch, shared, exact_campplus):
    from stentor.encoders.campplus.gpu import TorchSession

    torch.set_num_threads(1)
    weights = state_dict((shared / "encoder" / "campplus_cn_en_common.pt").read_bytes())

    def model(half):
        encoder = replace(exact_campplus.encoder, session=TorchSession(weights, "cpu", half))
        return replace(exact_campplus, encoder=encoder)

    return model


def drifting(lengths):
    random = np.random.default_rng(0)
    return [random.normal(0, 0.3, (n, 80)).cumsum(axis=0) for n in lengths]


def test_a_masked_batch_equals_the_float_graph_piece_by_piece(on_torch, exact_campplus):
    pieces = drifting([201, 10, 199, 150, 403, 200, 13, 300])
    found = pickle.loads(pickle.dumps(on_torch(False).encoder)).embed(pieces)
    np.testing.assert_allclose(found, exact_campplus.encoder.embed(pieces), atol=5e-5)


def test_half_precision_is_far_within_the_limit_on_scores(on_torch, exact_campplus):
    pieces = drifting([41, 50])
    cosines = np.sum(on_torch(True).encoder.embed(pieces) * exact_campplus.encoder.embed(pieces), 1)
    assert cosines.min() > 0.9995


def test_many_recordings_go_to_the_device_together(on_torch, exact_campplus, monkeypatch, tmp_path):
    model, store = on_torch(False), tmp_path / "voices.db"
    stentor.enroll_corpus(KNOWN, store=store, model=exact_campplus)
    session, calls = model.encoder.session, []
    run_each = session.run_each
    monkeypatch.setattr(session, "run_each", lambda pieces: calls.append(1) or run_each(pieces))
    audio = [b"not audio", *sorted((ROOT / "examples" / "questioned").iterdir())[::2]]
    ours, theirs = (stentor.identify(audio, store=store, model=m) for m in (model, exact_campplus))
    assert (len(calls), ours[0]) == (1, theirs[0])
    for found, expected in zip(ours[1:], theirs[1:], strict=True):
        assert found.speaker == expected.speaker
        assert found.candidates[0].score == pytest.approx(expected.candidates[0].score, abs=1e-3)


def test_a_missing_gpu_is_never_a_run_on_the_cpu(torch, installed, monkeypatch):
    monkeypatch.setenv("STENTOR_HOME", str(installed))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(stentor.StentorError, match="finds no GPU"):
        stentor.load_model("campplus", device="cuda")
