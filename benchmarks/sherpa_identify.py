"""The neural peer: speaker identification with sherpa-onnx, as a process of its own.

    python sherpa_identify.py GRAPH SPEAKERS.npz PATHS.txt THREADS WORKERS

As sherpa-onnx documents it, THREADS is 2 and WORKERS is 1. Pooled by hand, THREADS is 1 and there
is a worker to each core. Files are decoded by PyAV, as Stentor's are, but with no checks.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import numpy as np
import sherpa_onnx


def open_extractor(graph, threads=1):
    config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=str(graph), num_threads=threads)
    return sherpa_onnx.SpeakerEmbeddingExtractor(config)


def embed(extractor, path):
    with av.open(str(path)) as container:
        to_mono = av.AudioResampler("flt", "mono", 16_000)
        frames = [*container.decode(audio=0), None]
        parts = [part.to_ndarray()[0] for frame in frames for part in to_mono.resample(frame)]
    stream = extractor.create_stream()
    stream.accept_waveform(16_000, np.concatenate(parts))
    stream.input_finished()
    return extractor.compute(stream)


def main(graph, speakers, listing, threads, workers):
    extractor = open_extractor(graph, int(threads))
    manager = sherpa_onnx.SpeakerEmbeddingManager(extractor.dim)
    for name, voiceprint in np.load(speakers).items():
        manager.add(name, voiceprint)

    def identify(path):
        return {"file": path, "speaker": manager.search(embed(extractor, path), threshold=0.6)}

    with ThreadPoolExecutor(int(workers)) as pool:
        for result in pool.map(identify, Path(listing).read_text("utf-8").splitlines()):
            print(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
