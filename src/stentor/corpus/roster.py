"""Rosters: the names of some speakers."""

import csv
from collections.abc import Iterable

from stentor.base.errors import ListError
from stentor.base.tables import find_header, read_table, read_text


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
