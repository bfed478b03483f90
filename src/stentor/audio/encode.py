"""Writing audio with PyAV."""

import io
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

from stentor.audio.stream import as_frame
from stentor.base.arrays import Floats
from stentor.base.errors import OutputError
from stentor.base.files import PathLike, replacing

CODECS = {".wav": "pcm_s16le", ".flac": "flac"}


def write_audio(path: PathLike, samples: Floats, rate: int, *, force: bool = False) -> None:
    """Write mono samples in [-1, 1] as a 16-bit WAV or FLAC file, by the name's ending."""
    suffix = Path(path).suffix.lower()
    if suffix not in CODECS:
        raise OutputError(f"cannot write {path}: the name must end in {' or '.join(CODECS)}")
    with replacing(path, force=force) as scratch, scratch.open("wb") as file:
        _encode(file, suffix[1:], CODECS[suffix], "s16", samples, rate)


def pack_losslessly(samples: Floats, rate: int) -> bytes:
    """Return mono samples as 24-bit FLAC. They are scaled by a power of two to fill its range."""
    _, exponent = np.frexp(np.abs(samples).max())
    packed = io.BytesIO()
    _encode(packed, "flac", "flac", "s32", np.ldexp(samples, -exponent), rate)
    return packed.getvalue()


def as_pcm(samples: Floats) -> bytes:
    """Return samples in [-1, 1] as headerless 16-bit little-endian PCM."""
    return np.round(samples * 2**15).clip(-(2**15), 2**15 - 1).astype("<i2").tobytes()


def unpack(packed: bytes) -> tuple[Floats, int]:
    """Return the samples and rate in the result of `pack_losslessly`."""
    with av.open(io.BytesIO(packed), "r", format="flac") as container:
        stream = container.streams.audio[0]
        pcm = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(stream)])
        return (pcm / 2**31).astype(np.float32), stream.codec_context.sample_rate


def _encode(
    file: BinaryIO, container: str, codec: str, sample_format: str, samples: Floats, rate: int
) -> None:
    with av.open(file, "w", format=container, options={"fflags": "+bitexact"}) as output:
        stream = output.add_stream(codec, rate=rate, layout="mono", format=sample_format)
        assert isinstance(stream, av.AudioStream)
        output.mux(stream.encode(as_frame(samples[:, None], rate)))
        output.mux(stream.encode(None))
