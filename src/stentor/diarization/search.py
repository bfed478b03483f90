"""Searching an archive for one voice.

A survey gives every turn a first ratio. The best are then judged as `identify` would judge them,
and ranked by that.
"""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from stentor.backend.decision import Rule
from stentor.backend.link import Link, LinkScorer
from stentor.backend.profiles import Profiles
from stentor.backend.scoring import Backend
from stentor.base.display import Result
from stentor.base.errors import OptionError, RecordingError, Refusal
from stentor.base.files import PathLike
from stentor.base.options import Reading, keywords
from stentor.base.progress import note
from stentor.base.wording import count
from stentor.corpus.reader import AudioInput, gather
from stentor.corpus.recording import Recording
from stentor.diarization.archive import COPIES, Archive, open_archive
from stentor.diarization.diarizer import Diarizer, check_whole
from stentor.diarization.segmentation import Segmenter
from stentor.diarization.survey import Survey
from stentor.encoders.registry import ModelLike, load_model
from stentor.recognition.binding import links_of
from stentor.recognition.extraction import Extractor, with_effort
from stentor.recognition.gallery import Gallery
from stentor.recognition.migration import current_store
from stentor.recognition.talkers import doubt_one_person
from stentor.store.connection import store_path

# The shortlist is so many times the hits, and some more. The survey knows nothing of links.
SHORTLIST, SHORTLIST_OVER_LINKS, SPARE_TURNS = 2, 10, 50


@dataclass(frozen=True)
class Hit(Result):
    """A turn, with its ratio for the query's speaker.

    `expected_false_hits` is how many turns would reach that ratio in an archive like this one
    in which the speaker is never heard, and at most the `rank`. `via` names its link.
    """

    rank: int
    file: str
    start: float
    end: float
    log10_lr: float
    expected_false_hits: float
    effort: str
    speech_seconds: float
    via: str | None = None


@dataclass(frozen=True)
class Search(Result):
    """The best `hits` among so many `turns`, in `recordings` that last `seconds` in all."""

    hits: tuple[Hit, ...]
    turns: int
    recordings: int
    seconds: float
    model: str
    refused: tuple[Refusal, ...]


@keywords
def search(
    query: AudioInput,
    archive: AudioInput,
    *,
    top: int = 100,
    store: PathLike | None = None,
    via: str | None = None,
    model: ModelLike | None = None,
    one_talker: bool = False,
    resume: PathLike | None = None,
    executor: Executor | None = None,
    **reading: Unpack[Reading],
) -> Search:
    """Rank the turns of `archive` by their ratio for the one person who speaks in `query`.

    The best `top` are listed, or all for 0. `resume` names a file that keeps the archive's
    voiceprints, for this query and any other. With `store` or `via`, a store's model and sound
    checks are used as `identify` uses them, but not its speakers.
    """
    if top < 0:
        raise OptionError(f"the number of hits cannot be {top}")
    asked, recordings = (gather(audio, **reading) for audio in (query, archive))
    check_whole(recordings)
    links: Sequence[Link] = ()
    if store is None and via is None:
        loaded = load_model(model)
    else:
        with current_store(store_path(store), model, executor) as (kept, loaded):
            links = links_of(kept, loaded, via)
    profiles = _profiles_of(asked, Extractor(loaded, one_talker=one_talker), executor)
    nobody = [""]  # the name of no enrolled speaker, whose clips a sound check may hold
    scorer = LinkScorer(Backend(loaded), profiles, nobody, links, forced=via is not None)
    gallery = Gallery(nobody, scorer)
    wanted = top and (SHORTLIST_OVER_LINKS if links else SHORTLIST) * top + SPARE_TURNS
    diarizer = Diarizer(Extractor(loaded, COPIES), Segmenter.installed())
    with open_archive(resume, recordings, diarizer) as opened:
        refused = opened.embed(executor)
        survey = Survey.of(gallery.scorer, opened.entries())
        found = list(_judged(gallery, opened, recordings, survey.best(wanted)))
    if silent := int(np.sum(survey.counts == 0)):
        note(f"no speech was found in {count(silent, 'recording')}")
    ranked = [hit for _, hit in sorted(found, key=lambda pair: (-pair[1].log10_lr, -pair[0]))]
    ranked = ranked[: top or None]
    expected = survey.false_hits(np.array([hit.log10_lr for hit in ranked]))
    hits = tuple(
        replace(hit, rank=rank, expected_false_hits=float(f"{min(false, rank):.2g}"))
        for rank, (hit, false) in enumerate(zip(ranked, expected, strict=True), 1)
    )
    return Search(
        hits,
        len(survey.log_ratios),
        len(survey.places),
        round(survey.seconds, 2),
        loaded.name,
        tuple(refused),
    )


def _profiles_of(
    query: Sequence[Recording], extractor: Extractor, executor: Executor | None
) -> Profiles:
    """A search without a part of its query would be another search, so any refusal stops it."""
    found = extractor.each(with_effort(query), "Learning the query", executor)
    named = []
    for recording, voiceprint in zip(query, found, strict=True):
        if isinstance(voiceprint, Refusal):
            raise RecordingError(t"the query {voiceprint.as_error()}")
        named.append((recording.name, voiceprint))
    if doubt := doubt_one_person(extractor.model, named):
        note(f"{doubt}, and a query is one person")
    return Profiles.of([[voiceprint for _, voiceprint in named]])


def _judged(
    gallery: Gallery,
    archive: Archive,
    recordings: Sequence[Recording],
    shortlist: Iterable[tuple[int, list[int]]],
) -> Iterator[tuple[float, Hit]]:
    """Yield hits that are not yet ranked, each with its raw score."""
    for place, turns in shortlist:
        entry, copies, file = archive.entry(place), archive.copies(place), recordings[place].name
        assert entry
        for turn in turns:
            found = gallery.judge(file, entry.voiceprint(turn, copies), Rule(), 1)
            best, (start, end) = (
                found.candidates[0],
                (entry.facts[turn]["centiseconds"] / 100).tolist(),
            )
            heard = found.effort, round(found.speech_seconds, 2), found.via
            yield best.score, Hit(0, file, start, end, best.log10_lr, 0, *heard)
