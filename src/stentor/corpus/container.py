"""Opening a file, bytes or a stream with FFmpeg, which may open nothing else."""

import io
import mmap
import re
from collections.abc import Generator
from contextlib import AbstractContextManager, closing, nullcontext
from itertools import pairwise
from pathlib import Path, PurePath

import av
from av.container import InputContainer

from stentor.base.errors import RecordingError
from stentor.base.filetypes import (
    CONTAINER_SUFFIXES,
    HEADERLESS,
    MEDIA_SIGNATURE,
    RAW_ENCODINGS,
    beginning,
)
from stentor.corpus.recording import BinaryStream, Encoded, Recording

PLAYLISTS = ("concat", "dash", "hls", "imf")
# FFmpeg picks these by a file's ending alone, and then assumes a sample rate.
RATELESS = (*RAW_ENCODINGS, "u16le", "sln", "dfpwm", "aptx", "aptx_hd")
# These list no tracks up front, so sound that starts late is found only by reading on.
UNINDEXED = ("flv", "mpeg", "mpegts")
READ_ON = {"analyzeduration": str(3600 * 10**6), "probesize": str(2**28)}
OGG_FIRST_PAGE = b"OggS\0\2"

_Source = Path | bytes | BinaryStream


class _Pipe:
    """Hands FFmpeg what has arrived, without waiting for a full buffer, and never seeks."""

    def __init__(self, stream: BinaryStream) -> None:
        self.read = getattr(stream, "read1", stream.read)


def open_parts(recording: Recording) -> Generator[InputContainer]:
    """Open each part of a recording in turn. Only a chained Ogg file has more than one.

    Raises `RecordingError` with the cause.
    """
    source = _source(recording)
    if len(bounds := _ogg_links(source, start := _start(source))) > 2:
        assert isinstance(source, Path | bytes)
        for first, stop in pairwise(bounds):
            with _mapped(source) as content, _open(content[first:stop]) as container:
                yield container
    else:
        with _open_whole(recording, source, start) as container:
            yield container


def has_sound(path: Path) -> bool:
    """Whether FFmpeg finds a sound track in a file."""
    try:
        with closing(open_parts(Recording(path))) as parts:
            streams = next(parts).streams
            # Without a rate, a lone track is only FFmpeg's weak guess at some other data.
            return any(
                len(streams) > 1 or getattr(s.codec_context, "sample_rate", 0)
                for s in streams.audio
            )
    except RecordingError:
        return False


def undecodable(recording: Recording, otherwise: RecordingError) -> RecordingError:
    """The error for a recording of which nothing decodes."""
    if re.match(rb"NIST_1A.*sample_coding[^\n]*shorten", _start(_source(recording)), re.DOTALL):
        return RecordingError(
            "this SPHERE file is compressed with shorten, in a form that FFmpeg cannot decode; "
            "convert it with sph2pipe"
        )
    return otherwise


def _source(recording: Recording) -> _Source:
    if isinstance(recording.source, Encoded):
        return recording.source.data
    assert recording.path
    return recording.path


def _start(source: _Source) -> bytes:
    """The first bytes, or none of an open stream, which can be read only once."""
    if not isinstance(source, Path | bytes):
        return b""
    try:
        if start := source[:4096] if isinstance(source, bytes) else beginning(source):
            return start
        if isinstance(source, bytes) or source.is_file():
            raise RecordingError("the file is empty")
        raise RecordingError("it is not a regular file" if source.exists() else "no such file")
    except OSError as error:
        raise RecordingError(f"cannot be read: {error.strerror}") from error


def _open_whole(recording: Recording, source: _Source, start: bytes) -> InputContainer:
    """A header decides where there is one, then what the caller states, and then the ending."""
    suffix = PurePath(recording.name).suffix.lower()
    signed = MEDIA_SIGNATURE.match(start)
    raw = not signed and (suffix in HEADERLESS or recording.raw_encoding is not None)
    if raw and not (start and suffix in CONTAINER_SUFFIXES):
        return _open_headerless(recording, source, suffix)
    try:
        container = _open(source)
    except RecordingError as error:
        if raw:
            return _open_headerless(recording, source, suffix)
        raise undecodable(recording, error) from error
    if container.format.name in RATELESS:
        container.close()
        return _open_headerless(recording, source, suffix)
    if start and container.format.name in UNINDEXED and not container.streams.audio:
        container.close()
        return _open(source, **READ_ON)
    return container


def _open_headerless(recording: Recording, source: _Source, suffix: str) -> InputContainer:
    encoding, rate = HEADERLESS.get(suffix, (None, None))
    encoding, rate = recording.raw_encoding or encoding, recording.raw_rate or rate
    if encoding is None or rate is None:
        needed = t"{'raw_rate' if encoding else 'raw_encoding':option}"
        needed += t"" if encoding or rate else t" and {'raw_rate':option}"
        raise RecordingError(t"it has no header; say how to read it with {needed}", "no-header")
    # With nothing left to find out, a live stream need not be read ahead.
    return _open(source, encoding, sample_rate=str(rate), probesize="32")


def _open(source: _Source, demuxer: str | None = None, **options: str) -> InputContainer:
    """The protocol whitelist keeps a name or a playlist from sending FFmpeg anywhere else."""
    target: str | io.BytesIO | _Pipe
    if isinstance(source, Path):
        target, options["protocol_whitelist"] = f"file:{source.absolute()}", "file"
    else:
        target = io.BytesIO(source) if isinstance(source, bytes) else _Pipe(source)
        options["protocol_whitelist"] = "none"
    if isinstance(target, _Pipe):  # or else FFmpeg holds back a live stream's first seconds
        options["analyzeduration"] = str(av.time_base // 2)
    try:
        container = av.open(target, "r", format=demuxer, options=options)
    except (av.FFmpegError, ValueError) as error:
        raise RecordingError("not an audio file, or too damaged to read", "not-audio") from error
    except OSError as error:
        raise RecordingError(f"cannot be read: {error.strerror or error}") from error
    if container.format.name in PLAYLISTS:
        container.close()
        raise RecordingError("not an audio file, but a playlist; give the files that it lists")
    return container


def _ogg_links(source: _Source, start: bytes) -> list[int]:
    """The offsets at which a chained Ogg file's links begin, and its size (RFC 3533).

    FFmpeg cannot follow a change of codec or rate between links, so each is opened alone. A link
    opens with one flagged page for each of its streams.
    """
    if not isinstance(source, Path | bytes) or not start.startswith(OGG_FIRST_PAGE):
        return []
    with _mapped(source) as content:
        links, page = [0], 0
        while (found := content.find(OGG_FIRST_PAGE, page + 1)) > 0:
            if content.find(b"OggS", page + 1) < found:
                links.append(found)
            page = found
        return [*links, len(content)]


def _mapped(source: Path | bytes) -> AbstractContextManager[mmap.mmap | bytes]:
    if isinstance(source, bytes):
        return nullcontext(source)
    try:
        with source.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError as error:
        raise RecordingError(f"cannot be read: {error.strerror}") from error
