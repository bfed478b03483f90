"""A recording as mono samples: the chosen time spans of the channel that holds the talker."""

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from stentor.audio.channels import choose_channel
from stentor.audio.spectrum import RATE
from stentor.audio.stream import AudioFormat, open_audio
from stentor.base.arrays import Floats
from stentor.base.errors import RecordingError
from stentor.corpus.recording import Recording

MAX_WHOLE_MINUTES = 60


@dataclass(frozen=True, eq=False)
class Audio:
    """Mono float32 samples at their recorded level. `start` is in seconds from the beginning."""

    samples: Floats
    rate: int
    format: AudioFormat
    damaged: bool = False
    start: float = 0.0

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate


def decode(recording: Recording, *, rate: int = RATE) -> Audio:
    """Decode a whole recording of up to an hour. Raises `RecordingError` with the cause."""
    limit, parts = 60 * MAX_WHOLE_MINUTES, []
    with closing(decode_windows(recording, seconds=60, rate=rate)) as windows:
        for window in windows:
            parts.append(window.samples)
            claimed = 0 if recording.spans else window.format.seconds or 0  # often an estimate
            if window.start + window.seconds > limit or claimed > 1.5 * limit:
                raise RecordingError(
                    f"it is longer than this command's {MAX_WHOLE_MINUTES} minutes"
                )
    return Audio(np.concatenate(parts), rate, window.format, window.damaged)


def decode_windows(
    recording: Recording, *, seconds: float, rate: int = RATE
) -> Generator[Audio, None, None]:
    """Yield a recording of any length as consecutive windows. The last may be half as long again.

    There is always at least one. Where the recording has spans, times count only what is in them.
    """
    with open_audio(recording) as stream:
        channel, count = recording.channel, stream.format.channels
        if channel is not None and not 1 <= channel <= count:
            raise RecordingError(f"it has no channel {channel}; its channels are 1 to {count}")
        blocks = _within(stream.blocks(rate), recording.spans, rate)
        if channel is not None:
            blocks = (block[:, channel - 1 : channel] for block in blocks)
        position, talker = 0, None
        for window in _windows(blocks, round(seconds * rate)):
            talker = choose_channel(window, rate, talker) if window.shape[1] > 1 else 0
            samples = np.ascontiguousarray(window[:, talker or 0])
            yield Audio(samples, rate, stream.format, stream.damaged, position / rate)
            position += len(window)
        if position == 0:
            raise RecordingError("it holds no audio")


def _within(
    blocks: Iterator[Floats], spans: Iterable[tuple[float, float]], rate: int
) -> Iterator[Floats]:
    bounds = np.array(list(spans), float).reshape(-1, 2) * rate
    if not len(bounds):
        yield from blocks
        return
    if not ((bounds[:, 0] >= 0) & (bounds[:, 0] < bounds[:, 1])).all():
        raise RecordingError("each time range must start at 0 or later, and before it ends")
    position = 0
    for block in blocks:
        wanted = np.zeros(len(block), bool)
        local = np.clip(np.round(bounds) - position, 0, len(block)).astype(int)
        for start, stop in local[local[:, 0] < local[:, 1]]:
            wanted[start:stop] = True
        yield block[wanted]
        if (position := position + len(block)) >= bounds.max():
            return
    if position and bounds[:, 0].max() >= position:
        raise RecordingError(f"a chosen time range starts past its end, at {position / rate:.1f} s")


def _windows(blocks: Iterable[Floats], size: int) -> Iterator[Floats]:
    held: list[Floats] = []
    count = 0
    for block in blocks:
        held.append(block)
        count += len(block)
        while count >= math.ceil(1.5 * size):
            joined = np.concatenate(held)
            yield joined[:size]
            held, count = [joined[size:]], count - size
    if count:
        yield np.concatenate(held)
