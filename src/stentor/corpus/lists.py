"""CSV lists of recordings."""

import re
import unicodedata
from pathlib import Path, PureWindowsPath

from stentor.base.errors import ListError, StentorError
from stentor.base.tables import UNKNOWN, Table, read_table, whole_number
from stentor.corpus.names import parse_speaker
from stentor.corpus.recording import LABELS, Recording

SEXES = {"f": "f", "female": "f", "woman": "f", "m": "m", "male": "m", "man": "m"}
OTHER_SEXES = frozenset({"x", "u", "o", "other", "nonbinary", "non-binary"})
_THOUSANDS = re.compile(r"(?<=\d)[,.'\s](?=\d{3}$)")


def read_list(path: Path) -> list[Recording]:
    """Read a CSV with a ``path`` column. Relative paths start at the CSV's own folder."""
    return recordings_of(read_table(path, ["path"]))


def recordings_of(table: Table) -> list[Recording]:
    folder = table.path.parent
    recordings = []
    for index, cells in enumerate(zip(*table.columns.values(), strict=True)):
        try:
            recordings.append(_recording(dict(zip(table.columns, cells, strict=True)), folder))
        except StentorError as error:
            raise table.error(index, error.message) from None
    return recordings


def _recording(row: dict[str, str], folder: Path) -> Recording:
    source = resolve_path(row.pop("path"), folder)
    channel, track, raw_rate = (
        _parse_number(column, row.pop(column, "")) for column in ("channel", "track", "raw_rate")
    )
    encoding = row.pop("raw_encoding", "").lower()
    speaker, sex, effort, text, session = (row.pop(label, "") for label in LABELS)
    return Recording(
        source,
        speaker=parse_speaker(speaker),
        sex=parse_sex(sex),
        effort=parse_effort(effort),
        text=text or None,
        session=None if session.lower() in UNKNOWN else session,
        channel=channel,
        extra=row,
        track=track,
        raw_rate=raw_rate,
        raw_encoding=None if encoding in UNKNOWN else encoding,
    )


def _parse_number(column: str, cell: str) -> int | None:
    # No rate is 16 Hz, so 16,000 and 16.000 are thousands.
    digits = _THOUSANDS.sub("", cell) if column == "raw_rate" else cell
    number = whole_number(digits) if cell else None
    if cell.lower() not in UNKNOWN and (number is None or number < 1):
        raise ListError(f"the {column} is {cell!r}; give a number from 1")
    return number


def parse_effort(cell: str) -> str | None:
    """A single word loses its capitals; a label such as ``crowd-80dB`` stays as it is."""
    label = unicodedata.normalize("NFKC", cell)
    if label.lower() in UNKNOWN and label.lower() != "none":  # "none" may well mean no noise
        return None
    return label.lower() if label.isalpha() else label


def parse_sex(cell: str) -> str | None:
    word = cell.lower()
    if word not in SEXES and word not in UNKNOWN and word not in OTHER_SEXES:
        raise ListError(f"the sex is {cell!r}; write f or m, or leave it empty")
    return SEXES.get(word)


def resolve_path(cell: str, folder: Path) -> Path:
    """Find the file that a list means, though it was written on another system."""
    if not cell:
        raise ListError("the path is empty")
    if "\\" not in cell and ":" not in cell and cell.isascii() and not cell.startswith("~/"):
        return folder / cell
    if PureWindowsPath(cell).drive and not Path(cell).is_absolute() and not exists(folder / cell):
        raise ListError(f"{cell} is on a Windows drive; make it relative to the list")
    portable = str(Path.home() / cell[2:]) if cell.startswith("~/") else cell.replace("\\", "/")
    composed, decomposed = (unicodedata.normalize(form, portable) for form in ("NFC", "NFD"))
    spellings = (folder / spelling for spelling in (cell, portable, composed, decomposed))
    return next(filter(exists, spellings), folder / portable)


def exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # such as a name too long for the file system
        return False
