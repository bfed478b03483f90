"""What the store holds, and the changes that can be made to it.

Only voiceprints and their per-speaker averages are kept. What is learned from them is learned
again on opening, so it can neither go stale nor outlive a removed speaker. The one exception
is the site's few calibration numbers, which whoever changes the site's speakers must refit.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from stentor.backend.profiles import Profiles, averages
from stentor.backend.voiceprint import Known, Voiceprint
from stentor.base.errors import StoreError
from stentor.corpus.names import check_distinct, name_key
from stentor.effort.estimate import LOUD_LEVEL
from stentor.store import schema
from stentor.store.connection import Mode, touch_privately, transaction
from stentor.store.links import Links

Kept = tuple[str, bytes, str | None]  # a speaker, a sound's digest, and its stated effort

_JOINED = "speakers JOIN recordings ON recordings.speaker = speakers.id"
_HAS_AUDIO = "EXISTS (SELECT 1 FROM audio WHERE recording = recordings.id)"
_LARGEST_ID = 2**63 - 1


@dataclass(frozen=True, eq=False)
class Entry:
    """A recording to keep. `digest` identifies its sound, and `flac` is that, if it is kept."""

    known: Known
    file: str
    digest: bytes
    flac: bytes | None


class Sound(NamedTuple):
    """What a recording in the store is, apart from its voiceprint."""

    recording: int
    digest: bytes
    file: str
    stated_effort: str | None
    notes: str


class Audible(NamedTuple):
    recording: int
    voiceprint: Voiceprint


class Listed(NamedTuple):
    """An enrolled recording. `day` is its session's label, or else its date."""

    id: int
    speaker: str
    file: str
    effort: str
    seconds: float
    notes: str
    day: str | None
    has_audio: bool


class Summary(NamedTuple):
    """An enrolled speaker. `days` is None where several recordings all lack one."""

    name: str
    recordings: int
    seconds: float
    loud_seconds: float
    efforts: str
    days: int | None


class Revision(NamedTuple):
    """`number` grows with each change. The time tells a file that was replaced by another."""

    number: int
    modified_ns: int
    digest: str | None  # of the store's model


class Store:
    """One transaction on a store. `enrolled=False` means the speakers of the calibration corpus."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path, self._connection, self._run = path, connection, connection.execute
        self._insert, self.links = partial(schema.insert, connection), Links(connection)

    def setting(self, name: str) -> Any:
        row = self._run("SELECT value FROM settings WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, name: str, value: object) -> None:
        self._run("REPLACE INTO settings VALUES (?, ?)", [name, json.dumps(value)])

    def find(self, name: str, *, enrolled: bool = True) -> tuple[int, str] | None:
        """The id and spelling of the speaker whose name is this one, but for case."""
        query = "SELECT id, name FROM speakers WHERE enrolled = ? AND key = ?"
        return self._run(query, [enrolled, name_key(name)]).fetchone()

    def speaker_id(self, name: str) -> int:
        found = self.find(name)
        if found is None or found[1] != name:
            hint = f"did you mean {found[1]}?" if found else "`stentor speakers list` shows who is"
            raise StoreError(f"{name} is not enrolled; {hint}", "not-enrolled", name=name)
        return found[0]

    def holder(self, digest: bytes, *, enrolled: bool = True) -> tuple[str, int] | None:
        """The speaker who has this sound already, and the recording's id."""
        query = f"SELECT name, recordings.id FROM {_JOINED} WHERE digest = ? AND enrolled = ?"
        return self._run(query, [digest, enrolled]).fetchone()

    def resembling(self, voiceprint: Voiceprint) -> list[tuple[int, str, bytes, Voiceprint]]:
        """The id, file, digest and voiceprint of each recording of about this length and pitch."""
        query = f"""SELECT id, file, digest, {schema.VOICEPRINT_COLUMNS} FROM recordings
            WHERE seconds BETWEEN ?1 - 0.1 AND ?1 + 0.1
            AND pitch_hz BETWEEN ?2 / 1.03 AND ?2 * 1.03"""
        rows = self._run(query, [voiceprint.seconds, voiceprint.effort.pitch_hz])
        return [
            (id, file, digest, schema.voiceprint_from(rest)) for id, file, digest, *rest in rows
        ]

    def kept(self, speaker: int, *, with_audio: bool) -> set[Kept]:
        """The enrolments of this speaker that would add nothing."""
        query = f"SELECT name, digest, effort, stated FROM {_JOINED} WHERE speakers.id = ?"
        if with_audio:
            query += f" AND {_HAS_AUDIO}"
        return {
            (name, digest, label)
            for name, digest, effort, stated in self._run(query, [speaker])
            for label in (None, effort if stated else None)
        }

    def add_speaker(self, name: str, sex: str | None = None, *, enrolled: bool = True) -> int:
        """The id of the speaker with this name, who is made if need be."""
        if found := self.find(name, enrolled=enrolled):
            check_distinct([found[1], name])
            self._run("UPDATE speakers SET sex = coalesce(?, sex) WHERE id = ?", [sex, found[0]])
            return found[0]
        cells = [enrolled, name, name_key(name), sex]
        return self._insert("speakers", "enrolled, name, key, sex", cells)

    def add(self, entry: Entry, *, enrolled: bool = True, day: str | None = None) -> int:
        """Add a recording, and return its speaker's id. Call `refresh` after their last."""
        known = entry.known
        speaker = self.add_speaker(known.speaker, known.sex, enrolled=enrolled)
        # A file's name need not be valid Unicode, but SQLite's text must be.
        file = entry.file.encode(errors="backslashreplace").decode()
        labels = (speaker, file, entry.digest, known.session, known.text, day, schema.FRONT_END)
        columns = "id, speaker, file, digest, session, text, day, front_end"
        recording = self._insert(
            "recordings",
            f"{columns}, {schema.VOICEPRINT_COLUMNS}",
            (self._last_id() + 1, *labels, *schema.voiceprint_cells(known.voiceprint)),
        )
        self.keep_audio(recording, entry.flac)
        return speaker

    def keep_audio(self, recording: int, flac: bytes | None) -> None:
        if flac is not None:
            self._run("INSERT OR IGNORE INTO audio VALUES (?, ?)", [recording, flac])

    def refresh(self, speaker: int) -> list[tuple[str, Known]]:
        """Average one speaker's voiceprints again, and return their `recordings`.

        A speaker who has none left is removed.
        """
        if not (own := self.recordings(speaker)):
            self.remove(speaker)
        self._run("DELETE FROM averages WHERE speaker = ?", [speaker])
        for row in averages([known.voiceprint for _, known in own]):
            cells = [speaker, *schema.average_cells(row)]
            self._insert("averages", f"speaker, {schema.AVERAGE_COLUMNS}", cells)
        return own

    def replace_voiceprint(self, recording: int, voiceprint: Voiceprint) -> int:
        """Returns the speaker's id. Call `refresh` after their last."""
        cells = (schema.FRONT_END, *schema.voiceprint_cells(voiceprint))
        columns, marks = f"front_end, {schema.VOICEPRINT_COLUMNS}", ", ".join("?" * len(cells))
        change = f"UPDATE recordings SET ({columns}) = ({marks}) WHERE id = ?"
        self._run(change, [*cells, recording])
        return self._run("SELECT speaker FROM recordings WHERE id = ?", [recording]).fetchone()[0]

    def rename(self, speaker: int, name: str) -> None:
        change = "UPDATE speakers SET name = ?, key = ? WHERE id = ?"
        self._run(change, [name, name_key(name), speaker])

    def remove(self, speaker: int) -> None:
        self.put("last recording", self._last_id())
        self._run("DELETE FROM speakers WHERE id = ?", [speaker])

    def remove_recording(self, recording: int) -> set[int]:
        """Delete a sound, from the calibration corpus too. Call `refresh` on the ids returned."""
        self.put("last recording", self._last_id())
        same = "FROM recordings WHERE digest = (SELECT digest FROM recordings WHERE id = ?)"
        speakers = {speaker for (speaker,) in self._run(f"SELECT speaker {same}", [recording])}
        self._run(f"DELETE {same}", [recording])
        return speakers

    def move_recording(self, recording: int, speaker: int) -> None:
        """Call `refresh` on both speakers."""
        self._run("UPDATE recordings SET speaker = ? WHERE id = ?", [speaker, recording])

    def merge(self, kept: int, other: int) -> None:
        self._run("UPDATE recordings SET speaker = ? WHERE speaker = ?", [kept, other])
        self._run(
            """UPDATE speakers SET sex = coalesce(sex, (SELECT sex FROM speakers WHERE id = ?2))
                WHERE id = ?1""",
            [kept, other],
        )
        self.remove(other)
        self.refresh(kept)

    def _last_id(self) -> int:
        """An erased recording's id is never given again, so a repeated removal harms no other."""
        (highest,) = self._run("SELECT max(id) FROM recordings").fetchone()
        return max(highest or 0, self.setting("last recording") or 0)

    def remove_site(self) -> int:
        self.put("last recording", self._last_id())
        return self._run("DELETE FROM speakers WHERE NOT enrolled").rowcount

    def has_speakers(self) -> bool:
        return self.has_more_speakers_than(0)

    def check_speakers(self) -> None:
        if not self.has_speakers():
            raise StoreError(
                f"nobody is enrolled in {self.path}; `stentor enroll` adds people",
                "nobody-enrolled",
            )

    def has_more_speakers_than(self, count: int) -> bool:
        query = "SELECT 1 FROM speakers WHERE enrolled LIMIT 1 OFFSET ?"
        return bool(self._run(query, [count]).fetchone())

    def has_site(self) -> bool:
        return bool(self._run("SELECT 1 FROM speakers WHERE enrolled = 0 LIMIT 1").fetchone())

    def site_twins(self, speaker: int) -> list[int]:
        """The calibration corpus's speakers who have this speaker's name or one of their sounds."""
        query = f"""SELECT DISTINCT speakers.id FROM {_JOINED} WHERE NOT enrolled AND (
            key = (SELECT key FROM speakers WHERE id = ?1)
            OR digest IN (SELECT digest FROM recordings WHERE speaker = ?1))"""
        return [twin for (twin,) in self._run(query, [speaker])]

    def count(self) -> int:
        """How many people are enrolled."""
        return self._run("SELECT count(*) FROM speakers WHERE enrolled").fetchone()[0]

    def summaries(self, speaker: int | None = None) -> list[Summary]:
        """Of one enrolled speaker, or of all in order of name."""
        query = f"""SELECT name, count(*), sum(seconds), sum(seconds * (level >= {LOUD_LEVEL})),
                group_concat(DISTINCT effort),
                CASE WHEN count(*) = 1 OR count(coalesce(session, day))
                    THEN count(DISTINCT coalesce(session, day, '')) END
            FROM {_JOINED} WHERE enrolled AND coalesce(speakers.id = ?, 1)
            GROUP BY key ORDER BY key"""
        return [Summary(*row) for row in self._run(query, [speaker])]

    def listed(self, speaker: int) -> list[Listed]:
        return self._listed("speakers.id", speaker)

    def recording(self, recording: int) -> Listed:
        if abs(recording) > _LARGEST_ID or not (found := self._listed("recordings.id", recording)):
            raise StoreError(
                f"no enrolled recording has the id {recording}; "
                "`stentor recordings list NAME` shows the ids",
                "no-such-recording",
                id=recording,
            )
        return found[0]

    def _listed(self, column: str, value: int) -> list[Listed]:
        query = f"""SELECT recordings.id, name, file, effort, seconds, notes,
                coalesce(session, day), {_HAS_AUDIO}
            FROM {_JOINED} WHERE enrolled AND {column} = ? ORDER BY file, digest"""
        return [Listed(*row) for row in self._run(query, [value])]

    def voiceprint(self, recording: int) -> Voiceprint | None:
        query = f"SELECT {schema.VOICEPRINT_COLUMNS} FROM recordings WHERE id = ?"
        row = self._run(query, [recording]).fetchone()
        return schema.voiceprint_from(row) if row else None

    def recordings(self, speaker: int) -> list[tuple[str, Known]]:
        """A speaker's files and voiceprints, in an order that does not depend on their arrival."""
        query = f"""SELECT file, name, sex, session, text, {schema.VOICEPRINT_COLUMNS}
            FROM {_JOINED} WHERE speakers.id = ? ORDER BY digest"""
        return [(file, schema.known_from(row)) for file, *row in self._run(query, [speaker])]

    def sample(self, limit: int, *, enrolled: bool) -> list[list[Known]]:
        """The recordings of up to `limit` speakers, first of those who have both efforts.

        An enrolled person who is in the calibration corpus too, by name or by a recording,
        counts only there.
        """
        query = f"""WITH site AS (SELECT key, digest FROM {_JOINED} WHERE enrolled = 0)
            SELECT id FROM speakers WHERE enrolled = ? AND NOT (enrolled AND (
                key IN (SELECT key FROM site)
                OR id IN (SELECT speaker FROM recordings JOIN site USING (digest))))
            ORDER BY (SELECT count(*) FROM averages WHERE speaker = speakers.id) DESC, id LIMIT ?"""
        chosen = self._run(query, [enrolled, limit]).fetchall()
        speakers = [[known for _, known in self.recordings(speaker)] for (speaker,) in chosen]
        return sorted(speakers, key=lambda own: own[0].speaker)

    def profiles(self, names: Sequence[str] | None = None) -> tuple[list[str], Profiles]:
        """The enrolled speakers' names and averages: everyone's, or those of `names`."""
        query = f"""SELECT name, {schema.AVERAGE_COLUMNS}
            FROM averages CROSS JOIN speakers ON speakers.id = speaker
            WHERE {{}} ORDER BY averages.id"""
        if names is not None:
            one = query.format("speaker = ?")
            ids = [self.speaker_id(name) for name in names]
            return schema.profiles_from(row for i in ids for row in self._run(one, [i]))
        self.check_speakers()
        return schema.profiles_from(self._run(query.format("enrolled")))

    def audible(self, limit: int) -> list[list[Audible]]:
        """The recordings with kept audio of up to `limit` enrolled speakers, the latest first."""
        speakers = f"""SELECT DISTINCT speakers.id FROM {_JOINED} WHERE enrolled AND {_HAS_AUDIO}
            ORDER BY speakers.id LIMIT ?"""
        query = f"""SELECT id, {schema.VOICEPRINT_COLUMNS} FROM recordings
            WHERE speaker = ? AND {_HAS_AUDIO} ORDER BY id DESC"""
        return [
            [Audible(id, schema.voiceprint_from(row)) for id, *row in self._run(query, speaker)]
            for speaker in self._run(speakers, [limit]).fetchall()
        ]

    def without_audio(self) -> list[str]:
        """The speakers who have a recording whose audio was not kept."""
        query = f"""SELECT DISTINCT name FROM {_JOINED}
            WHERE recordings.id NOT IN (SELECT recording FROM audio) ORDER BY name"""
        return [name for (name,) in self._run(query)]

    def sounds(self, *, outdated: bool = False) -> list[Sound]:
        """The recordings with kept audio: all, or those that an older front end extracted."""
        query = """SELECT id, digest, file, CASE WHEN stated THEN effort END, notes
            FROM recordings CROSS JOIN audio ON recording = id WHERE front_end < ?"""
        return [Sound(*row) for row in self._run(query, [schema.FRONT_END + (not outdated)])]

    def copy_to(self, path: Path) -> Path:
        touch_privately(path)
        with closing(sqlite3.connect(path)) as copy:
            self._connection.backup(copy)
        return path

    def flac(self, recording: int) -> bytes | None:
        row = self._run("SELECT flac FROM audio WHERE recording = ?", [recording]).fetchone()
        return row[0] if row else None


@contextmanager
def open_store(path: Path, mode: Mode = "read", *, empty: bool = False) -> Iterator[Store]:
    """All that is done inside the block is one transaction."""
    with transaction(path, mode, empty=empty) as connection:
        yield Store(path, connection)


def revision_of(path: Path) -> Revision:
    with open_store(path) as store:
        digest = (store.setting("model") or {}).get("digest")
        return Revision(store.setting("revision") or 0, path.stat().st_mtime_ns, digest)
