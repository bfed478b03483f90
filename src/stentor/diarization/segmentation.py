"""One pass over a long recording, which leaves only a voiceprint for each second or two."""

from collections.abc import Collection, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from stentor.audio.decode import Audio, decode_windows
from stentor.audio.pieces import cut_points, pieces_at
from stentor.audio.speech import LEVEL_DB, Speech, prepare
from stentor.audio.stream import open_audio
from stentor.backend.voiceprint import Voiceprint
from stentor.base.arrays import decibels
from stentor.base.batch import map_ordered
from stentor.base.errors import RecordingError
from stentor.base.progress import note, track
from stentor.corpus.recording import Recording
from stentor.encoders.protocol import Encoder
from stentor.recognition.extraction import embed_prepared, prepare_pieces

WINDOW_SECONDS = 60
RANGE_DB = 65  # one window can hold a shout and a murmur
SHORTEST_SECONDS, PAUSE_SECONDS = 0.4, 0.2
MIN_SECONDS = 0.3


@dataclass(frozen=True, eq=False)
class Piece:
    """Speech between two breaks, in seconds from the start of the recording."""

    start: float
    end: float
    voiceprint: Voiceprint


def segment(
    recording: Recording,
    encoder: Encoder,
    wanted: Collection[str],
    executor: Executor | None = None,
) -> Iterator[tuple[float, list[Piece]]]:
    """Yield the time at which each window ends, and its pieces."""
    with open_audio(recording) as stream:
        minutes = stream.format.seconds and max(round(stream.format.seconds / WINDOW_SECONDS), 1)
    windows = _noting_damage(decode_windows(recording, seconds=WINDOW_SECONDS), recording.name)
    results = map_ordered(partial(_pieces_of, encoder, wanted), windows, executor)
    return track(results, "Scanning, by the minute", int(minutes or 0) or None)


def _noting_damage(windows: Iterator[Audio], name: str) -> Iterator[Audio]:
    damaged = False
    for window in windows:
        damaged = window.damaged
        yield window
    if damaged:
        note(f"{name} is damaged: a part of it could not be decoded, and counts as silence")


def _pieces_of(
    encoder: Encoder, wanted: Collection[str], window: Audio
) -> tuple[float, list[Piece]]:
    end = window.start + window.seconds
    try:
        speech = prepare(window, min_seconds=MIN_SECONDS, range_db=RANGE_DB)
    except RecordingError:
        return end, []
    lengths = {
        "shortest": SHORTEST_SECONDS,
        "longest": encoder.piece_seconds,
        "pause": PAUSE_SECONDS,
    }
    parts = pieces_at(speech, cut_points(speech, **lengths))
    levelled = (_at_own_level(part) for part in parts if part.seconds >= MIN_SECONDS)
    prepared = [prepare_pieces(encoder, part, wanted=wanted) for part in levelled]
    # An unvoiced piece is far oftener a door than a word.
    voiced = [each for each in prepared if "whisper" not in each.effort.notes]
    if not voiced:
        return end, []
    pieces = []
    for each, found in zip(voiced, embed_prepared(encoder, voiced), strict=True):
        first, last = (each.speech.audio.start + each.speech.spans[[0, -1], [0, 1]]).tolist()
        pieces.append(Piece(round(first, 2), round(last, 2), found.voiceprint))
    return end, pieces


def _at_own_level(piece: Speech) -> Speech:
    """A piece takes its noise from the window, where there are pauses to measure it in."""
    under_db = LEVEL_DB - float(decibels(piece.power[piece.loud].sum(axis=1).mean()))
    gain = 10 ** (under_db / 20)
    activity = replace(piece.activity, snr_db=piece.activity.snr_db - under_db)
    return Speech(piece.audio, activity, piece.power * np.float32(gain**2), piece.gain * gain)
