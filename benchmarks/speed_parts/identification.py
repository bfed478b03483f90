"""`stentor identify` with CAM++ beside sherpa-onnx, as whole processes on the same files."""

import math
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import stentor
from harness import channels
from harness.audio import read, save
from harness.corpora import write_list
from harness.stores import play_soundcheck
from harness.timing import BENCHMARKS, Timed, command, run_python
from peers.graphs import write_campplus
from speed_parts import Rows
from stentor.audio.decode import decode
from stentor.audio.speech import load_speech
from stentor.base.batch import CORES
from stentor.encoders.onnx_file import load_onnx

SPEAKERS = 24  # enrolled from one recording each
MOST_FILES = 600  # a larger corpus is sampled evenly
PEERS = {"documented": (2, 1), "pooled": (1, CORES)}  # sherpa-onnx's threads and workers
COLD_RUNS = 5


def batches(speech: Path, folder: Path) -> Rows:
    for name in ("ravdess", "background", "nemo"):
        speed, ratios = batch(speech / name, folder, PEERS)
        yield (
            f"Batch `identify`, {name}",
            f"{speed:.0f}× real time: {ratios['documented']:.2f}× sherpa-onnx as documented, "
            f"{ratios['pooled']:.2f}× pooled",
        )


def harder_batches(speech: Path, folder: Path) -> Rows:
    cases = {
        "over `radio`, with a sound check": {"over": "radio"},
        "over `room`, with that sound check": {"over": "room"},
        "with the float graph": {"options": ("--precision", "float")},
    }
    for name, case in cases.items():
        _, ratios = batch(speech / "ravdess", folder, {"pooled": PEERS["pooled"]}, **case)
        yield f"ravdess {name}", f"{ratios['pooled']:.2f}× pooled"


def start_up(speech: Path, folder: Path) -> Rows:
    """One file of about 3 s, beside the imports that Stentor cannot avoid."""
    recordings, store = stentor.read_corpus(speech / "ravdess"), folder / "voices.db"
    enrol(recordings, store)
    chosen = min(recordings[:50], key=lambda recording: abs(decode(recording).seconds - 3))
    runs = {
        "stentor": partial(command, "identify", chosen.path, "--format", "jsonl", "--store", store),
        "imports": partial(run_python, "-c", "import numpy, av, onnxruntime; print()"),
    }
    turns = [seconds_of(runs, files=1) for _ in range(COLD_RUNS)]
    ours, imports = (min(turn[name] for turn in turns) for name in runs)
    yield "One 3 s file, cold", f"{ours:.2f} s, {ours / imports:.1f}× the imports"
    yield "`stentor --help`", f"{min(command('--help').seconds for _ in range(COLD_RUNS)):.2f} s"


def batch(
    corpus: Path,
    folder: Path,
    peers: Mapping[str, tuple[int, int]],
    *,
    over: str | None = None,
    options: Sequence[str] = (),
) -> tuple[float, dict[str, float]]:
    """Return Stentor's speed in times real time, and each peer's wall time over Stentor's.

    `over` is a channel that the files come over. The store then has a sound check of ``radio``.
    """
    recordings = stentor.read_corpus(corpus, needs=["speaker"])
    recordings = recordings[:: math.ceil(len(recordings) / MOST_FILES)]
    here = Path(tempfile.mkdtemp(dir=folder))
    store, speakers, paths = (here / name for name in ("voices.db", "known.npz", "paths"))
    known = enrol(recordings, store)
    if over:
        play_soundcheck("radio", store, "campplus")
        heard = channels.named(corpus.parents[1])[over]([read(r.path) for r in recordings])
        recordings = [
            replace(recording, source=save(here / f"{i}.wav", samples))
            for i, (recording, samples) in enumerate(zip(recordings, heard, strict=True))
        ]
    listed, graph = write_list(here / "questioned.csv", recordings), write_campplus(here)
    encoder = load_onnx(graph)
    np.savez(speakers, *encoder.embed([encoder.features(load_speech(r)) for r in known]))
    paths.write_text("\n".join(str(r.path.resolve()) for r in recordings), "utf-8")
    ours = ("identify", "--from", listed, "--format", "jsonl", "--store", store, *options)
    theirs = ("-m", "peers.sherpa_identify", graph, speakers, paths)
    runs = {"stentor": partial(command, *ours)}
    runs |= {name: partial(run_python, *theirs, *peers[name], cwd=BENCHMARKS) for name in peers}
    seconds = seconds_of(runs, files=len(recordings))
    speed = sum(decode(recording).seconds for recording in recordings) / seconds["stentor"]
    return speed, {name: seconds[name] / seconds["stentor"] for name in peers}


def enrol(recordings: Sequence[stentor.Recording], store: Path) -> list[stentor.Recording]:
    """Returns what was enrolled."""
    known = list({r.speaker: r for r in reversed(recordings)}.values())[:SPEAKERS]
    unlabelled = [stentor.Recording(r.path, speaker=r.speaker) for r in known]
    stentor.enroll_corpus(unlabelled, store=store, model="campplus")
    return known


def seconds_of(runs: Mapping[str, Callable[[], Timed[str]]], *, files: int) -> dict[str, float]:
    """Run each process in turn, and check that it answered for all the `files`."""
    done = {name: run() for name, run in runs.items()}
    for name, run in done.items():
        if len(run.result.splitlines()) != files:
            raise SystemExit(f"{name} did not print a line for each of {files} files")
    return {name: run.seconds for name, run in done.items()}
