"""The store's scripts and sound checks. A sound check is kept as its clips, before and after."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import NamedTuple

from stentor.backend.link_map import Pair
from stentor.backend.voiceprint import Voiceprint
from stentor.base.errors import StoreError
from stentor.corpus.names import name_key
from stentor.store import schema

KEPT_SCRIPTS = 5

_CLIP = "recording, synthetic, start, stop, speed"


class Clip(NamedTuple):
    """Samples `start` to `stop` of a recording or a synthetic voice's file, played at `speed`.

    It has neither source once its recording has been erased.
    """

    recording: int | None
    synthetic: str | None
    start: int
    stop: int
    speed: float = 1.0


@dataclass(frozen=True, eq=False)
class Received:
    """A clip's voiceprint as it was played, and its voiceprint and audio at the far end."""

    clip: Clip
    clean: Voiceprint
    heard: Voiceprint
    flac: bytes


class Links:
    """A part of one transaction on a store."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run, self._insert = connection.execute, partial(schema.insert, connection)

    def scripts(self) -> list[list[Clip]]:
        """The latest first."""
        scripts: dict[int, list[Clip]] = {}
        query = f"SELECT script, {_CLIP} FROM script_clips ORDER BY script DESC, id"
        for script, *cells in self._run(query):
            scripts.setdefault(script, []).append(Clip(*cells))
        return list(scripts.values())

    def add_script(self, clips: Sequence[Clip]) -> None:
        if list(clips) in self.scripts()[:1]:
            return
        (script,) = self._run("SELECT coalesce(max(script), 0) + 1 FROM script_clips").fetchone()
        self._run("DELETE FROM script_clips WHERE script <= ?", [script - KEPT_SCRIPTS])
        for clip in clips:
            self._insert("script_clips", f"script, {_CLIP}", (script, *clip))

    def days(self) -> dict[str, str]:
        """The day of each link's sound check, in order of name."""
        return dict(self._run("SELECT name, day FROM links ORDER BY key"))

    def find(self, name: str) -> str | None:
        """The spelling of the link whose name is this one, but for case."""
        row = self._run("SELECT name FROM links WHERE key = ?", [name_key(name)]).fetchone()
        return row[0] if row else None

    def named(self, name: str) -> str:
        if found := self.find(name):
            return found
        known = f"the store has {', '.join(self.days())}" if self.days() else "the store has none"
        raise StoreError(
            f"there is no sound check called {name}; {known}", "no-such-link", name=name
        )

    def add(self, name: str, received: Sequence[Received]) -> None:
        cells = (name, name_key(name), date.today().isoformat())
        link = self._insert("links", "name, key, day", cells)
        for each in received:
            source = "SELECT 1 FROM recordings WHERE id = ?", [each.clip.recording]
            if not (each.clip.synthetic or self._run(*source).fetchone()):
                continue  # it has just been erased
            row = (link, *each.clip, schema.FRONT_END, each.flac)
            clip = self._insert("link_clips", f"link, {_CLIP}, front_end, flac", row)
            self.put_voiceprints(clip, each.clean, each.heard)

    def remove(self, name: str) -> None:
        self._run("DELETE FROM links WHERE key = ?", [name_key(name)])

    def put_voiceprints(self, clip: int, clean: Voiceprint, heard: Voiceprint) -> None:
        self._run("DELETE FROM link_voiceprints WHERE clip = ?", [clip])
        self._run("UPDATE link_clips SET front_end = ? WHERE id = ?", [schema.FRONT_END, clip])
        for far_end, voiceprint in enumerate((clean, heard)):
            cells = (clip, far_end, *schema.voiceprint_cells(voiceprint))
            self._insert("link_voiceprints", f"clip, far_end, {schema.VOICEPRINT_COLUMNS}", cells)

    def pairs(self, name: str) -> list[Pair]:
        """A link's clips, each under the name that its recording has now."""
        query = """SELECT link_clips.id, recording, synthetic, speed, speakers.name, sex, level
            FROM link_clips JOIN links ON links.id = link
            LEFT JOIN recordings ON recordings.id = recording
            LEFT JOIN speakers ON speakers.id = speaker
            WHERE links.key = ? ORDER BY link_clips.id"""
        ends = f"SELECT {schema.VOICEPRINT_COLUMNS} FROM link_voiceprints WHERE clip = ?"
        pairs = []
        for clip, recording, synthetic, speed, speaker, sex, level in self._run(
            query, [name_key(name)]
        ):
            clean, heard = map(
                schema.voiceprint_from, self._run(f"{ends} ORDER BY far_end", [clip])
            )
            if speaker:  # a clip belongs to the same profile as its recording
                clean = replace(clean, effort=replace(clean.effort, level=level))
            person = speaker or synthetic.partition("-")[0]
            pairs.append(
                Pair(clean, heard, person, not speaker, speed, recording or synthetic, sex)
            )
        return pairs

    def clips(self, *, outdated: bool = False) -> dict[int, Clip]:
        """The clips of all links by id, or those that an older front end extracted."""
        query = f"SELECT id, {_CLIP} FROM link_clips WHERE front_end < ?"
        rows = self._run(query, [schema.FRONT_END + (not outdated)])
        return {id: Clip(*cells) for id, *cells in rows}

    def flac(self, clip: int) -> bytes | None:
        row = self._run("SELECT flac FROM link_clips WHERE id = ?", [clip]).fetchone()
        return row[0] if row else None
