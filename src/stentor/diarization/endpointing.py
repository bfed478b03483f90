"""Endpointing: cutting an endless stream into utterances, each as soon as it has ended."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stentor.audio.spectrum import FRAMES_PER_SECOND, HOP, RATE
from stentor.audio.vad import VadStream, utterances
from stentor.base.arrays import Floats, moving, runs

# Lengths in frames of 10 ms.
END_PAUSE = 45  # ends an utterance; it is more than the detector looks ahead
MARGIN = 25  # of sound on each side, in which the noise is measured
IDLE_STEP = 80  # no usable utterance begins and ends within this
ONSET = 200  # kept while there is no speech, since an utterance gathers its evidence slowly
LONGEST = 2_000  # talk without a pause is cut near here, which bounds memory and delay

QUIET_SECONDS = 0.5  # audio that is overdue by this much has stopped, as a squelched radio's does
MAX_LEAD_SECONDS = 3.0


@dataclass(frozen=True, eq=False)
class Utterance:
    """Samples at `RATE`, of shape (frames, channels). `start` is in seconds of the stream."""

    samples: Floats
    start: float

    def between(self, start: float, end: float) -> Floats:
        """The samples of one of its turns, by the stream's times."""
        return self.samples[round((start - self.start) * RATE) : round((end - self.start) * RATE)]


class Endpointer:
    """Finds the utterances of one stream in flat memory, whatever the size of its blocks.

    The detector runs only at the moments when an utterance could have ended: about twice a
    second, and with no delay from that. It hears each channel apart.
    """

    def __init__(self) -> None:
        self.wanted = IDLE_STEP * HOP  # samples, before which `push` cannot give anything
        self._detectors: list[VadStream] = []
        self._blocks: list[Floats] = []
        self._position = 0  # in the stream, of the first sample held
        self._heard = 0  # of the samples held, by the detectors
        self._odds = np.empty(0, np.float32)  # the settled ones, from the first sample held
        self._done = 0  # of the frames held: these belong to an earlier utterance

    def push(self, block: Floats) -> list[Utterance]:
        """Take samples at `RATE`, of shape (frames, channels), and return what they end."""
        found = []
        if block.shape[1] != len(self._detectors):
            found += self.flush()
            self._detectors = [VadStream() for _ in block.T]
        while len(block):
            part, block = block[: self.wanted], block[self.wanted :]
            self._blocks.append(part)
            self.wanted -= len(part)
            if not self.wanted:
                found += self._look(final=False)
        return found

    def flush(self) -> list[Utterance]:
        """End the open utterance, since the sound has stopped. More may be pushed later."""
        if not self._blocks:
            return []
        found = list(self._look(final=True))
        self._position += sum(map(len, self._blocks))
        self._detectors = [VadStream() for _ in self._detectors]
        self._blocks, self._odds, self._heard, self._done = [], self._odds[:0], 0, 0
        self.wanted = IDLE_STEP * HOP
        return found

    def _look(self, *, final: bool) -> Iterator[Utterance]:
        samples = np.concatenate(self._blocks)
        fresh = zip(self._detectors, samples[self._heard :].T, strict=True)
        settled = np.max([detector.push(column) for detector, column in fresh], axis=0)
        self._odds = np.append(self._odds, settled)
        odds = np.append(self._odds, np.max([d.provisional for d in self._detectors], axis=0))
        odds[: self._done] = -np.inf
        step, keep = IDLE_STEP, len(odds) - ONSET
        for start, stop in _joined(runs(utterances(odds)).tolist()):
            if not (final or stop + END_PAUSE <= len(odds)):
                step, keep = stop + END_PAUSE - len(odds), start
                if stop - start < LONGEST:
                    break
                stop = keep = after = _weakest(odds, start + LONGEST // 2, stop - END_PAUSE)
            else:
                after = stop + MARGIN
            first = max(start - MARGIN, self._done)
            start_seconds = self._position / RATE + first / FRAMES_PER_SECOND
            yield Utterance(samples[first * HOP : after * HOP], start_seconds)
            self._done = stop
        spent = min(max(keep - MARGIN, 0), len(self._odds))  # provisional frames come again
        self._blocks, self._odds = [samples[spent * HOP :]], self._odds[spent:]
        self._heard, self._done = len(self._blocks[0]), max(self._done - spent, 0)
        self._position += spent * HOP
        self.wanted = step * HOP


class Playout:
    """Tells a source that has fallen silent from one that sends in bursts."""

    def __init__(self) -> None:
        self._until: float | None = None  # when a player would have run out of audio

    def received(self, seconds: float, now: float) -> None:
        """Note some audio, or with 0 that the wait for it ran out."""
        until = min(max(self._until or now, now) + seconds, now + MAX_LEAD_SECONDS)
        self._until = until if seconds else None

    def patience(self, now: float) -> float | None:
        """How long to wait for more audio before a `flush`, or None where none is needed."""
        return None if self._until is None else max(self._until - now, 0) + QUIET_SECONDS


def _joined(spans: list[list[int]]) -> list[list[int]]:
    joined = spans[:1]
    for start, stop in spans[1:]:
        if start - joined[-1][1] < END_PAUSE:
            joined[-1][1] = stop
        else:
            joined.append([start, stop])
    return joined


def _weakest(odds: Floats, start: int, stop: int) -> int:
    return start + int(moving(odds[start:stop], 9).mean(axis=0).argmin())
