"""Search and sample local files through a cached SQLite FTS5 index that follows their changes."""

import logging
import os
import re
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from itertools import chain
from pathlib import Path

import orjson
from filelock import FileLock, Timeout

from webner.collect import files
from webner.collect.cache import digest
from webner.collect.page import Page, Query
from webner.collect.paging import PAGE_CHARACTERS, pages_of
from webner.collect.relevance import CHOICE, best
from webner.collect.report import Report
from webner.errors import InputError, SourceError
from webner.progress import meter
from webner.workers import ordered_map

log = logging.getLogger(__name__)

_FORMAT = 1  # part of the index's file name; raise it when pages or tables change
_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    path BLOB PRIMARY KEY, stamp TEXT, first INTEGER, last INTEGER, failures INTEGER, problems BLOB);
CREATE TABLE IF NOT EXISTS pages (id INTEGER PRIMARY KEY, url TEXT, title TEXT, text TEXT);
CREATE TABLE IF NOT EXISTS lots (id INTEGER PRIMARY KEY, lot INTEGER);  -- a hash of the text: its place in a sample
CREATE INDEX IF NOT EXISTS lots_in_order ON lots (lot);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(text, content='', tokenize='unicode61 remove_diacritics 2');
INSERT INTO words (words, rank) VALUES ('hashsize', 33554432);
"""
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af]+")
_COMMIT_SECONDS = 5  # an interrupted run keeps the files it had finished by the last commit
_PROBLEMS_NAMED = 20  # per file; the rest are counted
_SCAN = 30  # matches read per page wanted, at most, in search of the exact spelling


class Corpus:
    """The pages of some files and folders. Neither a search nor a sample depends on the order they were indexed in."""

    def __init__(self, paths: Sequence[str | os.PathLike[str]], text_field: str, cache: Path) -> None:
        if files.STDIN in paths:
            raise InputError("A corpus cannot come from standard input. Save it to a file and name that.")
        self._roots = dict.fromkeys(sorted(map(os.path.abspath, paths)))
        self._field = text_field
        self._path = cache / f"corpus-{digest(repr((_FORMAT, [*self._roots], text_field))) % 2**64:016x}.db"
        self._db = sqlite3.connect(self._path, timeout=3600)  # another run may be updating it

    def close(self) -> None:
        self._db.close()

    def update(self, pool: Executor, report: Report) -> None:
        """Index the files that are new or changed, forget those that are gone, and report what could not be read."""
        problems: list[files.Problem] = []
        stamps = {file: _stamp(file) for file in files.list_files(self._roots, problems.append)}
        lock = FileLock(self._path.with_suffix(".lock"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.info("Waiting for another run to finish indexing this corpus.")
            lock.acquire()
        try:
            self._db.executescript("PRAGMA page_size = 16384; PRAGMA cache_size = -65536;" + _SCHEMA)
            with self._db:
                for path, stamp, first, last in self._db.execute(
                    "SELECT path, stamp, first, last FROM files"
                ).fetchall():
                    if stamps.get(os.fsdecode(path)) == stamp:
                        del stamps[os.fsdecode(path)]
                    else:
                        self._forget(path, first, last)
                self._index(stamps, pool)
        finally:
            lock.release()
        failures = sum(not problem.harmless for problem in problems)
        for path, count, named in self._db.execute("SELECT path, failures, problems FROM files ORDER BY path"):
            problems += (files.Problem(os.fsdecode(path), *problem) for problem in orjson.loads(named))
            failures += count
        for problem in problems:
            (report.skipped_files if problem.harmless else report.bad_records).append(str(problem))
        if failures:
            report.dropped["bad record"] += failures
        if not self._db.execute("SELECT 1 FROM lots").fetchone():
            causes = "".join(f"\n  {line}" for line in (report.bad_records + report.skipped_files)[:5])
            raise SourceError(f"No text in {', '.join(self._roots)}. Give text, HTML or JSON Lines files.{causes}")

    def search(self, query: Query) -> list[Page]:
        phrase = '"' + _spaced(query.phrase).replace('"', " ").replace("\0", " ") + '"'
        ranked = self._db.execute(
            "SELECT id FROM words JOIN lots ON id = words.rowid WHERE words MATCH ? ORDER BY bm25(words), lot LIMIT ?",
            (phrase, _SCAN * query.limit),
        ).fetchall()
        exact: list[Page] = []
        loose: list[Page] = []
        for page in self._pages(ranked):
            if query.phrase in page.text:
                exact.append(page)
            elif len(loose) < query.limit:
                loose.append(page)
            if len(exact) == CHOICE * query.limit:
                break
        return best(exact + loose, query)

    def shuffled(self) -> Iterator[Page]:
        """Every page, in the order of its text's hash, so that any first part is a uniform sample."""
        rows = [(0, -(2**63))]
        while rows := self._db.execute(  # in steps, so that no lock is held while the caller works
            "SELECT id, lot FROM lots WHERE (lot, id) > (?2, ?1) ORDER BY lot, id LIMIT 1000", rows[-1]
        ).fetchall():
            yield from self._pages(rows)

    def _pages(self, rows: Iterable[tuple[int, ...]]) -> Iterator[Page]:
        for row in rows:
            found = self._db.execute("SELECT url, title, text FROM pages WHERE id = ?", row[:1]).fetchall()
            yield from (Page(url, title, text, local=True) for url, title, text in found)

    def _index(self, stamps: dict[str, str], pool: Executor) -> None:
        problems = {file: _Problems() for file in stamps}

        def read(file: str) -> Iterator[files.Document]:
            return files.read_file(file, problems[file].add, text_field=self._field, piece=PAGE_CHARACTERS)

        html = [file for file in stamps if files.kind_of(file) == "html"]
        extracted = ordered_map(pool, _extract_all, (list(read(file)) for file in html))
        others = ((file, read(file)) for file in stamps if files.kind_of(file) != "html")
        committed = time.monotonic()
        with meter("Indexing the corpus", unit="pages") as bar:
            for file, documents in chain(others, zip(html, extracted, strict=True)):
                last = self._db.execute("SELECT coalesce(max(id), 0) FROM lots").fetchone()[0]
                first, name = last + 1, self._name(file)
                for page in chain.from_iterable(pages_of(document, name) for document in documents):
                    last += 1
                    self._db.execute("INSERT INTO pages VALUES (?, ?, ?, ?)", (last, page.url, page.title, page.text))
                    self._db.execute("INSERT INTO lots VALUES (?, ?)", (last, digest(page.text)))
                    self._db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (last, _spaced(page.text)))
                    bar.update()
                found = problems.pop(file)
                if last < first and not found.named:
                    found.add(files.Problem(file, None, "holds no text", harmless=True))
                row = os.fsencode(file), stamps[file], first, last, found.failures, orjson.dumps(found.named)
                self._db.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?)", row)
                if time.monotonic() - committed > _COMMIT_SECONDS:
                    self._db.commit()
                    committed = time.monotonic()

    def _forget(self, path: bytes, first: int, last: int) -> None:
        rows = self._db.execute("SELECT id, text FROM pages WHERE id BETWEEN ? AND ?", (first, last))
        self._db.executemany(
            "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", ((id, _spaced(text)) for id, text in rows)
        )
        for table in "pages", "lots":
            self._db.execute(f"DELETE FROM {table} WHERE id BETWEEN ? AND ?", (first, last))
        self._db.execute("DELETE FROM files WHERE path = ?", (path,))

    def _name(self, file: str) -> str:
        """A file's path from its corpus's own name down, so that a knowledge base does not show where it was built."""
        root = next(path for path in (Path(file), *Path(file).parents) if str(path) in self._roots)
        return Path(file).relative_to(root.parent).as_posix().encode(errors="replace").decode()


class _Problems:
    """One file's problems: all counted, the first few named."""

    def __init__(self) -> None:
        self.failures = 0
        self.named: list[tuple[int | None, str, bool]] = []

    def add(self, problem: files.Problem) -> None:
        self.failures += not problem.harmless
        if len(self.named) < _PROBLEMS_NAMED or problem.line is None:
            self.named.append((problem.line, problem.reason, problem.harmless))


def _extract_all(documents: list[files.Document]) -> list[files.Document]:
    return [files.extract(document) for document in documents]


def _stamp(file: str) -> str:
    status = Path(file).stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _spaced(text: str) -> str:
    """Make each character of an unspaced script a word, so that a phrase query finds any run of them."""
    return text if text.isascii() else _UNSPACED.sub(lambda run: f" {' '.join(run[0])} ", text)
