"""Decoding and resampling with PyAV, block by block, in flat memory."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import av
import numpy as np

from stentor.audio.container import open_container
from stentor.base.arrays import Floats
from stentor.base.errors import RecordingError
from stentor.corpus.recording import Encoded, Recording, Samples

MIN_RATE, MAX_RATE = 6_000, 384_000
MAX_CHANNELS = 32
MAX_HOURS = 48
MAX_BAD_PACKETS = 100  # in a row; the rest of the file is then given up
MIN_GAP_SECONDS, MAX_GAP_SECONDS = 0.1, 3600
BLOCK_FRAMES = 1 << 16

_TOO_LONG = f"it is longer than the limit of {MAX_HOURS} hours"


@dataclass(frozen=True)
class AudioFormat:
    """What the file's header claims. `seconds` is None where it does not say."""

    container: str
    codec: str
    rate: int
    channels: int
    seconds: float | None


class AudioStream:
    """An open recording. `damaged` becomes true once a part of it has failed to decode.

    A `live` one comes from an open stream. It may be endless, and yields each frame as it arrives.
    """

    def __init__(self, source: av.AudioStream | Samples, *, live: bool = False) -> None:
        self._source, self._live = source, live
        self.damaged = False
        if isinstance(source, Samples):
            frames, channels = _as_columns(source).shape
            seconds = frames / max(source.rate, 1)
            self.format = AudioFormat("memory", "pcm", source.rate, channels, seconds)
        else:
            container, codec = source.container, source.codec_context
            length = None if live else getattr(container, "duration", None)
            self.format = AudioFormat(
                container.format.name.split(",")[0],
                codec.codec.canonical_name,
                codec.sample_rate,
                codec.layout.nb_channels,
                length / av.time_base if length else None,
            )
        if not MIN_RATE <= self.format.rate <= MAX_RATE:
            raise RecordingError(
                f"its sample rate is {self.format.rate} Hz; the limits are {MIN_RATE} to {MAX_RATE}"
            )
        if (self.format.seconds or 0) > MAX_HOURS * 3600 and self.format.codec.startswith("pcm"):
            raise RecordingError(_TOO_LONG)  # only here is the header's length no estimate
        if not 1 <= self.format.channels <= MAX_CHANNELS:
            raise RecordingError(
                f"it has {self.format.channels} channels; the limit is {MAX_CHANNELS}"
            )

    def blocks(self, rate: int) -> Iterator[Floats]:
        """Yield float32 samples at `rate`, in blocks of shape (frames, channels)."""
        total = 0
        for block in self._blocks(rate):
            if not np.isfinite(block).all():
                raise RecordingError("it holds samples that are not numbers (NaN or infinity)")
            if (total := total + len(block)) > MAX_HOURS * 3600 * rate and not self._live:
                raise RecordingError(_TOO_LONG)
            yield block

    def _blocks(self, rate: int) -> Iterator[Floats]:
        if not isinstance(self._source, Samples):
            return _resampled(self._frames(self._source), rate, 1 if self._live else BLOCK_FRAMES)
        columns = _as_columns(self._source)
        starts = range(0, len(columns), BLOCK_FRAMES)
        blocks = (_as_float(columns[start : start + BLOCK_FRAMES]) for start in starts)
        if rate == self.format.rate:
            return blocks
        return _resampled((as_frame(block, self.format.rate) for block in blocks), rate)

    def _frames(self, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
        """What was lost becomes silence, so that later times stay true."""
        tick, longest = float(stream.time_base or 0), self.format.seconds or MAX_GAP_SECONDS
        expected = None
        for frame in self._decoded(stream):
            start = (expected or 0) if frame.pts is None else frame.pts * tick
            if expected is not None and MIN_GAP_SECONDS < start - expected < longest:
                self.damaged = True
                yield from _silence(frame, start - expected)
            expected = start + frame.samples / frame.sample_rate
            yield frame

    def _decoded(self, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
        assert isinstance(stream.container, av.container.InputContainer)
        bad_packets = 0
        try:
            for packet in stream.container.demux(stream):
                try:
                    yield from stream.decode(packet)
                    bad_packets = 0
                except av.FFmpegError:
                    self.damaged = True
                    if (bad_packets := bad_packets + 1) > MAX_BAD_PACKETS:
                        return
        except av.FFmpegError:
            self.damaged = True


@contextmanager
def open_audio(recording: Recording) -> Iterator[AudioStream]:
    """Open a recording's first sound track. Raises `RecordingError` with the cause."""
    if isinstance(recording.source, Samples):
        yield AudioStream(recording.source)
        return
    source = recording.source
    live = isinstance(source, Encoded) and not isinstance(source.data, bytes)
    with open_container(
        source if isinstance(source, Encoded) else Path(recording.folder, source)
    ) as container:
        if not container.streams.audio:
            raise RecordingError("the file has no sound track")
        stream = container.streams.audio[0]
        if stream.codec_context is None or not stream.codec_context.sample_rate:
            raise RecordingError("not an audio file, or in a codec that cannot be decoded")
        stream.codec_context.thread_count = 1
        yield AudioStream(stream, live=live)


def resample(samples: Floats, rate: int, new_rate: int) -> Floats:
    """Resample mono samples."""
    blocks = AudioStream(Samples(samples, rate)).blocks(new_rate)
    return np.concatenate([np.empty((0, 1), np.float32), *blocks])[:, 0]


def as_frame(block: Floats, rate: int) -> av.AudioFrame:
    """Wrap samples of shape (frames, channels) for PyAV."""
    packed = np.ascontiguousarray(block, np.float32).reshape(1, -1)
    channels = block.shape[1]
    layout = "mono" if channels == 1 else f"{channels} channels"
    frame = av.AudioFrame.from_ndarray(packed, format="flt", layout=layout)
    frame.sample_rate = rate
    return frame


def _resampled(
    frames: Iterable[av.AudioFrame], rate: int, size: int = BLOCK_FRAMES
) -> Iterator[Floats]:
    """Convert to packed floats at `rate`, keeping the first frame's channels throughout."""
    resampler, layout = None, None
    try:
        for frame in chain(_joined(frames, size), [None]):
            if resampler and (frame is None or frame.pts == 0):  # the end, or a change of format
                yield from map(_as_block, resampler.resample(None))
            if frame is not None:
                if frame.pts == 0:
                    layout = layout or frame.layout
                    resampler = av.AudioResampler("flt", layout, rate)
                assert resampler
                yield from map(_as_block, resampler.resample(frame))
    except av.FFmpegError as error:
        raise RecordingError(f"its audio cannot be converted: {error.strerror}") from error


def _joined(frames: Iterable[av.AudioFrame], size: int) -> Iterator[av.AudioFrame]:
    """Join a codec's short frames into long ones. Time restarts where the format changes."""
    fifo, position = av.AudioFifo(), 0

    def drain() -> Iterator[av.AudioFrame]:
        nonlocal position
        if fifo.samples and (joined := fifo.read()):
            joined.pts, position = position, position + joined.samples
            yield joined

    for frame in frames:
        frame.pts = None
        try:
            fifo.write(frame)
        except ValueError:
            yield from drain()
            fifo, position = av.AudioFifo(), 0
            fifo.write(frame)
        if fifo.samples >= size:
            yield from drain()
    yield from drain()


def _silence(like: av.AudioFrame, seconds: float) -> Iterator[av.AudioFrame]:
    total = round(seconds * like.sample_rate)
    for start in range(0, total, BLOCK_FRAMES):
        frame = av.AudioFrame(like.format.name, like.layout, min(BLOCK_FRAMES, total - start))
        frame.sample_rate, frame.time_base = like.sample_rate, like.time_base
        for plane in frame.planes:
            plane.update(bytes(plane.buffer_size))
        yield frame


def _as_block(frame: av.AudioFrame) -> Floats:
    return np.asarray(frame.to_ndarray(), np.float32).reshape(frame.samples, -1)


def _as_columns(source: Samples) -> Floats:
    samples = np.asarray(source.samples)
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fiu":
        raise RecordingError("samples must be numbers, of shape (frames,) or (frames, channels)")
    if samples.ndim == 1:
        return samples[:, None]
    return samples.T if 0 < len(samples) <= MAX_CHANNELS < samples.shape[1] else samples


def _as_float(block: Floats) -> Floats:
    if block.dtype.kind == "f":
        return block.astype(np.float32)
    full_scale = math.ldexp(1, 8 * block.dtype.itemsize - 1)
    return (block / full_scale - (block.dtype.kind == "u")).astype(np.float32)
