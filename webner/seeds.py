"""Read seeds: TOML, a `name,type` table, a folder of `TYPE.txt` files, or a mapping."""

import csv
import io
import json
import os
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from webner.errors import InputError

MAX_BYTES = 100_000_000  # of one file
MAX_TYPES = 200
MAX_NAME_CHARACTERS = 200
_HEADER_ROWS = 20  # a title and notes may stand above a table's header
_UNSEEN = frozenset(["Cc", "Cf", "Me", "Mn", "Zl", "Zp", "Zs"])  # a name made only of such characters is a blank


@dataclass(frozen=True)
class Seeds:
    """Names and a description (perhaps empty) for each type. Types and names are sorted, and names distinct."""

    names: dict[str, tuple[str, ...]]
    descriptions: dict[str, str]


def read_seeds(source: str | os.PathLike[str] | Mapping[str, Any] | Seeds) -> Seeds:
    """Read a file or folder, or a mapping from each type to its names or to `{"names": ..., "description": ...}`."""
    if isinstance(source, Seeds):
        return source
    if isinstance(source, Mapping):
        return _checked(source, "the seeds")
    path = Path(source)
    if path.is_dir():
        return _checked(_folder(path), str(path))
    if not path.exists():
        raise InputError(f"There is no seed file at {path}. Check the path.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".json"):
        raise InputError(f"Cannot read seeds from {path}. Save them as TOML, or as CSV with columns name and type.")
    return _checked(_table(path) if path.suffix.lower() in (".csv", ".tsv", ".txt") else _toml(path), str(path))


def read_text(path: Path) -> str:
    """A file that a user has typed, such as seeds or rules."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for one file. Use fewer names.")
    try:
        text = data.decode(json.detect_encoding(data))  # UTF-8, -16 or -32; a few names are too few to guess others
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f'{path}, line {line}: not UTF-8. Save the file as UTF-8 (in Excel, "CSV UTF-8").') from error
    return io.StringIO(text, newline=None).read()


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Write lines like PER = ["Ada Lovelace", "Alan Turing"], in straight '
            "quotes; or, if it is a table of names and types, call it .csv."
        ) from error


def _folder(path: Path) -> dict[str, Any]:
    files = [file for file in path.iterdir() if file.suffix.lower() == ".txt" and not file.name.startswith(".")]
    if not files:
        raise InputError(f"The folder {path} has no TYPE.txt file, such as PER.txt. Add one, or name a seed file.")
    return {file.stem: read_text(file).splitlines() for file in files}


def _table(path: Path) -> dict[str, Any]:
    text = read_text(path)
    types: dict[str, Any] = defaultdict(lambda: {"names": []})
    try:
        separator, skip, columns = _header(text, path)
        name, kind, description = columns.index("name"), columns.index("type"), "description" in columns
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
        for row in islice(reader, skip, None):
            if not "".join(row).strip():
                continue
            if len(row) <= max(name, kind) or not row[kind].strip() or "".join(row[len(columns) :]).strip():
                raise InputError(
                    f"{path}, line {reader.line_num}: {separator.join(row)[:80]!r} does not fit the columns "
                    f"{', '.join(columns)}. Give each name a type, and put a name with {separator!r} in double quotes."
                )
            if row[name].strip().lower() == "name" and row[kind].strip().lower() == "type":
                continue  # the header again, in joined files
            entry = types[row[kind]]
            entry["names"].append(row[name])
            if description:
                given = dict(zip(columns, row, strict=False)).get("description", "").strip()
                entry["description"] = max(entry.get("description", ""), given)
    except csv.Error as error:
        raise InputError(f"{path} is not valid CSV: {error}. Check that each double quote is closed.") from error
    return types


def _header(text: str, path: Path) -> tuple[str, int, list[str]]:
    """The separator, the number of rows before the names, and the columns."""
    tops = {
        separator: list(islice(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True), _HEADER_ROWS))
        for separator in ",;\t|"
    }
    for separator, rows in tops.items():
        for number, row in enumerate(rows, 1):
            columns = [cell.strip().lower() for cell in row]
            if {"name", "type"} <= set(columns):
                return separator, number, columns
    for separator, rows in tops.items():  # with no header, only a repeat in the second column shows it to be the type
        rows = [row for row in rows if "".join(row).strip()]
        if all(len(row) == 2 for row in rows) and len({row[1] for row in rows}) < len({row[0] for row in rows}):
            if sum(row[1] == rows[0][1] for row in rows) > 1:  # or else the first row may be some other header
                return separator, 0, ["name", "type"]
            break
    raise InputError(f"Cannot tell which columns of {path} hold names and types. Start it with the line: name,type")


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _checked(types: Mapping[str, Any], where: str) -> Seeds:
    names: dict[str, set[str]] = defaultdict(set)
    descriptions: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for given in sorted(types, key=str):
        if not isinstance(given, str) or not _tidy(given) or not _tidy(given).isprintable():
            raise InputError(f"In {where}, {given!r} cannot be a type. Use a word such as PER or product.")
        kind = spellings.setdefault(_tidy(given).casefold(), _tidy(given))  # PER and per are one type
        listed, description = _entry(types[given], f"In {where}, type {kind}")
        names[kind].update(listed)
        descriptions[kind] = descriptions.get(kind) or description
    if not names:
        raise InputError(f'Found no names in {where}. Add about ten for each type, as in PER = ["Ada Lovelace"].')
    if len(names) > MAX_TYPES:
        raise InputError(f"Found {len(names):,} types in {where}, over the limit of {MAX_TYPES}. Merge some of them.")
    return Seeds({kind: tuple(sorted(names[kind])) for kind in sorted(names)}, dict(sorted(descriptions.items())))


def _entry(entry: Any, where: str) -> tuple[set[str], str]:
    """One type's names and description."""
    description = ""
    if isinstance(entry, Mapping):
        entry = {str(key).lower(): value for key, value in entry.items()}
        if unknown := entry.keys() - {"names", "description"}:
            raise InputError(f"{where} has the unknown key {min(unknown)!r}. The keys are names and description.")
        entry, description = entry.get("names", ()), entry.get("description", "")
    if not isinstance(description, str):
        raise InputError(f'{where} has a description that is not text. Write description = "a person".')
    if isinstance(entry, str | bytes) or not isinstance(entry, Iterable):
        raise InputError(f'{where} has no list of names. Put them in brackets: ["Ada Lovelace", "Alan Turing"].')
    names = set()
    for name in entry:
        if not isinstance(name, str):
            raise InputError(f"{where} has the name {name!r:.80}, which is not text. Put it in quotes.")
        if any(unicodedata.category(letter) not in _UNSEEN for letter in name):
            names.add(_tidy(name))
    if not names:
        raise InputError(f"{where} has no names. Add some, or drop the type.")
    if len(longest := max(names, key=len)) > MAX_NAME_CHARACTERS:
        raise InputError(
            f"{where} has a name of over {MAX_NAME_CHARACTERS} characters: {longest[:40]}... List each name apart."
        )
    return names, _tidy(description)
