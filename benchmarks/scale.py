"""Long recordings, many speakers, many files and many trials. Each function yields table rows."""

import itertools
import subprocess
import sys
import time
from dataclasses import replace

import av
import numpy as np
import psutil

import stentor
from neural import write_list
from stentor.audio.decode import decode
from stentor.audio.stream import as_frame
from stentor.backend.voiceprint import Known
from stentor.base.arrays import unit
from stentor.recognition.binding import bind
from stentor.recognition.extraction import Extractor
from stentor.store.store import Entry, open_store


def command(*words):
    """Run `stentor`. Returns its seconds and its peak memory in MB."""
    line, start, peak = [sys.executable, "-m", "stentor", *map(str, words)], time.perf_counter(), 0
    with psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as running:
        while running.poll() is None:
            try:
                peak = max(peak, running.memory_info().rss)
                running.wait(0.02)
            except psutil.TimeoutExpired, psutil.NoSuchProcess:
                pass
    if running.returncode not in (0, 1):
        raise RuntimeError(f"{' '.join(line)} failed")
    return time.perf_counter() - start, peak / 1e6


def seconds_of(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def ten_speakers(recordings, store, model):
    names = list(dict.fromkeys(r.speaker for r in recordings))[:10]
    known = [r for name in names for r in [k for k in recordings if k.speaker == name][:3]]
    stentor.enroll_corpus(known, store=store, model=model)


def scan(speech, folder, hours):
    recordings = stentor.read_corpus(speech / "background")[::4]
    store, path = folder / "scan.db", folder / "long.flac"
    ten_speakers(recordings, store, "campplus")
    parts, written = [decode(r).samples for r in recordings], 0
    with av.open(str(path), "w") as output:
        stream = output.add_stream("flac", rate=16_000, layout="mono", format="s16")
        for part in itertools.cycle(parts):
            output.mux(stream.encode(as_frame(part[:, None], 16_000)))
            if (written := written + len(part)) >= hours * 3600 * 16_000:
                break
        output.mux(stream.encode(None))
    seconds, peak = command("scan", path, "--store", store, "--format", "jsonl")
    yield f"`scan`, {hours} h", f"{hours * 3600 / seconds:.0f}× real time, {peak:.0f} MB"


def many_speakers(speech, folder, count=100_000):
    """The speakers are random voiceprints, which cost what real ones would."""
    recordings = stentor.read_corpus(speech / "ravdess")[:30]
    model, random = stentor.load_model("campplus"), np.random.default_rng(0)
    real = Extractor(model).voiceprint(recordings[0])
    timings = {}
    for size in (10, count):
        store = folder / f"{size}.db"
        with open_store(store, "create") as opened:
            bind(opened, model)
            for number, vector in enumerate(unit(random.normal(size=(size, model.encoder.size)))):
                known = Known(
                    replace(real, embeddings=dict.fromkeys(real.embeddings, vector)), f"s{number}"
                )
                opened.refresh(opened.add(Entry(known, "", number.to_bytes(4), None)))
        whole = min(command("identify", recordings[0].path, "--store", store)[0] for _ in range(3))
        recognizer = stentor.Recognizer(store, model=model)
        each = [seconds_of(lambda r=r, z=recognizer: list(z.identify(r))) for r in recordings]
        enrol = seconds_of(
            lambda s=store: stentor.enroll("new", recordings[1], store=s, model=model)
        )
        timings[size] = np.array([whole, np.median(each), enrol])
    (whole, query, enrol), (more_whole, more_query, more_enrol) = (
        timings[10],
        timings[count] - timings[10],
    )
    yield f"Opening {count:,} speakers", f"{more_whole:.1f} s more than the {whole:.1f} s for ten"
    yield (
        "A query among them",
        f"{1000 * (query + more_query):.0f} ms in all; among ten, {1000 * query:.0f} ms",
    )
    yield (
        "Enrolling one more",
        f"{1000 * (enrol + more_enrol):.0f} ms; beside ten, {1000 * enrol:.0f} ms",
    )


def builtin(speech, folder):
    for name in ("ravdess", "nemo", "background"):
        recordings, store = stentor.read_corpus(speech / name), folder / f"{name}.db"
        ten_speakers(recordings, store, "builtin")
        audio = sum(decode(r).seconds for r in recordings)
        paths, listed = [r.path for r in recordings], write_list(folder / "list.csv", recordings)
        whole = min(command("identify", "--from", listed, "--store", store)[0] for _ in range(2))
        called = seconds_of(lambda p=paths, s=store: stentor.identify(p, store=s))
        yield (
            f"`builtin` `identify`, {name}",
            f"{audio / whole:.0f}× real time; from Python, {audio / called:.0f}×",
        )


def many_files(speech, folder):
    recordings, store = stentor.read_corpus(speech / "background"), folder / "files.db"
    ten_speakers(recordings, store, "campplus")
    for count in (1_000, 10_000):
        chosen = np.random.default_rng(0).choice(recordings, count)
        words = ("--from", write_list(folder / "list.csv", chosen), "--format", "jsonl")
        seconds, peak = command("identify", *words, "--store", store)
        yield f"`identify`, {count:,} files of 1 to 17 s", f"{seconds:.0f} s, {peak:.0f} MB"


def many_trials(speech, folder):
    recordings = stentor.read_corpus(speech / "nemo") + stentor.read_corpus(speech / "ravdess")
    recordings = (recordings + stentor.read_corpus(speech / "emodb"))[:1_000]
    trials, scores = folder / "trials.csv", folder / "scores.csv"
    with trials.open("w", encoding="utf-8") as file:
        file.write("known,questioned,known_speaker,questioned_speaker\n")
        for a, b in itertools.product(recordings, repeat=2):
            file.write(f"{a.path},{b.path},{a.speaker},{b.speaker}\n")
    listed = write_list(folder / "list.csv", recordings)
    extraction = command("embed", "--from", listed, "--output", folder / "all.npz")[0]
    scoring = command("score", trials, "--output", scores)[0] - extraction
    evaluation = command("evaluate", scores)[0]
    yield (
        "A million trials",
        f"`score` {scoring:.1f} s beyond extraction, `evaluate` {evaluation:.1f} s",
    )
