"""Who speaks when, and how loudly: diarized turns, with names or lasting labels."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat

from stentor.backend.decision import Decision, Rule
from stentor.backend.voiceprint import Voiceprint
from stentor.base.display import Result
from stentor.base.errors import OptionError, RecordingError, Refusal
from stentor.base.files import PathLike
from stentor.base.messages import Message
from stentor.base.progress import note
from stentor.corpus.each import map_recordings
from stentor.corpus.reader import AudioInput, AudioLike, CorpusInput, gather, with_raw_format
from stentor.corpus.recording import Recording
from stentor.diarization.diarizer import DAMAGED, Block, Diarizer, Turn, check_whole
from stentor.diarization.naming import Namer, Naming
from stentor.diarization.segmentation import Segmenter
from stentor.diarization.voices import Voices
from stentor.encoders.registry import Model, ModelLike, load_model
from stentor.recognition.extraction import Extractor
from stentor.recognition.gallery import open_gallery
from stentor.recognition.speakers import list_speakers
from stentor.store.connection import is_created, store_path


@dataclass(frozen=True)
class Segment(Result):
    """One turn. Only a ``match`` sets `speaker`.

    `voice` is that name, or ``voice-1`` and so on for the unnamed. `log10_lr` is for `candidate`,
    the likeliest enrolled speaker, and both are None where nobody is enrolled. `overlap` holds
    the other voices that speak at some time in the turn, and `via` names its link.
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
    via: str | None = None


@dataclass(frozen=True)
class Overlap:
    """A voice that speaks during somebody else's turn."""

    start: float
    end: float
    voice: str

    def during(self, segments: Sequence[Segment]) -> slice:
        """Which of a scan's segments it shares some time with."""
        first = bisect_right(segments, self.start, key=lambda segment: segment.end)
        return slice(first, bisect_left(segments, self.end, key=lambda segment: segment.start))


@dataclass(frozen=True)
class Scan(Result):
    """`segments` are in order, and never overlap. `overlaps` say who else speaks, and when."""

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
    via: str | None = None,
    anonymous: bool = False,
    speakers: int | None = None,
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

    With `anonymous`, or where nobody is in the default store, the voices are only told apart.
    `speakers` is their number, if you know it. The other options are those of `Recognizer`.
    Raises `RecordingError` if the file cannot be used.
    """
    recording, *others = gather(audio)
    if others:
        raise OptionError("scan takes one recording; `scan_many` takes several")
    (result,) = scan_many(
        recording,
        store=store,
        known=known,
        among=among,
        via=via,
        anonymous=anonymous,
        speakers=speakers,
        model=model,
        prior=prior,
        confidence=confidence,
        channel=channel,
        track=track,
        raw_rate=raw_rate,
        raw_encoding=raw_encoding,
        executor=executor,
    )
    if isinstance(result, Refusal):
        raise result.as_error()
    return result


def scan_many(
    audio: AudioInput,
    *,
    store: PathLike | None = None,
    known: CorpusInput | None = None,
    among: Sequence[str] | None = None,
    via: str | None = None,
    anonymous: bool = False,
    speakers: int | None = None,
    model: ModelLike | None = None,
    prior: float = 0.5,
    confidence: float = 0.9,
    channel: int | None = None,
    track: int | None = None,
    raw_rate: int | None = None,
    raw_encoding: str | None = None,
    executor: Executor | None = None,
) -> Iterator[Scan | Refusal]:
    """Yield each recording's `scan` in order. An unknown person has one label throughout.

    `speakers` is the number in each recording.
    """
    recordings = gather(
        audio, channel=channel, track=track, raw_rate=raw_rate, raw_encoding=raw_encoding
    )
    check_whole(recordings)
    rule = Rule(prior, confidence)
    named = any(each is not None for each in (store, known, among, via))
    if anonymous and named:
        raise OptionError("an anonymous scan takes no store, known speakers, roster or link")
    gallery = None
    if named or (not anonymous and is_created(store_path(None)) and list_speakers()):
        known = with_raw_format(known, raw_rate, raw_encoding)
        gallery = open_gallery(
            store, known=known, among=among, via=via, model=model, executor=executor
        )
    extractor = gallery.extractor() if gallery else Extractor(load_model(model), wanted=())
    diarizer = Diarizer(extractor, Segmenter.installed(), speakers)
    namer = Namer(gallery, rule) if gallery else None
    labelled = partial(_scan_of, extractor.model, namer, Voices(extractor.model))

    def alone(recording: Recording) -> Iterator[Scan | Refusal]:
        try:
            yield labelled(recording.name, diarizer.blocks(recording, executor))
        except RecordingError as error:
            yield Refusal(recording.name, error.message)

    if len(recordings) == 1:
        return alone(recordings[0])
    results = map_recordings(diarizer.whole, recordings, "Scanning", executor)
    return (
        blocks if isinstance(blocks, Refusal) else labelled(recording.name, blocks)
        for recording, blocks in zip(recordings, results, strict=True)
    )


def _scan_of(
    model: Model, namer: Namer | None, voices: Voices, file: str, blocks: Iterable[Block]
) -> Scan | Refusal:
    """Name each block's turns as it comes. The unnamed get their labels once all is heard."""

    def named(turns: Sequence[Turn], block: Block) -> Iterator[tuple[Turn, Naming]]:
        return namer.name(turns, block.voices) if namer else zip(turns, repeat(Naming()))

    segments: list[tuple[int, Segment]] = []
    overlaps: list[tuple[int, Overlap]] = []
    voiceprints: dict[int, Voiceprint] = {}
    merged: dict[int, int] = {}
    for block in blocks:
        for turn, found in named(block.turns, block):
            effort = (turn.voiceprint or block.voices[turn.voice]).effort
            segment = Segment(
                file,
                turn.start,
                turn.end,
                found.decision,
                found.speaker,
                found.speaker or "",
                effort.label,
                round(effort.level, 2),
                found.candidate,
                found.log10_lr,
                via=found.via,
            )
            segments.append((turn.voice, segment))
        for turn, found in named(block.overlaps, block):
            overlaps.append((turn.voice, Overlap(turn.start, turn.end, found.speaker or "")))
        voiceprints |= block.voices
        merged = {old: block.merged.get(new, new) for old, new in merged.items()} | dict(
            block.merged
        )
    if not segments:
        return Refusal(file, Message("no speech found", "no-speech"))
    if block.damaged:
        note(f"{file} is damaged: {DAMAGED}")
    spoken: list[tuple[int, Segment | Overlap]] = [*segments, *overlaps]
    unnamed = list(dict.fromkeys(merged.get(n, n) for n, each in spoken if not each.voice))
    labels = dict(zip(unnamed, voices.labels([voiceprints.get(n) for n in unnamed]), strict=True))
    turns = [replace(s, voice=s.voice or labels[merged.get(n, n)]) for n, s in segments]
    others = [replace(o, voice=o.voice or labels[merged.get(n, n)]) for n, o in overlaps]
    return Scan(file, block.end, model.name, *_with_overlaps(turns, others))


def _with_overlaps(
    segments: Sequence[Segment], overlaps: Sequence[Overlap]
) -> tuple[tuple[Segment, ...], tuple[Overlap, ...]]:
    """Tell each turn who else speaks in it. Nobody overlaps their own turn."""
    others: list[dict[str, None]] = [{} for _ in segments]
    kept = []
    for overlap in overlaps:
        during = range(len(segments))[overlap.during(segments)]
        if during and all(segments[i].voice != overlap.voice for i in during):
            kept.append(overlap)
            for i in during:
                others[i][overlap.voice] = None
    return tuple(
        replace(s, overlap=tuple(own)) for s, own in zip(segments, others, strict=True)
    ), tuple(kept)
