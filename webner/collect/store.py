"""Finished searches and downloads, kept so that no run repeats them."""

import sqlite3
import threading
import time
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock

from webner.collect.cache import digest
from webner.collect.page import Page, Query
from webner.collect.sources import Sources

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS searches (key INTEGER PRIMARY KEY, time REAL, asked INTEGER, hits BLOB);
CREATE TABLE IF NOT EXISTS pages (
    key INTEGER PRIMARY KEY, time REAL, unguarded INTEGER, failure TEXT,
    media_type TEXT, charset TEXT, body BLOB,  -- as downloaded, until its text is extracted
    title TEXT, text TEXT);
"""
_REFRESH_SECONDS = 86_400  # an interrupted refresh is resumed within this time


@dataclass(frozen=True, slots=True)
class Hit:
    """A search result. Its text is stored under `key`, or will be once its address is downloaded."""

    url: str
    key: int

    @property
    def needs_download(self) -> bool:
        return self.key == digest(self.url)


class Store:
    """Each write commits alone, so a killed run loses only what was under way. Threads and runs may share it."""

    def __init__(self, folder: Path, sources: Sources) -> None:
        self._db = sqlite3.connect(folder / "web-1.db", timeout=60, isolation_level=None, check_same_thread=False)
        self._lock = threading.Lock()
        with FileLock(folder / "web-1.lock"):  # SQLite does not wait its turn to switch to WAL
            self._db.executescript(_SCHEMA)
        self._allow_private = sources.allow_private
        self._refreshing = folder / "refreshing" if sources.refresh else None
        self._since = 0.0
        if marker := self._refreshing:
            if not marker.exists() or time.time() - marker.stat().st_mtime > _REFRESH_SECONDS:
                marker.touch()
            self._since = marker.stat().st_mtime

    def close(self, finished: bool) -> None:
        self._db.close()
        if finished and self._refreshing:
            self._refreshing.unlink(missing_ok=True)

    def hits(self, provider: str, query: Query, *, any_age: bool = False) -> list[Hit] | None:
        """A stored answer that serves `query`; with `any_age`, even one that is stale or too short."""
        for stored, asked, rows in self._run(
            "SELECT time, asked, hits FROM searches WHERE key = ?", _key(provider, query)
        ):
            hits = [Hit(*row) for row in orjson.loads(rows)]
            if any_age or (stored >= self._since and (asked >= query.limit or len(hits) < asked)):
                return hits[: query.limit]
        return None

    def put_hits(self, provider: str, query: Query, pages: list[Page]) -> list[Hit]:
        hits = [Hit(page.url, digest(f"{page.url}\n{page.text}" if page.text else page.url)) for page in pages]
        for hit, page in zip(hits, pages, strict=True):
            if page.text:
                self._put(hit, title=page.title, text=page.text)
        rows = orjson.dumps([(hit.url, hit.key) for hit in hits])
        self._run("REPLACE INTO searches VALUES (?, ?, ?, ?)", _key(provider, query), time.time(), query.limit, rows)
        return hits

    def has(self, hit: Hit, *, any_age: bool = False) -> bool:
        """A page fetched with --allow-private may be private, so it serves only runs that allow the same."""
        sql = "SELECT 1 FROM pages WHERE key = ? AND time >= ? AND unguarded <= ?"
        return bool(self._run(sql, hit.key, 0 if any_age else self._since, self._allow_private))

    def put_download(self, hit: Hit, body: bytes, media_type: str, charset: str) -> None:
        self._put(
            hit, unguarded=self._allow_private, body=zlib.compress(body, 1), media_type=media_type, charset=charset
        )

    def put_failure(self, hit: Hit, reason: str) -> None:
        self._put(hit, unguarded=self._allow_private, failure=reason)

    def download(self, hit: Hit) -> tuple[bytes, str, str] | None:
        """The body, media type and charset of a page whose text is still to be extracted."""
        rows = self._run("SELECT body, media_type, charset FROM pages WHERE key = ? AND body NOT NULL", hit.key)
        return (zlib.decompress(rows[0][0]), rows[0][1], rows[0][2]) if rows else None

    def put_text(self, page: Page) -> None:
        self._run(
            "UPDATE pages SET body = NULL, title = ?, text = ? WHERE key = ?", page.title, page.text, digest(page.url)
        )

    def page(self, hit: Hit) -> Page | str:
        """The page, or the reason why there is none."""
        [(failure, title, text)] = self._run("SELECT failure, title, text FROM pages WHERE key = ?", hit.key)
        return Page(hit.url, title, text) if text and not text.isspace() else failure or "no main text"

    def _put(self, hit: Hit, **values: object) -> None:
        row = {"key": hit.key, "time": time.time(), "unguarded": False, **values}
        self._run(f"REPLACE INTO pages ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", *row.values())

    def _run(self, sql: str, *values: object) -> list[Any]:
        # SQLite takes no lone surrogates, which a character reference such as &#xD800; can yield.
        storable = [value.encode(errors="replace").decode() if isinstance(value, str) else value for value in values]
        with self._lock:
            return self._db.execute(sql, storable).fetchall()


def _key(provider: str, query: Query) -> int:
    return digest(repr((provider, query.phrase, query.hint)))
