"""One window of a recording, reduced to a voiceprint for each second or so of one person."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stentor.audio.decode import Audio
from stentor.audio.pieces import cut_points, pieces_at
from stentor.audio.spectrum import FRAME, FRAMES_PER_SECOND, HOP, power_spectra
from stentor.audio.speech import LEVEL_DB, Speech
from stentor.audio.vad import Activity, activity_of, detect_speech
from stentor.backend.voiceprint import Voiceprint
from stentor.base.arrays import Flags, Floats, Ints, runs
from stentor.diarization.segmentation import SILENT, Segmenter
from stentor.recognition.extraction import MEASURED, Extractor, embed_prepared, prepare_pieces

RANGE_DB = 65  # one window can hold a shout and a murmur
SILENCE_SECONDS = 0.35  # no turn goes on across so long a pause
SHORTEST_SECONDS, PAUSE_SECONDS = 0.4, 0.2  # of a piece that is cut off, and of a pause to cut at
MIN_SECONDS = 0.3  # less speech is not embedded
NEIGHBOURS = 4
UNTRACKED = -2
BLIP_FRAMES = 10  # a shorter stretch is passed over


@dataclass(frozen=True, eq=False)
class Piece:
    """One person's speech between two breaks, in seconds from the start of the recording.

    `pause` is the silence before it. `track` is the segmenter's, in the `window` that starts at
    that time. A piece has a `voiceprint` if enough of it is heard alone. One that is
    `overlapping` never is; the others follow each other.
    """

    start: float
    end: float
    window: float = 0.0
    track: int | None = None
    pause: float = 0.0
    voiceprint: Voiceprint | None = None
    overlapping: bool = False


@dataclass(frozen=True, eq=False)
class Window:
    end: float
    pieces: list[Piece]
    damaged: bool


class Span(NamedTuple):
    """All in frames."""

    start: int
    stop: int
    track: int | None
    pause: int = 0


def window_of(extractor: Extractor, segmenter: Segmenter | None, audio: Audio) -> Window:
    """Segment a window, and embed each piece of it once."""
    peak = float(np.abs(audio.samples).max(initial=0))
    audio = replace(audio, samples=audio.samples / np.float32(peak if peak > 1e-20 else 1))
    power = power_spectra(audio.samples)
    detected = detect_speech(power, RANGE_DB)
    if not detected.spoken.any():
        return Window(audio.start + audio.seconds, [], audio.damaged)
    tracks = (
        segmenter.tracks(audio.samples, len(power))
        if segmenter
        else np.full((len(power), 2), SILENT)
    )

    def piece(span: Span, voiceprint: Voiceprint | None = None) -> Piece:
        # A frame stands for the hop around its centre.
        start, end = (round(audio.start + (frame + 1) / FRAMES_PER_SECOND, 2) for frame in span[:2])
        return Piece(
            start, end, audio.start, span.track, span.pause / FRAMES_PER_SECOND, voiceprint
        )

    pieces = []
    for span in floor_spans(tracks[:, 0], detected.spoken):
        speech = _alone(audio, power, detected, tracks[:, 1] == SILENT, slice(*span[:2]))
        pieces += (
            [piece(*each) for each in _embedded(extractor, span, speech)]
            if speech
            else [piece(span)]
        )
    pieces += [replace(piece(span), overlapping=True) for span in _stretches(tracks[:, 1])]
    return Window(audio.start + audio.seconds, pieces, audio.damaged)


def floor_spans(floor: Ints, spoken: Flags) -> Iterator[Span]:
    """The stretches of the track that holds the `floor`, parted at the silences of `spoken`.

    A stretch in which nothing is `spoken` is left out, since the segmenter takes dogs and babies
    for people. Where nobody holds the floor, the utterances stand for themselves, with no track.
    """
    quiet = ~spoken
    for start, stop in runs(quiet):
        brief = stop - start < SILENCE_SECONDS * FRAMES_PER_SECOND
        quiet[start:stop] = not (brief and start > 0 and stop < len(quiet))
    silences = runs(quiet)
    if (floor == SILENT).all():
        floor = np.where(quiet, SILENT, UNTRACKED)
    end = 0
    for start, stop, track, _ in _stretches(floor):
        if quiet[start:stop].all():
            continue
        inside = (silences[:, 0] > start + BLIP_FRAMES) & (silences[:, 1] < stop - BLIP_FRAMES)
        for first, last in pairwise([start, *(silences[inside].sum(axis=1) // 2).tolist(), stop]):
            at_break = (silences[:, 0] <= first + BLIP_FRAMES) & (
                silences[:, 1] >= end - BLIP_FRAMES
            )
            pause = max(first - end, int(np.diff(silences[at_break]).max(initial=0)))
            yield Span(first, last, None if track == UNTRACKED else track, pause)
            end = last


def _stretches(tracks: Ints) -> Iterator[Span]:
    edges = [0, *(np.flatnonzero(np.diff(tracks)) + 1).tolist(), len(tracks)]
    for start, stop in pairwise(edges):
        if stop - start >= BLIP_FRAMES and tracks[start] != SILENT:
            yield Span(start, stop, int(tracks[start]))


def _alone(
    audio: Audio, power: Floats, detected: Activity, alone: Flags, span: slice
) -> Speech | None:
    """What one person says alone in a span, at the fixed level, if it is enough to embed.

    The detector takes the pauses out, unless it missed most of the speech too. The noise is the
    window's, where there are pauses to measure it in.
    """
    alone, spoken = alone[span], detected.spoken[span] & alone[span]
    found = activity_of(power[span], spoken if 3 * spoken.sum() >= alone.sum() else alone)
    snr_db = detected.snr_db + found.level_db - detected.level_db
    activity = Activity(
        found.kept & alone, found.spoken & alone, found.loud & alone, found.level_db, snr_db
    )
    if activity.seconds < MIN_SECONDS:
        return None
    gain = 10 ** ((LEVEL_DB - activity.level_db) / 20)
    part = replace(audio, samples=audio.samples[span.start * HOP : (span.stop - 1) * HOP + FRAME])
    return Speech(part, activity, power[span][activity.kept] * np.float32(gain**2), gain)


def _embedded(
    extractor: Extractor, span: Span, speech: Speech
) -> Iterator[tuple[Span, Voiceprint | None]]:
    """Cut a span short enough that a missed change of speaker spoils little."""
    encoder = extractor.model.encoder
    points = cut_points(
        speech, shortest=SHORTEST_SECONDS, longest=encoder.piece_seconds, pause=PAUSE_SECONDS
    )
    kept = span.start + np.flatnonzero(speech.activity.kept)
    before, after = kept[points[1:-1] - 1] + 1, kept[points[1:-1]]
    edges = [span.start, *((before + after) // 2).tolist(), span.stop]
    # What lies between two pieces may be an overlap, and is never a silence.
    longest = round(SILENCE_SECONDS * FRAMES_PER_SECOND) - 1
    pauses = [span.pause, *np.minimum(after - before, longest).tolist()]
    voiceprints = _voiceprints(extractor, pieces_at(speech, points))
    for (start, stop), pause, voiceprint in zip(pairwise(edges), pauses, voiceprints, strict=True):
        yield Span(start, stop, span.track, pause), voiceprint


def _voiceprints(extractor: Extractor, parts: Sequence[Speech]) -> Iterator[Voiceprint | None]:
    """Unless each is to be measured, a few neighbours share the longest one's self score."""
    encoder = extractor.model.encoder
    for group in np.array_split(np.arange(len(parts)), math.ceil(len(parts) / NEIGHBOURS)):
        usable = [i for i in group.tolist() if parts[i].seconds >= MIN_SECONDS]
        usable.sort(key=lambda i: -parts[i].seconds)
        found: dict[int, Voiceprint] = {}
        for i in usable:
            wanted = {*extractor.wanted, *(() if found else MEASURED)}
            prepared = prepare_pieces(encoder, parts[i], wanted=wanted)
            found[i] = embed_prepared(encoder, [prepared])[0].voiceprint
            if not wanted.issuperset(MEASURED):
                shared = found[usable[0]].quality.self_score
                found[i] = replace(found[i], quality=found[i].quality._replace(self_score=shared))
        yield from map(found.get, group.tolist())
