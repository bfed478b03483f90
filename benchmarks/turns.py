"""How well `scan` names the talker, and how well a recording of two people is noticed.

    python benchmarks/turns.py DATA --model campplus

Long recordings are joined from sentences that were not enrolled, with half of the speakers as
strangers. Time counts only where a sentence has speech. With --radio, they are radio logs of six
people, calm and shouted, of whom all or half are enrolled.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import stentor
from harness.conversations import cast, radio_log
from harness.corpora import halves, speakers_by_sex
from harness.options import parser_for
from stentor.audio.spectrum import HOP, RATE
from stentor.audio.speech import load_speech

TURNS, TRANSMISSIONS = 60, 36
KINDS = {  # the effort, the copy of the corpus, and the seconds of a turn
    "normal": ("normal", None, 4.0),
    "shouted": ("shouted", None, 4.0),
    "telephone": ("normal", "phone", 4.0),
    "one second": ("normal", None, 1.0),
}


def sentence(recording, through=None):
    """The samples from just before the speech to just after, and which hops hold speech."""
    if through:
        copies = (recording.path.parents[1] / through).glob(f"{recording.path.stem}.*")
        recording = replace(recording, source=next(copies))
    speech = load_speech(recording)
    spoken = speech.activity.spoken
    first, last = np.flatnonzero(spoken)[[0, -1]]
    first, last = max(first - 15, 0), min(last + 15, len(spoken))
    return speech.audio.samples[first * HOP : last * HOP], spoken[first:last]


def conversation(pools, seconds, through, turns, random):
    """Return samples, and each hop's speaker, or "" where nobody speaks."""
    samples, truth, previous = [], [], None
    for _ in range(turns):
        previous = random.choice([name for name in pools if name != previous])
        spoken = 0
        while spoken < seconds * RATE / HOP:
            part, flags = sentence(random.choice(pools[previous]), through)
            if seconds < 2:
                flags = flags[: np.searchsorted(flags.cumsum(), seconds * RATE / HOP) + 1]
            samples.append(part[: len(flags) * HOP])
            truth.append(np.where(flags, previous, ""))
            spoken += flags.sum()
    return stentor.Samples(np.concatenate(samples), RATE), np.concatenate(truth)


def labels_of(scan, hops, field):
    found = np.full(hops, "", object)
    for segment in scan.segments:
        found[round(segment.start * RATE / HOP) : round(segment.end * RATE / HOP)] = (
            getattr(segment, field) or ""
        )
    return found


def measure(corpus, model):
    recordings = stentor.read_corpus(corpus)
    speakers, half = speakers_by_sex(recordings), halves(recordings)
    enrolled = speakers[::2]
    known = [r for r in recordings if half[r.text] == 0 and r.effort == "normal"]
    random = np.random.default_rng(0)

    def pools(effort, names):
        fresh = [r for r in recordings if half[r.text] == 1 and r.effort == effort]
        return {name: [r for r in fresh if r.speaker == name] for name in names}

    with tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch, "voices.db")
        chosen = [r for name in enrolled for r in [k for k in known if k.speaker == name][:6]]
        stentor.enroll_corpus(chosen, store=store, model=model)
        for kind, (effort, through, seconds) in KINDS.items():
            if through and not (corpus / through).is_dir():
                continue
            audio, truth = conversation(pools(effort, speakers), seconds, through, TURNS, random)
            named = labels_of(stentor.scan(audio, store=store, model=model), len(truth), "speaker")
            wanted = np.where(np.isin(truth, enrolled), truth, "")
            right = np.mean((named == wanted)[truth != ""])
            wrong = np.mean(((named != wanted) & (named != ""))[truth != ""])
            print(f"{corpus.name:8}{kind:12} right {right:6.1%}  wrong name {wrong:5.1%}")

    pairs = [pools("normal", speakers[i : i + 2]) for i in range(len(speakers) - 1)]
    right, noticed = [], []
    for pair in pairs[:12]:
        audio, truth = conversation(pair, 4.0, None, 6, random)
        voices = labels_of(stentor.scan(audio, anonymous=True, model=model), len(truth), "voice")
        main = {name: max(set(own := list(voices[truth == name])), key=own.count) for name in pair}
        parted = len(set(main.values())) == 2
        hits = [voices[truth == name] == voice for name, voice in list(main.items())[: 1 + parted]]
        right.append(np.concatenate(hits).sum() / np.sum(truth != ""))
        noticed.append(bool(stentor.embed(audio, model=model).refused))
    alarms = []
    for name in speakers[:12]:
        own = [r for effort in ("normal", "shouted") for r in pools(effort, [name])[name][:3]]
        joined = np.concatenate([sentence(r)[0] for r in own])
        alarms.append(bool(stentor.embed(stentor.Samples(joined, RATE), model=model).refused))
    print(f"{corpus.name:8}two strangers: {np.mean(right):.1%} of time parted rightly")
    print(
        f"{corpus.name:8}refused as two people: {sum(noticed)} of {len(noticed)} dialogues, ",
        end="",
    )
    print(f"{sum(alarms)} of {len(alarms)} people who talk and then shout", flush=True)


def measure_radio(data, corpus, model, seed):
    random = np.random.default_rng(seed)
    people = cast(corpus, 6, ["normal", "shouted"], random)
    half = halves(r for own in people.values() for r in own)
    pools = {
        (name, effort): [r for r in own if r.effort == effort and half[r.text] == 1]
        for name, own in people.items()
        for effort in ("normal", "shouted")
    }
    pools = {key: own for key, own in pools.items() if own}
    known = [
        [r for r in own if half[r.text] == 0 and r.effort == "normal"][:6]
        for own in people.values()
    ]
    with tempfile.TemporaryDirectory() as scratch:
        stores = {count: Path(scratch, f"{count}.db") for count in (6, 3)}
        for count, store in stores.items():
            chosen = [r for own in known[:count] for r in own]
            stentor.enroll_corpus(chosen, store=store, model=model)
        for channel in ("gsm", "radio"):
            samples, turns = radio_log(data, pools, channel, TRANSMISSIONS, random)
            for count, store in stores.items():
                scan = stentor.scan((samples, RATE), store=store, model=model)
                spans, names = np.array([turn[:2] for turn in turns]), [turn[2] for turn in turns]
                times = np.array([(s.start, s.end) for s in scan.segments])
                shared = np.minimum(times[:, 1:], spans[:, 1]) - np.maximum(
                    times[:, :1], spans[:, 0]
                )
                shares = shared.clip(0) / np.diff(spans).sum()
                said = np.array([[s.speaker or ""] for s in scan.segments])
                wrong = shares[(said != names) & (said != "")].sum()
                print(
                    f"{corpus.name:8}{channel:6}{count} enrolled: named rightly "
                    f"{shares[said == names].sum():6.1%}  wrong name {wrong:5.1%}  segments of two "
                    f"transmissions {np.sum((shared > 0).sum(axis=1) > 1)}",
                    flush=True,
                )


if __name__ == "__main__":
    parser = parser_for(__doc__, model=True)
    parser.add_argument("--radio", action="store_true", help="measure on radio logs")
    parser.add_argument("--seed", type=int, default=100, help="of the radio logs")
    given = parser.parse_args()
    for name in ("ravdess", "emodb", "nemo"):
        corpus, model = given.data / "speech" / name, stentor.load_model(given.model)
        if given.radio:
            measure_radio(given.data, corpus, model, given.seed)
        else:
            measure(corpus, model)
