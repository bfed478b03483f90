"""Choosing the parts of a recording to use: by times, or by a label of a TextGrid or RTTM."""

import math
import re
import unicodedata
from dataclasses import replace
from pathlib import Path

from stentor.base.errors import ListError, OptionError
from stentor.base.files import PathLike
from stentor.base.progress import note
from stentor.base.tables import read_text
from stentor.corpus.recording import Recording
from stentor.corpus.textgrid import Interval, read_textgrid

Spans = tuple[tuple[float, float], ...]

_TIME = r"(?:\d{1,6}:){0,2}\d{1,9}(?:\.\d{1,9})?"
_RANGE = re.compile(rf"\s*({_TIME})\s*[-–]\s*({_TIME})?\s*")
SHOWN_LABELS = 12
OVERLAP_TIER = "overlap"


def parse_times(text: str) -> Spans:
    """Read ranges such as ``10-25.5,1:10-1:30,2:00-``. An open end is the recording's."""
    spans = []
    for part in text.split(","):
        if not (found := _RANGE.fullmatch(part)):
            raise OptionError(f"cannot read the time range {part!r}; write 10-25.5 or 1:10-1:30")
        start, end = _seconds(found[1]), _seconds(found[2]) if found[2] else math.inf
        if end <= start:
            raise OptionError(f"the time range {part.strip()} does not end after it starts")
        spans.append((start, end))
    return tuple(spans)


def format_times(spans: Spans) -> str:
    """The reverse of `parse_times`."""
    return ",".join(f"{a:.10g}-" + (f"{b:.10g}" if b < math.inf else "") for a, b in spans)


def select_label(recording: Recording, labels: PathLike, label: str) -> Recording:
    """Keep what has one label in a TextGrid or RTTM. In a TextGrid, it may also name a tier.

    Time in which another speaker talks too, by an RTTM or a tier ``overlap``, is left out.
    """
    if Path(labels).suffix.lower() == ".rttm":
        intervals = rivals = _read_rttm(Path(labels), Path(recording.name).stem)
        tiers = {}
    else:
        tiers = read_textgrid(labels)
        intervals = [interval for tier in tiers.values() for interval in tier]
        rivals = [] if label == OVERLAP_TIER else list(tiers.get(OVERLAP_TIER, ()))
    wanted = _plain(label)
    chosen = [interval for interval in intervals if _plain(interval.label) == wanted]
    chosen = chosen or [i for name, tier in tiers.items() if _plain(name) == wanted for i in tier]
    if not chosen:
        choices = list(dict.fromkeys([*(i.label for i in intervals), *tiers]))[:SHOWN_LABELS]
        raise ListError(f"{labels} has no label {label}; it has {', '.join(choices) or 'none'}")
    spans = [(i.start, i.end) for i in chosen if i.end > i.start]
    for start, end, other in rivals:
        if _plain(other) != wanted:
            cut = (((a, min(b, start)), (max(a, end), b)) for a, b in spans)
            spans = [(a, b) for halves in cut for a, b in halves if a < b]
    if not spans:
        raise ListError(f"in {labels}, {label} never speaks alone")
    chosen_by = {"labels": str(labels), "label": label}
    return replace(recording, spans=tuple(spans), extra={**recording.extra, **chosen_by})


def _read_rttm(path: Path, recording: str) -> list[Interval]:
    """Of an RTTM that covers several recordings, only the lines that name this one."""
    by_file: dict[str, list[Interval]] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        fields = line.split()
        if fields and fields[0].upper() == "SPEAKER":
            try:
                start, length = float(fields[3]), float(fields[4])
                if not (0 <= start < math.inf and 0 <= length < math.inf):
                    raise ValueError
                interval = Interval(start, round(start + length, 6), fields[7])
            except ValueError, IndexError:
                cause = "a SPEAKER line needs a start, a duration and a name in fields 4, 5 and 8"
                raise ListError(f"{path}, line {number}: {cause}") from None
            by_file.setdefault(fields[1], []).append(interval)
    if own := by_file.get("_".join(recording.split())):
        return own
    if len(by_file) > 1:
        raise ListError(f"{path} covers several recordings, and none is called {recording}")
    if by_file:
        note(f"{path} is for a recording called {next(iter(by_file))}, and is used for {recording}")
    return next(iter(by_file.values()), [])


def _plain(label: str) -> str:
    return "_".join(unicodedata.normalize("NFC", label).split())  # as an RTTM has to write it


def _seconds(text: str) -> float:
    return sum(float(part) * 60**power for power, part in enumerate(reversed(text.split(":"))))
