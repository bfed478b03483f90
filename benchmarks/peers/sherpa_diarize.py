"""The peer in diarization: sherpa-onnx, on the same two models, with one thread."""

import sherpa_onnx


def diarizer(segmentation, campplus, threshold):
    """Return a function from samples to turns. All but the threshold is at its default."""
    network = sherpa_onnx.OfflineSpeakerSegmentationPyannoteModelConfig(str(segmentation))
    config = sherpa_onnx.OfflineSpeakerDiarizationConfig(
        sherpa_onnx.OfflineSpeakerSegmentationModelConfig(network),
        sherpa_onnx.SpeakerEmbeddingExtractorConfig(str(campplus)),
        sherpa_onnx.FastClusteringConfig(threshold=threshold),
    )
    pipeline = sherpa_onnx.OfflineSpeakerDiarization(config)

    def diarize(samples):
        found = pipeline.process(samples).sort_by_start_time()
        return [(turn.start, turn.end, str(turn.speaker)) for turn in found]

    return diarize
