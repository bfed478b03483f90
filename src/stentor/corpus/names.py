"""Speakers' names, with one spelling for one person, and rosters of them."""

import csv
import unicodedata
from collections.abc import Iterable

from stentor.base.errors import ListError, OptionError
from stentor.base.tables import find_header, read_table, read_text

MAX_NAME_LENGTH = 200
NOBODY = frozenset({"", "-", "?", "n/a", "#n/a", "unknown"})  # but Na and Nan are people's names


def clean_name(name: str) -> str:
    """Give a name its one form: composed Unicode, with single plain spaces."""
    if not isinstance(name, str):
        raise OptionError(f"a speaker's name must be text, not {name!r}")
    cleaned = " ".join(unicodedata.normalize("NFC", name).split())
    if not cleaned:
        raise OptionError("a speaker's name cannot be empty")
    if len(cleaned) > MAX_NAME_LENGTH:
        raise OptionError(f"a speaker's name is limited to {MAX_NAME_LENGTH} characters")
    if not cleaned.isprintable() and any(unicodedata.category(c) in ("Cc", "Cs") for c in cleaned):
        raise OptionError(f"the name {cleaned!r} has a character that cannot be printed")
    return cleaned


def parse_speaker(cell: str) -> str | None:
    """The name in a list's cell, or None where the cell only says that it is not known."""
    return None if cell.lower() in NOBODY else clean_name(cell)


def name_key(name: str) -> str:
    """Names with one key are too alike to belong to two people."""
    visible = name if name.isprintable() else "".join(filter(str.isprintable, name))
    return visible.casefold()


def check_distinct(names: Iterable[str], *, where: object = "") -> None:
    """Question two spellings that differ only in case or in invisible characters."""
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.setdefault(name_key(name), name)) != name:
            place = f"{where}: " if where else ""
            raise OptionError(
                f"{place}are {other!r} and {name!r} one speaker? Use one spelling if so, "
                "and names that differ by more than case if not"
            )


def read_roster(entries: Iterable[str]) -> list[str]:
    """Each entry is names parted by commas, or a ``.txt`` or ``.csv`` file.

    A file has a name on each line, or a ``speaker`` column. Quote a name that has a comma.
    """
    names: list[str] = []
    for entry in entries:
        if not entry.lower().endswith((".txt", ".csv")):
            try:
                names += next(csv.reader([entry], skipinitialspace=True))
            except csv.Error as error:
                raise ListError(f"cannot read the names {entry!r}: {error}") from error
        elif find_header(text := read_text(entry), ["speaker"]):
            names += read_table(entry, ["speaker"]).columns["speaker"]
        else:
            names += [line.strip().strip(',;"') for line in text.splitlines()]
    return [name for name in names if name.strip()]
