"""Diarization, ten minutes at a time: segment, embed, cluster, and join the pieces into turns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import batched, pairwise

import numpy as np

from stentor.audio.decode import decode_windows
from stentor.audio.stream import open_audio
from stentor.backend.voiceprint import Voiceprint, pooled
from stentor.base.arrays import Floats, Ints
from stentor.base.batch import INLINE, map_ordered
from stentor.base.errors import OptionError
from stentor.base.progress import track
from stentor.corpus.recording import Recording
from stentor.diarization.clustering import Clustering
from stentor.diarization.pieces import SILENCE_SECONDS, Piece, Window, window_of
from stentor.diarization.segmentation import Segmenter
from stentor.recognition.extraction import Extractor

WINDOW_SECONDS = 60  # the unit of parallel work
BLOCK_WINDOWS = 10  # clustered together, along with the voices so far
EFFORT_STEP = 0.6  # a turn is parted where the level of the speech around it moves this much
EFFORT_PIECES = 2
DAMAGED = "a part of it could not be decoded, and counts as silence"


@dataclass(frozen=True, eq=False)
class Turn:
    """Unbroken speech of one `voice`. `chance` is the posterior that it is that voice's.

    It has no `voiceprint` if too little of it is heard alone.
    """

    pieces: Sequence[Piece]
    voice: int
    chance: float = 1.0

    @property
    def start(self) -> float:
        return self.pieces[0].start

    @property
    def end(self) -> float:
        return self.pieces[-1].end

    @cached_property
    def voiceprint(self) -> Voiceprint | None:
        heard = [piece.voiceprint for piece in self.pieces if piece.voiceprint]
        return pooled(heard) if heard else None


@dataclass(frozen=True, eq=False)
class Block:
    """`turns` follow each other, and `overlaps` are spoken during them.

    `voices` has the voiceprint, so far, of each voice that is heard alone. `merged` maps each
    earlier voice that turned out to be another onto that one.
    """

    end: float
    turns: Sequence[Turn]
    overlaps: Sequence[Turn]
    voices: Mapping[int, Voiceprint]
    merged: Mapping[int, int]
    damaged: bool


@dataclass(frozen=True, eq=False)
class Diarizer:
    """Any executor can run it. Without a `segmenter`, speech is only cut at its pauses."""

    extractor: Extractor
    segmenter: Segmenter | None
    speakers: int | None = None

    def __post_init__(self) -> None:
        if self.speakers is not None and self.speakers < 1:
            raise OptionError(f"the number of speakers cannot be {self.speakers}")

    def blocks(self, recording: Recording, executor: Executor | None = None) -> Iterator[Block]:
        """Share one recording's minutes among the workers, in flat memory."""
        with open_audio(recording) as stream:
            minutes = stream.format.seconds and max(round(stream.format.seconds / 60), 1)
        windows = self._windows(recording, executor)
        return self._blocks(track(windows, "Scanning, by the minute", int(minutes or 0) or None))

    def whole(self, recording: Recording) -> list[Block]:
        """The same on the caller's thread, as one worker's part of a batch."""
        return list(self._blocks(self._windows(recording, INLINE)))

    def _windows(self, recording: Recording, executor: Executor | None) -> Iterator[Window]:
        audio = decode_windows(recording, seconds=WINDOW_SECONDS)
        return map_ordered(partial(window_of, self.extractor, self.segmenter), audio, executor)

    def _blocks(self, windows: Iterator[Window]) -> Iterator[Block]:
        clustering = Clustering(self.extractor.model, self.speakers)
        for block in batched(windows, BLOCK_WINDOWS, strict=False):
            pieces = [piece for window in block for piece in window.pieces]
            end, damaged = block[-1].end, block[-1].damaged
            if not any(piece.voiceprint for piece in pieces):
                yield Block(end, [], [], {}, {}, damaged)
                continue
            voices, chances, merged = clustering.assign(pieces)
            turns, overlaps = (
                list(_turns(pieces, voices, chances, overlapping)) for overlapping in (False, True)
            )
            yield Block(end, turns, overlaps, clustering.voiceprints(), merged, damaged)


def check_whole(recordings: Iterable[Recording]) -> None:
    for recording in recordings:
        if recording.spans:
            raise OptionError(f"{recording.name}: turns are found in whole recordings only")


def _turns(
    pieces: Sequence[Piece], voices: Ints, chances: Floats, overlapping: bool
) -> Iterator[Turn]:
    """Join runs of pieces with one voice and track, no silence, and no sudden change of effort."""
    runs: list[list[int]] = []
    for index, piece in enumerate(pieces):
        if piece.overlapping == overlapping and voices[index] >= 0:
            last = runs[-1][-1] if runs else None
            if last is None or voices[last] != voices[index] or _parted(pieces[last], piece):
                runs.append([])
            runs[-1].append(index)
    for run in runs:
        for first, stop in pairwise([0, *_effort_steps([pieces[i] for i in run]), len(run)]):
            own = run[first:stop]
            seconds = [pieces[i].end - pieces[i].start for i in own]
            chance = float(np.average(chances[own], weights=seconds))
            yield Turn([pieces[i] for i in own], int(voices[own[0]]), chance)


def _parted(before: Piece, after: Piece) -> bool:
    silent = max(after.pause, after.start - before.end) >= SILENCE_SECONDS
    return silent or (before.window == after.window and before.track != after.track)


def _effort_steps(pieces: Sequence[Piece]) -> Iterator[int]:
    places = [i for i, piece in enumerate(pieces) if piece.voiceprint]
    levels = np.array([piece.voiceprint.effort.level for piece in pieces if piece.voiceprint])
    for here in range(EFFORT_PIECES, len(levels) - EFFORT_PIECES + 1):
        before, after = levels[here - EFFORT_PIECES : here], levels[here : here + EFFORT_PIECES]
        if max(after.min() - before.max(), before.min() - after.max()) > EFFORT_STEP:
            yield places[here]
