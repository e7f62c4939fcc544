"""Find the relations in whole files, folders and pages, and write them as JSON Lines or to a SQLite table."""

import os
import sqlite3
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, nullcontext
from itertools import islice, tee
from pathlib import Path
from typing import Any

import orjson

import webner
from webner.collect import files
from webner.errors import InputError
from webner.export import batches, bulk, formats
from webner.progress import progress
from webner.rules.relations import RelationFinder

Row = dict[str, Any]
_TABLE = """CREATE TABLE relations (
    relation TEXT NOT NULL, subject TEXT NOT NULL COLLATE NOCASE, object TEXT NOT NULL COLLATE NOCASE,
    details TEXT NOT NULL, score REAL NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL, sentence TEXT NOT NULL,
    file TEXT NOT NULL, line INTEGER NOT NULL, id TEXT,
    UNIQUE (file, line, start, relation, subject, object, sentence)
)"""
_DATABASES = (".db", ".sqlite", ".sqlite3")


class FileRelations:
    """The relations in files, folders and web addresses ("-" is standard input). `options` go to `webner.load`.

    A record that cannot be read is logged, and counted in `summary`.
    """

    def __init__(
        self,
        kb: bulk.StrPath,
        sources: bulk.StrPath | Iterable[bulk.StrPath] = files.STDIN,
        *,
        input: str | None = None,
        text_field: str = "text",
        contact: str | None = None,
        allow_private: bool = False,
        **options: Any,
    ) -> None:
        self._kb, self._reader = Path(kb), batches.Reader(input, text_field, contact, allow_private)
        self._names = [os.fspath(name) for name in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
        self._finder = RelationFinder(webner.load(kb, **options))
        self._read: set[str] = set()  # the files read with no fault
        self.summary = bulk.Summary()

    def __iter__(self) -> Iterator[Row]:
        """Each relation's fields, with the `file`, `line` and `id` of its document."""
        return self._rows(None)

    def _documents(self, target: Path | None) -> Iterator[tuple[str, files.Document]]:
        for name in self._names:
            remote = batches.is_url(name)
            for source in [name] if remote else files.list_files([name], self.summary.report, kind=self._reader.kind):
                place = source if remote or source == files.STDIN else os.path.realpath(source)
                if target is None or place != os.path.realpath(target):
                    failed, file = self.summary.failed, batches.printable(place)
                    yield from (
                        (file, files.extract(found)) for found in self._reader.read(source, self.summary.report)
                    )
                    if self.summary.failed == failed and source != files.STDIN:
                        self._read.add(file)

    def _rows(self, target: Path | None) -> Iterator[Row]:
        bulk.check(self._kb, self._names, target, self._reader.kind)
        documents, again = tee(self._documents(target))
        for found, (file, document) in zip(self._finder.find_many(d.text for _, d in documents), again, strict=True):
            self.summary.documents += 1
            key = batches.record_id(document, document.record) if found and document.record else None
            for relation in found:
                offsets = {"start": relation.start + document.offset, "end": relation.end + document.offset}
                yield relation._asdict() | offsets | {"file": file, "line": document.line, "id": key}

    def write(self, output: bulk.StrPath | None = None) -> int:
        """Write JSON Lines to a file or standard output, or the table `relations` to a .db file. Return the count."""
        target = None if output is None else Path(output)
        bulk.check(self._kb, self._names, target, self._reader.kind)
        rows = progress(self._rows(target), "Finding", None, "relations") if target else self._rows(None)
        if target and target.suffix.lower() in _DATABASES:
            return self._store(target, iter(rows))
        if target and target.suffix.lower() in (".csv", ".tsv", ".xlsx", ".html", ".conll"):
            raise InputError(f"Relations cannot be written as {target.suffix}. Name a .jsonl or a .db file.")
        count = 0
        with bulk.replacing(target) if target else nullcontext(sys.stdout.buffer) as stream:
            for row in rows:
                stream.write(formats.one_a_line(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)))
                count += 1
        return count

    def _store(self, path: Path, rows: Iterator[Row]) -> int:
        """In one transaction, replace the rows of the files that were read, and keep all others."""
        try:
            with closing(sqlite3.connect(path)) as db, db:
                found = db.execute("SELECT sql FROM sqlite_schema WHERE name = 'relations' COLLATE NOCASE").fetchone()
                if found not in (None, (_TABLE,)):
                    raise InputError(f"{path} has a table called relations that is not webner's. Name a new --output.")
                db.execute("BEGIN IMMEDIATE")
                if not found:
                    db.execute(_TABLE)
                    db.execute("CREATE INDEX relations_by_subject ON relations (subject)")
                    db.execute("CREATE INDEX relations_by_object ON relations (object)")
                (earlier,), count = db.execute("SELECT coalesce(max(rowid), 0) FROM relations").fetchone(), 0
                while some := list(islice(rows, 1000)):
                    values = [[*(row | {"details": orjson.dumps(row["details"]).decode()}).values()] for row in some]
                    db.executemany(f"REPLACE INTO relations VALUES ({', '.join('?' * len(values[0]))})", values)
                    count += len(some)
                stale = [(file, earlier) for file in self._read]
                db.executemany("DELETE FROM relations WHERE file = ? AND rowid <= ?", stale)
                return count
        except sqlite3.Error as error:
            raise InputError(f"Cannot write relations to {path}: {error}. Check the path and the disk.") from error
