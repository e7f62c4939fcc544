"""A SQLite file of documents and mentions, which a later run on the same input carries on."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from webner.collect.files import STDIN, Document
from webner.errors import InputError
from webner.export.batches import is_url, printable
from webner.export.formats import Tagged, details_json

_APPLICATION_ID = int.from_bytes(b"WNRR")
_SCHEMA = f"""
BEGIN;
CREATE TABLE job (settings TEXT NOT NULL);
CREATE TABLE files (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, version TEXT NOT NULL, finished INTEGER NOT NULL
);
CREATE TABLE documents (
    id INTEGER PRIMARY KEY, file_id INTEGER NOT NULL REFERENCES files, line INTEGER NOT NULL, offset INTEGER NOT NULL,
    record_id TEXT, text TEXT NOT NULL, fields TEXT
);
CREATE INDEX documents_by_file ON documents (file_id);
CREATE TABLE mentions (
    document_id INTEGER NOT NULL REFERENCES documents, start INTEGER NOT NULL, end INTEGER NOT NULL,
    text TEXT NOT NULL, type TEXT NOT NULL, score REAL NOT NULL, details TEXT,
    PRIMARY KEY (document_id, start)
) WITHOUT ROWID;
CREATE VIEW entities AS
    SELECT path AS file, line, record_id, mentions.* FROM mentions
    JOIN documents ON documents.id = document_id JOIN files ON files.id = file_id;
PRAGMA application_id = {_APPLICATION_ID};
COMMIT;
"""


class Rows(NamedTuple):
    """A batch as table rows, with its documents numbered from 0."""

    documents: list[tuple[Any, ...]]
    mentions: list[tuple[Any, ...]]
    finished: list[str]


def rows(tagged: Tagged) -> Rows:
    batch = tagged.batch
    documents = [
        (*place, text, record and record.decode())
        for place, text, record in zip(batch.places, batch.texts, batch.records, strict=True)
    ]
    mentions = [(at, *e[:5], details_json(e)) for at, entities in enumerate(tagged.entities) for e in entities]
    return Rows(documents, mentions, batch.finished)


class Results:
    """The one writer. Each batch is a transaction, so a killed run leaves only whole documents."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self.db, self.path = connection, path
        self.skipped = 0  # documents that an earlier run finished
        self.faulty: set[str] = set()  # files to read again next time, so that their problems are not forgotten
        self._files: dict[str, int] = {}
        self._seen: set[int] = set()
        self._next = self._one("SELECT coalesce(max(id), 0) + 1 FROM documents")

    def remaining(self, source: str, documents: Iterable[Document]) -> Iterator[Document]:
        """Those of a source's documents that are not stored yet. A file that has changed starts over."""
        path, version = source, ""
        if source != STDIN and not is_url(source) and Path(source).is_file():
            status = Path(source).stat()
            path, version = str(Path(source).resolve()), f"{status.st_size} {status.st_mtime_ns}"
        path = printable(path)
        self.db.execute("INSERT OR IGNORE INTO files VALUES (NULL, ?, ?, 0)", [path, version])
        file, stored, finished = self.db.execute(
            "SELECT id, version, finished FROM files WHERE path = ?", [path]
        ).fetchone()
        if file in self._seen:  # named twice
            return
        self._seen.add(file)
        self._files[printable(source)] = file
        if stored != version:
            self.db.execute(
                "DELETE FROM mentions WHERE document_id IN (SELECT id FROM documents WHERE file_id = ?)", [file]
            )
            self.db.execute("DELETE FROM documents WHERE file_id = ?", [file])
            self.db.execute("UPDATE files SET version = ?, finished = 0 WHERE id = ?", [version, file])
        done = self._one("SELECT count(*) FROM documents WHERE file_id = ?", file)
        self.skipped += done
        if not version and not is_url(source):
            yield from self._past_stored(file, iter(documents))
        elif not finished or stored != version:
            yield from islice(documents, done, None)

    def _past_stored(self, file: int, documents: Iterator[Document]) -> Iterator[Document]:
        """A pipe has no size or date, so only its texts can show that it is the one that was begun."""
        for (text,) in self.db.execute("SELECT text FROM documents WHERE file_id = ? ORDER BY id", [file]):
            document = next(documents, None)
            if document is None or document.html is not None or document.text != text:
                raise InputError(f"{self.path} holds the results of other piped input. Name a new --output.")
        return documents

    def write(self, batch: Rows) -> None:
        first, files = self._next, self._files
        with self.db:
            self.db.executemany(
                "INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?)",
                [(at, files[row[0]], *row[1:]) for at, row in enumerate(batch.documents, first)],
            )
            self.db.executemany(f"INSERT INTO mentions VALUES (? + {first}, ?, ?, ?, ?, ?, ?)", batch.mentions)
            finished = [(files[name],) for name in batch.finished if name in files and name not in self.faulty]
            self.db.executemany("UPDATE files SET finished = 1 WHERE id = ?", finished)
        self._next += len(batch.documents)

    def _one(self, query: str, *values: Any) -> Any:
        row = self.db.execute(query, values).fetchone()
        return row[0] if row else None


@contextmanager
def opened(path: Path, kb: Path, options: Mapping[str, Any]) -> Iterator[Results]:
    """Create a file of results, or open one that the same knowledge base and options began."""
    with kb.open("rb") as file:
        settings = json.dumps(
            {"kb": hashlib.file_digest(file, "sha256").hexdigest(), **options}, sort_keys=True, default=str
        )
    try:
        with closing(sqlite3.connect(path)) as db:
            if not db.execute("SELECT 1 FROM sqlite_schema").fetchone():
                db.executescript(_SCHEMA)
            if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise InputError(f"{path} is a database, but not one of webner's results. Name a new --output.")
            if not db.execute("SELECT 1 FROM documents").fetchone():
                db.execute("REPLACE INTO job (rowid, settings) VALUES (1, ?)", [settings])
            if db.execute("SELECT settings FROM job").fetchall() != [(settings,)]:
                raise InputError(
                    f"{path} was begun with another knowledge base or other options, or the knowledge base has changed "
                    "since. Use the same ones to carry on, or name a new --output."
                )
            db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            yield Results(db, path)
            db.commit()
            with suppress(sqlite3.OperationalError):  # a reader has it open
                db.execute("PRAGMA journal_mode = DELETE")  # one file, which can be copied
    except sqlite3.IntegrityError as error:
        raise InputError(f"Another run is writing {path}. Let it finish, or name a new --output.") from error
    except sqlite3.Error as error:
        raise InputError(
            f"Cannot write results to {path}: {error}. Check the path and the disk, then run again to carry on."
        ) from error
