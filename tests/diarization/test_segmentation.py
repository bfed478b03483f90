import numpy as np
import pytest

import stentor
from stentor.diarization.pieces import floor_spans
from stentor.diarization.segmentation import POWERSET, SILENT, hold_floor, stitch


@pytest.mark.parametrize("seed", range(5))
def test_stitching_undoes_each_chunks_own_order_of_speakers(seed):
    random = np.random.default_rng(seed)
    truth = POWERSET[np.tile([1, 4, 2, 0, 3, 5], 8).repeat(50)]
    starts = np.arange(0, 1401, 350)
    shuffled = (truth[start : start + 1000, random.permutation(3)] for start in starts)
    chunks = [(chunk[:, None] == POWERSET).all(axis=2).astype(float) for chunk in shuffled]
    activity, at_least = stitch(chunks, starts)
    found = sorted(track.tolist() for track in (activity > 0.5).T if track.any())
    assert found == sorted((truth > 0).T.tolist())
    assert at_least.sum(axis=1) == pytest.approx(truth.sum(axis=1), abs=1e-3)


def test_whoever_talked_first_holds_the_floor():
    tracks = np.array([[0, SILENT], [1, 0], [0, 1], [1, 0], [1, SILENT]])
    assert hold_floor(tracks)[:, 0].tolist() == [0, 0, 0, 0, 1]


def test_a_stretch_is_parted_at_a_silence_and_a_bark_is_left_out():
    floor = np.repeat([0, SILENT, 1], [300, 100, 100])
    spoken = np.repeat([True, False, True, False, True, False], [80, 20, 50, 50, 100, 200])
    assert list(floor_spans(floor, spoken)) == [(0, 175, 0, 0), (175, 300, 0, 50)]


def test_the_model_installs_by_its_hash_and_is_no_encoder(cli, segmentation_file, tmp_path):
    (cut := tmp_path / "model.onnx").write_bytes(segmentation_file.read_bytes()[:-1])
    assert "SHA-256 differs" in cli("models", "install", "segmentation", "--from", cut).err
    assert cli("models", "install", "segmentation", "--from", segmentation_file).status == 0
    listed = {model.name: (model.installed, model.default) for model in stentor.list_models()}
    assert (listed["segmentation"], listed["builtin"]) == ((True, False), (True, True))
    with pytest.raises(stentor.StentorError, match="makes no voiceprints"):
        stentor.load_model("segmentation")
