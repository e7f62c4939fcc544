"""Run a user's own query: it can only read this one file, and only for so long."""

import sqlite3
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from webner.errors import InputError
from webner.kb import files

SECONDS = 10.0
MAX_ROWS, MAX_BYTES, MAX_VALUE_BYTES = 1_000_000, 200_000_000, 1_000_000
_READS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_PRAGMAS = ("table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list")
_FUNCTIONS = ("load_extension", "fts3_tokenizer")  # these take code
Rows = list[dict[str, Any]]


def _allowed(action: int, first: str | None, second: str | None, *_: object) -> int:
    if action == sqlite3.SQLITE_PRAGMA:
        allowed = str(first).lower() in _PRAGMAS
    else:  # SQLite asks to update its schema when a query first uses json_each and its like; it writes nothing
        allowed = (action in _READS and second not in _FUNCTIONS) or (
            action == sqlite3.SQLITE_UPDATE and first == "sqlite_master"
        )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _rows(cursor: sqlite3.Cursor) -> Rows:
    columns: list[str] = []
    for name, *_ in cursor.description or ():
        columns.append(f"{name}:{len(columns) + 1}" if name in columns else name)
    rows: Rows = []
    size = 0
    for row in cursor:
        size += sum(len(value) + 50 if isinstance(value, str | bytes) else 30 for value in row)
        if len(rows) == MAX_ROWS or size > MAX_BYTES:
            raise InputError(f"The result is over {MAX_ROWS:,} rows or {MAX_BYTES // 10**6} MB. Add a LIMIT.")
        rows.append(dict(zip(columns, row, strict=True)))
    return rows


def _query(path: Path, sql: str, parameters: Sequence[Any], stop: threading.Event) -> Rows:
    with files.browsed(path) as db:
        connection = db.conn
        connection.commit()
        connection.execute("PRAGMA query_only = ON")
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
        connection.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, 250)
        connection.set_authorizer(_allowed)
        connection.set_progress_handler(stop.is_set, 10_000)
        try:
            return _rows(connection.execute(sql, parameters))
        except (sqlite3.Error, ValueError, MemoryError) as error:
            if "authoriz" in str(error):
                raise InputError("Queries can only read. Use SELECT; to change a name, use webner correct.") from error
            raise InputError(
                f"The query failed: {str(error).rstrip('.')!r:.300}. To see the tables: SELECT sql FROM sqlite_schema"
            ) from error


def run(path: Path, sql: str, parameters: Sequence[Any], seconds: float) -> Rows:
    """SQLite cannot be stopped inside one function call, so the query runs in a thread that need not be waited for."""
    if not 0 < seconds <= 86_400:
        raise InputError(f"The timeout is {seconds} seconds. Give more than 0, and at most a day.")
    result: Future[Rows] = Future()
    stop = threading.Event()

    def work() -> None:
        try:
            result.set_result(_query(path, sql, parameters, stop))
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        return result.result(seconds)
    except TimeoutError:
        raise InputError(f"The query was stopped after {seconds:g} s. Narrow it, or raise --timeout.") from None
    finally:
        stop.set()
