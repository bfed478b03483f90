"""A recording as mono samples: the chosen time spans of the channel that holds the talker."""

import math
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from stentor.audio.channels import choose_channel
from stentor.audio.spectrum import RATE
from stentor.audio.stream import MAX_CHANNELS, AudioFormat, AudioStream, open_tracks
from stentor.base.arrays import Floats
from stentor.base.errors import RecordingError
from stentor.corpus.recording import Recording

MAX_WHOLE_MINUTES = 60
# Containers in which a channel may first appear midway.
SPLICEABLE = ("aac", "ac3", "eac3", "flv", "loas", "matroska", "mp3", "mpeg", "mpegts", "ogg")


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


def decode_windows(recording: Recording, *, seconds: float, rate: int = RATE) -> Generator[Audio]:
    """Yield a recording of any length as consecutive windows. The last may be half as long again.

    There is always at least one. Where the recording has spans, times count only what is in them.
    """
    with open_tracks(recording) as tracks:
        blocks = _side_by_side([track.blocks(rate) for track in tracks])
        blocks = _within(_of_channel(blocks, recording.channel, tracks), recording.spans, rate)
        numbers = [track.track for track in tracks]
        position, talker = 0, None
        for window in _windows(blocks, round(seconds * rate)):
            talker = choose_channel(window, rate, numbers, talker)
            index, channel = talker or (0, 0)
            samples = np.ascontiguousarray(window[:, index, channel])
            yield Audio(samples, rate, tracks[index].format, tracks[index].damaged, position / rate)
            position += len(window)
        if position == 0:
            raise RecordingError("it holds no audio")


def live_blocks(recording: Recording) -> Generator[Floats]:
    """Yield samples at `RATE` as they arrive: (frames, channels), of all that may be chosen."""
    with open_tracks(recording) as tracks:
        blocks = _side_by_side([track.blocks(RATE) for track in tracks])
        for block in _of_channel(blocks, recording.channel, tracks):
            yield block.reshape(len(block), math.prod(block.shape[1:]))


def _side_by_side(tracks: Sequence[Iterator[Floats]]) -> Iterator[Floats]:
    """Yield blocks of shape (frames, tracks, channels). A track that ends early falls silent."""
    if len(tracks) == 1:
        yield from (block[:, None] for block in tracks[0])
        return
    held: list[Floats] = [np.empty((0, 1), np.float32)] * len(tracks)
    while True:
        held = [
            block if len(block) else next(filter(len, track), block)
            for block, track in zip(held, tracks, strict=True)
        ]
        if not (frames := min(filter(None, map(len, held)), default=0)):
            return
        width, silence = max(block.shape[1] for block in held), np.zeros((frames, 1), np.float32)
        yield np.stack([_widened(b[:frames] if len(b) else silence, width) for b in held], axis=1)
        held = [block[frames:] for block in held]


def _widened(block: Floats, channels: int) -> Floats:
    """As a player does, sound a mono part on every channel, and leave other new ones silent."""
    if (missing := channels - block.shape[-1]) <= 0:
        return block
    if block.shape[-1] == 1:
        return block.repeat(channels, axis=-1)
    return np.pad(block, [(0, 0)] * (block.ndim - 1) + [(0, missing)])


def _of_channel(
    blocks: Iterator[Floats], channel: int | None, tracks: Sequence[AudioStream]
) -> Iterator[Floats]:
    if channel is None:
        yield from blocks
        return
    count = max(track.format.channels for track in tracks)
    if 1 <= channel <= (MAX_CHANNELS if tracks[0].format.container in SPLICEABLE else count):
        for block in blocks:
            count = max(count, block.shape[-1])
            yield _widened(block, channel)[..., channel - 1 : channel]
    if not 1 <= channel <= count:
        raise RecordingError(f"it has no channel {channel}; its channels are 1 to {count}")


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
    count = width = 0
    for block in blocks:
        if block.shape[-1] > width:
            width = block.shape[-1]
            held = [_widened(part, width) for part in held]
        held.append(_widened(block, width))
        count += len(block)
        while count >= math.ceil(1.5 * size):
            joined = np.concatenate(held)
            yield joined[:size]
            held, count = [joined[size:]], count - size
    if count:
        yield np.concatenate(held)
