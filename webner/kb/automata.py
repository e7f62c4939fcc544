"""The tables of language models and their states, which only `--method lm` and `--method hmm` write."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlite_utils import Database

from webner.kb.rows import Row, insert

TABLES = {
    "states": "state TEXT PRIMARY KEY, type TEXT REFERENCES types (type), role TEXT NOT NULL",
    "transitions": "source TEXT, target TEXT, weight REAL NOT NULL, models TEXT NOT NULL, PRIMARY KEY (source, target)",
    "language_models": (
        "model TEXT, previous TEXT, word TEXT, weight REAL NOT NULL, PRIMARY KEY (model, previous, word)"
    ),
}


class Tables(NamedTuple):
    """Weights are natural logarithms. `models` is a JSON list of the language models that score the word read."""

    states: Sequence[Row] = ()
    transitions: Sequence[Row] = ()
    language_models: Sequence[Row] = ()


def write(db: Database, tables: Tables) -> None:
    for (table, columns), rows in zip(TABLES.items(), tables, strict=True):
        db.execute(f"CREATE TABLE {table} ({columns}) WITHOUT ROWID")
        insert(db, table, rows)
        for change in ("INSERT", "UPDATE", "DELETE"):
            db.execute(
                f"CREATE TRIGGER {table}_{change.lower()} AFTER {change} ON {table} "
                "BEGIN DELETE FROM arrays WHERE name = 'compiled'; END"
            )


def read(db: Database) -> Tables | None:
    if not set(TABLES) <= set(db.table_names()):
        return None
    return Tables(*(db.execute(f"SELECT * FROM {table}").fetchall() for table in TABLES))
