"""Vectors kept on disk by text, so that none is computed twice."""

import hashlib
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress

import numpy as np

from lookwise.core.arrays import Floats
from lookwise.runtime.files import cache_folder


class VectorCache:
    """One SQLite file for each owner. A cache that fails costs time, never the result."""

    def __init__(self, owner: str) -> None:
        digest = hashlib.sha256(owner.encode(errors="surrogateescape")).hexdigest()[:24]
        self._path = cache_folder("embeddings") / f"{digest}.sqlite"

    def get(self, texts: Sequence[str]) -> dict[str, Floats]:
        query = "SELECT vector FROM vectors WHERE text = ?"
        try:
            with closing(self._connect()) as database:
                rows = {text: database.execute(query, (text,)).fetchone() for text in texts}
        except (OSError, sqlite3.OperationalError):
            return {}
        except sqlite3.DatabaseError:
            with suppress(OSError):
                self._path.unlink()
            return {}
        return {text: np.frombuffer(row[0], np.float16) for text, row in rows.items() if row}

    def put(self, vectors: Mapping[str, Floats]) -> None:
        rows = [(text, vector.astype(np.float16).tobytes()) for text, vector in vectors.items()]
        with suppress(OSError, sqlite3.Error), closing(self._connect()) as database, database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self._path, timeout=30)
        database.execute("CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB)")
        return database
