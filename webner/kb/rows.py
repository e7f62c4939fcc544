"""Write whole tables, and read those that tagging and training start from."""

import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import orjson
from sqlite_utils import Database

from webner.kb.checks import unpacked
from webner.kb.corrections import listed

Row = Sequence[Any]


def insert(db: Database, table: str, rows: Iterable[Row]) -> None:
    """Add rows that give every column, in the table's order."""
    marks = ", ".join("?" * len(db.table(table).columns))
    db.conn.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({marks})", rows)


def types(db: Database) -> list[str]:
    return [name for (name,) in db.execute("SELECT type FROM types ORDER BY id")]


def settings(db: Database) -> dict[str, Any]:
    return {key: orjson.loads(value) for key, value in db.execute("SELECT key, value FROM settings")}


def put_settings(db: Database, values: Mapping[str, Any]) -> None:
    insert(db, "settings", [(key, orjson.dumps(value).decode()) for key, value in values.items()])


def words(db: Database) -> list[Row]:
    return db.execute("SELECT word, usage FROM words").fetchall()


def known_names(db: Database) -> list[Row]:
    """Name, type and source of the names that the tagger looks out for."""
    return db.execute("SELECT name, type, source FROM names").fetchall()


def boundary_weights(db: Database) -> list[Row]:
    return db.execute("SELECT template, value, first, middle, last, alone, candidate FROM boundary_weights").fetchall()


def type_weights(db: Database) -> list[Row]:
    return [
        (*row[:2], *orjson.loads(row[2])) for row in db.execute("SELECT template, value, weights FROM type_weights")
    ]


def corrections(db: Database) -> list[Row]:
    """Name and type, oldest first; a rejected name has no type."""
    return [correction[:2] for correction in reversed(listed(db))]


def arrays(db: Database, name: str) -> dict[str, np.ndarray] | None:
    """A stored group of arrays, in NumPy's own format with pickling off."""
    row = db.execute("SELECT data FROM arrays WHERE name = ?", [name]).fetchone()
    return unpacked(row[0]) if row else None


def put_arrays(db: Database, name: str, values: Mapping[str, Any]) -> None:
    data = io.BytesIO()
    np.savez(data, allow_pickle=False, **values)
    insert(db, "arrays", [(name, data.getbuffer())])


def put_type_weights(db: Database, weights: Iterable[Row]) -> None:
    """Add rows of template, value, a weight per type and one for "not a name"."""
    insert(db, "type_weights", ((*row[:2], orjson.dumps(row[2:]).decode()) for row in weights))


def count_rounds(db: Database) -> None:
    db.execute("INSERT INTO rounds SELECT round, type, count(*) FROM names GROUP BY round, type")
