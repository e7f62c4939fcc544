"""Tables of names with their source lines."""

from collections.abc import Sequence
from typing import Any

from webner.cli.shared import print_rows

_AROUND = 25  # characters of the line on either side of the name


def excerpt(line: str | None, name: str) -> str:
    line = line or ""
    at = max(line.find(name), 0)
    start, end = max(at - _AROUND, 0), at + len(name) + _AROUND
    return "…" * (start > 0) + line[start:end] + "…" * (end < len(line))


def print_names(rows: Sequence[Any], columns: list[str]) -> None:
    columns = [*columns, "line", *["url"] * any(row.url for row in rows)]
    print_rows((row._replace(line=excerpt(row.line, row.name)) for row in rows), columns=columns)
