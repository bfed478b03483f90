"""The neural peer: speaker identification with sherpa-onnx, as a process of its own.

    python -m peers.sherpa_identify GRAPH SPEAKERS.npz PATHS.txt THREADS WORKERS

speed.py runs it, in benchmarks/. As sherpa-onnx documents it, THREADS is 2 and WORKERS is 1. Pooled
by hand, THREADS is 1 and there is a worker to each core. Files are decoded by PyAV, as Stentor's
are, but with no checks.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import sherpa_onnx

from harness.audio import RATE, decode
from harness.options import parser_for


def open_extractor(graph, threads=1):
    config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=str(graph), num_threads=threads)
    return sherpa_onnx.SpeakerEmbeddingExtractor(config)


def embed(extractor, path):
    stream = extractor.create_stream()
    stream.accept_waveform(RATE, decode(path))
    stream.input_finished()
    return extractor.compute(stream)


def main(graph, speakers, listing, threads, workers):
    extractor = open_extractor(graph, threads)
    manager = sherpa_onnx.SpeakerEmbeddingManager(extractor.dim)
    for name, voiceprint in np.load(speakers).items():
        manager.add(name, voiceprint)

    def identify(path):
        return {"file": path, "speaker": manager.search(embed(extractor, path), threshold=0.6)}

    with ThreadPoolExecutor(workers) as pool:
        for result in pool.map(identify, listing.read_text("utf-8").splitlines()):
            print(json.dumps(result))


if __name__ == "__main__":
    parser = parser_for(__doc__, data=False)
    for name in ("graph", "speakers", "listing"):
        parser.add_argument(name, type=Path)
    for name in ("threads", "workers"):
        parser.add_argument(name, type=int)
    main(**vars(parser.parse_args()))
