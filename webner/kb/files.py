"""Open a knowledge base, or build one and swap it in."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlite_utils

from webner.errors import KnowledgeBaseError
from webner.kb import schema


@contextmanager
def opened(path: str | Path, *, write: bool = False) -> Iterator[sqlite_utils.Database]:
    """Open an existing knowledge base, read-only unless `write` is set."""
    path = Path(path)
    if not path.is_file():
        raise KnowledgeBaseError(f"There is no knowledge base at {path}. Check the path, or build one: webner train")
    try:
        uri = f"{path.resolve().as_uri()}?mode={'rw' if write else 'ro'}"
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            connection.execute("PRAGMA trusted_schema = OFF")
            _check(connection, path)
            yield sqlite_utils.Database(connection, execute_plugins=False)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_READONLY", "SQLITE_FULL")):
            remedy = "Check that it is writable, that the disk has room and that no other program holds it."
            raise KnowledgeBaseError(f"Cannot use {path}: {error}. {remedy}") from error
        raise damaged(path, str(error)) from error


def damaged(path: str | Path, fault: str) -> KnowledgeBaseError:
    return KnowledgeBaseError(
        f"{path} is not a webner knowledge base, or is damaged ({fault}). Check the path, or train to a new file."
    )


def _check(connection: sqlite3.Connection, path: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != schema.APPLICATION_ID:
        raise damaged(path, "webner did not write it")
    version = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > schema.VERSION:
        raise KnowledgeBaseError(
            f"{path} has format {version}, and this webner reads formats up to {schema.VERSION}. Upgrade webner."
        )
    # A view in a table's place could run a stranger's query without end.
    tables = {
        name for (name,) in connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage")
    }
    if missing := schema.TABLES - tables:
        raise damaged(path, f"it has no table {min(missing)}")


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
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise KnowledgeBaseError(f"Cannot write in {path.parent}: {error.strerror}. Choose another folder.") from error


@contextmanager
def building(path: Path) -> Iterator[sqlite_utils.Database]:
    """Fill a new knowledge base. It replaces `path` in one step, with that file's corrections, only on success."""
    check_replaceable(path)
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as folder:
        draft = Path(folder) / path.name
        try:
            with closing(sqlite3.connect(draft)) as connection:
                connection.executescript("PRAGMA journal_mode = MEMORY; PRAGMA cache_size = -200000")
                db = sqlite_utils.Database(connection, execute_plugins=False)
                schema.migrations.apply(db)
                with db.atomic():
                    yield db
                if not in_use(path):
                    draft.replace(path)
                    return
                with opened(path, write=os.access(path, os.W_OK)) as old:
                    if os.access(path, os.W_OK):
                        old.conn.execute("BEGIN IMMEDIATE")  # no correction can slip in before the swap
                    with db.atomic():
                        rows = old.execute("SELECT name, type, created FROM corrections").fetchall()
                        connection.executemany("INSERT OR REPLACE INTO corrections VALUES (?, ?, ?)", rows)
                    draft.chmod(path.stat().st_mode)
                    draft.replace(path)
        except sqlite3.OperationalError as error:
            raise KnowledgeBaseError(
                f"Cannot write {path}: {error}. Make room on the disk and train again; the old file is unchanged."
            ) from error
