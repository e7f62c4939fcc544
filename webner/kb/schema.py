"""The tables of a knowledge base. `kb/README.md` explains them to users.

To change the format, add a migration that raises `user_version`; never edit or rename a released one.
"""

import re

import sqlite_utils

from webner.kb import views

APPLICATION_ID = int.from_bytes(b"WNER")
VERSION = 1
migrations = sqlite_utils.Migrations("webner")

_TABLES = """
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE types (id INTEGER PRIMARY KEY, type TEXT NOT NULL UNIQUE, description TEXT NOT NULL);
CREATE TABLE pages (id INTEGER PRIMARY KEY, url TEXT NOT NULL, title TEXT NOT NULL);
CREATE TABLE lines (id INTEGER PRIMARY KEY, page_id INTEGER NOT NULL REFERENCES pages, text TEXT NOT NULL);
CREATE TABLE names (
    name TEXT NOT NULL,
    type TEXT NOT NULL REFERENCES types (type),
    folded TEXT NOT NULL,
    source TEXT NOT NULL,
    confidence REAL NOT NULL,
    count INTEGER NOT NULL,
    round INTEGER NOT NULL,
    line_id INTEGER REFERENCES lines
);
CREATE INDEX names_by_folded ON names (folded);
CREATE INDEX names_by_strength ON names (confidence DESC, count DESC);
CREATE INDEX names_by_doubt ON names (count * (1 - confidence)) WHERE count * (1 - confidence) > 0;
CREATE TABLE ngrams (
    ngram TEXT, type TEXT REFERENCES types (type), count INTEGER NOT NULL, probability REAL NOT NULL,
    PRIMARY KEY (ngram, type)
) WITHOUT ROWID;
CREATE TABLE contexts (
    word TEXT, position INTEGER, type TEXT REFERENCES types (type), count INTEGER NOT NULL, probability REAL NOT NULL,
    PRIMARY KEY (word, position, type)
) WITHOUT ROWID;
CREATE TABLE complete_contexts (
    type TEXT REFERENCES types (type), word TEXT, count INTEGER NOT NULL, PRIMARY KEY (type, word)
) WITHOUT ROWID;
CREATE TABLE case_signatures (
    word TEXT, signature TEXT, count INTEGER NOT NULL, PRIMARY KEY (word, signature)
) WITHOUT ROWID;
CREATE TABLE words (word TEXT PRIMARY KEY, usage TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE boundary_weights (
    template TEXT, value TEXT,
    first REAL NOT NULL, middle REAL NOT NULL, last REAL NOT NULL, alone REAL NOT NULL, candidate REAL NOT NULL,
    PRIMARY KEY (template, value)
) WITHOUT ROWID;
CREATE TABLE type_weights (template TEXT, value TEXT, weights TEXT NOT NULL, PRIMARY KEY (template, value))
    WITHOUT ROWID;
CREATE TABLE rounds (
    round INTEGER, type TEXT REFERENCES types (type), names INTEGER NOT NULL, PRIMARY KEY (round, type)
) WITHOUT ROWID;
CREATE TABLE held_out_seeds (name TEXT NOT NULL, type TEXT NOT NULL, predicted TEXT, probability REAL NOT NULL);
CREATE TABLE corrections (name TEXT PRIMARY KEY, type TEXT, created TEXT NOT NULL, folded TEXT NOT NULL UNIQUE);
CREATE TABLE arrays (name TEXT PRIMARY KEY, data BLOB NOT NULL);
"""
TABLES = frozenset(re.findall(r"CREATE TABLE (\w+)", _TABLES))
COMPILED_FROM = ("types", "names", "words", "boundary_weights", "type_weights")


@migrations()
def create_tables(db: sqlite_utils.Database) -> None:
    db.executescript(_TABLES)
    views.create(db.conn)
    # Editing a row that the tagger uses discards the compiled copy, so the edit takes effect at the next load.
    for table in COMPILED_FROM:
        for change in ("INSERT", "UPDATE", "DELETE"):
            db.execute(
                f"CREATE TRIGGER {table}_{change.lower()} AFTER {change} ON {table} "
                "BEGIN DELETE FROM arrays WHERE name = 'compiled'; END"
            )
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute("PRAGMA user_version = 1")
