"""One recording and what is known about it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from numpy.typing import NDArray

LABELS = ("speaker", "sex", "effort", "text", "session")


@dataclass(frozen=True, eq=False)
class Samples:
    """Audio in memory: shape (frames,) or (frames, channels), as floats or integer PCM."""

    samples: NDArray[Any]
    rate: int
    name: str = "samples"


@runtime_checkable
class BinaryStream(Protocol):
    def read(self, size: int = ..., /) -> bytes: ...


@dataclass(frozen=True, eq=False)
class Encoded:
    """The content of an audio file: bytes, or an open binary stream, which need not be seekable.

    A stream is read once, from where it stands, and is left open. `name` is only what results
    call the recording, and is never opened.
    """

    data: bytes | BinaryStream = field(repr=False)
    name: str = "audio"


@dataclass(frozen=True, slots=True)
class Recording:
    """A file, its content or samples, with its labels. An unknown label is None.

    `sex` is ``f`` or ``m``. `channel` counts from 1. `spans` are the (start, end) times in
    seconds to use, and none means all. `extra` holds a list's further columns.
    """

    source: str | os.PathLike[str] | Encoded | Samples
    speaker: str | None = None
    sex: str | None = None
    effort: str | None = None
    text: str | None = None
    session: str | None = None
    channel: int | None = None
    spans: tuple[tuple[float, float], ...] = ()
    extra: Mapping[str, str] = field(default_factory=dict, hash=False)
    folder: str = ""  # where a relative path starts, if not at the working directory

    @property
    def name(self) -> str:
        """What results call this recording: the path as it was given."""
        source = self.source
        return source.name if isinstance(source, Encoded | Samples) else os.fspath(source)

    @property
    def path(self) -> Path | None:
        source = self.source
        return None if isinstance(source, Encoded | Samples) else Path(self.folder, source)

    def label(self, column: str) -> str | None:
        """The value in any column of the list that this recording came from."""
        return getattr(self, column) if column in LABELS else self.extra.get(column) or None
