"""A copy for shipping: it tags as the original does, and holds nothing of where its text came from."""

import sqlite3
from contextlib import closing
from pathlib import Path

import sqlite_utils

from webner.kb import automata, rows, rules, schema

NOTICE = (
    "This copy holds no source line, complete context, address or local path. It still holds the seeds, learned "
    "names and corrections, and words and word pairs from the training text."
)
_LEFT_OUT = {"pages", "lines", "complete_contexts"}


def copy(db: sqlite_utils.Database) -> bytes:
    """Rows go into a new file, since deleted ones would linger in free pages."""
    with closing(sqlite3.connect(":memory:")) as connection:
        slim = sqlite_utils.Database(connection, execute_plugins=False)
        schema.migrations.apply(slim)
        with connection:
            if rows.settings(db).get("rules"):
                rules.put_rules(slim, rules.rules(db), db.execute("SELECT line, name FROM rule_names"))
            if tables := automata.read(db):
                automata.write(slim, tables)
            for table in [*sorted(schema.TABLES - _LEFT_OUT - {"arrays"}), "arrays"]:  # other rows discard the arrays
                columns = ", ".join("NULL" if c.name == "line_id" else f'"{c.name}"' for c in slim.table(table).columns)
                rows.insert(slim, table, db.execute(f"SELECT {columns} FROM {table}"))
            rows.put_settings(slim, {"slim": NOTICE})
            if (encoder := Path(rows.settings(db).get("encoder") or "")).is_absolute():
                rows.put_settings(slim, {"encoder": encoder.name})
        connection.execute("VACUUM")  # or the replaced setting would linger
        return connection.serialize()
