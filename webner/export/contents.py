"""Write a knowledge base's lines and names in the formats of other tools."""

import csv
import io
import logging
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import orjson

from webner.errors import InputError
from webner.export import formats
from webner.export.batches import Batch
from webner.export.bulk import replacing
from webner.kb import files, queries, slim

if TYPE_CHECKING:
    from webner.knowledge import KnowledgeBase

log = logging.getLogger(__name__)
_BATCH_LINES = 2_000


def _tagged(kb: "KnowledgeBase") -> Iterator[formats.Tagged]:
    """The stored lines as the tagger labels them now, corrections included."""
    with files.opened(kb.path) as db:
        lines = queries.lines(db)
    if not lines:
        raise InputError(f"{kb.path} holds no source lines. Export from one that was trained on text and is not slim.")
    tagger = kb.tagger
    for at in range(0, len(lines), _BATCH_LINES):
        chosen = lines[at : at + _BATCH_LINES]
        texts = [line.text for line in chosen]
        batch = Batch(texts, [("-", 0, 0, None)] * len(texts), [orjson.dumps(x._asdict()) for x in chosen])
        yield formats.Tagged(batch, list(tagger.tag_many(texts)), tagger.types, alone=True)


def _lines(format: str, kb: "KnowledgeBase") -> Iterator[bytes]:
    return map(formats.FORMATS[format].render, _tagged(kb))


def _docbin(kb: "KnowledgeBase") -> Iterator[bytes]:
    try:
        from webner.export.spacy_docs import docbin
    except ModuleNotFoundError as error:
        raise InputError("A DocBin needs spaCy. Install webner with its extra: webner[spacy]") from error
    yield docbin(pair for part in _tagged(kb) for pair in zip(part.batch.texts, part.entities, strict=True))


def _csv(kb: "KnowledgeBase") -> Iterator[bytes]:
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows([formats.cell(value) if isinstance(value, str) else value for value in row] for row in kb.names())
    yield f"{','.join(queries.Name._fields)}\n{out.getvalue()}".encode()


def _patterns(kb: "KnowledgeBase") -> Iterator[bytes]:
    for name in kb.names():
        yield orjson.dumps({"label": name.type, "pattern": " ".join(name.name.split())}) + b"\n"


def _slim(kb: "KnowledgeBase") -> Iterator[bytes]:
    with files.opened(kb.path) as db:
        data = slim.copy(db)
    yield data
    log.info(slim.NOTICE)


WRITERS: dict[str, Callable[["KnowledgeBase"], Iterator[bytes]]] = {
    "conll": partial(_lines, "conll"),
    "jsonl": partial(_lines, "jsonl"),
    "docbin": _docbin,
    "csv": _csv,
    "patterns": _patterns,
    "slim": _slim,
}


def export(kb: "KnowledgeBase", to: str, output: str | os.PathLike[str] | BinaryIO) -> None:
    if to not in WRITERS:
        raise InputError(f"There is no export format {to!r}. Choose from: {', '.join(WRITERS)}.")
    if not isinstance(output, str | os.PathLike):
        output.writelines(WRITERS[to](kb))
        return
    path = Path(output)
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write to {path}. Name a file in a folder that exists.")
    if path.is_file() and path.samefile(kb.path):
        raise InputError(f"{path} is the knowledge base itself, and would be lost. Name another --output.")
    with replacing(path) as stream:
        stream.write("\ufeff".encode() * (to == "csv"))  # or Excel misreads UTF-8
        stream.writelines(WRITERS[to](kb))
