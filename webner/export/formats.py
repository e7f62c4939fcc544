"""Write a batch of tagged documents as text, JSON Lines, CSV, CoNLL or HTML."""

import csv
import html
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import orjson

from webner.collect.files import STDIN
from webner.export.batches import Batch, Place
from webner.tag.entity import Entity
from webner.tag.highlight import FIELDS, STYLE, details, gloss, marked, paragraph

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_COLOURS = (36, 32, 33, 35, 34, 31, 96, 92, 93, 95, 94, 91)
_PAGE = """<!DOCTYPE html>
<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Entities</title>
<style>
body { font: 16px/1.9 system-ui, sans-serif; max-width: 50em; margin: 2em auto; padding: 0 1em; color: #1c1c1c }
h2 { font-size: .8em; color: #666; margin: 2em 0 .5em; border-bottom: 1px solid #ddd; overflow-wrap: anywhere }
"""
_PAGE += f"{STYLE}</style></head><body>\n"


@dataclass(slots=True)
class Tagged:
    batch: Batch
    entities: list[list[Entity]]
    types: Sequence[str]
    alone: bool  # the input is one plain text, which needs no heading


class Format(NamedTuple):
    render: Callable[[Tagged], bytes]
    head: str = ""
    tail: str = ""


def details_json(entity: Entity) -> str | None:
    return orjson.dumps(found, default=str).decode() if len(entity) > FIELDS and (found := details(entity)) else None


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _heading(place: Place) -> str:
    file, line, _, key = place
    return f"{'standard input' if file == STDIN else file}, line {line}" + (f", id {key}" if key is not None else "")


def _inert(text: str) -> str:
    """Text that cannot steer a terminal."""
    return _CONTROLS.sub("\ufffd", text)


def _lines(tagged: Tagged, mark: Callable[[Entity], str], plain: Callable[[str], str], heading: str) -> bytes:
    parts = []
    for text, place, entities in zip(tagged.batch.texts, tagged.batch.places, tagged.entities, strict=True):
        if not (tagged.alone or place[2]):
            parts.append(heading.format(plain(_heading(place))))
        parts += marked(text, entities, mark, plain), "" if text.endswith("\n") else "\n"
    return _encoded("".join(parts))


def _text(tagged: Tagged) -> bytes:
    return _lines(tagged, lambda entity: f"[{entity.type} {entity.text}{gloss(entity)}]", str, "==> {} <==\n")


def _plain_terminal(tagged: Tagged) -> bytes:
    return _inert(_text(tagged).decode()).encode()


def _coloured(tagged: Tagged) -> bytes:
    colours = {kind: _COLOURS[at % len(_COLOURS)] for at, kind in enumerate(tagged.types)}

    def mark(entity: Entity) -> str:
        colour = colours.get(entity.type, 37)
        return (
            f"\x1b[{colour}m[{_inert(entity.type)} \x1b[1m{_inert(entity.text)}\x1b[22m{_inert(gloss(entity))}]\x1b[0m"
        )

    return _lines(tagged, mark, _inert, "\x1b[2m==> {} <==\x1b[0m\n")


def _html(tagged: Tagged) -> bytes:
    parts = []
    for text, place, entities in zip(tagged.batch.texts, tagged.batch.places, tagged.entities, strict=True):
        if not (tagged.alone or place[2]):
            parts.append(f"<h2>{html.escape(_heading(place))}</h2>\n")
        parts.append(paragraph(text, entities, tagged.types))
    return _encoded("".join(parts))


def _jsonl(tagged: Tagged) -> bytes:
    batch, parts = tagged.batch, []
    for text, place, record, entities in zip(batch.texts, batch.places, batch.records, tagged.entities, strict=True):
        file, line, offset, key = place
        added: dict[str, Any] = {} if record else {"text": text}
        if file != STDIN and key is None:
            own = orjson.loads(record) if record and (b'"file"' in record or b'"line"' in record) else ()
            if "file" not in own and "line" not in own:
                added["file"], added["line"] = file, line
        if offset:
            added["offset"] = offset
        rows = added["entities"] = [
            {"start": e[0], "end": e[1], "text": e[2], "type": e[3], "score": e[4]} for e in entities
        ]
        if max(map(len, entities), default=0) > FIELDS:
            for row, entity in zip(rows, entities, strict=True):
                row |= details(entity)
        written = orjson.dumps(added, default=str, option=orjson.OPT_APPEND_NEWLINE)
        parts.append(b"%b,%b" % (record[:-1], written[1:]) if record else written)
    return one_a_line(b"".join(parts))


def one_a_line(lines: bytes) -> bytes:
    """Escape the characters that JSON allows as they are, but at which many readers end a line."""
    for letter in "\x85\u2028\u2029":
        lines = lines.replace(letter.encode(), b"\\u%04x" % ord(letter))
    return lines


def cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return "'" + text if text.lstrip(" ").startswith(_FORMULA_STARTS) else text


def _csv(tagged: Tagged) -> bytes:
    def rows() -> Iterator[tuple[Any, ...]]:
        for (file, line, offset, key), entities in zip(tagged.batch.places, tagged.entities, strict=True):
            source = "" if file == STDIN else cell(file), line, cell(key or "")
            for e in entities:
                yield *source, e[0] + offset, e[1] + offset, cell(e[2]), cell(e[3]), e[4], details_json(e)

    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(rows())
    return _encoded(out.getvalue())


def _conll(tagged: Tagged) -> bytes:
    import numpy as np

    from webner.text import scan

    batch = tagged.batch
    found, joined = scan.scan(batch.texts), "".join(batch.texts)
    starts, ends = found.tokens["start"], found.tokens["end"]
    entities = list(chain.from_iterable(tagged.entities))
    types = {kind: 1 + 2 * at for at, kind in enumerate({entity.type for entity in entities})}
    bases = np.repeat(found.bounds[:-1], list(map(len, tagged.entities)))
    firsts = ends.searchsorted(bases + [entity.start for entity in entities], "right")
    stops = starts.searchsorted(bases + [entity.end for entity in entities])

    inside = np.array([types[entity.type] + 1 for entity in entities], np.int64)
    steps = np.zeros(len(starts) + 1, np.int64)
    np.add.at(steps, firsts, inside)
    np.subtract.at(steps, stops, inside)
    tags = steps.cumsum()  # 0 for O, then odd for each type's B and even for its I
    tags[firsts] = inside - 1
    opens = np.append(found.tokens["flags"] & scan.SENTENCE > 0, True) & ((tags == 0) | (tags % 2 == 1))
    labels = ["O", *(f"{role}-{'_'.join(kind.split())}" for kind in types for role in "BI")]
    endings = np.array([[f"\t{label}\n", f"\t{label}\n\n"] for label in labels], object)

    cells = [""] * (2 * len(starts))
    cells[::2] = [joined[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    cells[1::2] = endings[tags[:-1], opens[1:].astype(np.int64)].tolist()
    parts: list[str] = []
    edges = (2 * found.documents).tolist()
    for place, low, high in zip(batch.places, edges, edges[1:], strict=False):
        parts += "" if tagged.alone or place[2] else "-DOCSTART-\tO\n\n", "".join(cells[low:high])
    return _encoded("".join(parts))


FORMATS = {
    "text": Format(_text),
    "jsonl": Format(_jsonl),
    "csv": Format(_csv, "file,line,id,start,end,text,type,score,details\n"),
    "conll": Format(_conll),
    "html": Format(_html, _PAGE, "</body></html>\n"),
}
COLOURED, PLAIN_TERMINAL = Format(_coloured), Format(_plain_terminal)
