"""Model cards: all that is particular to a model, kept as TOML files in ``stentor/data``."""

import hashlib
import math
import tempfile
import tomllib
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from stentor.base.errors import ModelError, StentorError
from stentor.base.files import SHIPPED, home
from stentor.base.progress import track

CHUNK_BYTES = 2**18


@dataclass(frozen=True)
class Download:
    """A published file. `size` is in bytes."""

    file: str
    url: str
    size: int
    sha256: str

    def read(self, path: Path) -> bytes:
        """Return the content of a local copy. Raises `StentorError` unless it is this file."""
        try:
            with path.open("rb") as file:
                content = file.read(self.size + 1)
        except OSError as error:
            raise ModelError(f"cannot read {path}: {error.strerror or error}") from error
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise ModelError(
                f"{path} is not {self.file}, or is cut off or altered: its SHA-256 differs"
            )
        return content

    def fetch(self) -> bytes:
        """Return the content from the hub. Raises `StentorError` unless it is this file."""
        import pooch

        advice = t"try again, or fetch it yourself and install that copy with {'source':option}"
        downloader = pooch.HTTPDownloader(_Progress(self), chunk_size=CHUNK_BYTES, timeout=30)
        with tempfile.TemporaryDirectory(prefix="stentor-") as scratch:
            path = Path(scratch) / self.file
            try:
                downloader(self.url, str(path), None)
                return self.read(path)
            except OSError as error:  # the errors of requests are among these
                status = getattr(getattr(error, "response", None), "status_code", None)
                cause = f"HTTP {status}" if status else error.strerror or type(error).__name__
                raise ModelError(t"cannot download {self.url} ({cause}); {advice}") from error
            except StentorError as error:
                problem = f"what came from {self.url} is cut off or altered"
                raise ModelError(t"{problem}; {advice}") from error


class _Progress:
    """The progress bar that pooch expects."""

    total = 0  # pooch sets this to the length that the server claims

    def __init__(self, download: Download) -> None:
        chunks = math.ceil(download.size / CHUNK_BYTES)
        self.steps = track(range(chunks), f"Downloading {download.file}", chunks)

    def update(self, _: int) -> None:
        next(self.steps, None)

    def reset(self) -> None:
        pass

    def close(self) -> None:
        deque(self.steps, maxlen=0)


@dataclass(frozen=True, eq=False)
class Card:
    """One named model, or one `kind` of model file that users bring.

    A named model is either a `file` in the wheel or a `download`, and a new store takes the
    installed one of the lowest `rank`. `caveat` is what a forensic report must say of it.
    A model with no `calibration` makes no voiceprints. `two_talkers` has the log10 ratios under
    which a recording holds two people: between a short one's ends, and between a long one's parts.
    """

    kind: str
    calibration: Mapping[str, Any] = field(default_factory=dict)
    two_talkers: Sequence[float] = ()
    name: str = ""
    rank: int = 0
    summary: str = ""
    caveat: str = ""
    file: str = ""
    download: Download | None = None
    filterbank: Mapping[str, Any] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return home() / "models" / self.name if self.download else SHIPPED

    @property
    def path(self) -> Path:
        """Where a named model's weights are, once it is installed."""
        return self.folder / (self.download.file if self.download else self.file)


@cache
def cards() -> dict[str, Card]:
    """Every card by its kind, in order of rank."""
    found = []
    for path in SHIPPED.glob("*.toml"):
        facts = tomllib.loads(path.read_text(encoding="utf-8"))
        if "download" in facts:
            facts["download"] = Download(**facts["download"])
        found.append(Card(**facts))
    return {card.kind: card for card in sorted(found, key=lambda card: (card.rank, card.kind))}
