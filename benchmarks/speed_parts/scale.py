"""Long recordings, many speakers, many files and many trials."""

import itertools
from dataclasses import replace

import numpy as np

import stentor
from harness.audio import RATE
from harness.conversations import write_long
from harness.corpora import write_csv, write_list
from harness.timing import command, timed
from stentor.audio.decode import decode
from stentor.backend.voiceprint import Known
from stentor.base.arrays import unit
from stentor.recognition.binding import bind
from stentor.recognition.extraction import Extractor
from stentor.store.store import Entry, open_store


def ten_speakers(recordings, store, model):
    names = list(dict.fromkeys(r.speaker for r in recordings))[:10]
    known = [r for name in names for r in [k for k in recordings if k.speaker == name][:3]]
    stentor.enroll_corpus(known, store=store, model=model)


def scan(speech, folder, hours):
    recordings = stentor.read_corpus(speech / "background")[::4]
    ten_speakers(recordings, store := folder / "scan.db", "campplus")
    clips, parts, written = itertools.cycle([decode(r).samples for r in recordings]), [], 0
    while written < hours * 3600 * RATE:
        parts.append(next(clips))
        written += len(parts[-1])
    path = write_long(folder / "long.flac", parts)
    run = command("scan", path, "--store", store, "--format", "jsonl")
    yield f"`scan`, {hours} h", f"{hours * 3600 / run.seconds:.0f}× real time, {run.peak_mb:.0f} MB"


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
        whole = min(
            command("identify", recordings[0].path, "--store", store).seconds for _ in range(3)
        )
        recognizer = stentor.Recognizer(store, model=model)
        each = [timed(lambda r=r, z=recognizer: list(z.identify(r))).seconds for r in recordings]
        enrol = timed(stentor.enroll, "new", recordings[1], store=store, model=model).seconds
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
        whole = min(
            command("identify", "--from", listed, "--store", store).seconds for _ in range(2)
        )
        called = timed(stentor.identify, paths, store=store).seconds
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
        run = command("identify", *words, "--store", store)
        yield (
            f"`identify`, {count:,} files of 1 to 17 s",
            f"{run.seconds:.0f} s, {run.peak_mb:.0f} MB",
        )


def many_trials(speech, folder):
    recordings = stentor.read_corpus(speech / "nemo") + stentor.read_corpus(speech / "ravdess")
    recordings = (recordings + stentor.read_corpus(speech / "emodb"))[:1_000]
    header = ("known", "questioned", "known_speaker", "questioned_speaker")
    rows = ((a.path, b.path, a.speaker, b.speaker) for a in recordings for b in recordings)
    trials, scores = write_csv(folder / "trials.csv", header, rows), folder / "scores.csv"
    listed = write_list(folder / "list.csv", recordings)
    extraction = command("embed", "--from", listed, "--output", folder / "all.npz").seconds
    scoring = command("score", trials, "--output", scores).seconds - extraction
    evaluation = command("evaluate", scores).seconds
    yield (
        "A million trials",
        f"`score` {scoring:.1f} s beyond extraction, `evaluate` {evaluation:.1f} s",
    )
