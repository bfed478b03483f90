"""How often `compare` takes a repeated sentence for a copy, and how many real copies it finds.

python benchmarks/copies.py DATA
"""

import itertools

import numpy as np

import stentor
from harness import channels
from harness.options import parser_for
from stentor.audio.copies import PHASE_LOCKING, Fingerprint, phase_locking
from stentor.audio.decode import decode
from stentor.audio.spectrum import RATE
from stentor.audio.speech import load_speech

TUNED_ON = {f"actor{number:02}" for number in range(1, 9)}  # the threshold was set on these


def fingerprint(samples):
    try:
        speech = load_speech(stentor.Recording(stentor.Samples(samples, RATE)))
    except stentor.RecordingError:
        return None
    return Fingerprint.of(speech.audio.samples, speech.activity.spoken)


def report(name, pairs):
    values = np.array([phase_locking(*pair) for pair in pairs if None not in pair])
    found = f"{(values > PHASE_LOCKING).sum()} of {len(values)}"
    print(f"{name:12}{found:>12} refused; phase locking {values.min():.2f} to {values.max():.2f}")


def main(data):
    ravdess = stentor.read_corpus(data / "speech" / "ravdess")
    recordings = [r for r in ravdess if r.speaker not in TUNED_ON]
    clips = [decode(r).samples for r in recordings]
    prints = list(map(fingerprint, clips))
    takes = {}
    for recording, own in zip(recordings, prints, strict=True):
        takes.setdefault((recording.speaker, recording.effort, recording.text), []).append(own)
    report("said again", (p for own in takes.values() for p in itertools.combinations(own, 2)))
    routes = {
        "trimmed": list,
        "mp3 8k": channels.codec("-c:a libmp3lame -b:a 8k", "mp3"),
        "aac 16k": channels.codec("-c:a aac -b:a 16k", "matroska", RATE),
        **channels.FIXED,
        "room": channels.named(data)["room"],
    }
    for name, route in routes.items():
        copies = (copy[RATE // 2 + 37 * i :] for i, copy in enumerate(route(clips[::5])))
        report(name, zip(prints[::5], map(fingerprint, copies), strict=True))


if __name__ == "__main__":
    main(parser_for(__doc__).parse_args().data)
