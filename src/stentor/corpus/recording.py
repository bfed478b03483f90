"""One recording and what is known about it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from numpy.typing import NDArray

from stentor.base.display import Result
from stentor.base.errors import OptionError
from stentor.base.filetypes import RAW_ENCODINGS

LABELS = ("speaker", "sex", "effort", "text", "session")


@dataclass(frozen=True, eq=False)
class Samples(Result):
    """Audio in memory: shape (frames,) or (frames, channels), as floats or integer PCM."""

    samples: NDArray[Any]
    rate: int
    name: str = "samples"


@runtime_checkable
class BinaryStream(Protocol):
    def read(self, size: int = ..., /) -> bytes: ...


@dataclass(frozen=True, eq=False)
class Encoded(Result):
    """The content of an audio file: bytes, or an open binary stream, which need not be seekable.

    A stream is read once, from where it stands, and is left open. `name` is what results call
    the recording. It is never opened, but an ending such as ``.ul`` describes headerless audio.
    """

    data: bytes | BinaryStream = field(repr=False)
    name: str = "audio"


@dataclass(frozen=True, slots=True)
class Recording(Result):
    """A file, its content or samples, with its labels. An unknown label is None.

    `sex` is ``f`` or ``m``. `channel` and `track` count from 1. `spans` are the (start, end) times
    in seconds to use, and none means all. `extra` holds a list's further columns. `raw_rate` and
    `raw_encoding` say how to read a file that has no header, and do nothing to any other.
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
    track: int | None = None
    raw_rate: int | None = None
    raw_encoding: str | None = None

    def __post_init__(self) -> None:
        if self.raw_encoding not in (None, *RAW_ENCODINGS):
            choices = ", ".join(RAW_ENCODINGS)
            raise OptionError(f"the raw encoding is {self.raw_encoding!r}; choose from {choices}")
        if self.raw_rate is not None and not 0 < self.raw_rate < 2**31:
            raise OptionError(f"the raw rate is {self.raw_rate}; give it in Hz, such as 8000")

    @property
    def part(self) -> tuple[object, ...]:
        """Everything but the source that decides which samples are read."""
        return self.track, self.channel, self.spans, self.raw_rate, self.raw_encoding

    @property
    def name(self) -> str:
        """What results call this recording: the path as it was given."""
        source = self.source
        return source.name if isinstance(source, Encoded | Samples) else os.fspath(source)

    @property
    def path(self) -> Path | None:
        source = self.source
        return None if isinstance(source, Encoded | Samples) else Path(self.folder, source)

    def _row(self) -> dict[str, object]:
        """As a row of a list. Only a whole file has a ``path``, since a list names no less."""
        whole = self.path and not self.spans
        where = {"path": str(self.path)} if whole else {"name": self.name, "spans": self.spans}
        named = (*LABELS, "channel", "track", "raw_rate", "raw_encoding")
        given = {name: value for name in named if (value := getattr(self, name)) is not None}
        return {**where, **given, **self.extra}

    def label(self, column: str) -> str | None:
        """The value in any column of the list that this recording came from."""
        return getattr(self, column) if column in LABELS else self.extra.get(column) or None
