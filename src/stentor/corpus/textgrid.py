"""Labelled intervals from Praat TextGrids."""

import codecs
import math
from pathlib import Path
from typing import NamedTuple

from stentor.base.errors import StentorError
from stentor.base.files import PathLike
from stentor.base.tables import read_text


class Interval(NamedTuple):
    """A stretch of a recording, in seconds."""

    start: float
    end: float
    label: str


def read_textgrid(path: PathLike) -> dict[str, list[Interval]]:
    """Return the labelled intervals of each interval tier, by the tier's name.

    The file is in Praat's long or short text form, as UTF-8 or UTF-16. Point tiers and unlabelled
    intervals are left out, and tiers of one name are joined.
    """
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    tiers: dict[str, list[Interval]] = {}
    try:
        for tier in parseTextgridStr(_text(Path(path)) + "\n", False)["tiers"]:
            if tier["class"] == "IntervalTier":
                found = (Interval(float(a), float(b), str(c)) for a, b, c in tier["entries"])
                tiers.setdefault(tier["name"], []).extend(found)
    except (PraatioException, ValueError, LookupError, AttributeError, TypeError) as error:
        raise StentorError(f"{path} is not a TextGrid in text form, or is damaged") from error
    for name, intervals in tiers.items():
        for start, end, label in intervals:
            if not 0 <= start <= end < math.inf:
                raise StentorError(f"{path}, tier {name}: {label!r} runs from {start} to {end} s")
    return tiers


def _text(path: Path) -> str:
    """Praat saves UTF-16, with a byte-order mark, as soon as one label is not ASCII."""
    try:
        with path.open("rb") as file:
            wide = file.read(2) in (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)
        return path.read_text(encoding="utf-16") if wide else read_text(path)
    except OSError as error:
        raise StentorError(f"cannot read {path}: {error.strerror}") from error
