"""Look-ups in a knowledge base. Each returns its strongest row first."""

# A field called `count` hides the method of tuples.
# mypy: disable-error-code="assignment"

import logging
from typing import NamedTuple

import numpy as np
from sqlite_utils import Database

from webner.errors import InputError
from webner.kb.records import folded, select, type_named

log = logging.getLogger(__name__)
POSITIONS = (-3, -2, -1, 1, 2, 3)
_NAME = "name, type, source, confidence, count, round, line, url"


class Name(NamedTuple):
    name: str
    type: str
    source: str  # such as seed, learned or correction
    confidence: float
    count: int  # of mentions in the training pages
    round: int
    line: str | None
    url: str | None


class Similar(NamedTuple):
    name: str
    type: str
    similarity: float
    count: int


class Question(NamedTuple):
    """A name worth correcting or confirming. `doubt` estimates how many of its mentions are tagged wrongly."""

    name: str
    type: str | None
    confidence: float
    count: int
    doubt: float
    line: str | None
    url: str | None


class Share(NamedTuple):
    type: str
    probability: float
    count: int


class Signature(NamedTuple):
    signature: str
    count: int


class Context(NamedTuple):
    word: str
    position: int
    type: str
    probability: float
    count: int


class Line(NamedTuple):
    text: str
    url: str


def row_limit(limit: int | None) -> int:
    if limit is not None and not (isinstance(limit, int) and limit >= 0):
        raise InputError(f"The limit is {limit!r}. Give a number of rows, 0 or more.")
    return -1 if limit is None else min(limit, 2**62)


def names(db: Database, kind: str | None, search: str | None, limit: int | None, offset: int) -> list[Name]:
    tests = ["1", *["type = :type"] * (kind is not None), *["instr(folded, :part)"] * bool(search)]
    order = "+confidence" if search else "confidence"  # the plus avoids the index, since few rows will match
    return select(
        db,
        Name,
        f"SELECT {_NAME} FROM known_names WHERE {' AND '.join(tests)} "
        f"ORDER BY {order} DESC, count DESC LIMIT :limit OFFSET :offset",
        {
            "type": None if kind is None else type_named(db, kind),
            "part": folded(search or ""),
            "limit": row_limit(limit),
            "offset": row_limit(offset),
        },
    )


def named(db: Database, key: str) -> list[Name]:
    """The entries for one folded name: several if it is a seed of several types."""
    return select(db, Name, f"SELECT {_NAME} FROM known_names WHERE folded = ?", [key])


def questions(db: Database, limit: int | None) -> list[Question]:
    sql = "SELECT name, type, confidence, count, doubt, line, url FROM uncertain_names ORDER BY doubt DESC LIMIT ?"
    return [row._replace(doubt=round(row.doubt, 2)) for row in select(db, Question, sql, [row_limit(limit)])]


def ngram(db: Database, value: str) -> list[Share]:
    """A space at either end stands for the edge of a word."""
    key = f"{' ' * value.startswith(' ')}{folded(value)}{' ' * value.endswith(' ')}"
    if not 3 <= len(key) <= 7:
        log.warning("N-grams have 3 to 7 characters, and %r has %d.", key[:40], len(key))
    return stored_ngram(db, key)


def stored_ngram(db: Database, key: str) -> list[Share]:
    sql = "SELECT type, probability, count FROM ngrams WHERE ngram = ? ORDER BY probability DESC, type"
    return select(db, Share, sql, [key])


def _word(value: str) -> str:
    key = folded(value)
    if " " in key:
        log.warning("Words are stored singly, and %r has several. Look up one of them.", key[:40])
    return key


def context(db: Database, word: str, position: int | None) -> list[Share]:
    if position is not None and position not in POSITIONS:
        raise InputError(f"There is no position {position}. Choose -3 to -1 before a name, or 1 to 3 after it.")
    key = _word(word)
    numeric = word == "NUM" or (key[:1].isdecimal() and key.replace(",", "").replace(".", "").isdecimal())
    return stored_context(db, "NUM" if numeric else key, position)


def stored_context(db: Database, key: str, position: int | None) -> list[Share]:
    source = "context_words WHERE" if position is None else "contexts WHERE position = :position AND"
    sql = f"SELECT type, probability, count FROM {source} word = :word ORDER BY probability DESC, type"
    return select(db, Share, sql, {"word": key, "position": position})


def case(db: Database, word: str) -> list[Signature]:
    sql = "SELECT signature, count FROM case_signatures WHERE word = ? ORDER BY count DESC, signature"
    return select(db, Signature, sql, [_word(word)])


def telling(db: Database, kind: str, limit: int | None) -> list[Context]:
    sql = (
        "SELECT word, position, type, probability, count FROM telling_contexts WHERE type = ? "
        "ORDER BY strength DESC, word, position LIMIT ?"
    )
    return select(db, Context, sql, [type_named(db, kind), row_limit(limit)])


def _runs(data: bytes) -> np.ndarray:
    """Every three bytes in a row, as one number."""
    return np.ndarray(len(data) - 1, "<u4", data + b"\0\0", strides=(1,)) & 0xFFFFFF


def similar(db: Database, name: str, limit: int | None) -> list[Similar]:
    """Other names, by the share of three-byte runs that they have in common with this one (Dice's coefficient)."""
    key = folded(name)
    joined = "SELECT CAST(group_concat(folded, ?) AS BLOB) FROM"
    parts = db.execute(f"{joined} names UNION ALL {joined} corrections", [" \n "] * 2)
    everything = b"\n" + b"".join(b" %b \n" % part for (part,) in parts if part)
    breaks, runs = np.flatnonzero(np.frombuffer(everything, np.uint8) == 10), _runs(everything)
    own = np.unique(_runs(f" {key} ".encode()))
    begins = np.zeros(1 << 16, bool)  # a quick sieve, on the first two bytes
    begins[own & 0xFFFF] = True
    places = np.flatnonzero(begins.take(runs & 0xFFFF))
    places = places[np.isin(runs[places], own)]
    pairs = np.sort(breaks.searchsorted(places) - 1 << 24 | runs[places])
    shared = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] >> 24, minlength=len(breaks) - 1)
    scores = (2 * shared / (len(own) + np.maximum(np.diff(breaks) - 3, 1))).round(3)
    found: list[Similar] = []
    seen, close, most = {key}, np.flatnonzero(scores >= 0.25), row_limit(limit)
    for at in close[np.argsort(-scores[close], kind="stable")]:
        if 0 <= most <= len(found):
            break
        if (other := everything[breaks[at] + 2 : breaks[at + 1] - 1].decode()) not in seen:
            seen.add(other)
            found += [Similar(row.name, row.type, float(scores[at]), row.count) for row in named(db, other)]
    return sorted(found, key=lambda row: (-row.similarity, -row.count))[:limit]


def lines(db: Database) -> list[Line]:
    """The stored lines, less any sentence whose whole line is stored too."""
    found = select(db, Line, "SELECT text, url FROM lines JOIN pages ON pages.id = page_id ORDER BY lines.id")
    kept: list[Line] = []
    for line in found:  # they are in the order of the pages, a line's first sentence just before the line
        if kept and kept[-1].url == line.url and kept[-1].text in line.text:
            kept[-1] = line
        elif not (kept and kept[-1].url == line.url and line.text in kept[-1].text):
            kept.append(line)
    return kept
