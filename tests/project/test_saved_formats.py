"""Stores and models that earlier versions wrote. See tools/write_fixtures.py."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import save_file

import stentor
from stentor.base import modelfile
from stentor.store import schema
from support import ROOT, clip, readings

FOLDERS = sorted((ROOT / "tests" / "data").glob("format-*"))


def test_the_current_formats_have_fixtures():
    assert FOLDERS[-1].name == f"format-{max(schema.VERSION, modelfile.FORMAT_VERSION)}"


@pytest.mark.parametrize("folder", FOLDERS[:1], ids=lambda folder: folder.name)
def test_saved_models_give_what_they_gave(folder):
    expected = json.loads((folder / "readings.json").read_text())
    assert readings(folder) == {
        k: pytest.approx(v, abs=0.02, rel=0.02) for k, v in expected.items()
    }


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_saved_store_opens_whole(folder, tmp_path):
    store = shutil.copy(folder / "voices.db", tmp_path)
    found = [(s.speaker, s.recordings, s.efforts) for s in stentor.list_speakers(store=store)]
    assert found == [("john", 2, ("normal", "shouted")), ("Zoë", 1, ("normal",))]
    for model in (None, FOLDERS[0] / "gmm-ubm.safetensors"):
        if model:
            assert stentor.migrate(model, store=store).recordings == 3 + 6
        results = stentor.identify([clip("john", "smoke"), clip("ljspeech", "smoke")], store=store)
        assert [result.candidates[0].speaker for result in results] == ["john", "Zoë"]
        assert results[0].calibration == "site"


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({"format": 99, "kind": "gmm-ubm"}, "newer"),
        ({"format": 1, "kind": "classifier"}, "of kind classifier"),
        ({"format": 1, "kind": "gmm-ubm", "settings": {"engine": {}}}, "damaged"),
        ([], "damaged"),
    ],
)
def test_a_newer_or_foreign_model_is_refused(tmp_path, header, cause):
    save_file({"x": np.zeros(2)}, tmp_path / "model", {"stentor": json.dumps(header)})
    with pytest.raises(stentor.StentorError, match=cause):
        stentor.load_model(tmp_path / "model")
