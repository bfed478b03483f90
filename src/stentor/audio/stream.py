"""Decoding and resampling with PyAV, block by block, in flat memory."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import chain

import av
import numpy as np

from stentor.audio.timeline import Track
from stentor.base.arrays import Floats
from stentor.base.errors import RecordingError
from stentor.corpus.container import open_parts, undecodable
from stentor.corpus.recording import Encoded, Recording, Samples

MIN_RATE, MAX_RATE = 6_000, 384_000
MAX_CHANNELS = 32
MAX_TRACKS = 32
MAX_HOURS = 48
BLOCK_FRAMES = 1 << 16

_TOO_LONG = f"it is longer than the limit of {MAX_HOURS} hours"
_UNDECODABLE = "not an audio file, or in a codec that cannot be decoded"


@dataclass(frozen=True)
class AudioFormat:
    """How a track begins. `seconds` is the header's claim, and None where it makes none."""

    container: str
    codec: str
    rate: int
    channels: int
    seconds: float | None


class AudioStream:
    """An open sound track, to be read once. `track` counts from 1.

    A `live` one comes from an open stream. It may be endless, and yields each frame as it arrives.
    """

    def __init__(self, source: Track | Samples, *, live: bool = False) -> None:
        self._source, self._live = source, live
        if isinstance(source, Samples):
            frames, channels = _as_columns(source).shape
            seconds = frames / max(source.rate, 1)
            self.track, self.format = (
                1,
                AudioFormat("memory", "pcm", source.rate, channels, seconds),
            )
            _check_format(source.rate, channels)
        else:
            self.track, self.format = source.number, self._begin(source)
        if (self.format.seconds or 0) > MAX_HOURS * 3600 and self.format.codec.startswith("pcm"):
            raise RecordingError(_TOO_LONG)  # only here is the header's length no estimate

    @property
    def damaged(self) -> bool:
        """Whether a part of what has been read so far was lost, or failed to decode."""
        return isinstance(self._source, Track) and self._source.damaged

    def blocks(self, rate: int) -> Iterator[Floats]:
        """Yield float32 samples at `rate`, in blocks of shape (frames, channels).

        The number of channels changes where the track's does.
        """
        total = 0
        for block in self._blocks(rate):
            if not np.isfinite(block).all():
                raise RecordingError("it holds samples that are not numbers (NaN or infinity)")
            if (total := total + len(block)) > MAX_HOURS * 3600 * rate and not self._live:
                raise RecordingError(_TOO_LONG)
            yield block

    def _begin(self, track: Track) -> AudioFormat:
        """Decode the first frame: no header knows the format of sound that starts late."""
        container, codec = track.container, track.stream.codec_context
        if codec is None:
            raise _NothingDecodesError(_UNDECODABLE)
        if described := bool(codec.sample_rate):
            _check_format(codec.sample_rate, codec.layout.nb_channels)
        names = container.format.name.split(",")[0], codec.codec.canonical_name
        seconds = (
            None if self._live or not container.duration else container.duration / av.time_base
        )
        frames = track.frames()
        if (first := next(frames, None)) is None:
            raise _NothingDecodesError("it holds no audio" if described else _UNDECODABLE)
        self._frames = chain([first], frames)
        return AudioFormat(*names, first.sample_rate, first.layout.nb_channels, seconds)

    def _blocks(self, rate: int) -> Iterator[Floats]:
        if not isinstance(self._source, Samples):
            return _resampled(self._frames, rate, 1 if self._live else BLOCK_FRAMES)
        columns = _as_columns(self._source)
        starts = range(0, len(columns), BLOCK_FRAMES)
        blocks = (_as_float(columns[start : start + BLOCK_FRAMES]) for start in starts)
        if rate == self.format.rate:
            return blocks
        return _resampled((as_frame(block, self.format.rate) for block in blocks), rate)


class _NothingDecodesError(RecordingError):
    """Such a track is passed over where there are others, as a player does."""


@contextmanager
def open_tracks(recording: Recording) -> Iterator[list[AudioStream]]:
    """Open the chosen sound track, or all that decode. Raises `RecordingError` with the cause."""
    source = recording.source
    if isinstance(source, Samples):
        _track_numbers(recording.track, 1, live=False)
        yield [AudioStream(source)]
        return
    live = isinstance(source, Encoded) and not isinstance(source.data, bytes)
    with ExitStack() as stack:
        parts = stack.enter_context(closing(open_parts(recording)))
        first = next(parts)
        numbers = _track_numbers(recording.track, len(first.streams.audio), live=live)
        streams, causes = [], []
        for number in numbers:
            if number != numbers[0]:  # each reads at its own pace, so none is held in memory
                parts = stack.enter_context(closing(open_parts(recording)))
                first = next(parts)
            try:
                streams.append(AudioStream(Track(first, parts, number), live=live))
            except _NothingDecodesError as error:
                causes.append(error)
        if not streams:
            raise undecodable(recording, causes[-1])
        yield streams


@contextmanager
def open_audio(recording: Recording) -> Iterator[AudioStream]:
    """Open the chosen sound track, or else the first. See `open_tracks`."""
    with open_tracks(recording) as streams:
        yield streams[0]


def _track_numbers(chosen: int | None, count: int, *, live: bool) -> range:
    if not count:
        raise RecordingError("the file has no sound track")
    if chosen is not None:
        if not 1 <= chosen <= count:
            own = f"its sound tracks are 1 to {count}" if count > 1 else "it has only one"
            raise RecordingError(f"it has no track {chosen}; {own}")
        return range(chosen, chosen + 1)
    if count > (1 if live else MAX_TRACKS):
        raise RecordingError(
            t"it has {count} sound tracks; choose one with {'track':option}",
            "many-tracks",
            tracks=count,
        )
    return range(1, count + 1)


def _check_format(rate: int, channels: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise RecordingError(
            f"its sample rate is {rate} Hz; the limits are {MIN_RATE} to {MAX_RATE}"
        )
    if not 1 <= channels <= MAX_CHANNELS:
        raise RecordingError(f"it has {channels} channels; the limit is {MAX_CHANNELS}")


def resample(samples: Floats, rate: int, new_rate: int) -> Floats:
    """Resample mono samples."""
    blocks = AudioStream(Samples(samples, rate)).blocks(new_rate)
    return np.concatenate([np.empty((0, 1), np.float32), *blocks])[:, 0]


class PcmStream:
    """Mono 16-bit little-endian PCM that is pushed in parts of any size, even odd ones."""

    def __init__(self, rate: int, new_rate: int) -> None:
        self._rate, self._rest = rate, b""
        self._resampler = av.AudioResampler("flt", "mono", new_rate)

    def samples(self, data: bytes) -> Floats:
        """Return what is ready at the new rate, of shape (frames, 1)."""
        data = self._rest + data
        pcm, self._rest = np.frombuffer(data, "<i2", len(data) // 2), data[len(data) // 2 * 2 :]
        block = _as_float(pcm[:, None])
        frames = self._resampler.resample(as_frame(block, self._rate)) if len(block) else []
        return np.concatenate([block[:0], *map(_as_block, frames)])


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
    """Convert to packed floats at `rate` and follow each change of format."""
    resampler = None
    try:
        for frame in chain(_joined(frames, size), [None]):
            if resampler and (frame is None or frame.pts == 0):  # the end, or a change of format
                yield from map(_as_block, resampler.resample(None))
            if frame is not None:
                if frame.pts == 0:
                    _check_format(frame.sample_rate, frame.layout.nb_channels)
                    resampler = av.AudioResampler("flt", frame.layout, rate)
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
