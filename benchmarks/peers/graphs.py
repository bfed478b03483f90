"""The installed models, in the form that sherpa-onnx reads."""

from pathlib import Path

import onnx

from stentor.encoders.campplus.checkpoint import state_dict
from stentor.encoders.campplus.plain import plain_graph
from stentor.encoders.registry import NAMED

# What sherpa-onnx's own export of the segmentation model says of it.
METADATA = {
    "model_type": "pyannote-segmentation-3.0",
    "sample_rate": "16000",
    "window_size": "160000",
    "receptive_field_size": "991",
    "receptive_field_shift": "270",
    "num_speakers": "3",
    "powerset_max_classes": "2",
    "num_classes": "7",
}


def write_campplus(folder: Path) -> Path:
    """The plain graph of the same weights, which is what sherpa-onnx's users have."""
    path = folder / "campplus.onnx"
    path.write_bytes(plain_graph(state_dict(NAMED["campplus"].path.read_bytes())))
    return path


def write_segmentation(folder: Path) -> Path:
    path, model = folder / "segmentation.onnx", onnx.load(NAMED["segmentation"].path)
    onnx.helper.set_model_props(model, METADATA)
    onnx.save(model, path)
    return path
