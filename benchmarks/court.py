"""How often `compare` gives moderate support or more to the wrong hypothesis, over many channels.

    python benchmarks/court.py DATA --model campplus [--cache FILE]

Every second reader of `chapters` is known by two clips of one chapter. Clips of another chapter,
their own and those of every reader of their sex, are questioned. The population is other
LibriSpeech readers, from `background`. It is used as recorded, and also as sent through the case's
real channels. Each channel is on both sides, and on the questioned side alone.
"""

import hashlib
import logging
import pickle
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, product
from pathlib import Path

import numpy as np

import stentor
from harness import channels
from harness.audio import read
from harness.options import parser_for, print_row
from stentor.audio.spectrum import RATE
from stentor.audio.speech import load_speech
from stentor.backend.voiceprint import Condition
from stentor.forensics.matched_conditions import Heard
from stentor.forensics.population import FarEnd, Population
from stentor.forensics.weighing import Weigher
from stentor.recognition.extraction import Extractor

CLIP_SECONDS = 3.2
POPULATION_OF_EACH_SEX = 16
MODERATE = np.log10(9.95)  # a ratio is printed, and judged, to two figures
WAYS = ("as recorded", "sent through")
EMBEDDED = {}


class Remembering(Extractor):
    """Embeds each sound once."""

    def of_speech(self, speech, effort=None):
        sound = hashlib.sha256(speech.power.tobytes()).digest(), self.model.digest
        for key in ((sound, Extractor.wanted), (sound, self.wanted)):
            if key in EMBEDDED:
                return EMBEDDED[key]
        return EMBEDDED.setdefault(key, super().of_speech(speech, effort))


def by(recordings, label):
    def key(recording):
        return recording.label(label)

    return [list(own) for _, own in groupby(sorted(recordings, key=key), key)]


def case_recordings(data, sexes):
    """Four clips of each reader: two known, and then two questioned."""
    readers = by(stentor.read_corpus(data / "speech" / "chapters"), "speaker")
    return [
        r for own in readers for chapter in by(own, "text") for r in chapter[:2] if r.sex in sexes
    ]


def population_recordings(data, sexes):
    background = stentor.read_corpus(data / "speech" / "background")
    readers = [own for own in by(background, "speaker") if "libri" in own[0].speaker and own[7:]]
    chosen = ([own for own in readers if own[0].sex == x][:POPULATION_OF_EACH_SEX] for x in sexes)
    return [r for sex in chosen for own in sex for r in own[:8:2]]


def sent(recordings, channel):
    clips = [read(r.path)[: round(CLIP_SECONDS * RATE)] for r in recordings]
    return [
        replace(r, source=stentor.Samples(np.float32(0.6 * x / np.abs(x).max()), RATE), effort=None)
        for r, x in zip(recordings, channel(clips), strict=True)
    ]


def heard(extractor, cases):
    """None stands for a clip that is refused, or that is in no comparison."""
    for place, recording in enumerate(cases):
        found, own = (
            None,
            extractor if place % 4 < 2 else extractor.against(Condition, measured=True),
        )
        with suppress(stentor.RecordingError):
            if place % 8 in (0, 1, 2, 3, 6):
                speech = load_speech(recording)
                found = Heard(own.of_speech(speech), speech.quality.snr_db)
        yield found


def comparisons(cases, known_side, questioned_side):
    """Yield the known clips, the questioned one, their sex, and whether they are one person's."""
    for first, second in product(range(0, len(cases), 8), range(0, len(cases), 4)):
        known = list(filter(None, known_side[first : first + 2]))
        if known and cases[first].sex == cases[second].sex:
            # One clip of every other reader, and both of the reader's own.
            for questioned in filter(None, questioned_side[second + 2 :][: 1 + (first == second)]):
                yield known, questioned, cases[first].sex, first == second


def tally(weigher, trials):
    """Count the outcomes. An interval is slow, and can only weaken a ratio. So it is taken of every
    ratio that is moderate and wrong, but of only one that is moderate and right."""
    counts, right = Counter(), []
    for known, questioned, sex, same in trials:
        weight = weigher.weigh(known, questioned, sex)
        towards_truth = weight.log10_lr if same else -weight.log10_lr
        counts[same] += 1
        counts["validated"] += weight.obstacle is None
        if weight.obstacle is None and towards_truth <= -MODERATE:
            counts["wrong", same] += abs(weight.cautious_log10_lr) >= MODERATE
        elif weight.obstacle is None and towards_truth >= MODERATE and same:
            right.append(weight)
    counts["right"] = len(right)
    if right:
        sampled = right[np.random.default_rng(0).integers(len(right))]
        counts.update(sampled=1, kept=int(sampled.cautious_log10_lr >= MODERATE))
    return counts


def cells(counts):
    validated = counts["validated"] / (counts[True] + counts[False])
    wrong = (f"{counts['wrong', same]} of {counts[same]}" for same in (False, True))
    return [f"{validated:.0%}", *wrong, f"{counts['right'] / counts[True]:.0%}"]


def settings(data, model, names, sexes, ways):
    """Yield each way of using the population and pair of channels, with its comparisons."""
    named = channels.named(data)
    extractor = Remembering(model, one_talker=True)
    cases, others = case_recordings(data, sexes), population_recordings(data, sexes)
    clean = list(heard(extractor, sent(cases, named["clean"])))
    recorded = sent(others, named["clean"])
    imitating = Weigher(model, Population(extractor, recorded))
    for name in names or named:
        over = list(heard(extractor, sent(cases, named[name])))
        real = "sent through" in ways and name != "clean"
        far_end = real and FarEnd(None, dict(enumerate(sent(others, named[name]))))
        for sides in (["known", "questioned"], ["questioned"])[: 1 + (name != "clean")]:
            trials = list(comparisons(cases, over if "known" in sides else clean, over))
            where = "both" if "known" in sides else "one"
            if "as recorded" in ways:
                yield "as recorded", name, where, imitating, trials
            if real:
                population = Population(extractor, recorded, (), dict.fromkeys(sides, far_end))
                yield "sent through", name, where, Weigher(model, population), trials


def main():
    parser = parser_for(__doc__, model=True)
    parser.add_argument("--channels", nargs="+", choices=channels.FAMILIES)
    parser.add_argument("--sex", choices=("f", "m", "fm"), default="fm")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--cache", type=Path, help="keep the voiceprints in this file")
    options = parser.parse_args()
    logging.disable()
    if options.cache and options.cache.exists():
        EMBEDDED.update(pickle.loads(options.cache.read_bytes()))
    print("| Population | Channel | Sides | Validated | Wrongly same | Wrongly different | Right |")
    totals = {way: Counter() for way in WAYS}
    model = stentor.load_model(options.model)
    with stentor.local_pool(1):
        for way, name, where, weigher, trials in settings(
            options.data, model, options.channels, options.sex, options.ways
        ):
            totals[way].update(counts := tally(weigher, trials))
            print_row(way, name, where, *cells(counts))
            if options.cache:
                options.cache.write_bytes(pickle.dumps(EMBEDDED))
    for way, counts in totals.items():
        if counts:
            print_row(way, "all", "", *cells(counts))
    kept, sampled = (sum(counts[key] for counts in totals.values()) for key in ("kept", "sampled"))
    print(f"Of {sampled} right ratios, one from a row, {kept} stay moderate at the cautious end.")


if __name__ == "__main__":
    main()
