"""A batch's finished voiceprints, kept so that an interrupted run can go on where it stopped."""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import stentor
from stentor.backend.voiceprint import Voiceprint
from stentor.base.errors import Refusal, StoreError
from stentor.base.files import PathLike
from stentor.base.progress import note
from stentor.corpus.recording import Encoded, Recording, Samples
from stentor.store.connection import is_created, touch_privately
from stentor.store.schema import voiceprint_cells, voiceprint_from

APPLICATION_ID = int.from_bytes(b"StJr")
SCHEMA = "CREATE TABLE finished (key BLOB PRIMARY KEY, facts TEXT, embeddings BLOB)"
PAGE_BYTES = 32_768  # rows are large, and are read in fewer calls
COMMIT_SECONDS = 1.0

Extract = Callable[[Sequence[Recording]], Iterator[Voiceprint | Refusal]]


def resumable(
    extract: Extract, recordings: Sequence[Recording], journal: PathLike, recipe: str
) -> Iterator[Voiceprint | Refusal]:
    """Yield what `extract` would, but call it only for recordings that the journal lacks.

    An entry counts only for the same file, unchanged, under the same `recipe` and version.
    """
    path = Path(journal)
    keys = [entry_key(recording, recipe) for recording in recordings]
    try:
        with closing(open_journal(path, APPLICATION_ID, SCHEMA)) as connection:
            done = {key for (key,) in connection.execute("SELECT key FROM finished")}
            missing = [r for r, key in zip(recordings, keys, strict=True) if key not in done]
            if skipped := len(recordings) - len(missing):
                note(f"{skipped} of {len(recordings)} recordings were finished before")
            fresh, committed = extract(missing), time.monotonic()
            try:
                for key in keys:
                    if key in done:
                        query = "SELECT * FROM finished WHERE key = ?"
                        yield _unpack(*connection.execute(query, [key]).fetchone()[1:])
                        continue
                    result = next(fresh)
                    if key and isinstance(result, Voiceprint):
                        connection.execute(
                            "REPLACE INTO finished VALUES (?, ?, ?)", [key, *_pack(result)]
                        )
                    if time.monotonic() > committed + COMMIT_SECONDS:
                        connection.commit()
                        committed = time.monotonic()
                    yield result
            finally:
                connection.commit()
    except sqlite3.Error as error:
        raise StoreError(f"cannot use {path} to resume: {error}") from error


def open_journal(path: Path, application_id: int, schema: str) -> sqlite3.Connection:
    """Open a file of finished work, or make it. Any other kind of file is refused."""
    new = not is_created(path)
    touch_privately(path)
    connection = sqlite3.connect(path)
    if new:
        connection.executescript(
            f"""PRAGMA page_size = {PAGE_BYTES};
            BEGIN; PRAGMA application_id = {application_id}; {schema}; COMMIT"""
        )
    if connection.execute("PRAGMA application_id").fetchone() != (application_id,):
        connection.close()
        raise StoreError(f"cannot use {path} to resume: it is another kind of file")
    return connection


def entry_key(recording: Recording, recipe: str) -> bytes | None:
    """None for samples in memory and for missing files, which are never journalled."""
    if isinstance(recording.source, Encoded | Samples):
        return None
    try:  # without pathlib, which would take seconds over a large archive
        path = os.path.abspath(os.path.join(recording.folder, recording.source))  # noqa: PTH100, PTH118
        status = os.stat(path)  # noqa: PTH116
    except OSError, ValueError:
        return None
    file = (path, status.st_size, status.st_mtime_ns)
    facts = (stentor.__version__, recipe, file, recording.part, recording.effort)
    return hashlib.sha256(ascii(facts).encode()).digest()


def _pack(voiceprint: Voiceprint) -> tuple[str, object]:
    *facts, embeddings = voiceprint_cells(voiceprint)
    return json.dumps(facts), embeddings


def _unpack(facts: str, embeddings: bytes) -> Voiceprint:
    return voiceprint_from([*json.loads(facts), embeddings])
