"""What a sound check gains, by the `told` protocol of the field test and some variations of it.

    python benchmarks/soundcheck.py DATA ravdess --cache FOLDER [--channel radio]

DATA holds the corpora, `fieldtest.py` and `channels.py`. The cache keeps the voiceprints and the
stores, which do not depend on the calibration. Each case is a JSON line:

    before, told   the field test's `across` and `told`
    later          the crew is another third of the speakers, enrolled after the sound check
    shouts         the crew's shouts are enrolled too, and are in the script
    confirmed N    N shouts of each speaker, as they came over the channel, are enrolled later
    others         how many recordings of each other channel are taken for this link
"""

import argparse
import json
import logging
import pickle
import sys
from functools import cache
from pathlib import Path

import numpy as np
from scipy import signal

import stentor
from stentor.backend.decision import Rule
from stentor.backend.link import LinkScorer
from stentor.backend.profiles import by_speaker, profiles_of
from stentor.backend.scoring import Backend
from stentor.backend.voiceprint import Known
from stentor.recognition.binding import links_of
from stentor.recognition.extraction import KNOWN, Extractor
from stentor.recognition.gallery import Gallery
from stentor.store.store import open_store

LINKS = ("gsm", "voip", "vocoder", "radio")
CONFIRMED = (1, 2, 3)


class Bench:
    def __init__(self, corpus, model, folder, quick):
        self.clips, self.model, self.folder = fieldtest.read_corpus(corpus), model, folder
        self.speakers = [name for _, name in sorted({(c.sex, c.speaker) for c in self.clips})]
        self.sex = {clip.speaker: clip.sex for clip in self.clips}
        self.folds = [(group, half) for group in range(3) for half in range(2)]
        self.tried = [(group, group % 2) for group in range(3)] if quick else self.folds
        self.voiceprints = cache(self._voiceprints)

    def first(self, group, half, effort, count):
        crew = self.speakers[group % 3 :: 3]
        return [c for name in crew for c in fieldtest.first(self.clips, name, effort, half, count)]

    def _voiceprints(self, channel):
        """Each clip's over a channel, or None if it is refused."""
        saved = self.folder / f"{channel}.pickle"
        if not saved.exists():
            enrolled = {c for f in self.folds for c in self.first(*f, "shouted", max(CONFIRMED))}
            if channel == "clean":
                enrolled |= {c for fold in self.folds for c in self.first(*fold, "normal", 6)}
            heard = channels.CHANNELS[channel]([channels.read(c.path) for c in self.clips])
            found = []
            for clip, samples in zip(self.clips, heard, strict=True):
                extractor = Extractor(self.model, KNOWN if clip in enrolled else ())
                try:
                    found.append(extractor.voiceprint(recording(samples)))
                except stentor.RecordingError:
                    found.append(None)
            saved.write_bytes(pickle.dumps(found))
        return dict(zip(self.clips, pickle.loads(saved.read_bytes()), strict=True))

    def checked(self, channel, group, half, shouts=0):
        """A store after its sound check. The recorder starts early, and its clock is fast."""
        store = self.folder / f"{channel}-{group}-{half}-{shouts}.db"
        if not store.exists():
            draft, script = store.with_suffix(".part"), store.with_suffix(".wav")
            crew = self.first(group, half, "normal", 6) + self.first(group, half, "shouted", shouts)
            listed = [stentor.Recording(clip.path, clip.speaker) for clip in crew]
            draft.unlink(missing_ok=True)
            stentor.enroll_corpus(listed, store=draft, model=self.model)
            stentor.write_soundcheck_script(script, store=draft, force=True)
            played = np.pad(channels.read.__wrapped__(script), (36_800, channels.RATE))
            heard = signal.resample_poly(channels.CHANNELS[channel]([played])[0], 5001, 5000)
            stentor.add_soundcheck("link", recording(heard), store=draft, model=self.model)
            script.unlink()
            draft.rename(store)
        return store

    def gallery(self, enrolled, links):
        """`enrolled` holds pairs of a clip and the channel that it came over."""
        found = [(self.voiceprints(channel)[clip], clip.speaker) for clip, channel in enrolled]
        speakers = by_speaker(Known(*pair) for pair in found if pair[0])
        backend, names = Backend(self.model, list(speakers.values())), list(speakers)
        return Gallery(names, LinkScorer(backend, profiles_of(speakers.values()), names, links))

    def measure(self, channel, galleries, counted):
        """The field test's figures, over the tests of the speakers who are `counted`."""
        trials, tests, told = [], [], []
        for half, gallery in galleries:
            for clip, probe in self.voiceprints(channel).items():
                if clip.half == half or clip.speaker not in counted:
                    continue
                result = probe and gallery.judge("", probe, Rule(), 0)
                ratios = {c.speaker: c.log10_lr for c in result.candidates} if result else {}
                alike = [name for name in gallery.names if self.sex[name] == clip.sex]
                trials += [(clip.effort, n == clip.speaker, ratios.get(n, 0.0)) for n in alike]
                name, decision = (result.speaker, result.decision) if result else (None, "refused")
                verdict = name == clip.speaker, name not in (None, clip.speaker), decision
                tests.append((clip.effort, clip.speaker in gallery.names, *verdict))
                told.append((clip.effort, bool(result and result.via)))
        figures = fieldtest.summarise(
            np.rec.fromrecords(trials, names="effort,target,lr"),
            np.rec.fromrecords(tests, names="effort,enrolled,right,wrong,decision"),
        )
        for effort, own in figures.items():
            own["via %"] = 100 * np.mean([via for each, via in told if each == effort])
        return figures

    def cases(self, channel, shouts):
        """Yield each case's name, and its galleries with the half that they enrol."""

        def calm(group, half):
            return [(clip, "clean") for clip in self.first(group, half, "normal", 6)]

        def loud(group, half, count, over):
            return [(clip, over) for clip in self.first(group, half, "shouted", count)]

        def links(*fold):
            if channel == "clean":
                return []
            with open_store(self.checked(channel, *fold)) as opened:
                return links_of(opened, self.model)

        told = {fold: links(*fold) for fold in self.tried}
        yield "before", [(h, self.gallery(calm(g, h), [])) for g, h in told]
        if channel != "clean":
            yield "told", [(h, self.gallery(calm(g, h), told[g, h])) for g, h in told]
            yield "later", [(h, self.gallery(calm(g + 1, h), told[g, h])) for g, h in told]
        shouts_each = len(fieldtest.first(self.clips, self.speakers[0], "shouted", 0, 99))
        for count in CONFIRMED:
            if count <= shouts_each:
                yield (
                    f"confirmed {count}",
                    [
                        (h, self.gallery(calm(g, h) + loud(g, h, count, channel), told[g, h]))
                        for g, h in told
                    ],
                )
        if shouts and channel != "clean":
            yield (
                "shouts",
                [
                    (h, self.gallery(calm(g, h) + loud(g, h, 3, "clean"), links(g, h, 3)))
                    for g, h in told
                ],
            )


def recording(samples):
    """As a 16-bit file would hold it."""
    pcm = np.int16(samples / np.abs(samples).max() * 20_000)
    return stentor.Recording(stentor.Samples(pcm, channels.RATE))


def main(args):
    logging.getLogger("stentor").setLevel(logging.ERROR)
    folder = args.cache / f"{args.corpus}-{args.model}"
    folder.mkdir(parents=True, exist_ok=True)
    model = stentor.load_model(args.model)
    bench = Bench(args.data / "speech" / args.corpus, model, folder, args.quick)
    chosen = args.channel or ["clean", *LINKS]
    groups = {"all": bench.speakers} | ({"odd": bench.speakers[1::2]} if args.odd else {})

    def show(**facts):
        rounded = {k: round(v, 2) if isinstance(v, float) else v for k, v in facts.items()}
        print(json.dumps(rounded), flush=True)

    for channel in chosen:
        for case, galleries in bench.cases(channel, args.shouts):
            for group, counted in groups.items() if case == "told" else [("all", bench.speakers)]:
                for effort, figures in bench.measure(channel, galleries, counted).items():
                    show(channel=channel, case=case, speakers=group, effort=effort, **figures)
            if case == "told":
                scorer = galleries[0][1].scorer
                taken = {
                    other: 100 * np.mean([bool(scorer.link_of(v)) for v in heard.values() if v])
                    for other in dict.fromkeys(["clean", *chosen])
                    if other != channel and (heard := bench.voiceprints(other))
                }
                show(channel=channel, case="others", **taken)
                stores = [bench.checked(channel, *fold) for fold in bench.tried]
                checks = [stentor.list_soundchecks(store=s, model=bench.model)[0] for s in stores]
                before, after = np.mean([(c.named_before, c.named_after) for c in checks], axis=0)
                show(channel=channel, case="forecast", before=100 * before, after=100 * after)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("corpus")
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--model", default="campplus")
    parser.add_argument("--channel", action="append")
    parser.add_argument("--shouts", action="store_true", help="add the case `shouts`")
    parser.add_argument("--quick", action="store_true", help="enrol each crew once, not twice")
    parser.add_argument("--odd", action="store_true", help="also count every second speaker alone")
    arguments = parser.parse_args()
    sys.path.insert(0, str(arguments.data))
    import channels
    import fieldtest

    main(arguments)
