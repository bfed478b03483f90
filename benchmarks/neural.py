"""`stentor identify` with CAM++ beside sherpa-onnx, as whole processes on the same files.

sherpa-onnx gets the plain graph of the same weights, which is what its users have.
"""

import csv
import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from stentor.audio.decode import decode
from stentor.audio.speech import load_speech
from stentor.base.batch import CORES
from stentor.corpus.reader import read_corpus
from stentor.encoders.campplus.checkpoint import state_dict
from stentor.encoders.campplus.plain import plain_graph
from stentor.encoders.onnx_file import load_onnx
from stentor.encoders.registry import NAMED

STENTOR = ("-m", "stentor")
PEER = Path(__file__).with_name("sherpa_identify.py")
SPEAKERS = 24  # enrolled from one recording each


@dataclass(frozen=True)
class Timing:
    wall_seconds: float
    cpu_seconds: float


@dataclass(frozen=True)
class Comparison:
    """Timings by name. The first is Stentor's, and the rest are what it is held against."""

    title: str
    audio_seconds: float
    timings: dict[str, Timing]

    def ratio(self, name):
        """The wall time of `name` over Stentor's."""
        return self.timings[name].wall_seconds / self.timings["stentor"].wall_seconds

    def __str__(self):
        lines = [
            f"  {name:<14}{timing.wall_seconds:7.2f} s{timing.cpu_seconds:7.2f} s of CPU"
            f"{self.audio_seconds / timing.wall_seconds:6.0f}× real time"
            f"{self.ratio(name):6.2f}× Stentor's time"
            for name, timing in self.timings.items()
        ]
        return "\n".join([f"{self.title}, {self.audio_seconds:.0f} s of audio", *lines])


def batch(corpus, checkpoint, *, over=None, options=(), max_files=600, repeats=1):
    """Time ``stentor``, and sherpa-onnx as ``documented`` and ``pooled``, over a corpus.

    A corpus of more than `max_files` is sampled evenly. `over` is a channel of the field protocol,
    against a store that has a sound check of its radio. With that or `options`, only the pooled
    peer is timed.
    """
    recordings = read_corpus(corpus, needs=["speaker"])
    recordings = recordings[:: math.ceil(len(recordings) / max_files)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        known = enroll(folder, checkpoint, recordings)
        if over:
            recordings = _in_the_field(Path(corpus).parents[1], folder, recordings, over)
        listed = write_list(folder / "questioned.csv", recordings)
        graph, speakers, paths = (folder / name for name in ("plain.onnx", "known.npz", "paths"))
        graph.write_bytes(
            plain_graph(state_dict(NAMED["campplus"].download.read(Path(checkpoint))))
        )
        encoder = load_onnx(graph)[0]
        np.savez(speakers, *encoder.embed([encoder.features(load_speech(r)) for r in known]))
        paths.write_text("\n".join(str(r.path.resolve()) for r in recordings), "utf-8")
        commands = {
            "stentor": (*STENTOR, "identify", "--from", listed, "--format", "jsonl", *options),
            "documented": (PEER, graph, speakers, paths, 2, 1),
            "pooled": (PEER, graph, speakers, paths, 1, CORES),
        }
        if over or options:
            del commands["documented"]
        timings = _fastest(folder, commands, len(recordings), repeats)
        seconds = sum(decode(recording).seconds for recording in recordings)
    return Comparison(f"{Path(corpus).name}: {len(recordings)} files", seconds, timings)


def _in_the_field(data, folder, recordings, channel):
    """Give the store a sound check of the radio, and return the recordings over `channel`."""
    sys.path.append(str(data))
    import channels
    import fieldtest

    fieldtest.play_soundcheck(channels.CHANNELS["radio"], next(folder.glob("*.db")))
    heard = channels.CHANNELS[channel]([channels.read(r.path) for r in recordings])
    return [
        replace(recording, source=fieldtest.save(folder / f"{i}.wav", samples))
        for i, (recording, samples) in enumerate(zip(recordings, heard, strict=True))
    ]


def cold_start(corpus, checkpoint, *, repeats=5):
    """Time ``stentor`` on one file of about 3 s, and the ``imports`` that it cannot avoid."""
    recordings = read_corpus(corpus, needs=["speaker"])
    chosen = min(recordings[:50], key=lambda recording: abs(decode(recording).seconds - 3))
    commands = {
        "stentor": (*STENTOR, "identify", chosen.path, "--format", "jsonl"),
        "imports": ("-c", "import numpy, av, onnxruntime; print()"),
    }
    with tempfile.TemporaryDirectory() as scratch:
        enroll(Path(scratch), checkpoint, recordings)
        timings = _fastest(Path(scratch), commands, 1, repeats)
    return Comparison("One file in a new process", decode(chosen).seconds, timings)


def enroll(folder, checkpoint, recordings):
    """Make `folder` a STENTOR_HOME with campplus and a store. Returns what was enrolled."""
    known = list({r.speaker: r for r in reversed(recordings)}.values())[:SPEAKERS]
    listed = write_list(folder / "known.csv", known)
    run_python(folder, *STENTOR, "models", "install", "campplus", "--from", checkpoint)
    run_python(folder, *STENTOR, "enroll", "--from", listed, "--model", "campplus")
    return known


def write_list(path, recordings, columns=("speaker",)):
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = ([r.path.resolve(), *map(r.label, columns)] for r in recordings)
        csv.writer(file).writerows([("path", *columns), *rows])
    return path


def _fastest(folder, commands, files, repeats):
    """Run the commands in turn, `repeats` times over, and keep each one's fastest run."""
    runs = {name: [] for name in commands}
    for _ in range(repeats):
        for name, words in commands.items():
            start = time.perf_counter(), _children_cpu()
            printed = run_python(folder, *words)
            runs[name].append(Timing(time.perf_counter() - start[0], _children_cpu() - start[1]))
            if len(printed.splitlines()) != files:
                raise RuntimeError(f"{name} did not print a line for each of {files} files")
    return {name: min(each, key=lambda run: run.wall_seconds) for name, each in runs.items()}


def _children_cpu():
    times = os.times()
    return times.children_user + times.children_system


def run_python(folder, *words):
    environment = {**os.environ, "STENTOR_HOME": str(folder), "ORT_DISABLE_TELEMETRY": "1"}
    line = [sys.executable, *map(str, words)]
    done = subprocess.run(line, env=environment, capture_output=True, encoding="utf-8")
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:  # 1: a file was refused
        raise RuntimeError(f"{' '.join(line)} failed:\n{done.stderr}")
    return done.stdout
