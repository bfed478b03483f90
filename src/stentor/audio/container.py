"""Opening a file, bytes or a stream with FFmpeg, which may open nothing else."""

import io
from pathlib import Path

import av
from av.container import InputContainer

from stentor.base.errors import RecordingError
from stentor.corpus.recording import BinaryStream, Encoded

PLAYLISTS = ("concat", "dash", "hls", "imf")


class _Pipe:
    """Hands FFmpeg what has arrived, without waiting for a full buffer, and never seeks."""

    def __init__(self, stream: BinaryStream) -> None:
        self.read = getattr(stream, "read1", stream.read)


def open_container(source: Path | Encoded) -> InputContainer:
    """Raises `RecordingError` with the cause."""
    try:
        container = _open(source)
    except (av.FFmpegError, ValueError) as error:
        if isinstance(error, OSError) and isinstance(source, Path):
            raise RecordingError(f"cannot be read: {error.strerror}") from error
        raise RecordingError("not an audio file, or too damaged to read") from error
    except OSError as error:
        raise RecordingError(f"cannot be read: {error.strerror or error}") from error
    if container.format.name in PLAYLISTS:
        container.close()
        raise RecordingError("not an audio file, but a playlist; give the files that it lists")
    return container


def _open(source: Path | Encoded) -> InputContainer:
    """The protocol whitelist keeps a name or a playlist from sending FFmpeg anywhere else."""
    target: str | io.BytesIO | _Pipe
    if isinstance(source, Path):
        if not source.is_file():
            raise RecordingError("it is not a regular file" if source.exists() else "no such file")
        if source.stat().st_size == 0:
            raise RecordingError("the file is empty")
        target, protocols = f"file:{source.absolute()}", "file"
    elif isinstance(source.data, bytes):
        if not source.data:
            raise RecordingError("it is empty")
        target, protocols = io.BytesIO(source.data), "none"
    else:
        target, protocols = _Pipe(source.data), "none"
    options = {"protocol_whitelist": protocols}
    return av.open(target, "r", options=options, metadata_errors="ignore")
