"""Labelled intervals from Praat TextGrids."""

import codecs
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from stentor.base.errors import ListError
from stentor.base.files import PathLike
from stentor.base.tables import read_text

# Praat reads only quoted texts and free-standing numbers. All else, such as `xmin =`, `item [3]:`
# and the rest of a line after `!`, is comment; that is all that the long form adds to the short.
_TOKEN = re.compile(
    r'"(?P<text>(?:[^"]|"")*+)"|![^\n]*|\[[^\]\n"]*\]'
    r'|(?P<number>[-+]?\.?\d[^\s!"]*)|[^\s"!=\[]+'
)


class Interval(NamedTuple):
    """A stretch of a recording, in seconds."""

    start: float
    end: float
    label: str


def read_textgrid(path: PathLike) -> dict[str, list[Interval]]:
    """Return the labelled intervals of each interval tier, by the tier's name.

    The file is in Praat's long or short text form, as UTF-8 or UTF-16. Point tiers, unlabelled
    intervals and time before zero are left out, and tiers of one name are joined.
    """
    tiers: dict[str, list[Interval]] = {}
    try:
        for name, intervals in _tiers(_text(Path(path))):
            kept = tiers.setdefault(name, [])
            for start, end, label in intervals:
                if not -math.inf < start <= end < math.inf:
                    raise ListError(f"{path}, tier {name}: {label!r} runs from {start} to {end} s")
                if label and (end > 0 or start == 0):
                    kept.append(Interval(max(start, 0.0), end, label))
    except ValueError as error:
        raise ListError(f"{path} is not a TextGrid in text form, or is damaged") from error
    return tiers


def _tiers(content: str) -> Iterator[tuple[str, list[Interval]]]:
    """Raises `ValueError` where the content breaks the format."""
    tokens = (token for token in _TOKEN.finditer(content) if token.lastgroup)

    def take(kind: str) -> str:
        if (token := next(tokens, None)) is None or token.lastgroup != kind:
            raise ValueError(f"expected a {kind}")
        return token[kind].replace('""', '"').strip()

    def number() -> float:
        return float(take("number"))

    if not take("text").startswith("ooTextFile") or take("text") != "TextGrid":
        raise ValueError("another kind of file")
    number(), number()  # the time domain
    for _ in range(0 if "<absent>" in content[:200] else int(take("number"))):
        kind, name, _start, _end = take("text"), take("text"), number(), number()
        entries = range(int(take("number")))
        if kind == "IntervalTier":
            yield name, [Interval(number(), number(), take("text")) for _ in entries]
        else:
            for _ in entries:
                number(), take("text")
    if next(tokens, None):
        raise ValueError("more entries than it declares")


def _text(path: Path) -> str:
    """Praat saves UTF-16, with a byte-order mark, as soon as one label is not ASCII."""
    try:
        with path.open("rb") as file:
            wide = file.read(2) in (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)
        return path.read_text(encoding="utf-16") if wide else read_text(path)
    except OSError as error:
        raise ListError(f"cannot read {path}: {error.strerror}") from error
