"""Stream documents out of text, HTML and JSON Lines files, compressed or not, folders and standard input."""

import bz2
import gzip
import io
import json
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, TextIO

import orjson

from webner.errors import InputError

STDIN = "-"
MAX_CHARACTERS = 100_000_000  # in one JSON record, or in a text file that is read whole
MAX_HTML_BYTES = 10_000_000

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_KINDS = {
    **dict.fromkeys([".txt", ".text", ".md", ".rst", ""], "text"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
}


@dataclass(slots=True)
class Document:
    """One text and where it came from."""

    text: str
    file: str  # "-" for standard input
    line: int = 1  # where it starts
    record: dict[str, Any] | None = None  # the whole JSON record, text field included
    html: bytes | None = None  # a page whose `text` has not been extracted yet
    raw: str | None = None  # the record as it was written, if it had a line to itself
    offset: int = 0  # where a piece of a text file starts, in characters


@dataclass(frozen=True, slots=True)
class Problem:
    """A record or file that was not read. `harmless` marks a file with no text to lose: empty, or of another kind."""

    file: str
    line: int | None
    reason: str
    harmless: bool = False

    def __str__(self) -> str:
        file = "standard input" if self.file == STDIN else self.file
        return f"{file}, line {self.line}: {self.reason}" if self.line else f"{file}: {self.reason}"


OnProblem = Callable[[Problem], object]


def read_documents(
    paths: Iterable[str | os.PathLike[str]], report: OnProblem, *, kind: str | None = None, text_field: str = "text"
) -> Iterator[Document]:
    """Yield every document under `paths` ("-" is standard input), in a fixed order and with its text unaltered.

    `kind` is "text", "jsonl" or "html"; without it, each file's suffix decides. Whatever cannot be read goes to
    `report`, and reading continues.
    """
    for file in list_files(paths, report, kind=kind):
        for document in read_file(file, report, kind=kind, text_field=text_field):
            yield extract(document)


def list_files(paths: Iterable[str | os.PathLike[str]], report: OnProblem, *, kind: str | None = None) -> Iterator[str]:
    """Yield the files named, and those of a known kind in the folders named. Hidden entries are passed over."""
    names = [os.fspath(path) for path in paths]
    for name in names:
        if name != STDIN and not Path(name).exists():
            raise InputError(f"There is no file or folder {name}. Check the path.")
    for name in names:
        if name != STDIN and Path(name).is_dir():
            yield from _walk(Path(name), report, kind, set())
        else:
            yield name


def read_file(
    file: str, report: OnProblem, *, kind: str | None = None, text_field: str = "text", piece: int | None = None
) -> Iterator[Document]:
    """Yield one file's documents, leaving HTML to `extract`.

    With `piece`, a text file of any size comes as runs of whole lines of about that many characters.
    """
    kind = kind or kind_of(file) or "text"
    try:
        with _open(file) as stream:
            head = stream.peek(512)[:512]
            encoding = json.detect_encoding(head)  # UTF-8, -16 or -32, with or without a byte-order mark
            if not head:
                report(Problem(file, None, "empty", harmless=True))
            elif kind == "html":
                if len(html := stream.read(MAX_HTML_BYTES + 1)) > MAX_HTML_BYTES:
                    report(Problem(file, None, f"a page may hold at most {MAX_HTML_BYTES:,} bytes; save it as text"))
                else:
                    yield Document("", file, html=html)
            else:
                # Undecodable bytes become surrogates, so that one bad line costs only its own record.
                text = io.TextIOWrapper(stream, encoding, "surrogateescape", newline="")
                try:
                    if kind == "jsonl":
                        yield from _records(text, file, report, text_field)
                    else:
                        yield from _pieces(text, file, report, piece)
                finally:
                    text.detach()  # leaves standard input open
    except (OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError) as error:
        report(Problem(file, None, f"cannot be read to its end ({getattr(error, 'strerror', None) or error})"))


def extract(document: Document) -> Document:
    """Give an HTML document its main text. Any other document is returned as it is."""
    if document.html is None:
        return document
    from webner.collect.boilerplate import main_text

    return Document(main_text(document.html), document.file)


def kind_of(file: str) -> str | None:
    """What a file's suffix says it holds."""
    path = Path(file.lower())
    return _KINDS.get(path.with_suffix("").suffix if path.suffix in _OPENERS else path.suffix)


def _open(file: str) -> AbstractContextManager[Any]:
    if file == STDIN:
        stream: Any = sys.stdin.buffer
        return nullcontext(stream if hasattr(stream, "peek") else io.BufferedReader(stream))
    return _OPENERS.get(Path(file).suffix.lower(), open)(file, "rb")


def _walk(folder: Path, report: OnProblem, kind: str | None, visited: set[Path]) -> Iterator[str]:
    if folder.resolve() in visited:  # a link back to a folder already read
        return
    visited.add(folder.resolve())
    try:
        names = sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        report(Problem(str(folder), None, f"cannot be listed ({error.strerror})"))
        return
    for name in names:
        path = folder / name
        if path.is_file() and (kind or kind_of(name)):
            yield str(path)
        elif path.is_dir():
            yield from _walk(path, report, kind, visited)
        else:
            report(Problem(str(path), None, "not a text, HTML or JSON Lines file", harmless=True))


def _pieces(stream: TextIO, file: str, report: OnProblem, piece: int | None) -> Iterator[Document]:
    line, offset = 1, 0
    while text := stream.read(piece) + stream.readline(100 * piece) if piece else stream.read(MAX_CHARACTERS + 1):
        if len(text) > MAX_CHARACTERS:
            report(Problem(file, None, f"a text may hold at most {MAX_CHARACTERS:,} characters; split the file"))
            return
        try:
            text.encode()
        except UnicodeEncodeError as error:
            if not offset and "\0" in text[:512]:
                report(Problem(file, None, "holds binary data, not text", harmless=True))
                return
            report(Problem(file, line + text.count("\n", 0, error.start), "not UTF-8; save the file as UTF-8"))
        else:
            yield Document(text, file, line, offset=offset)
        line, offset = line + text.count("\n"), offset + len(text)


def _records(stream: TextIO, file: str, report: OnProblem, field: str) -> Iterator[Document]:
    first = True
    for number in count(1):
        if not (line := stream.readline(MAX_CHARACTERS + 1)):
            return
        if line.isspace():
            continue
        if first and (line.strip() in ("[", "{") or line.startswith("[{")):  # one JSON value, not JSON Lines
            line += stream.read(MAX_CHARACTERS)
        first = False
        if len(line) > MAX_CHARACTERS:
            report(Problem(file, number, f"a record may hold at most {MAX_CHARACTERS:,} characters; split it"))
            while line and not line.endswith(("\n", "\r")):
                line = stream.readline(1 << 20)
            continue
        try:
            value = orjson.loads(line)
        except orjson.JSONDecodeError as error:
            reason = "not UTF-8; save the file as UTF-8" if "UTF-8" in error.msg else f"not valid JSON ({error.msg})"
            report(Problem(file, number + line.rstrip().count("\n", 0, error.pos), reason))
            continue
        for record in value if type(value) is list and value else (value,):
            if type(record) is not dict:
                report(Problem(file, number, f'not a JSON object such as {{"{field}": "..."}}'))
            elif type(text := record[field] if field in record else _in_any_case(record, field)) is str:
                yield Document(text, file, number, record, None, line if record is value else None)
            elif field in record:
                report(Problem(file, number, f'the "{field}" field is not a string'))
            else:
                found = ", ".join(list(record)[:10]) or "none"
                report(Problem(file, number, f'no "{field}" field (found: {found}); name one with --text-field'))


def _in_any_case(record: dict[str, Any], field: str) -> Any:
    return next((value for key, value in record.items() if key.strip().lower() == field.lower()), None)
