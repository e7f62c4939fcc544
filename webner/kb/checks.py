"""Refuse a file that is not, in structure, a knowledge base that this webner wrote. It may come from a stranger."""

import io
import math
import sqlite3
import zipfile
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np
import sqlite_utils

from webner.errors import KnowledgeBaseError
from webner.kb import schema

MAX_TYPES = 1_000
_OBJECTS = "SELECT name, type, tbl_name, sql FROM sqlite_schema"
_HEADERS = {(1, 0): np.lib.format.read_array_header_1_0, (2, 0): np.lib.format.read_array_header_2_0}


def damaged(path: str | Path, fault: str) -> KnowledgeBaseError:
    fault = "".join(letter if letter.isprintable() else "?" for letter in fault[:200])  # it may quote the file
    return KnowledgeBaseError(
        f"{path} is not a webner knowledge base, or is damaged ({fault}). Check the path, or train to a new file."
    )


def _objects(connection: sqlite3.Connection) -> dict[tuple[str, str], tuple[str, str]]:
    found = connection.execute(_OBJECTS)
    return {(kind, name): (str(table), " ".join(str(sql).split())) for name, kind, table, sql in found}


@cache
def _expected() -> dict[tuple[str, str], tuple[str, str]]:
    from webner.kb import automata, rules  # which read arrays through this module

    with closing(sqlite3.connect(":memory:")) as connection:
        db = sqlite_utils.Database(connection, execute_plugins=False)
        schema.migrations.apply(db)
        rules.put_rules(db, [], [])
        automata.write(db, automata.Tables())
        return _objects(connection)


def check(connection: sqlite3.Connection, path: Path) -> None:
    """A user's own tables, views and indexes may stay: webner never runs them."""
    application, version, page = (
        connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version", "page_size")
    )
    if application != schema.APPLICATION_ID or version < 1:
        raise damaged(path, "webner did not write it")
    if version > schema.VERSION:
        raise KnowledgeBaseError(
            f"{path} has format {version}, and this webner reads formats up to {schema.VERSION}. Upgrade webner."
        )
    if path.stat().st_size % page:
        raise damaged(path, "it is cut short")
    found, expected = _objects(connection), _expected()
    if missing := [name for name in sorted(schema.TABLES) if ("table", name) not in found]:
        raise damaged(path, f"it has no table {missing[0]}")
    for (kind, name), (table, sql) in found.items():
        own = expected.get(("table", str(name).lower())) if kind in ("table", "view") else None
        if own and (table, sql) != own:
            raise damaged(path, f"its table {name} has been redefined")
        runs = kind == "trigger" or table.lower() == "corrections"  # whenever a correction is written
        if runs and (table, sql) != expected.get((kind, name)):
            raise KnowledgeBaseError(
                f"{path} holds the {kind!r:.20} {name!r:.80}, which webner did not write and will not run. "
                "Drop it with sqlite3, or train to a new file."
            )
    types = [name for (name,) in connection.execute("SELECT type FROM types LIMIT ?", [MAX_TYPES + 1])]
    if not 0 < len(types) <= MAX_TYPES or not all(isinstance(name, str) and name.isprintable() for name in types):
        raise damaged(path, f"it must have from 1 to {MAX_TYPES:,} types, each a printable name")


def unpacked(data: bytes) -> dict[str, np.ndarray]:
    """The arrays of an `.npz` file, if they are plain values and take no more memory than the file does."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = archive.infolist()
            if any(entry.compress_type for entry in entries) or sum(entry.file_size for entry in entries) > len(data):
                raise ValueError("they are compressed, or declare more than they hold")
            return {entry.filename.removesuffix(".npy"): _array(archive.read(entry)) for entry in entries}
    except Exception as error:  # on arbitrary bytes, zipfile and NumPy raise a dozen kinds
        raise ValueError(f"its arrays cannot be read: {error}") from error


def _array(data: bytes) -> np.ndarray:
    stream = io.BytesIO(data)
    shape, _, kind = _HEADERS[np.lib.format.read_magic(stream)](stream)
    size = math.prod(shape) * kind.itemsize
    if kind.kind not in "biufSU" or not kind.itemsize or size != len(data) - stream.tell():
        raise ValueError("one holds objects, or is not the size it declares")
    stream.seek(0)
    return np.lib.format.read_array(stream, allow_pickle=False)
