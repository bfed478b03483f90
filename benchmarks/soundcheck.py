"""What a sound check gains, by the field protocol's `told` and some variations of it.

    python benchmarks/soundcheck.py DATA ravdess --cache FOLDER [--channel radio]

The cache keeps the voiceprints and the stores, which do not depend on the calibration. Each case
is a JSON line:

    before, told   the field protocol's `across` and `told`
    later          the crew is another third of the speakers, enrolled after the sound check
    shouts         the crew's shouts are enrolled too, and are in the script
    confirmed N    N shouts of each speaker, as they came over the channel, are enrolled later
    others         how many recordings of each other channel are taken for this link
"""

import json
import logging
import pickle
from functools import cache
from pathlib import Path

import numpy as np

import stentor
from harness import channels
from harness.audio import RATE, as_16_bits, read
from harness.corpora import FOLDS, GROUPS, enrolment, first, group_of, read_clips, speakers_by_sex
from harness.figures import Answer, Tally, percent
from harness.options import parser_for
from harness.stores import store_of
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
    def __init__(self, data, corpus, model, folder, quick):
        self.clips, self.model, self.folder = read_clips(data / "speech" / corpus), model, folder
        self.speakers, self.channels = speakers_by_sex(self.clips), channels.named(data)
        self.sex = {clip.speaker: clip.sex for clip in self.clips}
        self.tried = [(group, group % 2) for group in range(GROUPS)] if quick else FOLDS
        self.voiceprints = cache(self._voiceprints)

    def calm(self, group, half):
        return enrolment(self.clips, group_of(self.clips, group), half)

    def shouts(self, group, half, count):
        crew = group_of(self.clips, group)
        return [c for name in crew for c in first(self.clips, name, "shouted", half, count)]

    def _voiceprints(self, channel):
        """Each clip's over a channel, or None if it is refused."""
        saved = self.folder / f"{channel}.pickle"
        if not saved.exists():
            enrolled = {c for f in FOLDS for c in self.shouts(*f, max(CONFIRMED))}
            if channel == "clean":
                enrolled |= {c for fold in FOLDS for c in self.calm(*fold)}
            heard = self.channels[channel]([read(c.path) for c in self.clips])
            found = []
            for clip, samples in zip(self.clips, heard, strict=True):
                extractor = Extractor(self.model, KNOWN if clip in enrolled else ())
                recording = stentor.Recording(stentor.Samples(as_16_bits(samples), RATE))
                try:
                    found.append(extractor.voiceprint(recording))
                except stentor.RecordingError:
                    found.append(None)
            saved.write_bytes(pickle.dumps(found))
        return dict(zip(self.clips, pickle.loads(saved.read_bytes()), strict=True))

    def checked(self, channel, group, half, shouts=0):
        """A crew's store, after its sound check."""
        crew = self.calm(group, half) + self.shouts(group, half, shouts)
        return store_of(crew, self.model, self.folder, link=channel)

    def gallery(self, enrolled, links):
        """`enrolled` holds pairs of a clip and the channel that it came over."""
        found = [(self.voiceprints(channel)[clip], clip.speaker) for clip, channel in enrolled]
        speakers = by_speaker(Known(*pair) for pair in found if pair[0])
        backend, names = Backend(self.model, list(speakers.values())), list(speakers)
        return Gallery(names, LinkScorer(backend, profiles_of(speakers.values()), names, links))

    def measure(self, channel, galleries, counted):
        """The field protocol's figures, over the tests of the speakers who are `counted`."""
        tally, linked = Tally(), []
        for half, gallery in galleries:
            sexes = {name: self.sex[name] for name in gallery.names}
            for clip, probe in self.voiceprints(channel).items():
                if clip.half == half or clip.speaker not in counted:
                    continue
                result = probe and gallery.judge("", probe, Rule(), 0)
                tally.add(clip, Answer.of(result), sexes)
                linked.append((clip.effort, bool(result and result.via)))
        figures = tally.field_figures()
        for effort, own in figures.items():
            own["via %"] = percent([via for each, via in linked if each == effort])
        return figures

    def cases(self, channel, shouts):
        """Yield each case's name, and its galleries with the half that they enrol."""

        def calm(group, half):
            return [(clip, "clean") for clip in self.calm(group, half)]

        def loud(group, half, count, over):
            return [(clip, over) for clip in self.shouts(group, half, count)]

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
        shouts_each = len(first(self.clips, self.speakers[0], "shouted", 0, 99))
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


def main(args):
    logging.getLogger("stentor").setLevel(logging.ERROR)
    folder = args.cache / f"{args.corpus}-{args.model}"
    folder.mkdir(parents=True, exist_ok=True)
    model = stentor.load_model(args.model)
    bench = Bench(args.data, args.corpus, model, folder, args.quick)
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
                    other: percent([bool(scorer.link_of(v)) for v in heard.values() if v])
                    for other in dict.fromkeys(["clean", *chosen])
                    if other != channel and (heard := bench.voiceprints(other))
                }
                show(channel=channel, case="others", **taken)
                stores = [bench.checked(channel, *fold) for fold in bench.tried]
                checks = [stentor.list_soundchecks(store=s, model=bench.model)[0] for s in stores]
                before, after = np.mean([(c.named_before, c.named_after) for c in checks], axis=0)
                show(channel=channel, case="forecast", before=100 * before, after=100 * after)


if __name__ == "__main__":
    parser = parser_for(__doc__, model=True)
    parser.add_argument("corpus", help="such as ravdess")
    parser.add_argument("--cache", type=Path, required=True, help="a folder")
    parser.add_argument("--channel", choices=["clean", *channels.FIXED], action="append")
    parser.add_argument("--shouts", action="store_true", help="add the case `shouts`")
    parser.add_argument("--quick", action="store_true", help="enrol each crew once, not twice")
    parser.add_argument("--odd", action="store_true", help="also count every second speaker alone")
    main(parser.parse_args())
