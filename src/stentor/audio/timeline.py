"""A sound track's frames on the player's timeline.

Time counts from the container's start. Silence stands for a late start and for whatever was lost,
so that every later time stays true.
"""

from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

import av
from av.container import InputContainer

from stentor.base.errors import RecordingError

MAX_BAD_PACKETS = 100  # in a row; the rest of the part is then given up
ROUNDING_SECONDS = 0.002  # many containers keep times to the millisecond
JITTER_FRAMES = 32  # a timestamp that is only late is made up for within this many frames
RESTART_SECONDS = 0.5  # timestamps that step back by more have started anew
MAX_GAP_SECONDS = 3600  # where the container states no length
SILENT_FRAMES = 1 << 16
# These hold no timestamps. FFmpeg counts packets instead, always at the first sample rate.
UNTIMED = ("aac", "loas")


class Track:
    """One sound track, through all the parts of a recording. `number` counts from 1.

    `damaged` becomes true once something is found to be missing.
    """

    def __init__(self, first: InputContainer, rest: Iterator[InputContainer], number: int) -> None:
        self.container, self._rest, self.number = first, rest, number
        self.stream = first.streams.audio[number - 1]
        self.damaged = False

    def frames(self) -> Iterator[av.AudioFrame]:
        try:
            for part in chain([self.container], self._rest):
                if self.number <= len(part.streams.audio):
                    yield from self._placed(part, part.streams.audio[self.number - 1])
        except RecordingError:  # a later part that does not open
            self.damaged = True

    def _placed(self, part: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
        tick = float(stream.time_base or 0)
        longest = part.duration / av.time_base if part.duration else MAX_GAP_SECONDS
        decoded, ahead = self._decoded(part, stream), deque[av.AudioFrame]()
        counted, rate = part.format.name in UNTIMED, 0
        due = None  # the timestamp that the next frame has if nothing is missing, in seconds
        while frame := ahead.popleft() if ahead else next(decoded, None):
            length, opening = frame.samples / frame.sample_rate, due is None
            if due is None:
                # A lone track starts its container; its first timestamp shows only codec delay.
                alone = len(part.streams) == 1 and not self.damaged
                origin = (part.start_time or 0) / av.time_base
                due = frame.pts * tick if alone and frame.pts is not None else origin
                rate = frame.sample_rate
            stale = counted and frame.sample_rate != rate
            late = 0 if frame.pts is None or stale else frame.pts * tick - due
            if not -RESTART_SECONDS <= late <= tick + ROUNDING_SECONDS:
                ahead.extend(islice(decoded, JITTER_FRAMES - len(ahead)))
                offsets = list(_offsets([frame, *ahead], due, tick))
                if tick + ROUNDING_SECONDS < (gap := min(offsets)):
                    due += gap
                    if gap < longest:
                        self.damaged |= not opening and gap > 0.75 * length  # a whole packet
                        yield from _silence(frame, gap)
                elif max(offsets) < -RESTART_SECONDS:
                    due += offsets[-1]
            due += length
            yield frame

    def _decoded(self, part: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
        if stream.codec_context is None:
            return
        stream.codec_context.thread_count = 1
        bad_packets = 0
        try:
            for packet in part.demux(stream):
                try:
                    yield from stream.decode(packet)
                    bad_packets = 0
                except av.FFmpegError:
                    self.damaged = True
                    if (bad_packets := bad_packets + 1) > MAX_BAD_PACKETS:
                        return
        except av.FFmpegError:
            self.damaged = True


def _offsets(frames: list[av.AudioFrame], due: float, tick: float) -> Iterator[float]:
    """How late each frame's timestamp is, if the first is `due` and all follow without a gap."""
    for frame in frames:
        if frame.pts is not None:
            yield frame.pts * tick - due
        due += frame.samples / frame.sample_rate


def _silence(like: av.AudioFrame, seconds: float) -> Iterator[av.AudioFrame]:
    total = round(seconds * like.sample_rate)
    zero = b"\x80" if like.format.name.startswith("u8") else b"\0"
    for start in range(0, total, SILENT_FRAMES):
        frame = av.AudioFrame(like.format.name, like.layout, min(SILENT_FRAMES, total - start))
        frame.sample_rate, frame.time_base = like.sample_rate, like.time_base
        for plane in frame.planes:
            plane.update(zero * plane.buffer_size)
        yield frame
