"""Opening the store's file: privately, in one transaction, and never a file that is no store."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from pathlib import Path, PurePath
from typing import Literal
from urllib.parse import quote

from stentor.base.errors import StoreError
from stentor.base.files import PathLike, check_output, file_path, home
from stentor.base.progress import note
from stentor.store.schema import APPLICATION_ID, MIGRATIONS, TABLES, VERSION

Mode = Literal["read", "write", "create", "erase"]

PATIENCE_SECONDS = 600  # for another process's transaction
_BUSY_SECONDS = 2  # SQLite cannot be interrupted while it waits, so it waits this long at a time

_SETTINGS = ("foreign_keys = ON", "secure_delete = ON", "trusted_schema = OFF", "cache_spill = OFF")
_NEXT_REVISION = """INSERT INTO settings VALUES ('revision', 1)
    ON CONFLICT (name) DO UPDATE SET value = value + 1"""

_CAUSES = {
    sqlite3.SQLITE_NOTADB: "it is not a Stentor store",
    sqlite3.SQLITE_CORRUPT: "it is damaged",
    sqlite3.SQLITE_FULL: "the disk is full; nothing was changed",
    sqlite3.SQLITE_READONLY: "it is read-only; nothing was changed",
    sqlite3.SQLITE_BUSY: "another process keeps it locked; nothing was changed",
}


def store_path(store: PathLike | None) -> Path:
    return home() / "voices.db" if store is None else file_path(store).expanduser()


def sqlite_uri(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so the server of a Windows share goes into the path."""
    return "file:///" + quote(os.fsencode(path.as_posix().removeprefix("/")), safe="/:")


def check_location(path: Path) -> None:
    """Refuse a store that could not be made, before long work starts."""
    if path.parent != home() and not path.exists():
        check_output(path)


def is_created(path: Path) -> bool:
    """An empty file counts as no store: that is what an interrupted first enrolment leaves."""
    return path.is_dir() or (path.exists() and path.stat().st_size > 0)


def is_writable(path: Path) -> bool:
    """SQLite needs to write the file, and its journal beside it."""
    return os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)


@contextmanager
def transaction(path: Path, mode: Mode, *, empty: bool = False) -> Iterator[sqlite3.Connection]:
    """Commit if the block succeeds. Otherwise, and after a crash, the file is as it was.

    The journal is a rollback journal, deleted at each commit: so the store is one file, it can
    be read from a read-only folder, and nothing that was erased lingers beside it. Deleted rows
    are overwritten. To ``erase``, the file is then also rewritten, since SQLite can leave stale
    copies of a row in the unused part of pages that it has rearranged.

    Changes wait in memory until the commit, so readers are held up only while that is written.
    With `empty`, a file that an interrupted first enrolment left can be read as a store of nobody.
    """
    missing = StoreError(
        f"there is no store at {path}; `stentor enroll` makes one", "nobody-enrolled"
    )
    if path.is_dir():
        raise StoreError(f"{path} is a folder, not a store")
    if mode == "create":
        touch_privately(path)
    elif not path.exists():
        raise missing
    address = f"{sqlite_uri(path.absolute())}?mode=rw"  # which falls back to reading only
    try:
        with ExitStack() as stack:
            connection = stack.enter_context(_connect(address))
            version = _begin(connection, path, mode)
            if not (version or empty or mode == "create"):
                raise missing
            if version < VERSION and mode == "read":
                connection.execute("COMMIT")
                if not (version and is_writable(path)):  # then a private copy is migrated
                    original, connection = connection, stack.enter_context(_connect(""))
                    original.backup(connection)
                _migrate(connection, _begin(connection, path, "write"))
                _patiently(connection, "COMMIT")
                _begin(connection, path, "read")
            else:
                _migrate(connection, version)
            changes = connection.total_changes
            yield connection
            if connection.total_changes > changes:
                connection.execute(_NEXT_REVISION)
            _patiently(connection, "COMMIT")
            if mode == "erase":
                _rewrite(connection, path)
    except sqlite3.Error as error:
        raise StoreError(f"cannot use the store {path}: {_cause(error)}") from error


@contextmanager
def _connect(address: str) -> Iterator[sqlite3.Connection]:
    with closing(
        sqlite3.connect(address, timeout=_BUSY_SECONDS, isolation_level=None, uri=True)
    ) as opened:
        for setting in _SETTINGS:
            _patiently(opened, f"PRAGMA {setting}")
        yield opened


def _rewrite(connection: sqlite3.Connection, path: Path) -> None:
    try:
        _patiently(connection, "VACUUM")
    except sqlite3.Error as error:
        raise StoreError(
            f"removed, but traces may remain in {path}, which could not be rewritten: {error}"
        ) from error


def touch_privately(path: Path) -> None:
    try:
        if path.parent == home():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not is_created(path):
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
            path.chmod(0o600)
    except OSError as error:
        raise StoreError(f"cannot create {path}: {error.strerror}") from error


def _begin(connection: sqlite3.Connection, path: Path, mode: Mode) -> int:
    """Start a transaction, and return the format's version, which is 0 for an empty database.

    Any other file that this version cannot read is refused.
    """
    _patiently(connection, "BEGIN" if mode == "read" else "BEGIN IMMEDIATE")
    (tables,) = _patiently(connection, "SELECT count(*) FROM sqlite_master").fetchone()
    (application,) = connection.execute("PRAGMA application_id").fetchone()
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    # SQLite takes a file of one byte for an empty database.
    if not (tables or application or version or path.stat().st_size):
        return 0
    if application != APPLICATION_ID:
        raise StoreError(f"cannot use the store {path}: {_CAUSES[sqlite3.SQLITE_NOTADB]}")
    if version > VERSION:
        raise StoreError(f"{path} was written by a newer Stentor; upgrade to read it")
    return version


def _migrate(connection: sqlite3.Connection, version: int) -> None:
    """Bring the tables from `version` to the current one, within the open transaction."""
    if version == VERSION:
        return
    steps = [MIGRATIONS[older] for older in range(version, VERSION)] if version else [TABLES]
    for statement in chain(*steps):
        connection.execute(statement)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {VERSION}")


def _patiently(connection: sqlite3.Connection, statement: str) -> sqlite3.Cursor:
    started, told = time.monotonic(), False
    while True:
        try:
            return connection.execute(statement)
        except sqlite3.OperationalError as error:
            waited = time.monotonic() - started
            if _code(error) != sqlite3.SQLITE_BUSY or waited > PATIENCE_SECONDS:
                raise
            if waited > 5 and not told:
                note("waiting for another process to finish with the store")
                told = True


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _cause(error: sqlite3.Error) -> str:
    return _CAUSES.get(_code(error), str(error))
