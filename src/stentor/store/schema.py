"""The store's tables, and how voiceprints are laid out in them. See docs/formats.md."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from stentor.backend.profiles import Profiles
from stentor.backend.voiceprint import Condition, Known, Voiceprint
from stentor.base.arrays import Floats
from stentor.effort.estimate import Effort

APPLICATION_ID = int.from_bytes(b"Sten")
VERSION = 1

# `enrolled` is 1 for the people to be recognised, and 0 for those of a calibration corpus.
# Audio has a table of its own, so that reading voiceprints never pages through it.
TABLES = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE speakers (
        id INTEGER PRIMARY KEY, enrolled INTEGER NOT NULL, name TEXT NOT NULL, key TEXT NOT NULL,
        sex TEXT, UNIQUE (enrolled, key))""",
    """CREATE TABLE recordings (
        id INTEGER PRIMARY KEY, speaker INTEGER NOT NULL REFERENCES speakers ON DELETE CASCADE,
        file TEXT NOT NULL, digest BLOB NOT NULL, session TEXT, text TEXT, seconds REAL NOT NULL,
        effort TEXT NOT NULL, level REAL NOT NULL, heard REAL NOT NULL, pitch_hz REAL NOT NULL,
        stated INTEGER NOT NULL, condition INTEGER NOT NULL,
        notes TEXT NOT NULL, views BLOB NOT NULL)""",
    "CREATE INDEX recordings_by_speaker ON recordings (speaker)",
    "CREATE INDEX recordings_by_digest ON recordings (digest)",
    """CREATE TABLE audio (
        recording INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
        flac BLOB NOT NULL)""",
    """CREATE TABLE averages (
        id INTEGER PRIMARY KEY, speaker INTEGER NOT NULL REFERENCES speakers ON DELETE CASCADE,
        level REAL NOT NULL, seconds REAL NOT NULL, condition INTEGER NOT NULL,
        views BLOB NOT NULL)""",
    "CREATE INDEX averages_by_speaker ON averages (speaker)",
)

VOICEPRINT_COLUMNS = "seconds, effort, level, heard, pitch_hz, stated, condition, notes, views"
KNOWN_COLUMNS = f"name, sex, session, text, {VOICEPRINT_COLUMNS}"

_STORED = np.dtype("<f4")


def pack_views(views: Floats | Sequence[Floats]) -> bytes:
    return np.asarray(views, _STORED).tobytes()


def voiceprint_cells(voiceprint: Voiceprint) -> tuple[object, ...]:
    """The values of `VOICEPRINT_COLUMNS`."""
    effort = voiceprint.effort
    return (
        *(voiceprint.seconds, effort.label, effort.level, effort.heard, effort.pitch_hz),
        *(effort.stated, int(voiceprint.condition), " ".join(voiceprint.notes)),
        pack_views([voiceprint.views[condition] for condition in Condition]),
    )


def known_from(row: Sequence[Any]) -> Known:
    """Read the values of `KNOWN_COLUMNS`."""
    name, sex, session, text, seconds, *measures, stated, condition, notes, packed = row
    rows = np.frombuffer(packed, _STORED).reshape(len(Condition), -1)
    effort = replace(Effort(*measures), stated=bool(stated))
    views = dict(zip(Condition, rows, strict=True))
    voiceprint = Voiceprint(views, Condition(condition), seconds, effort, tuple(notes.split()))
    return Known(voiceprint, name, sex, session, text)


def profiles_from(rows: Iterable[Sequence[Any]]) -> tuple[list[str], Profiles]:
    """Read rows of name, level, seconds, condition and views, with each speaker's together."""
    names: list[str] = []
    numbers, packed = [], bytearray()
    for name, level, seconds, condition, views in rows:
        if not names or names[-1] != name:
            names.append(name)
        numbers.append((len(names) - 1, level, seconds, condition))
        packed += views
    owner, level, seconds, condition = np.array(numbers).T
    return names, Profiles(
        owner.astype(int),
        np.frombuffer(packed, _STORED).reshape(len(owner), len(Condition), -1),
        level.astype(np.float32),
        seconds.astype(np.float32),
        condition.astype(int),
    )
