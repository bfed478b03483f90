"""The field protocol of docs/protocols.md: whether the answers hold over codecs, radios and rooms.

    python benchmarks/field.py DATA --model campplus [--left-out constants.json] [--cache FOLDER]

Sentences (or sessions) are dealt into two halves: one is enrolled and the other tested, then the
reverse. Stentor has its default settings, and meets each channel in up to three ways:

    across  a third of the speakers is enrolled, clean and calm; the tests come over the channel
    told    the same, after a sound check over the channel; for codecs and radios only
    within  one speaker is enrolled alone, over the channel, at the effort of the tests

With --left-out, each row is given again with the calibration that was fitted without its corpus and
its channel's family. Empty the cache after any change to Stentor's front end. The codecs need
ffmpeg.
"""

import json
import logging
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import stentor
from harness import channels
from harness.corpora import (
    EFFORTS,
    FOLDS,
    Clip,
    enrolment,
    first,
    group_of,
    read_clips,
    speakers_by_sex,
)
from harness.figures import Answer, Figures, Tally
from harness.options import parser_for, print_row
from harness.stores import left_out_models, store_of

CORPORA = ("ravdess", "nemo", "chapters")
WAYS = ("across", "told", "within")

type Fold = tuple[list[Clip], list[Clip]]  # what is enrolled, and what is tested


def crews(clean: Sequence[Clip], heard: Sequence[Clip]) -> Iterator[Fold]:
    for group, half in FOLDS:
        yield enrolment(clean, group_of(clean, group), half), [c for c in heard if c.half != half]


def individuals(heard: Sequence[Clip]) -> Iterator[Fold]:
    for i, speaker in enumerate(speakers_by_sex(heard)):
        for effort in EFFORTS:
            if enrolled := first(heard, speaker, effort, i % 2, 3):
                alike = [c for c in heard if (c.sex, c.effort) == (enrolled[0].sex, effort)]
                yield enrolled, [c for c in alike if c.half != i % 2]


def play(folds: Iterable[Fold], model: stentor.Model, cache: Path, link: str | None) -> Tally:
    tally = Tally()
    for enrolled, tested in folds:
        results = [None] * len(tested)
        if store := store_of(enrolled, model, cache, link):
            options = {"store": store, "model": model, "resume": cache / "journal"}
            results = stentor.identify([clip.path for clip in tested], top=0, **options)
        sexes = {clip.speaker: clip.sex for clip in enrolled}
        for clip, result in zip(tested, results, strict=True):
            tally.add(clip, Answer.of(result), sexes)
    return tally


def measure(
    data: Path,
    clean: Sequence[Clip],
    channel: str,
    ways: Sequence[str],
    model: stentor.Model,
    cache: Path,
) -> Iterator[tuple[str, str, Figures]]:
    """Yield each way and effort, with its figures. `cache` is a folder for these clips alone."""
    heard = channels.heard_over(channels.named(data)[channel], clean, cache / channel)
    for way in ways:
        if way != "told" or channel in channels.FIXED:
            folds = individuals(heard) if way == "within" else crews(clean, heard)
            tally = play(folds, model, cache, channel if way == "told" else None)
            for effort, figures in tally.field_figures().items():
                yield way, effort, figures


def main() -> None:
    parser = parser_for(__doc__, model=True)
    parser.add_argument("--corpus", action="append", help=f"default: {', '.join(CORPORA)}")
    parser.add_argument("--channel", choices=channels.FAMILIES, action="append")
    parser.add_argument("--way", choices=WAYS, action="append", help="default: across and within")
    parser.add_argument("--left-out", type=Path, help="written by tools/fit_calibration.py")
    parser.add_argument("--cache", type=Path, help="a folder for the audio, stores and voiceprints")
    parser.add_argument("--json", action="store_true", help="print JSON lines")
    given = parser.parse_args()
    logging.getLogger("stentor").setLevel(logging.ERROR)
    shipped, ways = stentor.load_model(given.model), given.way or ("across", "within")
    left_out = left_out_models(shipped, given.left_out)

    def rows(corpus: str, cache: Path) -> Iterator[tuple[dict[str, str], Figures]]:
        clean = read_clips(given.data / "speech" / corpus)
        for channel in given.channel or channels.FAMILIES:
            models = {"shipped": shipped}
            if apart := left_out.get(f"{corpus} {channels.FAMILIES[channel]}"):
                models["left out"] = apart
            for fit, model in models.items():
                for way, effort, figures in measure(given.data, clean, channel, ways, model, cache):
                    names = {"corpus": corpus, "channel": channel, "way": way, "effort": effort}
                    yield names | {"constants": fit}, figures

    with tempfile.TemporaryDirectory() as scratch:
        folder = (given.cache or Path(scratch)).resolve()
        found = (row for corpus in given.corpus or CORPORA for row in rows(corpus, folder / corpus))
        for number, (names, figures) in enumerate(found):
            if given.json:
                print(json.dumps(names | figures), flush=True)
                continue
            if number == 0:
                print_row(*names, *figures)
                print_row(*["---"] * len(names | figures))
            print_row(*names.values(), *(f"{value:.2f}" for value in figures.values()))


if __name__ == "__main__":
    main()
