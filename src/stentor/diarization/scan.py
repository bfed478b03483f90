"""Who speaks when, and how loudly: diarized turns, with names or lasting labels."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import Unpack

from stentor.backend.decision import Rule
from stentor.backend.voiceprint import Voiceprint
from stentor.base.display import notebook_page
from stentor.base.errors import OptionError, RecordingError, Refusal
from stentor.base.messages import Message
from stentor.base.options import Deciding, Reading, keywords, only
from stentor.base.progress import note
from stentor.corpus.each import map_recordings
from stentor.corpus.reader import AudioInput, AudioLike, gather
from stentor.corpus.recording import Recording
from stentor.diarization.diarizer import DAMAGED, Block, Diarizer, Turn, check_whole
from stentor.diarization.naming import Namer, Naming
from stentor.diarization.results import Overlap, Scan, Segment
from stentor.diarization.segmentation import Segmenter
from stentor.diarization.voices import Voices
from stentor.encoders.registry import Model, load_model
from stentor.recognition.extraction import Extractor
from stentor.recognition.gallery import Choosing, NamingOptions, choice_of, open_gallery
from stentor.recognition.speakers import list_speakers
from stentor.store.connection import is_created, store_path


class ScanOptions(NamingOptions, total=False):
    anonymous: bool
    speakers: int | None
    executor: Executor | None


@keywords
def scan(audio: AudioLike, **options: Unpack[ScanOptions]) -> Scan:
    """Find who speaks when, and how loudly, in one recording of up to 48 hours.

    With `anonymous`, or where nobody is in the default store, the voices are only told apart.
    `speakers` is their number, if you know it. The other options are those of `Recognizer`.
    Raises `RecordingError` if the file cannot be used.
    """
    recording, *others = gather(audio)
    if others:
        raise OptionError("scan takes one recording; `scan_many` takes several")
    (result,) = scan_many(recording, **options)
    if isinstance(result, Refusal):
        raise result.as_error()
    return result


@notebook_page.register
def _(scan: Scan) -> str:
    from stentor.diarization.timeline import timeline_html

    return timeline_html(scan)


def is_chosen(choice: Choosing, anonymous: bool) -> bool:
    """Whether the caller has said who may be speaking."""
    chosen = any(value is not None for name, value in choice.items() if name != "model")
    if anonymous and chosen:
        raise OptionError(
            "an anonymous scan or stream takes no store, known speakers, roster or link"
        )
    return chosen


@keywords
def scan_many(audio: AudioInput, **options: Unpack[ScanOptions]) -> Iterator[Scan | Refusal]:
    """Yield each recording's `scan` in order. An unknown person has one label throughout.

    `speakers` is the number in each recording.
    """
    recordings = gather(audio, **only(Reading, options))
    check_whole(recordings)
    rule, choice = Rule(**only(Deciding, options)), choice_of(options)
    anonymous, executor = options.get("anonymous", False), options.get("executor")
    gallery = None
    if is_chosen(choice, anonymous) or (
        not anonymous and is_created(store_path(None)) and list_speakers()
    ):
        gallery = open_gallery(executor, **choice)
    extractor = gallery.extractor() if gallery else Extractor(load_model(options.get("model")), ())
    diarizer = Diarizer(extractor, Segmenter.installed(), options.get("speakers"))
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
