"""Cut the documents of files, folders and addresses into batches to tag."""

import json
import select
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson

from webner.collect import files
from webner.collect.files import STDIN, Document, OnProblem, Problem
from webner.errors import WebnerError

PIECE_CHARACTERS = 1_000_000  # a longer text file is tagged in runs of whole lines, so that memory stays flat
BATCH_CHARACTERS = 1_000_000
_SURELY_SHORT = 2 * PIECE_CHARACTERS
_DOCUMENT_CHARACTERS = 100  # what a document costs beyond its text
_EXACT_TYPES = frozenset([str, int, bool, type(None)])

Keeper = Callable[[Document, dict[str, Any]], bytes | None]  # what the output needs of a record, as JSON
Place = tuple[str, int, int, str | None]  # file, line, offset of the text in its file, and the record's id


@dataclass(slots=True)
class Batch:
    """Documents as parallel lists of plain values, which cross between processes faster than objects do."""

    texts: list[str] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    records: list[bytes | None] = field(default_factory=list)  # what a `Keeper` gave
    pages: dict[int, bytes] = field(default_factory=dict)  # by position, the HTML of texts still to be extracted
    finished: list[str] = field(default_factory=list)  # files read to their end


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def printable(file: str) -> str:
    """A file's name, with any bytes that are not text spelled out."""
    return file.encode(errors="backslashreplace").decode()


@dataclass(frozen=True)
class Reader:
    """How to read files and addresses."""

    kind: str | None
    text_field: str
    contact: str | None
    allow_private: bool

    def read(self, source: str, report: OnProblem) -> Generator[Document]:
        if is_url(source):
            from webner.collect.fetch import fetch_page

            try:
                yield Document(fetch_page(source, contact=self.contact, allow_private=self.allow_private).text, source)
            except WebnerError as error:
                report(Problem(source, None, str(error)))
            return
        found = files.read_file(source, report, kind=self.kind, text_field=self.text_field, piece=PIECE_CHARACTERS)
        for document in found:
            if len(document.text) > _SURELY_SHORT:
                from webner.tag.tagger import MAX_CHARACTERS  # slow to import

                if len(document.text) > MAX_CHARACTERS:
                    reason = f"a text may hold at most {MAX_CHARACTERS:,} characters; split it"
                    report(Problem(source, document.line, reason))
                    continue
            yield document


def batches(sources: Iterable[tuple[str, Iterable[Document]]], *, keep: Keeper | None, size: int) -> Iterator[Batch]:
    """Yield batches of about `size` characters, at least one; a smaller one whenever standard input pauses."""
    batch, filled = Batch(), 0
    for source, documents in sources:
        name, may_pause = printable(source), source == STDIN and _can_pause()
        for document in documents:
            record = document.record
            if document.html is not None:
                batch.pages[len(batch.texts)] = document.html
                filled += len(document.html)
            batch.texts.append(document.text)
            batch.places.append((name, document.line, document.offset, record_id(document, record) if record else None))
            batch.records.append(keep(document, record) if keep and record else None)
            filled += len(document.raw or document.text) + _DOCUMENT_CHARACTERS
            if filled >= size or (may_pause and not select.select([0], [], [], 0)[0]):
                yield batch
                batch, filled = Batch(), 0
        batch.finished.append(name)
    yield batch


def _can_pause() -> bool:
    return sys.platform != "win32" and sys.stdin is sys.__stdin__ and not Path("/dev/stdin").is_file()


def _exact(document: Document) -> dict[str, Any]:
    """The record, parsed again: orjson, which read it, rounds whole numbers beyond 64 bits."""
    return json.loads(document.raw) if document.raw else document.record or {}


def record_id(document: Document, record: dict[str, Any]) -> str | None:
    value = record.get("id")
    if value is None or type(value) is str:
        return value
    return str(value if type(value) is int else _exact(document)["id"])


def whole_record(document: Document, record: dict[str, Any]) -> bytes:
    """The record as it was written, but without the entities of an earlier run."""
    raw = document.raw
    if raw and "entities" not in record and "\r" not in (raw := raw.strip()) and "\n" not in raw:
        return raw.encode()
    kept = {key: value for key, value in _exact(document).items() if key != "entities"}
    return json.dumps(kept, ensure_ascii=False).encode()


def other_fields(document: Document, record: dict[str, Any]) -> bytes | None:
    """The record without its text and id, if it has more."""
    fields = {key: value for key, value in record.items() if value is not document.text and key != "id"}
    if _EXACT_TYPES.issuperset(map(type, fields.values())):
        return orjson.dumps(fields) if fields else None
    exact = _exact(document)
    return json.dumps({key: exact[key] for key in fields}, ensure_ascii=False, separators=(",", ":")).encode()
