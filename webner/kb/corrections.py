"""Add, list and undo corrections. Spellings that fold alike are one name, with one correction."""

import unicodedata
from datetime import UTC, datetime
from typing import NamedTuple

from sqlite_utils import Database

from webner.errors import InputError
from webner.kb.records import folded, select, type_named
from webner.seeds import MAX_NAME_CHARACTERS

_LIST = "SELECT name, type, created FROM corrections"


class Correction(NamedTuple):
    name: str
    type: str | None  # none for a rejected name
    created: str


def listed(db: Database) -> list[Correction]:
    """Newest first."""
    return select(db, Correction, f"{_LIST} ORDER BY created DESC, name")


def _put(db: Database, correction: Correction) -> None:
    key = folded(correction.name)
    db.conn.execute("DELETE FROM corrections WHERE folded = ?", [key])
    db.conn.execute("INSERT OR REPLACE INTO corrections VALUES (?, ?, ?, ?)", [*correction, key])


def _spelling(db: Database, name: str) -> str:
    """Of the spellings at hand, the one with the fewest capitals, which matches wherever any of them does."""
    known = [row[0] for row in db.execute("SELECT name FROM names WHERE folded = ?", [folded(name)])]
    if name.isupper():  # says nothing of how the name is written
        known += [row[0] for row in db.execute("SELECT name FROM corrections WHERE folded = ?", [folded(name)])]
    return " ".join(min([*known, name], key=lambda spelling: sum(map(str.isupper, spelling))).split())


def add(db: Database, name: str, kind: str | None) -> Correction:
    """Give a name a type, or reject it. This replaces any earlier correction of it."""
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if len(name) > MAX_NAME_CHARACTERS:
        raise InputError(f"A name has at most {MAX_NAME_CHARACTERS} characters. Give the name alone: {name[:40]!r}...")
    if not folded(name) or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise InputError(f"{name!r} cannot be a name. Give it as it is written in a text, in UTF-8.")
    now = datetime.now(UTC).isoformat(" ", "microseconds")
    correction = Correction(_spelling(db, name), None if kind is None else type_named(db, kind), now)
    _put(db, correction)
    return correction


def undo(db: Database, name: str | None) -> Correction:
    """Remove a name's correction, or else the latest."""
    found = listed(db) if name is None else select(db, Correction, f"{_LIST} WHERE folded = ?", [folded(name)])
    if not found:
        of = "" if name is None else f" of {name!r:.80}"
        raise InputError(f"There is no correction{of} to undo. See them all with: webner correct KB --list")
    db.conn.execute("DELETE FROM corrections WHERE name = ?", [found[0].name])
    return found[0]


def carry_over(old: Database, new: Database) -> None:
    for correction in reversed(listed(old)):
        _put(new, correction)


def version(db: Database) -> object:
    """Something that changes with every correction and undo, however coarse the file system's clock."""
    return db.execute("SELECT count(*), max(created) FROM corrections").fetchone()
