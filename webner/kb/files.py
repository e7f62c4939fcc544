"""Open a knowledge base, or build one and swap it in."""

import glob
import os
import sqlite3
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import sqlite_utils

from webner.errors import KnowledgeBaseError
from webner.kb import corrections, schema, views
from webner.kb.checks import check, damaged

_CIRCUMSTANCES = ("SQLITE_BUSY", "SQLITE_READONLY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")


def _connect(path: Path, mode: str, timeout: float = 10.0) -> "closing[sqlite3.Connection]":
    return closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode={mode}", timeout, uri=True))


def _code(error: sqlite3.Error) -> str:
    return getattr(error, "sqlite_errorname", "")


def _begin(connection: sqlite3.Connection, path: Path, write: bool) -> None:
    """Start a transaction, which sees one state of every table."""
    connection.executescript("PRAGMA trusted_schema = OFF")
    try:
        connection.executescript(f"PRAGMA cell_size_check = ON; BEGIN {'IMMEDIATE' * write}; PRAGMA schema_version")
    except sqlite3.OperationalError as error:
        if _code(error) != "SQLITE_READONLY_ROLLBACK":
            raise
        # A correction was killed half-way. Only a connection that may write can put the file back as it was.
        with _connect(path, "rw") as mender:
            mender.execute("PRAGMA schema_version")
        connection.executescript("PRAGMA cell_size_check = ON; BEGIN; PRAGMA schema_version")


@contextmanager
def opened(path: str | Path, *, write: bool = False) -> Iterator[sqlite_utils.Database]:
    """Open an existing knowledge base for one transaction, read-only unless `write` is set.

    Whatever the block raises on meeting values of the wrong kind is reported as damage to the file.
    """
    path = Path(path)
    if not os.path.isfile(path):  # noqa: PTH113 (a sentence given by mistake may be too long for pathlib)
        raise KnowledgeBaseError(f"There is no knowledge base at {path}. Check the path, or build one: webner train")
    try:
        with _connect(path, "rw" if write else "ro") as connection:
            db = sqlite_utils.Database(connection, execute_plugins=False)
            _begin(connection, path, write)
            check(connection, path)
            yield db
            connection.commit()
    except sqlite3.DatabaseError as error:
        if _code(error).startswith(_CIRCUMSTANCES):
            remedy = "Check its permissions, that the disk has room and that no other program is changing it."
            raise KnowledgeBaseError(f"Cannot use {path}: {error}. {remedy}") from error
        raise damaged(path, str(error)) from error
    except (ValueError, LookupError, TypeError, OverflowError, MemoryError) as error:
        raise damaged(path, f"{type(error).__name__}: {error}") from error


@contextmanager
def browsed(path: str | Path) -> Iterator[sqlite_utils.Database]:
    """Open a knowledge base for reading, with webner's own definitions of its views."""
    with opened(path) as db:
        views.create(db.conn, temporary=True)
        yield db


def in_use(path: Path) -> bool:
    return path.exists() and (path.is_dir() or path.stat().st_size > 0)


def check_replaceable(path: Path) -> None:
    """Fail before any work if training could not put its result here, or would overwrite some other file."""
    if path.is_dir():
        raise KnowledgeBaseError(f"{path} is a folder. Name the file to write, such as {path / 'model.db'}.")
    if in_use(path):
        with opened(path):
            pass
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _sweep(path.resolve())
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise KnowledgeBaseError(f"Cannot write in {path.parent}: {error.strerror}. Choose another folder.") from error


def _sweep(path: Path) -> None:
    """Remove the drafts of killed runs. A live run has its draft locked from the first byte."""
    for draft in path.parent.glob(f".{glob.escape(path.name)}.*.draft"):
        try:
            with _connect(draft, "ro", timeout=0) as connection:
                connection.execute("PRAGMA schema_version")
        except sqlite3.DatabaseError as error:
            if _code(error).startswith("SQLITE_BUSY"):
                continue
        with suppress(OSError):
            if draft.stat().st_size:
                draft.unlink()


def _swap(draft: Path, path: Path) -> None:
    for ending in ("-journal", "-wal", "-shm"):  # SQLite would apply what an earlier file left behind to the new one
        Path(f"{path}{ending}").unlink(missing_ok=True)
    draft.replace(path)


@contextmanager
def building(path: Path) -> Iterator[sqlite_utils.Database]:
    """Fill a new knowledge base. It replaces `path` in one step, with that file's corrections, only on success."""
    check_replaceable(path)
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.draft")
    try:
        with _connect(draft, "rwc") as connection:
            connection.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = MEMORY; PRAGMA cache_size = -200000"
            )
            db = sqlite_utils.Database(connection, execute_plugins=False)
            schema.migrations.apply(db)
            with connection:
                connection.execute("BEGIN")
                connection.execute("UPDATE _sqlite_migrations SET applied_at = ''")  # the same input, the same bytes
                yield db
            if not in_use(path):
                _swap(draft, path)
                return
            with opened(path, write=os.access(path, os.W_OK)) as old:  # locked, so that no correction slips in
                with connection:
                    corrections.carry_over(old, db)
                draft.chmod(path.stat().st_mode)
                _swap(draft, path)
    except sqlite3.OperationalError as error:
        raise KnowledgeBaseError(
            f"Cannot write {path}: {error}. Make room on the disk and train again; the old file is unchanged."
        ) from error
    finally:
        draft.unlink(missing_ok=True)
