"""Speaker segmentation by pyannote's network (Plaquet and Bredin 2023).

The network hears ten seconds at a time, and tells up to three speakers apart within them. Its
chunks overlap, and their speakers are stitched into tracks by when they talk. A track lasts only
while its speaker is heard in every overlap, so one person has many.
"""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np

from stentor.audio.spectrum import FRAME, FRAMES_PER_SECOND, HOP
from stentor.base.arrays import Floats, Ints
from stentor.base.progress import note
from stentor.encoders.registry import NAMED
from stentor.encoders.session import Session

NAME = "segmentation"
INSTALL = f"`stentor models install {NAME}`"
SILENT = -1

CHUNK_FRAMES, STEP_FRAMES = 10 * FRAMES_PER_SECOND, 5 * FRAMES_PER_SECOND
OUTPUT_HOP, OUTPUT_FRAME = 270, 991  # in samples
# The network's classes are the sets of speakers that may talk at once.
POWERSET = np.array(
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32
)
AT_LEAST = (POWERSET.sum(axis=1, keepdims=True) >= (1, 2)).astype(np.float32)
THRESHOLDS = (0.3, 0.4)  # the probabilities at which one speaker counts, and a second
SHARED_FRAMES = 20  # a speaker who talks along with a track for this long continues it


@dataclass(frozen=True, eq=False)
class Segmenter:
    session: Session

    @classmethod
    def installed(cls) -> Self | None:
        """The segmenter, or else None and a note on what it would add."""
        card = NAMED[NAME]
        if not card.path.is_file():
            note(
                f"overlap and quick changes of speaker are missed; {INSTALL} finds them",
                "no-segmentation",
            )
            return None
        return cls(_session(card.path, card.path.stat().st_mtime_ns))

    def tracks(self, samples: Floats, frames: int) -> Ints:
        """Return the track that holds the floor and one that overlaps it, shape (frames, 2).

        The frames are those of `power_spectra`, and `SILENT` stands for no track.
        """
        last = max(frames - CHUNK_FRAMES, 0)
        starts = np.linspace(0, last, -(-last // STEP_FRAMES) + 1).round().astype(int)
        chunks = [self._classes(samples[start * HOP :])[:frames] for start in starts]
        activity, at_least = stitch(chunks, starts)
        ranked = np.argsort(-activity, axis=1)[:, :2]
        return hold_floor(np.where(at_least > THRESHOLDS, ranked, SILENT))

    def _classes(self, samples: Floats) -> Floats:
        """The probability of each of `POWERSET` in the frames of the first chunk."""
        chunk = samples[: CHUNK_FRAMES * HOP]
        # The network's own normalisation fails on very quiet sound.
        chunk = np.pad(chunk / (np.abs(chunk).max() + 1e-20), (0, CHUNK_FRAMES * HOP - len(chunk)))
        classes = np.exp(self.session.run(chunk[None, None])[0])
        centres = np.arange(CHUNK_FRAMES) * HOP + (FRAME - OUTPUT_FRAME) / 2
        return classes.take(np.round(centres / OUTPUT_HOP).astype(int), axis=0, mode="clip")


@lru_cache(maxsize=1)
def _session(path: Path, modified: int) -> Session:
    return Session(path.read_bytes(), f"{NAME} (to repair it, run {INSTALL})")


def stitch(chunks: list[Floats], starts: Ints) -> tuple[Floats, Floats]:
    """Average chunks of class probabilities, each weighted towards its middle.

    Returns each track's probability (frames, tracks), and those of at least one speaker and of
    two (frames, 2).
    """
    frames, speakers = starts[-1] + len(chunks[-1]), POWERSET.shape[1]
    activity = np.zeros((frames, speakers * len(chunks)), np.float32)
    at_least, weights = np.zeros((frames, 2), np.float32), np.full((frames, 1), 1e-6, np.float32)
    for index, (start, classes) in enumerate(zip(starts, chunks, strict=True)):
        here, local = slice(start, start + len(classes)), classes @ POWERSET
        tracks = index * speakers + np.arange(speakers)
        shared = (local > 0.5).T @ (activity[here] / weights[here])
        while shared.max() > SHARED_FRAMES:
            speaker, track = divmod(int(shared.argmax()), shared.shape[1])
            tracks[speaker], shared[speaker], shared[:, track] = track, 0, 0
        weight = np.hamming(len(classes))[:, None]
        activity[here, tracks] += weight * local
        at_least[here] += weight * (classes @ AT_LEAST)
        weights[here] += weight
    return activity / weights, at_least / weights


def hold_floor(tracks: Ints) -> Ints:
    """Order each frame's two tracks so that whoever was talking first stays first."""
    for frame in np.flatnonzero(tracks[1:, 1] != SILENT) + 1:
        if tracks[frame, 1] == tracks[frame - 1, 0]:
            tracks[frame] = tracks[frame, ::-1]
    return tracks
