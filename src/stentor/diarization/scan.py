"""Scanning a long recording: segment it, cluster the pieces, name them, and join the turns."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from stentor.backend.decision import Decision, Rule
from stentor.backend.voiceprint import pooled
from stentor.base.arrays import Ints
from stentor.base.display import Result
from stentor.base.errors import RecordingError, StentorError
from stentor.base.files import PathLike
from stentor.corpus.reader import AudioLike, CorpusInput, gather, with_raw_format
from stentor.diarization.clustering import cluster
from stentor.diarization.naming import NOBODY, name_pieces
from stentor.diarization.segmentation import Piece, segment
from stentor.encoders.registry import ModelLike, load_model
from stentor.recognition.extraction import QUESTIONED
from stentor.recognition.gallery import Gallery, open_gallery
from stentor.recognition.speakers import list_speakers
from stentor.store.connection import is_created, store_path

BRIDGED_SECONDS = 2.5  # a shorter pause stays inside one person's turn
EFFORT_STEP = 0.6  # a turn is parted where the level of the speech around it moves this much
EFFORT_PIECES = 2


@dataclass(frozen=True)
class Segment:
    """One turn. Only a ``match`` sets `speaker`.

    `voice` is that name, or ``voice-1`` and so on for the unnamed. `log10_lr` is for `candidate`,
    the likeliest enrolled speaker, and both are None where nobody is enrolled. `overlap` holds
    the other voices that speak at some time in the turn.
    """

    file: str
    start: float
    end: float
    decision: Decision
    speaker: str | None
    voice: str
    effort: str
    level: float
    candidate: str | None
    log10_lr: float | None
    overlap: tuple[str, ...] = ()


@dataclass(frozen=True)
class Overlap:
    """A voice that speaks during somebody else's turn."""

    start: float
    end: float
    voice: str


@dataclass(frozen=True)
class Scan(Result):
    """`segments` are in order, and never overlap."""

    file: str
    seconds: float
    model: str
    segments: tuple[Segment, ...]
    overlaps: tuple[Overlap, ...] = ()

    def _html(self) -> str:
        from stentor.diarization.timeline import timeline_html

        return timeline_html(self)


def scan(
    audio: AudioLike,
    *,
    store: PathLike | None = None,
    known: CorpusInput | None = None,
    among: Sequence[str] | None = None,
    anonymous: bool = False,
    model: ModelLike | None = None,
    prior: float = 0.5,
    confidence: float = 0.9,
    channel: int | None = None,
    track: int | None = None,
    raw_rate: int | None = None,
    raw_encoding: str | None = None,
    executor: Executor | None = None,
) -> Scan:
    """Find who speaks when, and how loudly, in one recording of up to 48 hours.

    With `anonymous`, or where nobody is in the default store, the voices are only told apart. The
    other options are those of `Recognizer`. Raises `RecordingError` if the file cannot be used.
    """
    recording, *others = gather(
        audio, channel=channel, track=track, raw_rate=raw_rate, raw_encoding=raw_encoding
    )
    if others or recording.spans:
        raise StentorError("scan takes one whole recording at a time")
    rule = Rule(prior, confidence)
    named = store is not None or known is not None or among is not None
    if anonymous and named:
        raise StentorError("an anonymous scan takes no store, known speakers or roster")
    gallery = None
    if named or (not anonymous and is_created(store_path(None)) and list_speakers()):
        gallery = open_gallery(
            store,
            known=with_raw_format(known, raw_rate, raw_encoding),
            among=among,
            model=model,
            executor=executor,
        )
    loaded = gallery.scorer.backend.model if gallery else load_model(model)
    wanted = gallery.extractor().wanted if gallery else QUESTIONED
    try:
        windows = list(segment(recording, loaded.encoder, wanted, executor))
        if not (pieces := [piece for _, found in windows for piece in found]):
            raise RecordingError("no speech found")
    except RecordingError as error:
        raise RecordingError(f"{recording.name}: {error}") from error
    voices = cluster(loaded, pieces)
    names = np.full(len(pieces), NOBODY)
    if gallery:
        names = name_pieces(gallery.scorer, rule, pieces, voices)
    segments = _segments(recording.name, pieces, names, voices, gallery, rule)
    return Scan(recording.name, windows[-1][0], loaded.name, tuple(segments))


def _segments(
    file: str,
    pieces: Sequence[Piece],
    names: Ints,
    voices: Ints,
    gallery: Gallery | None,
    rule: Rule,
) -> Iterator[Segment]:
    numbers: dict[int, int] = {}
    for first, stop in _turns(pieces, np.where(names == NOBODY, NOBODY - 1 - voices, names)):
        turn = pooled([piece.voiceprint for piece in pieces[first:stop]])
        decision: Decision = "inconclusive"
        speaker = candidate = log10_lr = None
        if gallery:
            _, ratios = gallery.scorer.score(turn)
            best = int(ratios.argmax())
            candidate, log10_lr = gallery.names[best], round(float(ratios[best]), 4)
            decision = rule.decide(rule.posteriors(ratios))
            if decision == "match" and names[first] == best:
                speaker = candidate
            elif decision == "match":
                decision = "inconclusive"
        voice = speaker or f"voice-{numbers.setdefault(int(voices[first]), len(numbers) + 1)}"
        times = pieces[first].start, pieces[stop - 1].end
        effort = turn.effort.label, round(turn.effort.level, 2)
        yield Segment(file, *times, decision, speaker, voice, *effort, candidate, log10_lr)


def _turns(pieces: Sequence[Piece], talker: Ints) -> Iterator[tuple[int, int]]:
    """Yield runs of pieces with one talker, no long pause, and no sudden change of effort."""
    pauses = np.array([after.start - before.end for before, after in pairwise(pieces)])
    breaks = np.flatnonzero((np.diff(talker) != 0) | (pauses > BRIDGED_SECONDS)) + 1
    levels = np.array([piece.voiceprint.effort.level for piece in pieces])
    for first, stop in pairwise([0, *breaks.tolist(), len(pieces)]):
        for here in range(first + EFFORT_PIECES, stop - EFFORT_PIECES + 1):
            before, after = levels[here - EFFORT_PIECES : here], levels[here : here + EFFORT_PIECES]
            if max(after.min() - before.max(), before.min() - after.max()) > EFFORT_STEP:
                yield first, here
                first = here
        yield first, stop
