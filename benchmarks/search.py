"""How well `search` ranks and foretells its false hits, and how fast a new query is answered.

    python benchmarks/search.py DATA accuracy|speed

campplus and segmentation must be installed.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import stentor
from harness import channels
from harness.conversations import talk
from harness.options import parser_for
from harness.timing import command
from stentor.audio.encode import pack_losslessly
from stentor.audio.spectrum import RATE
from stentor.base.arrays import unit
from stentor.corpus.reader import gather
from stentor.diarization.archive import COPIES, open_archive, packed
from stentor.diarization.diarizer import Diarizer, Turn
from stentor.diarization.pieces import Piece
from stentor.diarization.segmentation import Segmenter
from stentor.recognition.extraction import Extractor

CALLS, CALL_TURNS = 30, 6
RATIOS = (3, 10, 100)
CALL_SECONDS, TURN_SECONDS = 360, 3  # of the made-up archive


def write_calls(folder, recordings, random):
    """Calls of two or three people over GSM. Returns each file's turns."""
    pools = {}
    for recording in recordings:
        pools.setdefault(recording.speaker, []).append(recording)
    truth, waiting = {}, []
    for number in range(CALLS):
        waiting += random.permutation(list(pools)).tolist() if len(waiting) < 3 else []
        people = [waiting.pop(0) for _ in range(2 + number % 2)]
        names = (people * CALL_TURNS)[:CALL_TURNS]
        clips = [talk(pools[name], random.uniform(2, 7), random)[0] for name in names]
        clips = channels.FIXED["gsm"](clips)
        ends = np.cumsum([len(clip) for clip in clips]) / RATE
        path = folder / f"call{number}.flac"
        path.write_bytes(pack_losslessly(np.concatenate(clips), RATE))
        truth[str(path)] = ends, names
    return truth


def accuracy(data, folder):
    """The query is clean, and from another chapter than the calls."""
    recordings = stentor.read_corpus(data / "speech" / "chapters")
    (calls := folder / "calls").mkdir()
    later = [r for r in recordings if r.text == "b"]
    truth = write_calls(calls, later, np.random.default_rng(0))
    model, rows = stentor.load_model("campplus"), []
    people = sorted({r.speaker for r in recordings})
    for name in people:
        query = [r for r in recordings if r.speaker == name and r.text == "a"][:1]
        found = stentor.search(query, calls, top=0, model=model, resume=folder / "turns.db")
        right = []
        for hit in found.hits:
            ends, names = truth[hit.file]
            right.append(names[np.searchsorted(ends, (hit.start + hit.end) / 2)] == name)
        rows.append((np.array(right), found.hits))
    precision = [(right.cumsum() / np.arange(1, len(right) + 1))[right].mean() for right, _ in rows]
    print(f"{len(people)} queries in {found.turns} turns: mean average precision", end=" ")
    print(f"{np.mean(precision):.2f}, first hit right in {sum(right[0] for right, _ in rows)}")
    for ratio in RATIOS:
        true = false = foretold = 0
        for right, hits in rows:
            above = np.array([hit.log10_lr >= np.log10(ratio) for hit in hits])
            true, false = true + np.sum(right & above), false + np.sum(~right & above)
            foretold += hits[above.sum() - 1].expected_false_hits if above.any() else 0
        share = true / sum(right.sum() for right, _ in rows)
        print(f"at {ratio} to 1: {share:.0%} found; {false} false, {foretold:.1f} foretold")
    scans = list(stentor.scan_many(calls, anonymous=True, model=model))
    heard = {}
    for segment in (segment for scan in scans for segment in scan.segments):
        ends, names = truth[segment.file]
        pair = names[np.searchsorted(ends, (segment.start + segment.end) / 2)], segment.voice
        heard[pair] = heard.get(pair, 0) + segment.end - segment.start
    for side, words in enumerate(["a person's main label", "a label's main person"]):
        main = {pair[side]: heard[pair] for pair in sorted(heard, key=heard.get)}
        print(f"scan: {sum(main.values()) / sum(heard.values()):.0%} of the time is {words}")


def speed(data, folder, hours):
    """The files are empty, and their voiceprints random, which cost what real ones would."""
    query = stentor.read_corpus(data / "speech" / "chapters")[0]
    model, random = stentor.load_model("campplus"), np.random.default_rng(0)
    extractor = Extractor(model, COPIES)
    real = extractor.voiceprint(query)
    (calls := folder / "calls").mkdir()
    for number in range(hours * 3600 // CALL_SECONDS):
        (calls / f"call{number}.wav").touch()
    recordings, diarizer = gather(calls), Diarizer(extractor, Segmenter.installed())
    with open_archive(folder / "turns.db", recordings, diarizer) as archive:
        for place in range(len(recordings)):
            if place % 10 == 0:
                turns = []
                for start in range(0, CALL_SECONDS, TURN_SECONDS):
                    vectors = unit(random.normal(size=(len(real.embeddings), model.encoder.size)))
                    made = replace(
                        real, embeddings=dict(zip(real.embeddings, vectors, strict=True))
                    )
                    turns.append(Turn([Piece(start, start + TURN_SECONDS, voiceprint=made)], 0))
                rows = packed(turns)
            archive.save(place, CALL_SECONDS, *rows)
    archived = ("--in", calls, "--resume", folder / "turns.db")
    words = ("search", query.path, *archived, "--format", "jsonl")
    print(f"{hours} hours, {len(recordings) * len(turns):,} turns,", end=" ")
    print(f"{(folder / 'turns.db').stat().st_size / 1e6:.0f} MB")
    for each in (words, ("embed", query.path, "-o", folder / "query.npz")):
        runs = [command(*each) for _ in range(3)]
        best, cpu = min(runs, key=lambda run: run.seconds), min(run.cpu_seconds for run in runs)
        print(f"{each[0]}: {best.seconds:.2f} s, {cpu:.2f} s of CPU, {best.peak_mb:.0f} MB")


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("what", choices=["accuracy", "speed"])
    parser.add_argument("--hours", type=int, default=1_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.what == "accuracy":
            accuracy(given.data, Path(scratch))
        else:
            speed(given.data, Path(scratch), given.hours)
