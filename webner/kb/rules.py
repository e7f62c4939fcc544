"""The tables of rules, which only a knowledge base trained with rules has."""

from collections.abc import Iterable, Sequence

from sqlite_utils import Database

from webner.kb.rows import Row, insert

TABLES = {
    "rules": "line INTEGER PRIMARY KEY, type TEXT NOT NULL, kind TEXT NOT NULL, weight REAL, value TEXT NOT NULL",
    "rule_names": "line INTEGER NOT NULL REFERENCES rules, name TEXT NOT NULL",
}
COMPILED = "gazetteers"  # their row in `arrays`


def put_rules(db: Database, rules: Sequence[Row], names: Iterable[Row]) -> None:
    for (table, columns), rows in zip(TABLES.items(), (rules, names), strict=True):
        db.execute(f"CREATE TABLE {table} ({columns})")
        insert(db, table, rows)
        for change in ("INSERT", "UPDATE", "DELETE"):
            db.execute(
                f"CREATE TRIGGER {table}_{change.lower()} AFTER {change} ON {table} "
                f"BEGIN DELETE FROM arrays WHERE name = '{COMPILED}'; END"
            )


def rules(db: Database) -> list[Row]:
    stored = "SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND rootpage AND name IN (?, ?)"
    if db.execute(stored, list(TABLES)).fetchone()[0] < len(TABLES):
        raise ValueError("its tables of rules are missing")
    return db.execute("SELECT line, type, kind, weight, value FROM rules ORDER BY line").fetchall()


def names(db: Database, line: int) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM rule_names WHERE line = ?", [line])]


def seed_sample(db: Database, kind: str) -> list[str]:
    query = "SELECT name FROM names WHERE source = 'seed' AND type = ? COLLATE NOCASE LIMIT 1000"
    return [name for (name,) in db.execute(query, [kind])]
