"""Run a query, and check its rows against a named tuple: SQLite lets any column hold any kind of value."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from sqlite_utils import Database

from webner.errors import InputError

Record = TypeVar("Record", bound=tuple)


def select(
    db: Database, record: type[Record], sql: str, values: Sequence[Any] | Mapping[str, Any] = ()
) -> list[Record]:
    found = db.conn.execute(sql, values).fetchall()
    for (field, kind), column in zip(record.__annotations__.items(), zip(*found, strict=True), strict=bool(found)):
        kinds = set(map(type, column))
        if not all(issubclass(seen, kind) for seen in kinds) or (float in kinds and {math.inf, -math.inf} & {*column}):
            raise ValueError(f"a value of {field} is of the wrong kind")
    return [tuple.__new__(record, row) for row in found]


def folded(text: str) -> str:
    """The form in which words and names are stored."""
    if text.isascii() and text.replace(" ", "").isalpha():  # most look-ups need not wait for the compiled tokeniser
        return " ".join(text.lower().split())
    from webner.text import fold

    return fold(text)


def type_named(db: Database, given: str) -> str:
    """The type that a user means, in whatever letter case."""
    types = [name for (name,) in db.execute("SELECT type FROM types ORDER BY id")]
    for name in sorted(types, key=lambda name: name != given):
        if name.casefold() == given.strip().casefold():
            return name
    raise InputError(
        f"There is no type {given!r:.80}. Choose from: {', '.join(types)}. To add one, give it seeds and train again."
    )
