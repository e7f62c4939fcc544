"""Read labelled text: CoNLL columns in IOB1, IOB2 or BIOES, or JSON Lines with spans."""

import csv
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from webner.collect import files
from webner.errors import InputError

_TAG = re.compile(r"O|[BIESLUM][-_]\S.*", re.IGNORECASE)
_OFFSET = re.compile(r"\d{1,12}(\.0)?")  # data frames save whole numbers as 4.0
_SPAN_FIELDS = ("entities", "spans", "labels", "label")
_TOP_LINES = 200  # enough to tell the columns apart
_TITLE_LINES = 5  # a title and a header may stand above the first token
_SCAN_DOCUMENTS = 500


class Span(NamedTuple):
    start: int
    end: int
    type: str


@dataclass(slots=True)
class Labelled:
    """A document and its true spans, in order."""

    text: str
    spans: list[Span]
    line: int  # where it starts in its file
    tokens: list[tuple[int, int]] | None = None  # start and end of each token, if the file has tokens
    pos: list[str] | None = None  # each token's part of speech, if the file has them


class _Row(NamedTuple):
    line: int
    token: str
    pos: str | None
    tag: str


def read_gold(path: str | os.PathLike[str]) -> list[Labelled]:
    """Read a file, compressed or not. Any fault raises `InputError`, since a score on part of a file would mislead."""
    file = os.fspath(path)
    if not Path(file).is_file():
        raise InputError(f"There is no file of labelled text at {file}. Check the path.")
    pieces = files.read_file(file, _refuse, kind="text", piece=1_000_000)
    text = "".join(piece.text for piece in pieces)
    if files.kind_of(file) == "jsonl" or re.match(r'\s*(\[\s*)?\{\s*"\w', text):
        documents = list(_records(file))
    else:
        documents = _conll(re.split(r"\r\n|\n|\r", text), file)
    if not any(document.spans for document in documents):
        raise InputError(
            f"{file} has no labelled names. Give a token and a tag such as B-PER on each line, or JSON Lines such as "
            '{"text": "Oslo", "entities": [{"start": 0, "end": 4, "type": "LOC"}]}.'
        )
    return documents


def token_bounds(documents: Sequence[Labelled]) -> Iterator[list[tuple[int, int]]]:
    """Yield the start and end of webner's own tokens in each document."""
    from webner.text.scan import scan

    for first in range(0, len(documents), _SCAN_DOCUMENTS):
        found = scan([document.text for document in documents[first : first + _SCAN_DOCUMENTS]])
        starts, ends = found.tokens["start"].tolist(), found.tokens["end"].tolist()
        for base, (low, high) in zip(found.bounds.tolist(), pairwise(found.documents.tolist()), strict=False):
            yield [(start - base, end - base) for start, end in zip(starts[low:high], ends[low:high], strict=True)]


def off_token_edges(spans: Sequence[Span], tokens: Sequence[tuple[int, int]]) -> list[Span]:
    """The spans that start or end where no token does, so that no tagger on these tokens can find them."""
    starts, ends = {start for start, _ in tokens}, {end for _, end in tokens}
    return [span for span in spans if span.start not in starts or span.end not in ends]


def _refuse(problem: files.Problem) -> None:
    raise InputError(f"{problem}.")


def _records(file: str) -> Iterator[Labelled]:
    for document in files.read_file(file, _refuse, kind="jsonl"):
        record, where = _lowered(document.record or {}), f"{file}, line {document.line}"
        listed: Any = next((record[field] for field in _SPAN_FIELDS if record.get(field)), [])
        if not isinstance(listed, list):
            raise InputError(f'{where}: the spans are not a list. Write "entities": [{{"start", "end", "type"}}].')
        yield Labelled(document.text, sorted({_span(span, document.text, where) for span in listed}), document.line)


def _lowered(record: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in record.items()}


def _span(given: Any, text: str, where: str) -> Span:
    match _lowered(given) if isinstance(given, dict) else given:
        case (
            [start, end, str(kind)]
            | {"start": start, "end": end, "type": str(kind)}
            | {"start": start, "end": end, "label": str(kind)}
        ) if kind.strip() and _OFFSET.fullmatch(str(start)) and _OFFSET.fullmatch(str(end)):
            start, end = int(float(start)), int(float(end))
            quoted = given.get("text") if isinstance(given, dict) else None
        case _:
            raise InputError(f'{where}: {given!r:.80} is not a span. Write {{"start": 0, "end": 4, "type": "LOC"}}.')
    if not 0 <= start < end <= len(text) or quoted not in (None, text[start:end]):
        raise InputError(
            f"{where}: the span at {start}-{end} does not fit the text, which has {text[start:end]!r:.60} there. "
            "Count offsets in characters from 0, with the end excluded."
        )
    return Span(start, end, kind.strip())


def _conll(lines: list[str], file: str) -> list[Labelled]:
    """Split at -DOCSTART- lines; a file without them has one document per sentence."""
    separator, columns = _layout(lines, file)
    token_column, pos_column, tag_column = columns
    marked = any("-DOCSTART-" in line for line in lines)
    documents: list[list[list[_Row]]] = [[[]]]
    started = False
    for number, line in enumerate(lines, 1):
        cells = _cells(line, separator)
        tagged = len(cells) > (pos_column or token_column) - tag_column and _TAG.fullmatch(cells[tag_column])
        if cells[:1] == ["-DOCSTART-"] or line.startswith("-DOCSTART-"):
            documents.append([[]])
        elif not any(cells) or cells == ["O"] or (tagged and not cells[token_column]):  # no token, or a blank one
            documents[-1].append([]) if marked else documents.append([[]])
        elif tagged:
            started = True
            pos = cells[pos_column] if pos_column else None
            documents[-1][-1].append(_Row(number, cells[token_column], pos, cells[tag_column]))
        elif not line.startswith("#") and (started or number > _TITLE_LINES):
            raise InputError(f"{file}, line {number}: {line!r:.80} is not a token and a tag such as B-PER, I-PER or O.")
    tokens = [row.token for document in documents for sentence in document for row in sentence]
    unspaced = sum(len(token) == 1 or "\u3040" <= token[0] <= "\u9fff" for token in tokens) > 0.9 * len(tokens)
    filled = ([sentence for sentence in document if sentence] for document in documents)
    return [_joined(document, "" if unspaced else " ") for document in filled if document]


def _cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return [cell.strip() for cell in line.rstrip().split("\t")] if "\t" in line.strip() else line.split()
    return [cell.strip() for cell in next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator), [])]


def _layout(lines: list[str], file: str) -> tuple[str | None, tuple[int, int | None, int]]:
    """The separator (None for white space), and the columns of the token, its part of speech and its tag."""
    top = [line for line in lines[:_TOP_LINES] if line.strip(" \t,;|") and not line.startswith(("#", "-DOCSTART-"))]
    for separator in (None, ",", ";", "|"):
        rows = [cells for line in top if len(cells := _cells(line, separator)) > 1]
        for column in range(-1, -max(map(len, rows), default=0), -1):
            tagged = [row for row in rows if len(row) > -column and _TAG.fullmatch(row[column])]
            if tagged and 2 * len(tagged) >= len(top):
                before = min(map(len, tagged)) + column
                token = int(before > 1 and all(row[0].isdigit() for row in tagged))  # after a running number
                return separator, (token, token + 1 if before > token + 1 else None, column)
    raise InputError(
        f"{file} has no column of tags such as B-PER, I-PER and O. Give a token and its tag on each line, with a "
        "blank line after each sentence; or JSON Lines with text and entities."
    )


def _joined(sentences: list[list[_Row]], gap: str) -> Labelled:
    spans: list[Span] = []
    tokens = []
    start = 0
    for sentence in sentences:
        inside = None
        for row in sentence:
            end, role, kind = start + len(row.token), row.tag[0].upper(), row.tag[2:]
            if kind and (role in "BSU" or kind != inside):
                spans.append(Span(start, end, kind))
            elif kind:
                spans[-1] = spans[-1]._replace(end=end)
            inside = None if role in "ESLU" else kind
            tokens.append((start, end))
            start = end + len(gap)
        start = tokens[-1][1] + 1
    text = "\n".join(gap.join(row.token for row in sentence) for sentence in sentences)
    pos = [row.pos for sentence in sentences for row in sentence if row.pos is not None]
    return Labelled(text, spans, sentences[0][0].line, tokens, pos or None)
