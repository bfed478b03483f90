"""The store's tables, their migrations, and how voiceprints lie in them. See docs/formats.md."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from stentor.backend.profiles import Average, Profiles
from stentor.backend.voiceprint import Condition, Embeddings, Known, QualityMeasures, Voiceprint
from stentor.effort.estimate import Effort

APPLICATION_ID = int.from_bytes(b"Sten")
VERSION = 3
# Count this up whenever the same audio would get another voiceprint from the same model. Stores
# then extract their kept audio again.
FRONT_END = 2

# A clip is cut from an enrolled `recording`, or else from a `synthetic` voice's. An erased one
# leaves its length in a script, which times the others, and leaves nothing in a sound check.
_SOUND_CHECKS = (
    """CREATE TABLE script_clips (
        id INTEGER PRIMARY KEY, script INTEGER NOT NULL,
        recording INTEGER REFERENCES recordings ON DELETE SET NULL, synthetic TEXT,
        start INTEGER NOT NULL, stop INTEGER NOT NULL, speed REAL NOT NULL)""",
    "CREATE INDEX script_clips_by_recording ON script_clips (recording)",
    """CREATE TABLE links (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, key TEXT NOT NULL UNIQUE, day TEXT NOT NULL)""",
    """CREATE TABLE link_clips (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        link INTEGER NOT NULL REFERENCES links ON DELETE CASCADE,
        recording INTEGER REFERENCES recordings ON DELETE CASCADE, synthetic TEXT,
        start INTEGER NOT NULL, stop INTEGER NOT NULL, speed REAL NOT NULL,
        front_end INTEGER NOT NULL, flac BLOB NOT NULL)""",
    "CREATE INDEX link_clips_by_recording ON link_clips (recording)",
    """CREATE TABLE link_voiceprints (
        clip INTEGER NOT NULL REFERENCES link_clips ON DELETE CASCADE, far_end INTEGER NOT NULL,
        seconds REAL NOT NULL, effort TEXT NOT NULL, level REAL NOT NULL, heard REAL NOT NULL,
        pitch_hz REAL NOT NULL, stated INTEGER NOT NULL, condition INTEGER NOT NULL,
        notes TEXT NOT NULL, self_score REAL, modulation_db REAL, treble_db REAL,
        names TEXT NOT NULL, embeddings BLOB NOT NULL, PRIMARY KEY (clip, far_end))""",
)

_BY_LENGTH = "CREATE INDEX recordings_by_length ON recordings (seconds, pitch_hz)"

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
        stated INTEGER NOT NULL, condition INTEGER NOT NULL, notes TEXT NOT NULL,
        embeddings BLOB NOT NULL, names TEXT NOT NULL, front_end INTEGER NOT NULL,
        self_score REAL, modulation_db REAL, treble_db REAL, day TEXT)""",
    "CREATE INDEX recordings_by_speaker ON recordings (speaker)",
    "CREATE INDEX recordings_by_digest ON recordings (digest)",
    "CREATE INDEX recordings_by_front_end ON recordings (front_end)",
    _BY_LENGTH,
    """CREATE TABLE audio (
        recording INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
        flac BLOB NOT NULL)""",
    """CREATE TABLE averages (
        id INTEGER PRIMARY KEY, speaker INTEGER NOT NULL REFERENCES speakers ON DELETE CASCADE,
        level REAL NOT NULL, seconds REAL NOT NULL, condition INTEGER NOT NULL,
        embeddings BLOB NOT NULL, names TEXT NOT NULL, whisper INTEGER NOT NULL,
        self_score REAL, modulation_db REAL, treble_db REAL)""",
    "CREATE INDEX averages_by_speaker ON averages (speaker)",
    *_SOUND_CHECKS,
)

# The statements that lead from each version to the next.
MIGRATIONS = {
    1: (
        "ALTER TABLE recordings RENAME COLUMN views TO embeddings",
        "ALTER TABLE recordings ADD names TEXT NOT NULL DEFAULT 'clean noisy narrowband'",
        "ALTER TABLE recordings ADD front_end INTEGER NOT NULL DEFAULT 1",
        "CREATE INDEX recordings_by_front_end ON recordings (front_end)",
        # Voiceprints without audio stay as they are, so later ones need the same filterbank.
        """INSERT INTO settings SELECT 'format-1 filterbank', 'true'
            WHERE (SELECT count(*) FROM recordings) > (SELECT count(*) FROM audio)""",
        "ALTER TABLE averages RENAME COLUMN views TO embeddings",
        "ALTER TABLE averages ADD names TEXT NOT NULL DEFAULT 'clean noisy narrowband'",
        "ALTER TABLE averages ADD whisper INTEGER NOT NULL DEFAULT 0",
        *(
            f"ALTER TABLE {table} ADD {measure} REAL"
            for table in ("recordings", "averages")
            for measure in ("self_score", "modulation_db", "treble_db")
        ),
        "ALTER TABLE recordings ADD day TEXT",
        *_SOUND_CHECKS,
        "DELETE FROM settings WHERE name = 'correction'",  # the site is fitted again
    ),
    2: (_BY_LENGTH,),
}

_MEASURED = "self_score, modulation_db, treble_db, names, embeddings"  # SQLite keeps NaN as NULL
VOICEPRINT_COLUMNS = (
    f"seconds, effort, level, heard, pitch_hz, stated, condition, notes, {_MEASURED}"
)
AVERAGE_COLUMNS = f"level, seconds, condition, whisper, {_MEASURED}"

_STORED = np.dtype("<f4")


def insert(
    connection: sqlite3.Connection, table: str, columns: str, cells: Sequence[object]
) -> int:
    """Add a row, and return its id."""
    statement = f"INSERT INTO {table} ({columns}) VALUES ({', '.join('?' * len(cells))})"
    return connection.execute(statement, cells).lastrowid or 0


def pack(embeddings: Embeddings) -> tuple[str, bytes]:
    """The values of the columns ``names`` and ``embeddings``. A name holds no space."""
    names = sorted(embeddings)
    return " ".join(names), np.array([embeddings[name] for name in names], _STORED).tobytes()


def unpack(names: str, packed: bytes) -> Embeddings:
    listed = names.split()
    return dict(zip(listed, np.frombuffer(packed, _STORED).reshape(len(listed), -1), strict=True))


def voiceprint_cells(voiceprint: Voiceprint) -> tuple[object, ...]:
    """The values of `VOICEPRINT_COLUMNS`."""
    effort = voiceprint.effort
    return (
        *(voiceprint.seconds, effort.label, effort.level, effort.heard, effort.pitch_hz),
        *(effort.stated, int(voiceprint.condition), " ".join(voiceprint.notes)),
        *voiceprint.quality,
        *pack(voiceprint.embeddings),
    )


def average_cells(average: Average) -> tuple[object, ...]:
    """The values of `AVERAGE_COLUMNS`."""
    facts = average.level, average.seconds, int(average.condition), average.whisper
    return (*facts, *average.quality, *pack(average.embeddings))


def voiceprint_from(cells: Sequence[Any]) -> Voiceprint:
    seconds, label, level, heard, pitch_hz, stated, condition, notes, *measures, names, rows = cells
    effort = Effort(label, level, heard, pitch_hz, bool(stated))
    quality = QualityMeasures() if measures[0] is None else QualityMeasures(*measures)
    embeddings, noted = unpack(names, rows), tuple(notes.split())
    return Voiceprint(embeddings, Condition(condition), seconds, effort, quality, noted)


def known_from(row: Sequence[Any]) -> Known:
    """Read a speaker's name, sex, session and text, and then `VOICEPRINT_COLUMNS`."""
    return Known(voiceprint_from(row[4:]), *row[:4])


def profiles_from(rows: Iterable[Sequence[Any]]) -> tuple[list[str], Profiles]:
    """Read rows of a speaker's name and then `AVERAGE_COLUMNS`, with each speaker's together.

    Rows with the same names are unpacked together, since there may be a hundred thousand.
    """
    speakers: list[str] = []
    numbers = []
    groups: dict[str, tuple[list[int], bytearray]] = {}
    for index, (speaker, *facts, names, packed) in enumerate(rows):
        if not speakers or speakers[-1] != speaker:
            speakers.append(speaker)
        numbers.append((len(speakers) - 1, *facts))
        members, joined = groups.get(names) or groups.setdefault(names, ([], bytearray()))
        members.append(index)
        joined += packed
    embeddings = {}
    for names, (members, joined) in groups.items():
        block = np.frombuffer(joined, _STORED).reshape(len(members), len(names.split()), -1)
        for name, vectors in zip(names.split(), block.swapaxes(0, 1), strict=True):
            if len(groups) == 1:
                embeddings[name] = vectors
            else:
                absent = np.zeros((len(numbers), block.shape[2]), _STORED)
                embeddings.setdefault(name, absent)[members] = vectors
    table = np.array(numbers, np.float32)
    owner, level, seconds, condition, whisper = table.T[:5].copy()
    facts = [level, seconds, condition.astype(int), whisper.astype(bool), table[:, 5:]]
    return speakers, Profiles(owner.astype(int), embeddings, *facts)
