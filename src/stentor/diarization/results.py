"""What a scan gives: turns with their voices, and who else speaks in them."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from stentor.backend.decision import Decision
from stentor.base.display import Result


@dataclass(frozen=True)
class Segment(Result):
    """One turn. Only a ``match`` sets `speaker`.

    `voice` is that name, or ``voice-1`` and so on for the unnamed. `log10_lr` is for `candidate`,
    the likeliest enrolled speaker, and both are None where nobody is enrolled. `overlap` holds
    the other voices that speak at some time in the turn, and `via` names its link.
    """

    file: str
    start: float
    end: float
    decision: Decision
    speaker: str | None
    voice: str
    effort: str
    level: float
    candidate: str | None
    log10_lr: float | None
    overlap: tuple[str, ...] = ()
    via: str | None = None


@dataclass(frozen=True)
class Overlap:
    """A voice that speaks during somebody else's turn."""

    start: float
    end: float
    voice: str

    def during(self, segments: Sequence[Segment]) -> slice:
        """Which of a scan's segments it shares some time with."""
        first = bisect_right(segments, self.start, key=lambda segment: segment.end)
        return slice(first, bisect_left(segments, self.end, key=lambda segment: segment.start))


@dataclass(frozen=True)
class Scan(Result):
    """`segments` are in order, and never overlap. `overlaps` say who else speaks, and when."""

    file: str
    seconds: float
    model: str
    segments: tuple[Segment, ...]
    overlaps: tuple[Overlap, ...] = ()
