"""The peer in diarization: sherpa-onnx, on the same two models, with one thread."""

import onnx
import sherpa_onnx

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


def write_graphs(folder):
    """Write the installed models into `folder`, in the form that sherpa-onnx reads."""
    segmentation = onnx.load(NAMED["segmentation"].path)
    onnx.helper.set_model_props(segmentation, METADATA)
    onnx.save(segmentation, folder / "segmentation.onnx")
    weights = state_dict(NAMED["campplus"].path.read_bytes())
    (folder / "campplus.onnx").write_bytes(plain_graph(weights))


def diarizer(folder, threshold):
    """Return a function from samples to turns. All but the threshold is at its default."""
    network = sherpa_onnx.OfflineSpeakerSegmentationPyannoteModelConfig(
        str(folder / "segmentation.onnx")
    )
    config = sherpa_onnx.OfflineSpeakerDiarizationConfig(
        sherpa_onnx.OfflineSpeakerSegmentationModelConfig(network),
        sherpa_onnx.SpeakerEmbeddingExtractorConfig(str(folder / "campplus.onnx")),
        sherpa_onnx.FastClusteringConfig(threshold=threshold),
    )
    pipeline = sherpa_onnx.OfflineSpeakerDiarization(config)

    def diarize(samples):
        found = pipeline.process(samples).sort_by_start_time()
        return [(turn.start, turn.end, str(turn.speaker)) for turn in found]

    return diarize
