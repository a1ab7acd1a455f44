"""What a long run has done, kept in SQLite beside its output: results, and what sensors saw."""

import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec

from lookwise.core.errors import DatasetError, SetupError, UsageError

JOURNAL_SUFFIX = ".lookwise"

_VERSION = 1
_TABLE = """CREATE TABLE IF NOT EXISTS files (
    path BLOB PRIMARY KEY, stamp TEXT, settings TEXT, result BLOB, kept BLOB, checksum INTEGER)"""


class Journal:
    """A row counts only while its file is unchanged, and its result only for the same settings."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def recall(self, path: str, stamped: str) -> tuple[str | None, bytes, bytes]:
        """The settings, their result, and what was kept, packed; None and nothing if unknown."""
        query = "SELECT settings, result, kept, checksum FROM files WHERE path = ? AND stamp = ?"
        row = self._database.execute(query, (_key(path), stamped)).fetchone()
        is_whole = row is not None and row[3] == zlib.crc32(row[2], zlib.crc32(row[1]))
        return row[:3] if is_whole else (None, b"", b"")

    def result(self, path: str) -> bytes:
        """The last one that was noted, whatever has happened to the file since."""
        query = "SELECT result FROM files WHERE path = ?"
        return bytes(self._database.execute(query, (_key(path),)).fetchone()[0])

    def note(
        self, path: str, stamped: str, settings: str, result: bytes, kept: Mapping[str, bytes]
    ) -> None:
        packed = msgspec.msgpack.encode(kept)
        row = (
            _key(path),
            stamped,
            settings,
            result,
            packed,
            zlib.crc32(packed, zlib.crc32(result)),
        )
        self._database.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", row)


def unpacked(kept: bytes) -> dict[str, bytes]:
    return msgspec.msgpack.decode(kept, type=dict[str, bytes]) if kept else {}


def journal_path(out: Path) -> Path:
    return out.with_name(out.name + JOURNAL_SUFFIX)


def journal_rows(out: Path) -> Iterator[tuple[str, bytes, bytes]]:
    """Each file's absolute path, last result and what was kept, packed. Nothing is changed."""
    path = journal_path(out)
    try:
        # The usual read-only mode would need shared memory, and leave files behind.
        with closing(
            sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)
        ) as database:
            for key, result, kept in database.execute("SELECT path, result, kept FROM files"):
                yield os.fsdecode(key), result, kept
    except sqlite3.Error as error:
        raise DatasetError(f"{path}, which `see --out` writes, cannot be read: {error}.") from error


@contextmanager
def open_journal(out: Path) -> Iterator[Journal]:
    """One process at a time has it. A damaged one is begun again, since it only saves time."""
    path = journal_path(out)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        try:
            database = _connect(path)
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError:
            for damaged in (path, path.with_name(f"{path.name}-wal")):
                damaged.unlink(missing_ok=True)
            database = _connect(path)
        with closing(database):
            yield Journal(database)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise UsageError(f"Another run is writing {out}. Wait for it, or stop it.") from error
        raise SetupError(f"{path} cannot be written: {error}.") from error


def _connect(path: Path) -> sqlite3.Connection:
    # A generator of results may be taken up by another thread, though by one at a time.
    database = sqlite3.connect(path, timeout=1, isolation_level=None, check_same_thread=False)
    try:
        # With the lock held throughout, the log needs no shared memory, which network disks lack.
        for setting in ("locking_mode = EXCLUSIVE", "journal_mode = WAL", "synchronous = NORMAL"):
            database.execute(f"PRAGMA {setting}")
        if database.execute("PRAGMA user_version").fetchone()[0] not in (0, _VERSION):
            raise UsageError(f"{path} is from a newer Lookwise. Upgrade, or write to another file.")
        database.execute(_TABLE)
        database.execute(f"PRAGMA user_version = {_VERSION}")
        if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError
    except BaseException:
        with suppress(sqlite3.Error):
            database.close()
        raise
    return database


def _key(path: str) -> bytes:
    return os.fsencode(os.path.abspath(path))
