"""An archive's turns and their voiceprints, kept so that each recording is embedded once.

A recording is two rows of SQLite. One has what every search reads of every turn: its `FACTS` and
its plain embedding. The other has the embeddings of its copies. Embeddings are rounded to 8 bits,
which moves a score by about 0.0005.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stentor.backend.voiceprint import Condition, QualityMeasures, Voiceprint
from stentor.base.arrays import unit
from stentor.base.errors import Refusal, StoreError
from stentor.base.files import PathLike
from stentor.base.progress import note
from stentor.corpus.each import map_recordings
from stentor.corpus.recording import Recording
from stentor.diarization.diarizer import DAMAGED, Diarizer, Turn
from stentor.effort.estimate import Effort
from stentor.store.journal import entry_key, open_journal
from stentor.store.schema import FRONT_END

APPLICATION_ID = int.from_bytes(b"StAr")
FORMAT = 1  # count up whenever the turns or their layout change
SCHEMA = """CREATE TABLE turns (key BLOB UNIQUE, seconds REAL, facts BLOB, embeddings BLOB);
    CREATE TABLE copies (key BLOB UNIQUE, embeddings BLOB)"""
COPIES = (Condition.NARROWBAND.key,)  # all that a query on any channel needs
FACTS = np.dtype(
    [
        *((name, "<f4") for name in ("seconds", "level", "pitch_hz", "scale")),
        ("quality", "<f4", len(QualityMeasures._fields)),
        ("centiseconds", "<i4", 2),
        ("condition", "u1"),
        ("whisper", "?"),
    ],
    align=True,
)


@dataclass(frozen=True, eq=False)
class Entry:
    """One recording's turns, a row each. A turn's ``scale`` gives its embedding unit length."""

    seconds: float
    facts: NDArray[np.void]
    embeddings: NDArray[np.int8]

    def voiceprint(self, turn: int, copies: NDArray[np.int8]) -> Voiceprint:
        facts = self.facts[turn]
        condition = Condition(facts["condition"])
        plain, *others = unit(np.vstack([self.embeddings[turn], copies[turn]]).astype(np.float32))
        embeddings = dict(zip(COPIES, others, strict=True))
        embeddings |= {each.key: plain for each in Condition if each <= condition}
        effort = Effort.detected(float(facts["level"]), float(facts["pitch_hz"]))
        quality, notes = (
            QualityMeasures(*facts["quality"].tolist()),
            ("whisper",) * int(facts["whisper"]),
        )
        return Voiceprint(embeddings, condition, float(facts["seconds"]), effort, quality, notes)


def packed(turns: Sequence[Turn]) -> tuple[bytes, bytes, bytes]:
    """The facts, the embeddings and the copies' embeddings of the turns that have a voiceprint."""
    heard = [(turn, turn.voiceprint) for turn in turns if turn.voiceprint]
    if not heard:
        return b"", b"", b""
    vectors = np.array([[v.embedding, *(v.embeddings[name] for name in COPIES)] for _, v in heard])
    rounded = np.round(127 * vectors / np.abs(vectors).max(axis=2, keepdims=True))
    facts = np.zeros(len(heard), FACTS)
    facts[:] = [
        (
            *(v.seconds, v.effort.level, v.effort.pitch_hz, 1 / np.linalg.norm(row), v.quality),
            *((round(100 * turn.start), round(100 * turn.end)), v.condition, v.whispered),
        )
        for (turn, v), row in zip(heard, rounded[:, 0], strict=True)
    ]
    small = rounded.astype(np.int8)
    return facts.tobytes(), small[:, 0].tobytes(), small[:, 1:].tobytes()


class Archive:
    """Some recordings' entries, by their places in `recordings`.

    An entry counts only for the same file, unchanged, under the same models and version.
    """

    def __init__(
        self, connection: sqlite3.Connection, recordings: Sequence[Recording], diarizer: Diarizer
    ) -> None:
        self._connection, self._recordings, self._diarizer = connection, recordings, diarizer
        model = diarizer.extractor.model
        self._size = model.encoder.size
        recipe = f"{FORMAT} {model.digest} {FRONT_END} {bool(diarizer.segmenter)}"
        self._keys = [entry_key(recording, recipe) for recording in recordings]
        self._unsaved: dict[int, tuple[Any, ...]] = {}  # of audio in memory, which has no key

    def embed(self, executor: Executor | None = None) -> list[Refusal]:
        """Add the recordings that are missing. Each is saved as soon as it is done."""
        done = {key for (key,) in self._connection.execute("SELECT key FROM turns")}
        missing = [place for place, key in enumerate(self._keys) if key not in done]
        recordings, refused = [self._recordings[place] for place in missing], []
        results = map_recordings(
            partial(_embedded, self._diarizer), recordings, "Embedding the archive", executor
        )
        for place, result in zip(missing, results if missing else (), strict=True):
            if isinstance(result, Refusal):
                refused.append(result)
                continue
            damaged, seconds, rows = result
            if damaged:
                note(f"{self._recordings[place].name} is damaged: {DAMAGED}")
            self.save(place, seconds, *rows)
        return refused

    def save(
        self, place: int, seconds: float, facts: bytes, embeddings: bytes, copies: bytes
    ) -> None:
        if (key := self._keys[place]) is None:
            self._unsaved[place] = seconds, facts, embeddings, copies
            return
        with self._connection as connection:
            connection.execute(
                "REPLACE INTO turns VALUES (?, ?, ?, ?)", [key, seconds, facts, embeddings]
            )
            connection.execute("REPLACE INTO copies VALUES (?, ?)", [key, copies])

    def entries(self) -> Iterator[tuple[int, Entry]]:
        """Each usable recording's place and entry. One that is named twice counts once."""
        seen: set[bytes | None] = set()
        for place, key in enumerate(self._keys):
            if (key is None or key not in seen) and (entry := self.entry(place)):
                seen.add(key)
                yield place, entry

    def entry(self, place: int) -> Entry | None:
        query = "SELECT seconds, facts, embeddings FROM turns WHERE key = ?"
        row = (
            self._unsaved.get(place)
            or self._connection.execute(query, [self._keys[place]]).fetchone()
        )
        if row is None:
            return None
        return Entry(
            row[0],
            np.frombuffer(row[1], FACTS),
            np.frombuffer(row[2], np.int8).reshape(-1, self._size),
        )

    def copies(self, place: int) -> NDArray[np.int8]:
        query = "SELECT embeddings FROM copies WHERE key = ?"
        row = (
            self._unsaved.get(place)
            or self._connection.execute(query, [self._keys[place]]).fetchone()
        )
        return np.frombuffer(row[-1], np.int8).reshape(-1, len(COPIES), self._size)


@contextmanager
def open_archive(
    resume: PathLike | None, recordings: Sequence[Recording], diarizer: Diarizer
) -> Iterator[Archive]:
    """Without `resume`, the entries go to SQLite's own temporary file."""
    try:
        if resume is None:
            connection = sqlite3.connect("")
            connection.executescript(SCHEMA)
        else:
            connection = open_journal(Path(resume), APPLICATION_ID, SCHEMA)
        with closing(connection):
            yield Archive(connection, recordings, diarizer)
    except sqlite3.Error as error:
        raise StoreError(
            f"cannot keep the archive's turns in {resume or 'a temporary file'}: {error}"
        ) from error


def _embedded(
    diarizer: Diarizer, recording: Recording
) -> tuple[bool, float, tuple[bytes, bytes, bytes]]:
    """A recording without speech has an entry too, so that it is not heard again."""
    blocks = diarizer.whole(recording)
    return (
        blocks[-1].damaged,
        blocks[-1].end,
        packed([turn for block in blocks for turn in block.turns]),
    )
