"""The project's own synthetic clips, for tests that need speech."""

import subprocess
import sys
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from unittest import mock

import av
import numpy as np
from scipy.signal import butter, sosfilt

import stentor
from stentor import Recording, Samples
from stentor.audio.decode import decode
from stentor.audio.stream import as_frame, resample
from stentor.audio.vad import Activity

ROOT = Path(__file__).parent.parent
KNOWN = ROOT / "examples" / "known"
QUESTIONED = ROOT / "examples" / "questioned"
SEXES = {"john": "m", "ljspeech": "f", "cori": "f"}
TEXTS = ("ferry", "valves", "bees", "smoke", "bridge")
RATE = 16_000


def clip(voice, text):
    """The path of one voice saying one of the five sentences."""
    if text in ("smoke", "bridge"):
        return QUESTIONED / f"{voice}-{text}.opus"
    return (ROOT / "tests" / "data" if voice == "cori" else KNOWN) / voice / f"{text}.opus"


@cache
def samples(voice, text):
    """The same clip at 16 kHz, read-only."""
    decoded = decode(Recording(clip(voice, text))).samples
    decoded.flags.writeable = False
    return decoded


def save(path, signal, *, rate=RATE, codec=None, container=None, **options):
    """Write samples of shape (frames,) or (frames, channels), at 16 kHz, in any format."""
    columns = np.asarray(signal, np.float32).reshape(len(signal), -1)
    frame = as_frame(columns, RATE)
    with av.open(str(path), "w", format=container) as output:
        stream = output.add_stream(
            codec or output.default_audio_codec, rate=rate, layout=frame.layout.name, **options
        )
        output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return path


def spoken(voice, text, effort="normal", change=lambda x: x, *, speaker=None, **extra):
    """A labelled recording in memory, with `change` applied to its samples."""
    source = Samples(change(samples(voice, text)), RATE, f"{voice}-{text}-{effort}")
    return Recording(source, speaker or voice, SEXES[voice], effort, text, extra=extra)


def joined(*turns, pause=0.3):
    """One recording of several (voice, text) turns, and each turn's start and end."""
    gap = np.zeros(round(pause * RATE), np.float32)
    parts = [np.append(samples(*turn), gap) for turn in turns]
    ends = np.cumsum([len(part) for part in parts]) / RATE
    return np.concatenate(parts), list(zip([0, *ends[:-1]], ends, strict=True))


def faster(signal, factor):
    """Played faster, which makes another voice of it."""
    return resample(signal, round(RATE * factor), RATE)


def radio(played):
    band = butter(4, (350, 2_900), "band", fs=RATE, output="sos")
    narrow = sosfilt(band, played / np.abs(played).max())
    hiss = np.random.default_rng(0).normal(0, 0.01, len(played))
    return np.float32(sosfilt(band, np.tanh(6 * narrow) + hiss) / 2)


def over_radio(voice, text="smoke"):
    return Samples(radio(samples(voice, text)), RATE, voice)


def coarse(signal):
    """Two seconds at 12 bits, which keeps a store small."""
    return np.round(signal[:32_000] * 2048) / 2048


def coarse_radio(played):
    return np.round(radio(played) * 128) / 128


def small_lists():
    """The enrolments and the site's list of the stores in ``tests/data``."""
    enrolled = [
        spoken("john", "bees", None, coarse),
        spoken("john", "ferry", "shouted", coarse),
        spoken("ljspeech", "bees", "normal", coarse, speaker="Zoë"),
    ]
    site = [
        replace(spoken(voice, text, None, lambda x: coarse(faster(x, 1.2))), session=text)
        for voice in SEXES
        for text in TEXTS[:2]
    ]
    return enrolled, site


def small_store(path):
    enrolled, site = small_lists()
    stentor.enroll_corpus(enrolled, store=path, model="builtin")
    stentor.calibrate(site, store=path)
    return path


def crowd(folder, factors=(0.82, 1.2), texts=TEXTS[:4]):
    """Write a corpus of six made-up people, who are the three voices slowed and sped up."""
    rows = ["path,speaker,sex,text"]
    for voice, factor, text in product(SEXES, factors, texts):
        name = f"{voice}{round(100 * factor)}"
        save(folder / f"{name}-{text}.wav", faster(samples(voice, text), factor))
        rows.append(f"{name}-{text}.wav,{name},{SEXES[voice]},{text}")
    (folder / "corpus.csv").write_text("\n".join(rows))
    return folder


def process(*words, before="", **options):
    """Start `stentor` as a process of its own, after running the Python in `before`."""
    program = f"{before}\nfrom stentor.__main__ import main\nmain()"
    line = [sys.executable, "-c", program, *map(str, words)]
    pipe = subprocess.PIPE
    return subprocess.Popen(line, stdout=pipe, stderr=pipe, encoding="utf-8", **options)


def finished(*words, **options):
    """As `process`, but wait. Returns the status, the output and the errors."""
    with process(*words, **options) as running:
        out, err = running.communicate(timeout=600)
    return running.returncode, out, err


def all_speech(power, range_db=None):
    """Stands in for the voice activity detector: it keeps every frame."""
    total, every = power.sum(axis=1), np.ones(len(power), bool)
    loud = total >= np.median(total)
    return Activity(every, every, loud, float(10 * np.log10(total[loud].mean())), 60.0)


@mock.patch("stentor.audio.speech.detect_speech", all_speech)
def readings(folder):
    """What the models saved in `folder` make of the example clips, with every frame kept."""
    clips = [clip("john", "smoke"), clip("cori", "smoke")]
    found = {}
    for kind in ("gmm-ubm", "ivector"):
        prints = stentor.embed(clips, model=folder / f"{kind}.safetensors").embeddings
        found[kind] = prints[:, :6].ravel().tolist()
    labels = stentor.classify(clips, folder / "classifier.safetensors")
    found["classifier"] = [score for result in labels for score in result.scores.values()]
    converted = stentor.convert_samples(clips[0], folder / "mapping.safetensors").samples
    spectrum = np.abs(np.fft.rfft(converted)) ** 2
    found["mapping"] = [
        np.log10(band.sum() / spectrum.sum()) for band in np.array_split(spectrum, 4)
    ]
    return {kind: [round(float(value), 4) for value in values] for kind, values in found.items()}


# Counts the statements that change the store, and signals its own process at one of them. The
# tiny cache makes SQLite write into the file itself before the commit.
SABOTAGE = """
import atexit, os, sqlite3
count = 0
class Watched(sqlite3.Connection):
    def execute(self, statement, *values):
        global count
        if statement.startswith("BEGIN"):
            super().execute("PRAGMA cache_size = 1")
            super().execute("PRAGMA cache_spill = 1")
        if statement.startswith(("INSERT", "UPDATE", "DELETE", "REPLACE", "ALTER")) or (
            statement == "COMMIT" and self.total_changes
        ):
            count += 1
            if count == {at}:
                os.kill(os.getpid(), {signal})
        return super().execute(statement, *values)
connect = sqlite3.connect
sqlite3.connect = lambda *a, **k: connect(*a, **k, factory=Watched)
atexit.register(lambda: print("statements", count))
"""


def embedding(encoder, speech):
    return encoder.embed([encoder.features(speech)])[0]
