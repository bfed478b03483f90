"""Diarization error and speed of `scan`, beside sherpa-onnx on the same two models.

    python benchmarks/diarization.py DATA meetings|built|speed|memory

The error is pyannote.metrics', with no collar and with overlap counted. Both programs have one
thread, and speed is in CPU time. campplus and segmentation must be installed.
"""

import tempfile
from pathlib import Path

import numpy as np
import psutil
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

import stentor
from harness.conversations import conversation, write_long
from harness.corpora import read_meetings
from harness.options import parser_for
from harness.timing import timed
from peers import graphs, sherpa_diarize
from stentor.audio.decode import decode
from stentor.audio.spectrum import RATE
from stentor.base.progress import tracker

PARTS = ("missed detection", "false alarm", "confusion")


def annotation(turns):
    found = Annotation()
    for number, (start, end, speaker) in enumerate(turns):
        found[Segment(start, end), number] = speaker
    return found.support()


def scanner(**options):
    model = stentor.load_model("campplus")

    def diarize(samples):
        with stentor.local_pool(1) as pool:
            audio = stentor.Samples(samples, RATE)
            found = stentor.scan(audio, anonymous=True, model=model, executor=pool, **options)
        return [(each.start, each.end, each.voice) for each in (*found.segments, *found.overlaps)]

    return diarize


def measure(name, diarize, recordings):
    """Print a row for (samples, reference) pairs. Returns the error and the CPU seconds."""
    metric, seconds, extra = DiarizationErrorRate(collar=0, skip_overlap=False), 0, 0
    for samples, reference in recordings:
        run = timed(diarize, samples)
        seconds += run.cpu_seconds
        found = annotation(run.result)
        metric(reference, found, uem=Timeline([Segment(0, len(samples) / RATE)]))
        extra += (len(found.labels()) - len(reference.labels())) / len(recordings)
    parts = ", ".join(f"{part} {metric[part] / metric['total']:.1%}" for part in PARTS)
    speed = sum(len(samples) for samples, _ in recordings) / RATE / seconds
    print(
        f"{name:18}{abs(metric):6.1%} ({parts}); {extra:+.1f} voices; {speed:.1f}× real time",
        flush=True,
    )
    return abs(metric), seconds


def compare(recordings, thresholds):
    error, seconds = measure("stentor", scanner(), recordings)
    with tempfile.TemporaryDirectory() as scratch:
        models = graphs.write_segmentation(Path(scratch)), graphs.write_campplus(Path(scratch))
        peer = [
            measure(f"sherpa-onnx {each}", sherpa_diarize.diarizer(*models, each), recordings)
            for each in thresholds
        ]
    if peer:
        errors, times = zip(*peer, strict=True)
        print(f"{error / min(errors):.2f} of its error, at {min(times) / seconds:.1f}× its speed")


def meetings(data):
    return [
        (decode(stentor.Recording(path)).samples, annotation(turns))
        for path, turns in read_meetings(data).items()
    ]


def built(data, seeds, seconds, people=None):
    pairs = (conversation(data, seed, seconds, people) for seed in seeds)
    return [(samples, annotation(turns)) for samples, turns in pairs]


def memory(data, minutes):
    """The process's memory after each ten minutes of a file, which repeats five of conversation."""
    parts = np.array_split(conversation(data, 1, 300, people=4)[0], 5)

    def watched(windows, label, total):
        for minute, window in enumerate(windows):
            if minute % 10 == 0:
                print(f"{minute} minutes: {psutil.Process().memory_info().rss / 1e6:.0f} MB")
            yield window

    with tempfile.TemporaryDirectory() as scratch, stentor.local_pool(1) as pool:
        repeated = (parts[minute % 5] for minute in range(minutes + 1))
        path = write_long(Path(scratch, "talk.flac"), repeated)
        tracker.set(watched)
        found = stentor.scan(path, anonymous=True, model="campplus", executor=pool)
    print(f"{len({segment.voice for segment in found.segments})} voices, for four people")


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("what", choices=["meetings", "built", "speed", "memory"])
    parser.add_argument("--thresholds", type=float, nargs="*", default=[0.7, 0.8, 0.9])
    parser.add_argument("--minutes", type=int, default=60, help="of conversation")
    given = parser.parse_args()
    if given.what == "meetings":
        compare(meetings(given.data), given.thresholds)
    elif given.what == "built":  # the constants were chosen on seeds from 100
        compare(built(given.data, range(given.minutes), 60), given.thresholds)
    elif given.what == "speed":
        compare(built(given.data, [0], 60 * given.minutes, people=4), given.thresholds[-1:])
    else:
        memory(given.data, given.minutes)
